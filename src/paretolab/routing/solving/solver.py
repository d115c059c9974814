"""From a task to its answer: the model proposes routes, and local search improves them."""

from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from paretolab.errors import InputError
from paretolab.routing.search.annealing import Orienteering, Route, Tours, from_depot, improve
from paretolab.routing.solving.fixed_edges import binding, with_paths
from paretolab.routing.solving.plane import in_unit_square
from paretolab.routing.solving.task import RoutingTask

MAX_MODEL_NODES = 2000
_PROPOSALS = ((200, 32, 8), (500, 16, 4), (MAX_MODEL_NODES, 8, 2))
"""Up to so many nodes: so many first moves, on so many of the square's symmetries."""


@dataclass(frozen=True, eq=False)
class Answer:
    route: Route
    proposed: Route | None
    """The model's best, unless the model was not used."""
    improved: bool
    notes: list[str]


def solve(
    task: RoutingTask, model: Path | None = None, *, use_model: bool = True, use_search: bool = True
) -> Answer:
    """`model` is a run's folder or a weights file, and by default the one that is shipped."""
    notes = list(task.notes)
    if use_model and task.nodes > MAX_MODEL_NODES:
        reason = f"it has {task.nodes:,} nodes, and the model takes at most {MAX_MODEL_NODES:,}"
        if model or not use_search:
            option = "--model" if use_search else "--no-improve"
            raise InputError(f"{task.path}: {reason}. Leave out {option}.")
        notes.append(f"Only local search was used: {reason}.")
        use_model = False
    starts = proposals(task, model) if use_model else plain_starts(task)
    route = search(task, starts) if use_search else starts[0]
    if task.paths:
        notes.append("The tour uses every fixed edge, and its length includes them.")
    if task.prizes is not None and len(route) == 1 and task.prizes[1:].any():
        notes.append("The route stays at the depot. Is the budget in the units of the distances?")
    return Answer(route, starts[0] if use_model else None, use_search, notes)


def proposals(task: RoutingTask, model: Path | None = None) -> list[Route]:
    """The model's greedy routes, made valid in the file's own terms, with the best first."""
    from paretolab.routing.model.decoding import propose
    from paretolab.routing.model.network import load_model

    network = load_model(model, task.kind)
    if task.nodes == 1:
        return [np.zeros(1, np.int64)]
    # Torch has only now been loaded, and more threads would not speed one instance.
    with threadpool_limits(1):
        (routes,) = propose(network, in_unit_square(task), *_effort(task))
    valid = [_made_valid(task, route) for route in np.unique(routes, axis=0)]
    return sorted(valid, key=lambda route: (-task.score(route), task.length(route)))


def plain_starts(task: RoutingTask) -> list[Route]:
    """As many starts as the model would give: nearest neighbour, or for OP a single visit."""
    starts, symmetries = _effort(task)
    firsts = np.random.default_rng(0).permutation(task.nodes)[: starts * symmetries]
    if task.kind == "op":
        return [np.unique([0, first]) for first in firsts]
    tours = (np.fromiter(_nearest_neighbour(task, first), np.int64) for first in firsts)
    return [_made_valid(task, tour) for tour in tours]


def search(task: RoutingTask, starts: list[Route], rounds: int | None = None) -> Route:
    rounds = _rounds(task) if rounds is None else rounds
    if task.prizes is None:
        improver: Tours | Orienteering = Tours(binding(task.cost, task.paths))
    else:
        improver = Orienteering(task.cost, task.prizes, task.limit)
    # Compiled code is deaf to Ctrl-C, so the main thread stays out of it.
    with ThreadPool(1) as pool:
        return pool.apply(improve, (improver, starts, rounds))


def _rounds(task: RoutingTask) -> int:
    """A round takes longer on a large file, and in OP in step with its size."""
    if task.kind == "tsp":
        return min(300 * task.nodes, 400_000)
    return min(400 * task.nodes, 100_000, 50_000_000 // task.nodes)


def _effort(task: RoutingTask) -> tuple[int, int]:
    _, starts, symmetries = next((p for p in _PROPOSALS if task.nodes <= p[0]), _PROPOSALS[-1])
    return max(1, min(starts, task.nodes - (task.kind == "op"))), symmetries


def _nearest_neighbour(task: RoutingTask, node: int) -> Iterator[int]:
    barred = np.zeros(task.nodes)
    for _ in range(task.nodes):
        yield node
        barred[node] = np.inf
        node = int((task.cost[node] + barred).argmin())


def _made_valid(task: RoutingTask, route: Route) -> Route:
    """With the fixed edges, or within the budget, which the model saw only approximately."""
    if task.prizes is None:
        return from_depot(with_paths(route, task.paths) if task.paths else route)
    route = np.append(0, route[(route != 0) & (task.prizes[route] > 0)])
    while task.length(route) > task.limit:
        before, nodes, beyond = route[:-1], route[1:], np.append(route[2:], 0)
        saving = task.cost[before, nodes] + task.cost[nodes, beyond] - task.cost[before, beyond]
        route = np.delete(route, 1 + (saving / task.prizes[nodes]).argmax())
    return route
