"""The training loop: steps of SAC and of cloning, in the order that the method asks for."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from paretolab.offline import datasets
from paretolab.offline.learning.batches import Decisions, Transitions
from paretolab.offline.learning.loss_figure import draw_losses
from paretolab.offline.learning.settings import NetworkSettings, SacSettings, checkpoint_file
from paretolab.offline.learning.updates import Updates, updates_for
from paretolab.offline.policies.conversion import read_critics
from paretolab.offline.policies.network import NetworkPolicy, saved_critics
from paretolab.ope.episodes import Episodes
from paretolab.rl.compiled.mlp import CompiledMlps
from paretolab.rl.finite import require_finite
from paretolab.rl.weights import WEIGHTS_FILE
from paretolab.storage.checkpoint import State
from paretolab.study.context import Context

if TYPE_CHECKING:
    from paretolab.rl.optimisers.temperature import Temperature


def train(settings: NetworkSettings, reads: Sequence[str], context: Context) -> None:
    """`reads` names the datasets. The first decides how a new policy scales its inputs."""
    sets = {name: datasets.load(name, context.datasets) for name in reads}
    policy = _first_policy(settings, next(iter(sets.values())), context)
    if "expert" in sets:
        expert = sets["expert"]
        policy.check_fits(expert.features, expert.action_count, "The base and expert logs differ")
        decisions = Decisions.of(expert, policy.scaling)
    sac = (
        _Sac(settings, sets["train"], policy, context)
        if isinstance(settings, SacSettings)
        else None
    )
    del sets
    updates = updates_for(settings, policy.actor, sac.first_critics if sac else None)

    rng = context.rng("batches")
    done = 0
    sums: dict[str, list[float]] = {}
    kept: dict[int, np.ndarray] = {}
    if saved := context.checkpoint.load():
        done, sums, kept = saved["done"], saved["sums"], saved["kept"]
        rng.bit_generator.state = saved["rng"]
        updates.restore(saved["updates"])
        if sac:
            sac.restore(saved)

    def state() -> State:
        held: dict[str, Any] = {"done": done, "sums": sums, "kept": kept}
        held |= {"rng": rng.bit_generator.state, "updates": updates.state()}
        return held | (sac.state() if sac else {})

    def log() -> None:
        context.recorder.log(done, {name: total / count for name, (total, count) in sums.items()})
        sums.clear()

    updates_in_all = sum(1 for _ in settings.schedule())
    for kind, step in islice(settings.schedule(), done, None):
        done += 1
        if sac and kind == "sac":
            losses = sac.step(updates, rng)
        else:
            losses = updates.clone(decisions.draw(settings.expert_batch_size, rng))
        for name, value in losses.items():
            require_finite(value, name, done)
            total, count = sums.get(name, (0.0, 0))
            sums[name] = [total + value, count + 1]
        if done % settings.log_every == 0:
            log()
        if step in settings.checkpoints:
            kept[step] = updates.networks()[0].flat.copy()
        context.recorder.progress(done, updates_in_all)
        context.checkpoint.offer(state)
    if sums:
        log()
    if context.recorder.rows:
        draw_losses(context.folder / "losses.png", context.recorder.rows)

    for step, flat in kept.items():
        earlier = replace(policy, actor=CompiledMlps(policy.sizes, flat))
        earlier.save(context.folder / checkpoint_file(step))
    actor, critics = updates.networks()
    replace(policy, actor=actor).save(context.folder / WEIGHTS_FILE, critics)


def _first_policy(settings: NetworkSettings, episodes: Episodes, context: Context) -> NetworkPolicy:
    """Saved weights keep the scaling that they were trained with."""
    if path := context.files.get("weights"):
        policy = NetworkPolicy.load(path)
        policy.check_fits(episodes.features, episodes.action_count, str(path))
        if policy.sizes[1:-1] != settings.hidden:
            context.recorder.note(f"The hidden layers are the saved ones: {policy.sizes[1:-1]}.")
        return replace(policy, greedy=settings.greedy)
    return NetworkPolicy.untrained(episodes, settings.hidden, settings.greedy, context.rng("actor"))


class _Sac:
    """Only a learned temperature imports torch."""

    def __init__(
        self, settings: SacSettings, episodes: Episodes, policy: NetworkPolicy, context: Context
    ) -> None:
        self._settings = settings
        self._data = Transitions.of(
            episodes, policy.scaling, settings.discount, settings.join_forced_steps
        )
        self._temperature: Temperature | None = None
        if settings.target_entropy_ratio is not None:
            from paretolab.rl.optimisers import temperature

            self._temperature = temperature.Temperature(
                settings.temperature,
                settings.temperature_learning_rate,
                settings.temperature_range,
                settings.temperature_weight_decay,
            )
        files = context.files
        if settings.critic_weights:
            saved: CompiledMlps | None = read_critics(
                [files["critic_1"], files["critic_2"]], policy
            )
        else:
            saved = saved_critics(files["weights"]) if "weights" in files else None
        self.first_critics = saved or CompiledMlps.drawn(2, policy.sizes, context.rng("critics"))

    def step(self, updates: Updates, rng: np.random.Generator) -> dict[str, float]:
        batch = self._data.draw(self._settings.batch_size, rng)
        learned, ratio = self._temperature, self._settings.target_entropy_ratio
        losses = updates.improve(batch, learned.value if learned else self._settings.temperature)
        if learned and ratio is not None:
            learned.learn(losses["entropy"], ratio * float(np.log(batch.choices).mean()))
            losses["temperature"] = learned.value
        return losses

    def state(self) -> State:
        return {"temperature": self._temperature.state()} if self._temperature else {}

    def restore(self, state: State) -> None:
        if self._temperature:
            self._temperature.restore(state["temperature"])
