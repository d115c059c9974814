import torch

from paretolab.rl.losses.ppo import clipped_loss, is_clipped


def test_only_moves_that_went_too_far_the_advantages_way_lose_their_gradient():
    log_p = torch.tensor([1.5, 0.5, 1.5, 0.5, 1.1]).log().requires_grad_()
    old, advantage = torch.zeros(5), torch.tensor([1.0, 1, -1, -1, 2])
    loss = clipped_loss(log_p, old, advantage, 0.2)
    loss.sum().backward()
    torch.testing.assert_close(loss, torch.tensor([-1.2, -0.5, 1.5, 0.8, -2.2]))
    torch.testing.assert_close(log_p.grad, torch.tensor([0, -0.5, 1.5, 0, -2.2]))
    assert is_clipped(log_p, old, 0.2).tolist() == [True, True, True, True, False]
