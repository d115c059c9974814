"""Behaviour cloning: raise the likelihood of the expert's decisions."""

import numpy as np
import torch
from torch import Tensor

from paretolab.offline import datasets
from paretolab.offline.methods import Cloning
from paretolab.offline.training import adamw, first_policy, run_steps
from paretolab.rl.masking import negative_log_likelihood
from paretolab.rl.weights import WEIGHTS_FILE, choose_device
from paretolab.study.context import Context
from paretolab.study.errors import InputError


def train(settings: Cloning, context: Context) -> None:
    episodes = datasets.load("expert", context.datasets)
    device = choose_device(settings.device)
    policy = first_policy(settings, episodes, context)
    actor = policy.actor.to(device)
    optimiser = adamw(settings, actor, settings.actor_gradient_norm)

    decisions = episodes.mask().sum(axis=1) > 1
    if not decisions.any():
        raise InputError("No step of the expert set has a choice of actions: nothing to clone.")
    obs = policy.scaling(episodes.obs[decisions], device)
    allowed = torch.as_tensor(episodes.mask()[decisions], device=device)
    action = torch.as_tensor(episodes.action[decisions], device=device)

    def update(rng: np.random.Generator) -> dict[str, Tensor]:
        rows = torch.as_tensor(rng.integers(len(obs), size=settings.batch_size), device=device)
        loss = negative_log_likelihood(actor(obs[rows])[0], allowed[rows], action[rows]).mean()
        loss.backward()
        optimiser.step()
        return {"cloning_loss": loss}

    parts = {"actor": actor, "optimiser": optimiser}
    run_steps(update, settings, parts, context)
    policy.save(context.folder / WEIGHTS_FILE)
