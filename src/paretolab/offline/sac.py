"""Discrete soft actor-critic on a fixed set of transitions."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from paretolab.offline import datasets
from paretolab.offline.methods import Sac
from paretolab.offline.network_policy import saved_critics
from paretolab.offline.training import adamw, first_policy, run_steps
from paretolab.ope.episodes import Episodes
from paretolab.rl.masking import entropy, masked_distribution
from paretolab.rl.mlp import Mlps, Scaling
from paretolab.rl.sac import actor_loss, critic_loss, soft_value
from paretolab.rl.weights import WEIGHTS_FILE, choose_device
from paretolab.study.context import Context
from paretolab.study.errors import InputError


class Transitions(NamedTuple):
    obs: Tensor
    allowed: Tensor
    action: Tensor
    reward: Tensor
    discount: Tensor
    """0 at a terminal. An episode that was cut short bootstraps."""
    next_obs: Tensor
    next_allowed: Tensor


def as_transitions(
    episodes: Episodes, scaling: Scaling, discount: float, device: torch.device
) -> Transitions:
    columns = (
        scaling(episodes.obs),
        torch.tensor(episodes.mask()),
        torch.tensor(episodes.action),
        torch.tensor(episodes.reward).float(),
        torch.tensor(discount * ~episodes.terminated).float(),
        scaling(episodes.next_obs),
        torch.tensor(episodes.next_mask()),
    )
    usable = torch.tensor(episodes.has_outcome)
    return Transitions(*(column[usable].to(device) for column in columns))


def train(settings: Sac, context: Context) -> None:
    episodes = datasets.load("train", context.datasets)
    if not episodes.has_outcome.any():
        raise InputError("No step of the training set has a next state or is terminal.")
    device = choose_device(settings.device)
    policy = first_policy(settings, episodes, context)
    data = as_transitions(episodes, policy.scaling, settings.discount, device)

    actor = policy.actor.to(device)
    critics = Mlps(2, policy.sizes, context.rng("critics")).to(device)
    if "weights" in context.files and (saved := saved_critics(context.files["weights"])):
        critics.load_named(saved)
    targets = deepcopy(critics).requires_grad_(False)
    actor_optimiser = adamw(settings, actor, settings.actor_gradient_norm)
    critic_optimiser = adamw(settings, critics, settings.critic_gradient_norm)

    def update(rng: np.random.Generator) -> dict[str, Tensor]:
        rows = torch.as_tensor(rng.integers(len(data.obs), size=settings.batch_size), device=device)
        batch = Transitions(*(column.index_select(0, rows) for column in data))
        with torch.no_grad():
            next_p, next_log_p = masked_distribution(actor(batch.next_obs)[0], batch.next_allowed)
            next_v = soft_value(next_p, next_log_p, targets(batch.next_obs), settings.temperature)

        # One pass through the critics serves both losses, so the actor sees them a step late.
        q = critics(batch.obs)
        p, log_p = masked_distribution(actor(batch.obs)[0], batch.allowed)
        q_loss = critic_loss(q, batch.action, batch.reward, batch.discount, next_v)
        p_loss = actor_loss(p, log_p, q, settings.temperature)
        (q_loss + p_loss).backward()
        actor_optimiser.step()
        critic_optimiser.step()

        with torch.no_grad():
            targets.flat.lerp_(critics.flat, settings.tau)
            return {
                "critic_loss": q_loss,
                "actor_loss": p_loss,
                "entropy": entropy(p, log_p).mean(),
            }

    parts = {
        "actor": actor,
        "critics": critics,
        "targets": targets,
        "actor_optimiser": actor_optimiser,
        "critic_optimiser": critic_optimiser,
    }
    run_steps(update, settings, parts, context)
    policy.save(context.folder / WEIGHTS_FILE, critics)
