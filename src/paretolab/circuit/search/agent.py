"""A DQN agent: its networks, its replay and one update."""

import copy
from pathlib import Path

import numpy as np
import torch
from torch import nn

from paretolab.circuit.methods import Dqn
from paretolab.circuit.search.network import QNetwork
from paretolab.circuit.tree import TreeSpace
from paretolab.rl.adam import require_finite
from paretolab.rl.dqn import decayed, epsilon_greedy, q_target
from paretolab.rl.masking import chosen
from paretolab.rl.replay import Replay
from paretolab.rl.weights import choose_device, load_weights, save_weights
from paretolab.study.checkpoint import State
from paretolab.study.errors import InputError

_KIND = "tree Q network"


class Agent:
    def __init__(self, settings: Dqn, space: TreeSpace, rng: np.random.Generator) -> None:
        self.settings = settings
        self.device = choose_device(settings.device)
        self.shape = {
            "stages": space.stage_limit,
            "columns": len(space.heights),
            "width": settings.width,
            "blocks": settings.blocks,
        }
        torch.manual_seed(int(rng.integers(2**63)))
        self.online = QNetwork(**self.shape).to(self.device)
        self.target = copy.deepcopy(self.online).requires_grad_(False)
        self.optimiser = torch.optim.Adam(
            self.online.parameters(), settings.learning_rate, fused=True
        )
        self.replay = Replay(settings.replay)

    def act(
        self, state: np.ndarray, allowed: np.ndarray, step: int | None, rng: np.random.Generator
    ) -> int:
        """Without a step, act greedily."""
        s = self.settings
        epsilon = 0.0 if step is None else decayed(*s.epsilon, s.epsilon_steps, step)
        with torch.no_grad():
            q = self.online(torch.as_tensor(state[None], device=self.device))[0].cpu().numpy()
        return epsilon_greedy(q, allowed, epsilon, rng)

    def update(self, step: int, rng: np.random.Generator) -> dict[str, float]:
        s = self.settings
        if len(self.replay) < s.batch_size:
            return {}
        sampled = self.replay.sample(s.batch_size, rng)
        batch = {name: torch.as_tensor(rows, device=self.device) for name, rows in sampled.items()}
        discount = torch.full_like(batch["reward"], s.discount)
        next_q = self.target(batch["next_state"])
        target = q_target(batch["reward"], discount, next_q, batch["next_allowed"])
        q = chosen(self.online(batch["state"]), batch["action"])
        loss = nn.functional.huber_loss(q, target)
        require_finite(loss.item(), "loss", step)
        self.optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_value_(self.online.parameters(), s.gradient_clamp)
        self.optimiser.step()
        if step % s.target_every == 0:
            self.target.load_state_dict(self.online.state_dict())
        return {"loss": loss.item(), "q": q.mean().item()}

    def save(self, path: Path) -> None:
        save_weights(path, _KIND, self.online.state_dict(), self.shape)

    def load(self, path: Path) -> None:
        tensors, shape = load_weights(path, _KIND)
        for name, value in self.shape.items():
            if shape.get(name) != value:
                raise InputError(
                    f"{path}: these weights have {name} {shape.get(name)}, but this problem and "
                    f"method have {value}."
                )
        self.online.load_state_dict(tensors)
        self.target.load_state_dict(tensors)

    def state(self) -> State:
        return {
            "online": self.online.state_dict(),
            "target": self.target.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "replay": self.replay.state(),
        }

    def restore(self, state: State) -> None:
        self.online.load_state_dict(state["online"])
        self.target.load_state_dict(state["target"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.replay.restore(state["replay"])
