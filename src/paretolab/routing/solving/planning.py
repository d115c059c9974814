"""From a task to its checked plan, and to what other budgets would buy."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from paretolab.errors import InputError
from paretolab.io.lists import abridged
from paretolab.routing.search.fleet import find_routes, is_exact
from paretolab.routing.search.fleet_problem import FleetProblem, Visits
from paretolab.routing.solving import solver
from paretolab.routing.solving.checker import checked_trips, exceeds
from paretolab.routing.solving.plan import FrontPoint, Plan, Trip
from paretolab.routing.solving.reasons import check_possible, obstacles, refuse_unserved
from paretolab.routing.solving.tasks.fleet_task import FleetTask
from paretolab.routing.solving.tasks.task import RoutingTask

_POINTS, _OWN_POINT = 12, 8
"""A front has so many budgets in equal steps, and the user's own is this one of them."""
_FRONT_EFFORT = 0.2


@dataclass(frozen=True, kw_only=True)
class Means:
    """How an answer is looked for."""

    seconds: float | None = None
    seed: int | None = None
    model: Path | None = None
    use_model: bool = True
    use_search: bool = True

    def share(self, share: float) -> "Means":
        return replace(self, seconds=None if self.seconds is None else self.seconds * share)

    def search(
        self, problem: FleetProblem, starts: Sequence[Visits] = (), effort: float = 1.0
    ) -> Visits | None:
        seed = self.seed or 0
        return find_routes(problem, seconds=self.seconds, seed=seed, starts=starts, effort=effort)


def make_plan(task: FleetTask, means: Means, *, front: bool = False) -> Plan:
    if not isinstance(task, RoutingTask) and (means.model or not means.use_search):
        option = "--model" if means.model else "--no-improve"
        raise InputError(
            f"{task.path}: the model knows only one vehicle's round trip, with the same distances "
            f"both ways and no other rule. Leave out {option}."
        )
    if front and not task.has_prizes:
        raise InputError(
            f"{task.path}: --front sets prize against budget, but there are no prizes."
        )
    if front and not means.use_search:
        raise InputError("--front and --no-improve exclude each other. Leave one out.")
    barred = obstacles(task)
    check_possible(task, barred)
    own = means.share(0.5) if front else means
    notes, model, proposed = list(task.notes), None, None
    if isinstance(task, RoutingTask):
        answer = _with_model(task, own)
        visits, notes = [answer.route[1:].tolist()], answer.notes
        if answer.proposed is not None:
            model, proposed = task.measures(answer.proposed), answer.proposed.tolist()
    else:
        visits = _search(task, own)
    points: list[FrontPoint] = []
    if front:
        visits, points = _front(task, visits, means.share(0.5 / _POINTS))
    plan = checked_plan(task, visits, barred)
    notes += _remarks(task, plan.trips) + _past_closing(task, plan.trips)
    return replace(
        plan, front=points, model=model, proposed=proposed, improved=means.use_search, notes=notes
    )


def checked_plan(task: FleetTask, visits: Visits, barred: dict[int, str] | None = None) -> Plan:
    """Raises `BrokenPlan` if the visits break a rule. `barred` are the task's obstacles."""
    trips = _trips(task, visits)
    return Plan(
        kind=task.kind,
        places=task.places,
        units=task.units,
        trips=trips,
        length=math.fsum(trip.length for trip in trips),
        score=_score(task, trips) if task.has_prizes else None,
        budget=task.budget,
        capacity=task.capacity,
        timed=task.timed,
        left_out=_left_out(task, visits, barred or {}),
        notes=task.notes,
    )


def _with_model(task: RoutingTask, means: Means) -> solver.Answer:
    """The fixed rounds from the model's routes, unless the user asks for a time or a seed."""
    chosen = means.use_search and (means.seconds is not None or means.seed is not None)
    if chosen and not means.model:
        answer = solver.Answer(task.plain_start(0), None, True, list(task.notes))
    else:
        search = means.use_search and not chosen
        answer = solver.solve(task, means.model, use_model=means.use_model, use_search=search)
    if not means.use_search or not (chosen or task.needs_wider_search):
        return answer
    found = means.search(task.numbers(), [[answer.route[1:].tolist()]])
    route = np.array([0, *found[0]] if found else [0])
    return replace(answer, route=route) if task.is_better(route, answer.route) else answer


def _search(task: FleetTask, means: Means) -> Visits:
    problem, started = task.numbers(), time.monotonic()
    if (visits := means.search(problem)) is not None:
        return visits
    # To learn which sites are in the way, serve as many of the required ones as will fit.
    optional = np.zeros(task.nodes, bool)
    relaxed = replace(problem, prize=problem.required.astype(float), required=optional)
    if means.seconds is not None:
        spare = means.seconds - (time.monotonic() - started)
        means = replace(means, seconds=max(spare, means.seconds / 4))
    most = means.search(relaxed, effort=0.5)
    served = [site for sites in most or () for site in sites]
    if most is None or problem.required[served].sum() < problem.required.sum():
        padded = None if most is None else _padded(task, most)
        refuse_unserved(task, padded, proved=is_exact(problem))
    return means.search(problem, [most], effort=0.5) or most


def _padded(task: FleetTask, visits: Visits) -> Visits:
    """A list for each vehicle, with the idle ones last."""
    busy = [list(map(int, sites)) for sites in visits if len(sites)]
    return busy + [[] for _ in range((task.vehicles or 1) - len(busy))]


def _trips(task: FleetTask, visits: Visits) -> list[Trip]:
    return checked_trips(task, _padded(task, visits))


def _score(task: FleetTask, trips: Sequence[Trip]) -> float:
    ends = task.rule("prize")[sorted({0, task.end})]
    return math.fsum([*ends, *(trip.score for trip in trips)])


def _front(task: FleetTask, visits: Visits, means: Means) -> tuple[Visits, list[FrontPoint]]:
    """Each budget starts from the plan of the one before, so more time never buys less.

    The plan for the task's own budget comes back too, since a smaller budget's may beat it.
    """
    own = _POINTS if task.budget is None else _OWN_POINT
    longest = max(trip.duration for trip in _trips(task, visits))
    scale = longest if task.budget is None else task.budget
    points, starts = list[FrontPoint](), list[Visits]()
    for step in range(1, _POINTS + 1) if scale else [own]:
        limited = task.with_budget(scale if step == own else scale * step / own)
        barred = obstacles(limited)
        if step == own:
            found = visits = min([visits, *starts], key=lambda plan: _rank(limited, plan))
        elif (
            task.end in barred
            or task.required[list(barred)].any()
            or (other := means.search(limited.numbers(), starts, _FRONT_EFFORT)) is None
        ):
            continue
        else:
            found = other
        trips, starts = _trips(limited, found), [found]
        points.append(
            FrontPoint(
                budget=limited.budget or 0.0,
                score=_score(task, trips),
                length=math.fsum(trip.length for trip in trips),
                sites=sum(map(len, found)),
            )
        )
    return visits, points


def _rank(task: FleetTask, visits: Visits) -> tuple[float, float]:
    trips = _trips(task, visits)
    return -_score(task, trips), math.fsum(trip.length for trip in trips)


def _left_out(task: FleetTask, visits: Visits, barred: dict[int, str]) -> dict[int, str | None]:
    served = {site for sites in visits for site in sites}
    worthless = np.flatnonzero(task.rule("prize") == 0).tolist() if task.has_prizes else []
    reasons = dict.fromkeys(worthless, "it has no prize") | barred
    return {site: reasons.get(site) for site in task.sites if site not in served}


def _remarks(task: FleetTask, trips: Sequence[Trip]) -> list[str]:
    idle = sum(len(trip.stops) == 2 for trip in trips)
    if task.paths:
        return ["The tour uses every fixed edge, and its length includes them."]
    if idle == len(trips) and task.rule("prize")[task.sites].any():
        if task.timed or task.end or task.capacity is not None:
            return ["No site is served. Are the limits in the units of the table?"]
        return ["The route stays at the depot. Is the budget in the units of the distances?"]
    if 0 < idle < len(trips) and task.budget is None and task.capacity is None:
        return [
            f"{idle:,} of the {len(trips):,} vehicles serve no site, as that makes the least "
            "travel. A --budget for each would share the work."
        ]
    return []


def _past_closing(task: FleetTask, trips: Sequence[Trip]) -> list[str]:
    """Hours on a clock are often a site's opening hours, by whose end the work must be done."""
    closes = task.rule("closes")
    visits = (stop for trip in trips for stop in trip.stops[1:-1])
    late = [task.name(stop.site) for stop in visits if exceeds(stop.departure, closes[stop.site])]
    if not (late and task.units.clock):
        return []
    return [
        f"Service goes on after closing at {abridged(late, 8)}, as `closes` is the latest time to "
        "begin. Where the work must end by then, subtract the service from it."
    ]
