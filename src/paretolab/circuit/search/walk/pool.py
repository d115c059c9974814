"""The trees that a task's episodes restart from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paretolab.circuit.search.walk.players import Player
from paretolab.circuit.search.walk.spaces import Node, Space
from paretolab.circuit.settings.walks import PoolSettings
from paretolab.storage.checkpoint import State

_TIE = 1e-9


@dataclass
class Member:
    node: Node
    cost: float
    visits: int = 1
    """One for being found, and one for each restart."""
    diverse: bool = False
    """Whether it came in for its distance from the others, and not as the best so far."""


class Pool:
    """Its members are in order of age, and the oldest makes room for a newcomer."""

    def __init__(self, settings: PoolSettings, task: int, start: Node, cost: float) -> None:
        self.settings, self.task, self._start = settings, task, start
        self.members = [Member(start, cost)]
        self.best_cost = cost

    def offer(self, node: Node, cost: float) -> bool:
        admitted = self._admits(node, cost)
        if admitted:
            newcomer = Member(node, cost, diverse=cost >= self.best_cost + _TIE)
            self.members = [*self.members, newcomer][-self.settings.pool :]
            self.best_cost = min(self.best_cost, cost)
        return admitted

    def _admits(self, node: Node, cost: float) -> bool:
        rule, oldest = self.settings.admit, self.members[0]
        best = cost < self.best_cost + (-_TIE if rule == "best" else _TIE)
        if not (best or (rule == "diverse" and cost < oldest.cost)):
            return False
        if not node.allowed.any() or any(m.node.tree.key == node.tree.key for m in self.members):
            return False
        return best or _nearest(node, self.members) > _nearest(oldest.node, self.members[1:])

    def pick(self, player: Player, step: int, rng: np.random.Generator) -> Node:
        if self.settings.restart == "start":
            return self._start
        member = self.members[rng.choice(len(self.members), p=self.chances(player, step))]
        member.visits += 1
        return member.node

    def chances(self, player: Player, step: int) -> np.ndarray:
        """Of each member being the next restart."""
        s, nodes = self.settings, [member.node for member in self.members]
        if s.restart == "random" or step < s.restart_warm_up:
            odds = np.ones(len(nodes))
        elif s.restart == "score":
            costs, visits = np.array([(member.cost, member.visits) for member in self.members]).T
            merit = (costs.max() - costs) / (np.ptp(costs) or 1) + 1 / np.sqrt(visits)
            odds = (merit / merit.max()) ** s.restart_power
        else:
            merit = player.novelty(nodes) if s.restart == "novel" else self._worth(player, nodes)
            behind = merit.astype(float) - merit.max()
            odds = np.exp(behind / s.restart_temperature) if "softmax" in s.restart else behind == 0
        return np.asarray(odds / odds.sum())

    def _worth(self, player: Player, nodes: Sequence[Node]) -> np.ndarray:
        values = player.values([(self.task, node) for node in nodes])
        over = np.max if self.settings.restart.endswith("max-q") else np.mean
        return np.array([over(q[node.allowed]) for q, node in zip(values, nodes, strict=True)])

    def update_costs(self, costs: Callable[[list[Node]], np.ndarray]) -> None:
        """After the task has moved."""
        for member, cost in zip(self.members, costs([m.node for m in self.members]), strict=True):
            member.cost = float(cost)
        self.best_cost = min(member.cost for member in self.members)

    def spread(self) -> float:
        """The mean distance between two members' states."""
        states = np.array([member.node.state.ravel() for member in self.members], float)
        squares = (states**2).sum(axis=1)
        distances = np.sqrt(squares[:, None] + squares - 2 * states @ states.T)
        return float(distances.sum() / max(len(states) * (len(states) - 1), 1))

    def as_json(self) -> list[dict[str, Any]]:
        return [
            {"cost": m.cost, "visits": m.visits, "diverse": m.diverse, **m.node.tree.as_json()}
            for m in self.members
        ]

    def state(self) -> State:
        members = [(m.node.state, m.cost, m.visits, m.diverse) for m in self.members]
        return {"members": members, "best_cost": self.best_cost}

    def restore(self, state: State, space: Space) -> None:
        self.members = [Member(space.node_at(at), *rest) for at, *rest in state["members"]]
        self.best_cost = state["best_cost"]


def _nearest(node: Node, members: Sequence[Member]) -> float:
    """The squared distance to the nearest of them, or 0 if there are none."""
    own = node.state.astype(int)
    return min((float(((member.node.state - own) ** 2).sum()) for member in members), default=0.0)
