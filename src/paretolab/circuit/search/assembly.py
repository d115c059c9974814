"""From a method's settings to the parts of its search. Only a learner's parts import torch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from paretolab.circuit.methods import Annealing, Dqn, MultiTask, QLearning, Walk
from paretolab.circuit.search.archive import Archive
from paretolab.circuit.search.loop import Search
from paretolab.circuit.search.samples import Samples, read_samples
from paretolab.circuit.search.walk.players import Annealer, Player
from paretolab.circuit.search.walk.schedulers import Scheduler, scheduler_for
from paretolab.circuit.search.walk.spaces import Space, open_space
from paretolab.circuit.search.walk.tasks import Task, make_tasks
from paretolab.study.context import Context

if TYPE_CHECKING:
    from paretolab.circuit.search.learning.rollouts import Imagination


def assemble(settings: Walk, archive: Archive, context: Context) -> Search:
    archive.limit = settings.evaluations
    space = open_space(archive, settings.start, settings.actions, settings.stage_limit)
    tasks = make_tasks(settings.tasks, settings.area_weight, archive.baselines)
    steps, player, scheduler, imagination = settings.steps, Player(), Scheduler(), None
    if isinstance(settings, Annealing):
        player = Annealer(settings.temperature)
    if isinstance(settings, QLearning):
        player, imagination = _learner(settings, archive, space, tasks, context)
        if settings.weights and not steps:
            steps = settings.episode_steps
    if isinstance(settings, MultiTask):
        scheduler = scheduler_for(settings, context.rng("scheduler"))
    return Search(
        settings,
        archive,
        context,
        steps=steps,
        space=space,
        tasks=tasks,
        player=player,
        scheduler=scheduler,
        imagination=imagination,
    )


def _learner(
    settings: QLearning, archive: Archive, space: Space, tasks: Sequence[Task], context: Context
) -> tuple[Player, Imagination | None]:
    from paretolab.circuit.search.learning.agent import Agent
    from paretolab.circuit.search.learning.rollouts import Given, Learnt

    slowest_ns = archive.baselines.delay_range_ns[1]
    agent = Agent(settings, space, tasks, slowest_ns, context.rng("network"))
    if path := context.files.get("weights"):
        agent.load(path)
    if not (isinstance(settings, Dqn) and settings.surrogate):
        return agent, None
    parts = settings, archive, space, tasks[0], context.rng("surrogate")
    if samples := Samples.of(settings):
        return agent, Given(*parts, read_samples(context.datasets[samples.name], space.columns))
    return agent, Learnt(*parts, agent)
