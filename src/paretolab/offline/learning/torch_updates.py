"""One gradient step of SAC or of cloning, by autograd on any of torch's devices."""

from collections.abc import Mapping
from typing import Any

import torch

from paretolab.offline.learning.batches import Decisions, Transitions
from paretolab.offline.learning.settings import NetworkSettings, SacSettings
from paretolab.rl.compiled.mlp import CompiledMlps
from paretolab.rl.losses.sac import actor_loss, conservative_penalty, critic_loss, soft_value
from paretolab.rl.masking import entropy, masked_distribution, negative_log_likelihood
from paretolab.rl.networks.mlp import Mlps
from paretolab.rl.optimisers.adam import AdamW


class TorchUpdates:
    def __init__(
        self,
        settings: NetworkSettings,
        actor: CompiledMlps,
        critics: CompiledMlps | None,
        device: torch.device,
    ) -> None:
        self._settings, self._device = settings, device
        given = {"actor": actor} | ({"critics": critics, "targets": critics} if critics else {})
        self._networks = {name: Mlps.copy_of(n).to(device) for name, n in given.items()}
        self._optimisers = {
            name: AdamW(self._networks[network].flat, *arguments)
            for name, (network, arguments) in settings.optimisers().items()
        }

    def clone(self, batch: Decisions) -> dict[str, float]:
        obs, allowed, action = (torch.as_tensor(column, device=self._device) for column in batch)
        loss = negative_log_likelihood(self._networks["actor"](obs)[0], allowed, action).mean()
        (gradient,) = torch.autograd.grad(loss, self._networks["actor"].flat)
        self._optimisers["cloning"].step(gradient)
        return {"cloning_loss": loss.item()}

    def improve(self, batch: Transitions, temperature: float) -> dict[str, float]:
        settings = self._settings
        assert isinstance(settings, SacSettings)
        actor, critics, targets = self._networks.values()
        obs, allowed, _, action, reward, discount, next_obs, next_allowed, _ = (
            torch.as_tensor(column, device=self._device) for column in batch
        )
        with torch.no_grad():
            next_p, next_log_p = masked_distribution(actor(next_obs)[0], next_allowed)
            next_v = soft_value(next_p, next_log_p, targets(next_obs), temperature)

        q = critics(obs)
        p, log_p = masked_distribution(actor(obs)[0], allowed)
        climbed = q[:1] if settings.actor_climbs == "first" else q
        losses = {
            "critic_loss": critic_loss(q, action, reward, discount, next_v),
            "actor_loss": actor_loss(p, log_p, climbed, temperature),
        }
        total = losses["critic_loss"] + losses["actor_loss"]
        if settings.conservative_weight:
            losses["conservative_penalty"] = conservative_penalty(q, allowed, action)
            total = total + settings.conservative_weight * losses["conservative_penalty"]
        of_actor, of_critics = torch.autograd.grad(total, (actor.flat, critics.flat))
        self._optimisers["actor"].step(of_actor)
        self._optimisers["critics"].step(of_critics)

        with torch.no_grad():
            targets.flat.lerp_(critics.flat, settings.tau)
            losses["entropy"] = entropy(p, log_p).mean()
            return dict(zip(losses, torch.stack(list(losses.values())).tolist(), strict=True))

    def networks(self) -> tuple[CompiledMlps, CompiledMlps | None]:
        critics = self._networks.get("critics")
        return self._networks["actor"].on_cpu(), critics.on_cpu() if critics else None

    def state(self) -> dict[str, Any]:
        return {
            "networks": {name: module.state_dict() for name, module in self._networks.items()},
            "optimisers": {name: adam.state_dict() for name, adam in self._optimisers.items()},
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        for name, module in self._networks.items():
            module.load_state_dict(state["networks"][name])
        for name, adam in self._optimisers.items():
            adam.load_state_dict(state["optimisers"][name])
