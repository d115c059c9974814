import pytest
import torch

from paretolab.rl.losses.returns import gae, n_step_targets

REWARD, VALUE = torch.tensor([1.0, 2, 4, 8]), torch.tensor([10.0, 20, 30, 40])
DISCOUNT = torch.tensor([0.5, 0, 0.5, 0.5])  # one episode ends, and the next is cut


@pytest.mark.parametrize(
    ("lam", "targets"),
    [(1, [2, 2, 33, 58]), (0, [11, 2, 24, 58]), (0.5, [6.5, 2, 28.5, 58])],
)
def test_gae_stops_at_a_terminal_and_bootstraps_at_a_cut(lam, targets):
    advantage = gae(REWARD, DISCOUNT, VALUE, torch.tensor(100.0), lam)
    assert (advantage + VALUE).tolist() == targets


@pytest.mark.parametrize(
    ("steps", "targets"), [(1, [21, 32, 44, 8]), (2, [33, 46, 12, 8]), (9, [15, 14, 12, 8])]
)
def test_greedy_steps_give_the_plain_n_step_return(steps, targets):
    discount = torch.tensor([1.0, 1, 1, 0])
    one_step = REWARD + discount * VALUE.roll(-1)
    assert n_step_targets(one_step, VALUE, discount, steps).tolist() == targets


def test_a_later_exploring_step_does_not_lower_the_target():
    # The second state is worth 5, but the action taken there earns 1, as its Q knows.
    one_step, taken_q = torch.tensor([2.0 + 5, 1]), torch.tensor([0.0, 1])
    assert n_step_targets(one_step, taken_q, torch.tensor([1.0, 0]), 2).tolist() == [7, 1]
