"""The calls of a live loop."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from os import PathLike, fspath
from typing import NamedTuple, Self

import numpy as np

from paretolab.errors import InputError
from paretolab.io.files import user_path, writing
from paretolab.monitoring.belief.replays import GONE
from paretolab.monitoring.constants import SENSING_INTERVAL
from paretolab.monitoring.live import snapshots
from paretolab.monitoring.live.evidence import ROW, Evidence
from paretolab.monitoring.live.inputs import (
    Clock,
    Detections,
    Name,
    Place,
    Places,
    Time,
    agent_number,
    target_name,
)
from paretolab.monitoring.live.pilot import ON_TIME, Pilot
from paretolab.monitoring.live.setup import Setup
from paretolab.monitoring.live.trails import Trails
from paretolab.monitoring.live.ways import SAME_PLACE, Ways
from paretolab.monitoring.scoring.geojson import write_paths
from paretolab.monitoring.world.knowledge import Knowledge


class Target(NamedTuple):
    """What the particle filter believes of one, in the user's units."""

    position: tuple[float, float]
    spread: float
    """The particles' root mean square distance from that position."""
    last_seen: float | datetime
    """Or announced."""
    still_there: float
    """The chance that it has not left."""


class LivePatrol:
    """A call that raises `InputError` has changed nothing."""

    def __init__(
        self, setup: Setup, known: Mapping[Name, complex], rng: np.random.Generator
    ) -> None:
        self._setup, self._watcher = setup, setup.trained.watcher()
        if (motion := self._watcher.motion) and not motion.suits(setup.projection.placement):
            raise InputError(
                "method: its motion model was learned on another site, or for another "
                "'sensing_range' or 'agent_speed'. Give the problem that it was trained on, or "
                "learn from this one's tracks, as with {'name': 'planner', 'motion': 'learned'}."
            )
        self._places = Places(setup.projection, setup.conditions.extent)
        self._clock = Clock(setup.projection.duration)
        watcher = self._watcher
        self._knowledge = Knowledge(1, setup.capacity(), watcher.eigenvectors, watcher.motion)
        knowledge, team = self._knowledge, [0] * (setup.agents - 1)
        knowledge.start(0, setup.roadmap, 0, setup.budget, np.array([*known.values()]), team)
        watcher.begin(knowledge, rng)
        self._evidence = Evidence(knowledge, [*known])
        ways = Ways(setup.outline, setup.projection)
        self._pilot = Pilot(knowledge, watcher, ways, setup.arrival_radius)
        self._trails = Trails(setup.agents)

    @property
    def agents(self) -> int:
        return self._setup.agents

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed or left out in reading the problem's files."""
        return self._setup.notes

    def observe(
        self, time: Time, agent: int, position: Place, detections: Detections | None
    ) -> None:
        """At `time` the agent was at `position`, and saw these targets and no others.

        `detections` has each one's position by its name. None says that the sensor was not read.
        """
        clock, agent = self._clock.read(time), agent_number(agent, self.agents)
        where = f"agent {agent} at time {time}"
        here = self._places.read(position, f"{where}, position")
        seen = {} if detections is None else self._named(detections, f"{where}, detections")
        arrival = float(self._knowledge.arrivals[0, agent])
        if self._advance(clock, arrival if detections is None else None):
            planned = complex(self._knowledge.positions(ROW)[0, agent])
            here = planned if abs(here - planned) < SAME_PLACE else here
        self._pilot.fix(agent, here)
        self._trails.add(agent, float(self._knowledge.time[0]), here)
        if detections is not None:
            self._evidence.measure(agent, here, seen)

    def next_waypoint(self, agent: int) -> tuple[float, float]:
        """Where to go in a straight line from the agent's last position.

        It stays the same until the agent gets there, strays or stalls, so ask as often as you like.
        """
        agent = agent_number(agent, self.agents)
        if agent not in self._pilot.fixes:
            raise InputError(f"agent {agent}: its position is not known yet. Call observe first.")
        before = self._pilot.legs.get(agent)
        waypoint = self._pilot.waypoint(agent)
        if self._pilot.legs[agent] is not before:
            self._trails.turn(agent)
        return self._places.shown(waypoint)

    def announce(self, time: Time, target: Name, position: Place) -> None:
        """A target has arrived at `position`, or is reported there by other means than an agent."""
        clock = self._clock.read(time)
        targets = self._named([(target_name(target), position)], f"time {time}")
        self._advance(clock)
        self._evidence.announce(targets)

    def announce_departure(self, time: Time, target: Name) -> None:
        """A target has left. It need not be known, since it may have been given up already."""
        clock, name = self._clock.read(time), target_name(target)
        self._advance(clock)
        self._evidence.remove(name)

    def targets(self) -> dict[Name, Target]:
        """The known targets, as of the latest time."""
        particle_filter, now = self._knowledge.particle_filter, self._knowledge.time
        particles = particle_filter.particles(ROW, now)[0]
        expected = particle_filter.expected(ROW, now)[0]
        weights = particle_filter.weights[0] * (particles != GONE)
        squares = np.average(np.abs(particles - expected[:, None]) ** 2, 1, weights)
        there = particle_filter.still_there(ROW, now)[0]
        return {
            name: Target(
                self._places.shown(expected[column]),
                float(squares[column] ** 0.5 * self._setup.projection.length),
                self._clock.shown(self._evidence.seen[name]),
                float(there[column]),
            )
            for name, column in self._evidence.columns().items()
        }

    def write_paths(self, path: str | PathLike[str]) -> None:
        """The agents' flown paths, as GeoJSON."""
        clock, flights = self._clock, [self._trails.flight(agent) for agent in range(self.agents)]
        times = replace(
            self._setup.projection, epoch=clock.start or 0.0, dated=clock.dated, clock=False
        )
        with writing(file := user_path(fspath(path))):
            write_paths(file, [flights], times)

    def save(self, path: str | PathLike[str]) -> None:
        """One file with the site, the policy and the state. An old one is replaced in one step."""
        state = {name: snapshots.state_of(part) for name, part in self._parts().items()}
        content = {
            "setup": self._setup.plain(),
            "knowledge": self._knowledge.state(),
            "watcher": snapshots.watcher_state(self._watcher),
        }
        snapshots.write(user_path(fspath(path)), content | state)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """It goes on as the patrol that was saved would have, and needs no other file."""
        content, patrol = snapshots.read(user_path(fspath(path))), cls.__new__(cls)
        setup = Setup.from_plain(content["setup"])
        LivePatrol.__init__(patrol, setup, {}, np.random.default_rng(0))
        patrol._knowledge.restore(content["knowledge"])
        for name, part in (patrol._parts() | {"watcher": patrol._watcher}).items():
            snapshots.restore(part, content[name])
        return patrol

    def _parts(self) -> dict[str, object]:
        names = "clock", "evidence", "pilot", "trails"
        return {name: getattr(self, f"_{name}") for name in names}

    def _named(self, detections: Detections, what: str) -> dict[Name, complex]:
        named, most = self._places.read_named(detections, what), self._setup.most_targets
        known = self._evidence.seen
        if len(named) > most:
            raise InputError(
                f"{what}: there are {len(named)}, and max_targets is {most}. Raise it."
            )
        if len(known) + sum(name not in known for name in named) > most:
            warnings.warn(
                f"More than {most} targets are known, so those longest unseen are forgotten. Raise "
                "max_targets, or announce departures.",
                stacklevel=3,
            )
        return named

    def _advance(self, clock: Clock, arrival: float | None = None) -> bool:
        """Returns whether the time is the `arrival` or a sensing instant, but for rounding.

        It is then taken as just that. On a regular roadmap the last digit can settle a decision.
        """
        self._clock, now = clock, clock.now
        marks = arrival, round(now / SENSING_INTERVAL) * SENSING_INTERVAL
        near = [mark for mark in marks if mark is not None and abs(mark - now) < ON_TIME]
        self._evidence.advance(near[0] if near else now)
        return bool(near)
