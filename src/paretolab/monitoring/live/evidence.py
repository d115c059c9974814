"""Taking measurements that come at any rate into a belief that has a slot for each sensing.

Time is cut into sensing intervals, and each agent has one slot in each. Its first measurement in an
interval takes the slot. The later ones add no misses, and their sightings wait for the next slot.
"""

from collections.abc import Mapping

import numpy as np

from paretolab.monitoring.constants import SENSING_INTERVAL
from paretolab.monitoring.live.inputs import Name
from paretolab.monitoring.world.knowledge import Knowledge

ROW = np.zeros(1, np.int64)
"""A patrol is a batch of one episode."""


class Evidence:
    def __init__(self, knowledge: Knowledge, names: list[Name]) -> None:
        """`names` are those of the targets that it already knows."""
        self._knowledge, agents = knowledge, knowledge.capacity.agents
        self.names: dict[int, Name] = dict(enumerate(names))
        """The known targets', by their labels."""
        self.seen: dict[Name, float] = dict.fromkeys(names, 0.0)
        self.filled = [-1.0] * agents
        """When each agent last filled a slot."""
        self.waiting: dict[int, tuple[complex, dict[Name, complex]]] = {}
        """Where an agent last was since then, and where it last saw each target."""

    def columns(self) -> dict[Name, int]:
        knowledge = self._knowledge
        labels = knowledge.labels[0, : knowledge.belief.targets[0]].tolist()
        return {self.names[label]: column for column, label in enumerate(labels)}

    def advance(self, time: float) -> None:
        """What waits takes its slot if no measurement has come for it in half an interval."""
        for agent in sorted(self.waiting, key=lambda agent: (self.filled[agent], agent)):
            opens = (_interval(self.filled[agent]) + 1) * SENSING_INTERVAL
            if time >= opens + SENSING_INTERVAL / 2:
                self._set_time(max(opens, float(self._knowledge.time[0])))
                self._fill(agent, self.waiting[agent][0], {})
        self._set_time(time)

    def measure(self, agent: int, here: complex, detections: Mapping[Name, complex]) -> None:
        now = float(self._knowledge.time[0])
        if _interval(now) > _interval(self.filled[agent]):
            self._meet(detections)
            self._fill(agent, here, detections)
            return
        self.announce(detections)
        if detections or agent in self.waiting or now - self.filled[agent] > SENSING_INTERVAL / 2:
            self.waiting[agent] = here, {**self.waiting.get(agent, (0j, {}))[1], **detections}

    def announce(self, targets: Mapping[Name, complex]) -> None:
        """The particle filter follows at once, but no more often than it would from sensings."""
        if not targets:
            return
        self._meet(targets)
        columns, particle_filter = self.columns(), self._knowledge.particle_filter
        now, last_seen = self._knowledge.time[0], particle_filter.seen_time[0]
        due = [n for n in targets if now - last_seen[columns[n]] >= SENSING_INTERVAL]
        if due:
            own, where = np.array([columns[n] for n in due]), np.array([targets[n] for n in due])
            particle_filter.sight(np.zeros_like(own), own, where, np.full(len(due), now))

    def remove(self, name: Name) -> None:
        if name in self.seen:
            self._knowledge.drop(0, self.columns()[name])
            self._forget_dropped()

    def _meet(self, targets: Mapping[Name, complex]) -> None:
        """When there is no room for a new one, the one that is longest unseen gives way."""
        knowledge = self._knowledge
        for name, position in targets.items():
            if name not in self.seen:
                if len(self.seen) == knowledge.capacity.targets - 1:
                    others = (known for known in self.seen if known not in targets)
                    self.remove(min(others, key=self.seen.__getitem__))
                label = min(set(range(len(self.names) + 1)) - self.names.keys())
                self.names[label] = name
                knowledge.discover(0, label, position)
            self.seen[name] = float(knowledge.time[0])

    def _fill(self, agent: int, here: complex, detections: Mapping[Name, complex]) -> None:
        knowledge, columns = self._knowledge, self.columns()
        where = np.zeros(knowledge.labels.shape, complex)
        seen, earlier = np.zeros((2, *where.shape), bool)
        for name, position in {**self.waiting.pop(agent, (0j, {}))[1], **detections}.items():
            own = 0, columns[name]
            where[own], seen[own], earlier[own] = position, True, name not in detections
        knowledge.measure(ROW, np.array([here]), where, seen, earlier)
        self.filled[agent] = float(knowledge.time[0])
        if knowledge.belief.targets[0] < len(columns):
            self._forget_dropped()

    def _forget_dropped(self) -> None:
        known = self.columns()
        self.names = {label: name for label, name in self.names.items() if name in known}
        for name in self.seen.keys() - known.keys():
            del self.seen[name]
            for _, sightings in self.waiting.values():
                sightings.pop(name, None)

    def _set_time(self, time: float) -> None:
        self._knowledge.time[0], self._knowledge.sensings[0] = time, _interval(time)


def _interval(time: float) -> int:
    return int((time + 1e-9 + 1e-15 * time) // SENSING_INTERVAL)
