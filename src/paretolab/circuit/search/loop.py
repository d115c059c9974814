"""The one loop of every search: each task edits its tree, and the player sees what that gave."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from paretolab.circuit.search.archive import STORED_TREES, Archive, BudgetSpent, Targets
from paretolab.circuit.search.details import Details
from paretolab.circuit.search.progress import Progress
from paretolab.circuit.search.walk.players import Player
from paretolab.circuit.search.walk.pool import Pool
from paretolab.circuit.search.walk.schedulers import Scheduler
from paretolab.circuit.search.walk.spaces import Node, Space
from paretolab.circuit.search.walk.steps import take_steps
from paretolab.circuit.search.walk.tasks import SearchTask
from paretolab.circuit.settings.walks import PoolSettings, WalkSettings
from paretolab.circuit.stored import write_record
from paretolab.storage.checkpoint import State
from paretolab.study.context import Context

if TYPE_CHECKING:
    from paretolab.circuit.search.learning.rollouts import Rollouts


class Search:
    def __init__(
        self,
        settings: WalkSettings,
        archive: Archive,
        context: Context,
        *,
        steps: int,
        space: Space,
        tasks: Sequence[SearchTask],
        player: Player,
        scheduler: Scheduler,
        rollouts: Rollouts | None,
    ) -> None:
        self.settings, self.archive, self.context = settings, archive, context
        self.steps, self.space, self.tasks = steps, space, tasks
        self.player, self.scheduler, self.rollouts = player, scheduler, rollouts
        self.progress = Progress(settings, archive, context.recorder)
        self.details = Details(settings, archive, space, tasks)
        self.rng = context.rng("search")
        self.step, self.nodes = 0, [space.start] * len(tasks)
        self.pools: list[Pool] = []
        if isinstance(settings, PoolSettings):
            self.pools = [Pool(settings, i, space.start, 0.0) for i in range(len(tasks))]

    def run(self) -> None:
        s, recorder = self.settings, self.context.recorder
        if saved := self.context.checkpoint.load():
            self._restore(saved)
        else:
            self._begin()
        if not self.space.start.allowed.any():
            recorder.note("The search's first tree allows no edit.")
            self.steps = 0
        while not self._finished():
            if self.step % s.episode_steps == 0 and self.pools:
                self.nodes = [pool.pick(self.player, self.step, self.rng) for pool in self.pools]
            self.step += 1
            with suppress(BudgetSpent):
                self._advance()
            if self.step % s.episode_steps == 0 or self._finished():
                self._end_episode(-(-self.step // s.episode_steps))
            self.details.picture(self.step, self._spent(), self.nodes)
            recorder.progress(self._spent())
            self.context.checkpoint.offer(self._state)
        if s.evaluations and self.steps and not self.archive.spent:
            recorder.note(
                f"The search used its {self.steps} steps after {len(self.archive)} of its "
                f"{s.evaluations} evaluations. Raise steps to spend them all."
            )
        episodes = (self.step - 1) // s.episode_steps
        if self.scheduler.first and episodes < self.scheduler.first:
            recorder.note("The search ended before any task was moved. Lower schedule_from.")
        self._measure_best_of_tasks(STORED_TREES // (len(self.tasks) + 1))
        self.player.save(self.context.folder)
        if self.rollouts:
            self.rollouts.save(self.context.folder)
        self.progress.write(self.context.folder)
        self.details.write(self.context.folder)
        if isinstance(s, PoolSettings) and s.export_pool:
            pools = [pool.as_json() for pool in self.pools]
            write_record(self.context.folder / "pool.json", {"pools": pools})

    def _spent(self) -> float:
        return max(self.step / self.steps, len(self.archive) / (self.archive.limit or np.inf))

    def _finished(self) -> bool:
        return self.step >= self.steps or self.archive.spent

    def _begin(self) -> None:
        if self.rollouts:
            self.progress.observe(self.rollouts.fit(0, self.rng))
        for pool in self.pools:
            pool.update_costs(partial(self._pool_costs, self.tasks[pool.task]))

    def _advance(self) -> None:
        player, rollouts, rng = self.player, self.rollouts, self.rng
        modelled = rollouts if rollouts and rollouts.uses_model(self.step - 1) else None
        walks = list(enumerate(self.nodes))
        actions = player.act(walks, self.step - 1, rng)
        judge = modelled.judge if modelled else self._measure
        steps = take_steps(self.space, judge, self.tasks, walks, actions)
        player.remember(steps, from_model=bool(modelled))
        if modelled:
            modelled.notice(steps)

        spent = self._spent()
        for step, task in zip(steps, self.tasks, strict=True):
            drop = float(step.drop @ task.weights)
            if self.pools and (not modelled or modelled.alone):
                self.pools[step.task].offer(step.following, float(step.reached @ task.weights))
            if step.following.allowed.any() and player.keeps(drop, spent, rng):
                self.nodes[step.task] = step.following
            self.progress.observe({"reward": drop, "allowed_actions": step.node.allowed.sum()})
            self.progress.observe(self.details.of_step(self.step, step))
        self.progress.observe(player.learn(self.step, rng))
        if rollouts:
            self.progress.observe(rollouts.fit(self.step, rng))

    def _end_episode(self, episodes: int) -> None:
        archive, rollouts = self.archive, self.rollouts
        if rollouts and not archive.spent:
            rollouts.roll_out(self.step, self.rng)
            if rollouts.due(episodes) or self._finished():
                with suppress(BudgetSpent):
                    self._verify(rollouts)
        self._measure_best_of_tasks(1)
        for pool in self.pools:
            self.progress.observe({"pool_spread": pool.spread()})
        self.progress.observe(self.details.of_episode(self.pools))
        self.progress.log(self.step, episodes, self.tasks)
        if self.scheduler.due(episodes) and not self._finished():
            self.scheduler.adjust(self.tasks, archive.front(), archive.hypervolume(), self.rng)
            if self.settings.log_details and self.scheduler.statistics:
                self.context.recorder.log(self.step, self.scheduler.statistics)
            for pool in self.pools:
                pool.update_costs(partial(self._pool_costs, self.tasks[pool.task]))

    def _verify(self, rollouts: Rollouts) -> None:
        (task,), (pool,) = self.tasks, self.pools
        if nodes := rollouts.take_best():
            costs = self._measure([(node, task.targets_ns) for node in nodes]) @ task.weights
            for i in () if rollouts.alone else np.argsort(-costs, kind="stable"):
                pool.offer(nodes[i], float(costs[i]))

    def _measure(self, requests: Sequence[tuple[Node, Targets]]) -> np.ndarray:
        return self.archive.relative([(node.tree, targets) for node, targets in requests])

    def _pool_costs(self, task: SearchTask, nodes: list[Node]) -> np.ndarray:
        rollouts = self.rollouts
        judge = rollouts.judge if rollouts and rollouts.alone else self._measure
        return np.asarray(judge([(node, task.targets_ns) for node in nodes]) @ task.weights)

    def _measure_best_of_tasks(self, count: int) -> None:
        """At the study's targets too, so that they can be ranked and stored like any other."""
        archive = self.archive
        for task in self.tasks if len(self.tasks) > 1 else ():
            if best := archive.cheapest(task.area_weight, count, task.targets_ns):
                archive.relative([(tree, archive.targets_ns) for tree in best])

    def _state(self) -> State:
        return {
            "step": self.step,
            "rng": self.rng.bit_generator.state,
            "nodes": [node.state for node in self.nodes],
            "tasks": [(task.area_weight, task.targets_ns) for task in self.tasks],
            "pools": [pool.state() for pool in self.pools],
            "archive": self.archive.state(),
            "player": self.player.state(),
            "scheduler": self.scheduler.state(),
            # Under the key that stored checkpoints have.
            "imagination": self.rollouts and self.rollouts.state(),
            "progress": self.progress.state(),
            "details": self.details.state(),
        }

    def _restore(self, state: State) -> None:
        self.step, self.rng.bit_generator.state = state["step"], state["rng"]
        self.nodes = [self.space.node_at(at) for at in state["nodes"]]
        for task, saved in zip(self.tasks, state["tasks"], strict=True):
            task.area_weight, task.targets_ns = saved
        for pool, saved in zip(self.pools, state["pools"], strict=True):
            pool.restore(saved, self.space)
        self.archive.restore(state["archive"])
        self.player.restore(state["player"])
        self.scheduler.restore(state["scheduler"])
        if self.rollouts:
            self.rollouts.restore(state["imagination"])
        self.progress.restore(state["progress"])
        if "details" in state:  # stored checkpoints may be older than these
            self.details.restore(state["details"])
