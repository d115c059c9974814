"""The policy: attention over targets, over time and over nodes, then a pointer to a neighbour."""

from pathlib import Path
from typing import NamedTuple, Self

import torch
from pydantic import ValidationError
from torch import Tensor, nn

from paretolab.errors import InputError
from paretolab.monitoring.learning import features
from paretolab.monitoring.learning.settings import Architecture
from paretolab.rl.networks.attention import Block, pointer_scores
from paretolab.rl.weights import load_weights, save_weights

KIND = "monitoring policy"
TRUTH_FEATURES = 4
_CLIP = 10.0


class Observation(NamedTuple):
    """The first axis is the batch. The first node is the current one, and its neighbours follow."""

    nodes: Tensor
    """(batch, view, features)"""
    targets: Tensor
    """(batch, view, targets, features)"""
    past: Tensor
    """(batch, view, frames, ...): earlier `targets`, or their encodings."""
    ages: Tensor
    """(batch, view, frames)"""
    eigenvectors: Tensor
    """(batch, view, eigenvectors)"""
    distances: Tensor
    """(batch, view)"""
    has_node: Tensor
    has_target: Tensor
    has_frame: Tensor
    allowed: Tensor
    """(batch, actions)"""


class Decision(NamedTuple):
    logits: Tensor
    value: Tensor
    frame: Tensor
    """What a later observation's `past` is made of."""


class Network(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        width, tracking = architecture.width, architecture.tracking
        of_node = features.NODE_FEATURES + tracking * features.NODE_TRACKING_FEATURES
        self.of_target = features.TARGET_FEATURES + tracking * features.TARGET_TRACKING_FEATURES
        self.embed_node = nn.Linear(of_node, width)
        self.embed_target = nn.Sequential(
            nn.Linear(self.of_target, width),
            nn.ReLU(inplace=True),
            nn.Linear(width, width),
            nn.ReLU(inplace=True),
        )
        self.embed_age = nn.Linear(1, width, bias=False)
        self.embed_place = nn.Linear(architecture.eigenvectors + 1, width, bias=False)
        self.over_targets, self.over_time, self.over_nodes, self.decoder = (
            Block(width, architecture.heads, architecture.hidden) for _ in range(4)
        )
        self.norm = nn.LayerNorm(width)
        self.query, self.key = nn.Linear(width, width), nn.Linear(width, width, bias=False)
        self.key.weight.data /= width**0.5  # so that every edge starts about as likely
        self.value = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))
        self.hindsight = nn.Sequential(
            nn.Linear(self.of_target + of_node + TRUTH_FEATURES, 2 * width),
            nn.ReLU(inplace=True),
            nn.Linear(2 * width, 2 * width),
            nn.ReLU(inplace=True),
            nn.Linear(2 * width, 1),
        )

    def forward(self, seen: Observation) -> Decision:
        nodes = self.embed_node(seen.nodes)
        if self.architecture.reuse_frames:
            frame = now = self._encode(nodes, seen.targets, seen.has_target)
            past = seen.past
        else:
            frame = seen.targets
            frames = torch.cat([frame.unsqueeze(2), seen.past], 2)
            encoded = self._encode(nodes.unsqueeze(2), frames, seen.has_target)
            now, past = encoded[:, :, 0], encoded[:, :, 1:]

        times = torch.cat([now.unsqueeze(2), past + self.embed_age(seen.ages.unsqueeze(-1))], 2)
        known = nn.functional.pad(seen.has_frame, (1, 0), value=True)
        x = _attend(self.over_time, now, times, known)

        place = torch.cat([seen.eigenvectors, seen.distances.unsqueeze(-1)], -1)
        has_node = seen.has_node.unsqueeze(1)
        x = self.norm(self.over_nodes(x + self.embed_place(place), allowed=has_node))
        current = self.decoder(x[:, :1], x, has_node)
        neighbours = self.key(x[:, 1 : seen.allowed.shape[1] + 1])
        logits = pointer_scores(self.query(current), neighbours, _CLIP).squeeze(1)
        return Decision(logits, self.value(current).flatten(), frame)

    def true_value(self, seen: Observation, value: Tensor, truth: Tensor) -> Tensor:
        """The decoder's `value`, corrected in training by what only the world knows.

        `truth` is (batch, targets, features), and its first feature is the uncertainty. No action
        depends on it. It takes luck out of the advantages, and credits a measurement at once.
        """
        here = seen.nodes[:, :1].expand(-1, truth.shape[1], -1)
        inputs = torch.cat([seen.targets[:, 0], here, truth], -1)
        each: Tensor = self.hindsight(inputs).squeeze(-1) - truth[..., 0] / 2
        return value + (each * seen.has_target).sum(1)

    def _encode(self, nodes: Tensor, targets: Tensor, has_target: Tensor) -> Tensor:
        keys = self.embed_target(targets)
        allowed = has_target.view(len(keys), *[1] * (keys.ndim - 3), -1).expand(keys.shape[:-1])
        return _attend(self.over_targets, nodes.expand(*keys.shape[:-2], -1), keys, allowed)

    def save(self, path: Path) -> None:
        save_weights(path, KIND, self.state_dict(), self.architecture.as_json())

    @classmethod
    def load(cls, path: Path) -> Self:
        tensors, description = load_weights(path, KIND)
        try:
            network = cls(Architecture.model_validate(description))
            network.load_state_dict(tensors)
        except (ValidationError, RuntimeError):
            raise InputError(f"{path}: its weights do not fit the network it describes.") from None
        return network


def _attend(block: Block, query: Tensor, keys: Tensor, allowed: Tensor) -> Tensor:
    """Each query of (..., width) attends to its own (..., keys, width)."""
    # Torch's fast attention takes only one batch axis.
    one = (
        query.flatten(0, -2).unsqueeze(1),
        keys.flatten(0, -3),
        allowed.flatten(0, -2).unsqueeze(1),
    )
    result: Tensor = block(*one).view(query.shape)
    return result
