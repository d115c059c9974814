"""From a method's settings to the parts of its search. Only a learner's parts import torch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from paretolab.circuit.search.archive import Archive
from paretolab.circuit.search.loop import Search
from paretolab.circuit.search.samples import Samples, read_samples
from paretolab.circuit.search.walk.players import Annealer, Player
from paretolab.circuit.search.walk.schedulers import Scheduler, scheduler_for
from paretolab.circuit.search.walk.spaces import Space, open_space
from paretolab.circuit.search.walk.tasks import SearchTask, make_tasks
from paretolab.circuit.settings.agents import AgentSettings, DqnSettings, MultiTaskSettings
from paretolab.circuit.settings.walks import AnnealingSettings, WalkSettings
from paretolab.study.context import Context

if TYPE_CHECKING:
    from paretolab.circuit.search.learning.rollouts import Rollouts


def assemble(settings: WalkSettings, archive: Archive, context: Context) -> Search:
    archive.limit = settings.evaluations
    space = open_space(archive, settings.start, settings.actions, settings.stage_limit)
    tasks = make_tasks(settings.tasks, settings.area_weight, archive.baselines)
    steps, player, scheduler, rollouts = settings.steps, Player(), Scheduler(), None
    if isinstance(settings, AnnealingSettings):
        player = Annealer(settings.temperature)
    if isinstance(settings, AgentSettings):
        player, rollouts = _learner(settings, archive, space, tasks, context)
        if settings.weights and not steps:
            steps = settings.episode_steps
    if isinstance(settings, MultiTaskSettings):
        scheduler = scheduler_for(settings, context.rng("scheduler"))
        for task in tasks:
            if settings.schedule_moves == "targets":
                task.hold_weights()
            elif settings.schedule_moves == "weights":
                task.hold_target()
    return Search(
        settings,
        archive,
        context,
        steps=steps,
        space=space,
        tasks=tasks,
        player=player,
        scheduler=scheduler,
        rollouts=rollouts,
    )


def _learner(
    settings: AgentSettings,
    archive: Archive,
    space: Space,
    tasks: Sequence[SearchTask],
    context: Context,
) -> tuple[Player, Rollouts | None]:
    from paretolab.circuit.search.learning.agent import Agent
    from paretolab.circuit.search.learning.rollouts import OnlineRollouts, PretrainedRollouts

    slowest_ns = archive.baselines.delay_range_ns[1]
    agent = Agent(settings, space, tasks, slowest_ns, context.rng("network"))
    if path := context.files.get("weights"):
        agent.load(path)
    if not (isinstance(settings, DqnSettings) and settings.surrogate):
        return agent, None
    parts = settings, archive, space, tasks[0], context.rng("surrogate")
    if samples := Samples.of(settings):
        return agent, PretrainedRollouts(
            *parts, read_samples(context.datasets[samples.name], space.columns)
        )
    return agent, OnlineRollouts(*parts, agent)
