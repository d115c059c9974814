import pytest
import torch

from paretolab.rl.networks.attention import Attention, Block, pointer_scores


def test_attention_matches_torchs_own():
    torch.manual_seed(0)
    ours = Attention(8, 2)
    theirs = torch.nn.MultiheadAttention(8, 2, bias=False, batch_first=True)
    theirs.in_proj_weight.data = torch.cat([ours.query.weight, ours.key.weight, ours.value.weight])
    theirs.out_proj.weight.data = ours.out.weight
    queries, keys, bias = torch.randn(3, 4, 8), torch.randn(3, 5, 8), torch.randn(3, 2, 4, 5)
    allowed = torch.tensor([[True, False, True, True, False]])
    mask = bias.masked_fill(~allowed, -torch.inf).flatten(0, 1)
    expected, _ = theirs(queries, keys, keys, attn_mask=mask)
    torch.testing.assert_close(ours(queries, keys, allowed, bias), expected)
    torch.testing.assert_close(ours(queries, keys, allowed, bias.requires_grad_()), expected)
    torch.testing.assert_close(ours(queries, keys, allowed), ours(queries, keys[:, allowed[0]]))


@pytest.mark.parametrize("norm", ["layer", "instance", "batch"])
def test_a_block_treats_its_input_as_a_set(norm):
    torch.manual_seed(0)
    block, x, order = Block(8, 2, 16, norm), torch.randn(3, 6, 8), torch.randperm(6)
    torch.testing.assert_close(block(x[:, order]), block(x)[:, order])


def test_pointer_scores_are_scaled_products_within_the_clip():
    query, keys = torch.ones(1, 4), torch.tensor([[0.0] * 4, [50.0] * 4])
    assert pointer_scores(query, keys).tolist() == [[0, 100]]
    assert pointer_scores(query, keys, 10).tolist() == [[0, 10]]
