"""Routes from a model: greedy, sampled, from many starts, and on the square's symmetries."""

from collections.abc import Iterator

import numpy as np
import torch

from paretolab.rl.masking import masked_distribution
from paretolab.routing.model.network import Model, Policy
from paretolab.routing.model.rollouts import Sampling, best_first_moves, play
from paretolab.routing.problems.environment import make_environment
from paretolab.routing.problems.instances import Floats, Instances, Routes
from paretolab.routing.settings import SYMMETRIES, Decoding

_CHUNK = 60_000
"""Pairs of nodes, or moves, in one batch: small enough for a CPU's cache."""
_GPU_CHUNK = 4_000_000


def mirrored(instances: Instances, symmetry: int) -> Instances:
    """One of the unit square's 8 symmetries, 0 being none."""
    points = instances.points[..., ::-1] if symmetry & 4 else instances.points
    return instances.replace(points=np.where([symmetry & 1, symmetry & 2], 1 - points, points))


def decode(
    model: Model, instances: Instances, decoding: Decoding, samples: int, rng: np.random.Generator
) -> Routes:
    """The best of the decoding's routes for each instance."""
    size = instances.nodes - model.problem.environment_class().has_depot
    rollouts = {"greedy": 1, "sample": samples}.get(decoding, size)
    sampling = Sampling(rng) if decoding == "sample" else None
    symmetries = SYMMETRIES if decoding == "augment" else 1
    best = []
    for chunk in _chunks(model, instances, rollouts):
        routes, returns = _candidates(model, chunk, rollouts, symmetries, sampling)
        best.append(routes[np.arange(len(chunk)), returns.argmax(1)])
    return np.concatenate(best)


def propose(
    model: Model, instances: Instances, starts: int, symmetries: int = SYMMETRIES
) -> Routes:
    """Greedy routes from the likeliest first moves, (count, starts * symmetries, nodes).

    The first is the greedy decoding's.
    """
    starts = min(starts, instances.nodes)
    chunks = _chunks(model, instances, starts)
    return np.concatenate([_candidates(model, c, starts, symmetries, None)[0] for c in chunks])


@torch.no_grad()
def greedy_probabilities(model: Model, instances: Instances) -> list[list[list[float]]]:
    """For each instance and each move of its greedy route, every node's probability."""
    found = []
    for chunk in _chunks(model, instances, 1):
        policy = _policy(model, chunk)
        episodes = play(policy, 1, first_moves=best_first_moves(policy, 1))
        p, _ = masked_distribution(policy.scores(episodes.states), episodes.states.allowed)
        for rows, live in zip(p[:, 0], episodes.live[:, 0], strict=True):
            found.append(rows[live > 0].double().round(decimals=5).tolist())
    return found


def _chunks(model: Model, instances: Instances, rollouts: int) -> Iterator[Instances]:
    budget = _CHUNK if model.device.type == "cpu" else _GPU_CHUNK
    count = max(1, budget // (instances.nodes * max(instances.nodes, rollouts, 50)))
    return (instances[start : start + count] for start in range(0, len(instances), count))


@torch.no_grad()
def _policy(model: Model, instances: Instances) -> Policy:
    return model.policy(make_environment(instances, model.device))


def _candidates(
    model: Model, instances: Instances, rollouts: int, symmetries: int, sampling: Sampling | None
) -> tuple[Routes, Floats]:
    routes, returns = [], []
    for symmetry in range(symmetries):
        policy = _policy(model, mirrored(instances, symmetry))
        first_moves = None if sampling else best_first_moves(policy, rollouts)
        episodes = play(policy, rollouts, sampling, first_moves, keep_states=False)
        routes.append(policy.environment.routes(episodes.actions))
        returns.append(episodes.returns.cpu().numpy())
    return np.concatenate(routes, 1), np.concatenate(returns, 1)
