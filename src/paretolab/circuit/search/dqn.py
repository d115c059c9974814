"""The DQN loop: edit a tree, evaluate it, and learn from the drop in cost."""

from collections import defaultdict

import numpy as np

from paretolab.circuit.methods import Dqn
from paretolab.circuit.search.agent import Agent
from paretolab.circuit.search.archive import Archive
from paretolab.circuit.tree import Tree, TreeSpace, wallace
from paretolab.rl.weights import WEIGHTS_FILE
from paretolab.study.checkpoint import State
from paretolab.study.context import Context
from paretolab.study.errors import InputError


def search(settings: Dqn, archive: Archive, context: Context) -> None:
    heights = archive.bench.heap.heights
    space, start = TreeSpace(heights, settings.stage_limit), wallace(heights)
    if space.stage_limit < start.stages:
        raise InputError(
            f"stage_limit is {space.stage_limit}, but the search starts from Wallace's tree, "
            f"which has {start.stages} stages."
        )
    rng = context.rng("search")
    agent = Agent(settings, space, context.rng("network"))
    if path := context.files.get("weights"):
        agent.load(path)

    def cost(tree: Tree) -> float:
        return archive.cost(tree, settings.area_weight)

    step, tree, pool = 0, start, [start]
    episode: dict[str, list[float]] = defaultdict(list)
    if saved := context.checkpoint.load():
        archive.restore(saved["archive"])
        agent.restore(saved["agent"])
        step, rng.bit_generator.state = saved["step"], saved["rng"]
        tree, *pool = (Tree.from_json(t, len(heights)) for t in saved["trees"])
        episode.update(saved["episode"])

    def state() -> State:
        return {
            "archive": archive.state(),
            "agent": agent.state(),
            "step": step,
            "rng": rng.bit_generator.state,
            "trees": [t.as_json() for t in (tree, *pool)],
            "episode": dict(episode),
        }

    # Saved weights with a budget of 0 play one greedy episode, and learn nothing.
    playing = settings.steps == 0 and settings.weights is not None
    steps = settings.episode_steps if playing else settings.steps
    wallace_cost = cost(start)
    while step < steps and len(archive) < (settings.evaluations or np.inf):
        if step % settings.episode_steps == 0:
            tree = pool[rng.integers(len(pool))]
        observed, allowed = space.observe(tree), space.allowed(tree)
        if not allowed.any():
            context.recorder.note("The search stopped at a tree that allows no edit.")
            break
        action = agent.act(observed, allowed, None if playing else step, rng)
        following = space.step(tree, action)
        reward = cost(tree) - cost(following)
        reward += settings.gain_weight * (wallace_cost - cost(following))
        agent.replay.add(
            state=observed,
            action=action,
            reward=np.float32(reward),
            next_state=space.observe(following),
            next_allowed=space.allowed(following),
        )
        if cost(following) < cost(pool[-1]):
            pool = [*pool, following][-settings.pool :]
        step, tree = step + 1, following

        learned = {} if playing else agent.update(step, rng)
        for name, value in {"reward": reward, "allowed_actions": allowed.sum(), **learned}.items():
            episode[name].append(float(value))
        if (
            step % settings.episode_steps == 0
            or step == steps
            or len(archive) == settings.evaluations
        ):
            progress = {
                "best_cost": cost(pool[-1]),
                "search_hypervolume": archive.hypervolume(),
                "evaluations": len(archive),
            }
            context.recorder.log(
                step, progress | {k: float(np.mean(v)) for k, v in episode.items()}
            )
            episode.clear()
        context.checkpoint.offer(state)
    agent.save(context.folder / WEIGHTS_FILE)
