"""What SAC and cloning share: their first policy, their optimiser, and resumable steps."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from torch import Tensor, nn

from paretolab.offline.methods import NetworkMethod
from paretolab.offline.network_policy import NetworkPolicy
from paretolab.ope.episodes import Episodes
from paretolab.rl.adam import AdamW, require_finite
from paretolab.rl.mlp import Mlps, Scaling
from paretolab.study.checkpoint import State
from paretolab.study.context import Context


def first_policy(settings: NetworkMethod, episodes: Episodes, context: Context) -> NetworkPolicy:
    """Saved weights keep the scaling that they were trained with."""
    if path := context.files.get("weights"):
        policy = NetworkPolicy.load(path)
        policy.check_fits(episodes.features, episodes.action_count, str(path))
        if policy.sizes[1:-1] != settings.hidden:
            context.recorder.note(f"The hidden layers are the saved ones: {policy.sizes[1:-1]}.")
        return replace(policy, greedy=settings.greedy)
    actor = Mlps(
        1, [episodes.features, *settings.hidden, episodes.action_count], context.rng("actor")
    )
    return NetworkPolicy(actor=actor, scaling=Scaling.of(episodes.obs), greedy=settings.greedy)


def adamw(settings: NetworkMethod, networks: Mlps, max_norm: float) -> AdamW:
    last_step = settings.steps if settings.anneal else None
    return AdamW(networks.flat, settings.learning_rate, settings.weight_decay, max_norm, last_step)


def run_steps(
    update: Callable[[np.random.Generator], Mapping[str, Tensor]],
    settings: NetworkMethod,
    parts: Mapping[str, nn.Module],
    context: Context,
) -> None:
    """Call `update` for each step that is left. `parts` is all that it changes."""
    steps, log_every = settings.steps, settings.log_every
    rng = context.rng("batches")
    done = 0
    sums: dict[str, float] = {}
    if saved := context.checkpoint.load():
        done, sums, rng.bit_generator.state = saved["done"], saved["sums"], saved["rng"]
        for name, part in parts.items():
            part.load_state_dict(saved["parts"][name])

    def state() -> State:
        held = {name: part.state_dict() for name, part in parts.items()}
        return {"done": done, "sums": sums, "rng": rng.bit_generator.state, "parts": held}

    while done < steps:
        done += 1
        for name, tensor in update(rng).items():
            value = tensor.item()
            require_finite(value, name, done)
            sums[name] = sums.get(name, 0.0) + value
        if done % log_every == 0 or done == steps:
            count = (done - 1) % log_every + 1
            context.recorder.log(done, {name: total / count for name, total in sums.items()})
            sums.clear()
        context.checkpoint.offer(state)
