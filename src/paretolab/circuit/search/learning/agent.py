"""The DQN agent: its networks, its replays and its update, for one task or several."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, astuple
from itertools import product
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from paretolab.circuit.search.learning.export import REPLAY_FILE, export_replays
from paretolab.circuit.search.learning.network import Heads, QNetwork, Shape
from paretolab.circuit.search.walk.players import Player
from paretolab.circuit.search.walk.spaces import Node, Space
from paretolab.circuit.search.walk.steps import Step
from paretolab.circuit.search.walk.tasks import SearchTask, curve_name
from paretolab.circuit.settings.agents import AgentSettings, DqnSettings, MultiTaskSettings
from paretolab.circuit.settings.search_parts import TOTAL_WEIGHT, ModelBased
from paretolab.errors import InputError
from paretolab.rl.exploration import Distillation, novelty_bonus
from paretolab.rl.finite import require_finite
from paretolab.rl.losses.dqn import double_q_target, scalarised
from paretolab.rl.masking import chosen
from paretolab.rl.moments import Moments
from paretolab.rl.optimisers.optimiser import Optimiser
from paretolab.rl.optimisers.schedules import decayed
from paretolab.rl.replay import Replay, sample_mixed
from paretolab.rl.sampling import epsilon_greedy, softmax_action
from paretolab.rl.weights import (
    WEIGHTS_FILE,
    choose_device,
    load_weights,
    save_weights,
    seed_weights,
)
from paretolab.storage.checkpoint import State

_KIND = "tree Q network"

Batch = dict[str, Tensor]


class Agent(Player):
    """A transition keeps the pair of drops, so that any task's weights can turn it into a reward.

    `tasks` are the search's own, which a scheduler may change. Targets are scaled by `slowest_ns`.
    """

    def __init__(
        self,
        settings: AgentSettings,
        space: Space,
        tasks: Sequence[SearchTask],
        slowest_ns: float,
        rng: np.random.Generator,
    ) -> None:
        s = self.settings = settings
        self._tasks, self._slowest_ns, self._device = tasks, slowest_ns, choose_device(s.device)
        several = s if isinstance(s, MultiTaskSettings) else None
        conditioned = bool(several and several.conditioned)
        self._loss = several.loss if several else "acting"
        self.shape = Shape(
            stages=space.stages,
            columns=space.columns,
            choices=space.choices,
            encoder=s.encoder,
            width=s.width,
            blocks=s.blocks,
            head=s.head,
            heads=1 if conditioned else len(tasks),
            conditioned=conditioned,
        )
        seed_weights(rng)
        self.online = QNetwork(self.shape, torch.tensor(space.start.state)).to(self._device).eval()
        self.target = copy.deepcopy(self.online).requires_grad_(False)
        self._optimiser = Optimiser(self.online, s.learning_rate, s.optimiser, s.gradient_clamp)
        self._normalises_batches = s.encoder == "resnet18"

        separate = several and not several.shared_replay
        self.replays = [Replay(s.replay) for _ in range(len(tasks) if separate else 1)]
        self.model_replay = Replay(s.replay)
        surrogate = s.surrogate if isinstance(s, DqnSettings) else None
        self._model_ratio = surrogate.imagined_ratio if isinstance(surrogate, ModelBased) else 1
        self.rewards = Moments()
        self.distillation = None
        if s.bonus != "none":
            inputs = space.start.state.size
            self.distillation = Distillation(inputs, s.bonus_learning_rate, self._device, rng)

    def act(
        self, walks: Sequence[tuple[int, Node]], step: int, rng: np.random.Generator
    ) -> list[int]:
        s = self.settings
        pairs = zip(self.values(walks), (node.allowed for _, node in walks), strict=True)
        if s.steps and s.acting == "softmax":
            return [softmax_action(q, allowed, s.temperature, rng) for q, allowed in pairs]
        return [epsilon_greedy(q, allowed, self._epsilon(step), rng) for q, allowed in pairs]

    def _epsilon(self, step: int) -> float:
        s = self.settings
        exploring = s.steps and s.acting == "epsilon-greedy"
        return decayed(*s.epsilon, s.epsilon_steps, step) if exploring else 0.0

    @torch.no_grad()
    def values(self, walks: Sequence[tuple[int, Node]]) -> np.ndarray:
        tasks = np.array([task for task, _ in walks])
        targets = np.array([self._scaled_target(task) for task, _ in walks], np.float32)
        asked, weights, conditions = self._question(tasks[:, None], targets)
        q = self.online(self._tensor([node.state for _, node in walks]), asked, conditions)
        return self._as_cost(q, weights)[:, 0, 0].cpu().numpy()

    def novelty(self, nodes: Sequence[Node]) -> np.ndarray:
        assert self.distillation
        states = self._flat(self._tensor([node.state for node in nodes]))
        return self.distillation.novelty(states).cpu().numpy()

    def remember(self, steps: Sequence[Step], from_model: bool) -> None:
        for step in steps:
            reward = step.drop + self.settings.gain_weight * (100 - step.reached)
            self.rewards.add(float(reward @ self._tasks[step.task].weights))
            (self.model_replay if from_model else self._replay_of(step.task)).add(
                task=step.task,
                target=np.float32(self._scaled_target(step.task)),
                state=step.node.state,
                action=step.action,
                reward=reward.astype(np.float32),
                next_state=step.following.state,
                next_allowed=step.following.allowed,
            )

    def learn(self, step: int, rng: np.random.Generator) -> dict[str, float]:
        s, seen = self.settings, defaultdict(list)
        if not s.steps:
            return {}
        updates = 0 if step % s.update_every else s.updates_per_step
        for _, task in product(range(updates), range(len(self._tasks))):
            if batch := self.sample(task, rng):
                for name, value in self.update(batch, step, task).items():
                    seen[name].append(value)
        if s.log_details and s.acting == "epsilon-greedy":
            for task in range(len(self._tasks)):
                seen[curve_name("epsilon", task, len(self._tasks))].append(self._epsilon(step - 1))
        if self.distillation and step % s.bonus_update_every == 0:
            for task in range(len(self.replays)):
                if batch := self.sample(task, rng):
                    loss = self.distillation.update(self._flat(batch["next_state"]))
                    seen["novelty_loss"].append(loss)
        if self.distillation and s.bonus_reset_every and step % s.bonus_reset_every == 0:
            self.distillation.reset(rng)
        # A reset at the last step would leave weights that know nothing.
        if s.reset_every and step % s.reset_every == 0 and step < s.steps:
            self.reset(rng)
        if step % s.target_every == 0:
            self.target.load_state_dict(self.online.state_dict())
        return {name: sum(values) / len(values) for name, values in seen.items()}

    def sample(self, task: int, rng: np.random.Generator) -> Batch | None:
        replays, size = [self._replay_of(task), self.model_replay], self.settings.batch_size
        if sum(map(len, replays)) < size:
            return None
        sampled = sample_mixed(replays, [1, self._model_ratio], size, rng)
        return {name: self._tensor(rows) for name, rows in sampled.items()}

    def update(self, batch: Batch, step: int, task: int = 0) -> dict[str, float]:
        """`task` is the one that drew the batch."""
        asked, weights, conditions = self.question(batch, task)
        bonus = self.bonus(batch)
        learnt_bonus = torch.zeros_like(bonus) if self._loss == "mix" else bonus
        target = self.targets(batch, learnt_bonus, asked, weights, conditions)
        if self._normalises_batches:
            self.online.train()
        q = chosen(self.online(batch["state"], asked, conditions), batch["action"].view(-1, 1, 1))
        if self._normalises_batches:
            self.online.eval()
        loss = nn.functional.huber_loss(q, target)
        require_finite(loss.item(), "loss", step)
        self._optimiser.step(loss)
        value = self._as_cost(q.detach().unsqueeze(-1), weights).mean().item()
        statistics = {"loss": loss.item(), "q": value}
        statistics |= {"bonus": bonus.mean().item()} if self.distillation else {}
        if self.settings.log_details:
            statistics |= self._details(q.detach(), target, bonus, asked, weights)
        return statistics

    def _details(
        self, q: Tensor, target: Tensor, bonus: Tensor, asked: Tensor, weights: Tensor
    ) -> dict[str, float]:
        """Means over what each task's head was trained on. `q` is (batch, asked, objectives)."""
        each = {
            "loss": nn.functional.huber_loss(q, target, reduction="none").mean(-1),
            "q": self._as_cost(q.unsqueeze(-1), weights)[..., 0, 0],
            "target_q": self._as_cost(target.unsqueeze(-1), weights)[..., 0, 0],
        }
        if self.shape.objectives == 2:
            each |= {"area_q": q[..., 0], "delay_q": q[..., 1]}
            each |= {"target_area_q": target[..., 0], "target_delay_q": target[..., 1]}
        if self.distillation:
            each["bonus"] = bonus.unsqueeze(1).expand_as(asked)
        values, tasks = torch.stack(list(each.values())), len(self._tasks)
        return {
            curve_name(name, task, tasks): mean
            for task in asked.unique().tolist()
            for name, mean in zip(each, values[:, asked == task].mean(1).tolist(), strict=True)
        }

    def question(self, batch: Batch, task: int = 0) -> tuple[Tensor, Tensor, Tensor]:
        """The tasks that each transition trains, their weights, and their conditions."""
        tasks = batch["task"].cpu().numpy()[:, None]
        if self._loss != "acting":
            trained = [task] if self._loss == "separate" else range(len(self._tasks))
            tasks = np.tile(trained, (len(tasks), 1))
        return self._question(tasks, batch["target"].cpu().numpy())

    def bonus(self, batch: Batch) -> Tensor:
        """(batch,), from the predictor as it is now."""
        s = self.settings
        if not self.distillation:
            return torch.zeros_like(batch["target"])
        states = self._flat(torch.stack([batch["state"], batch["next_state"]]))
        now, following = self.distillation.novelty(states)
        share = s.noveld_share if s.bonus == "noveld" else 0.0
        return novelty_bonus(now, following, share, s.bonus_weight / self.rewards.std)

    @torch.no_grad()
    def targets(
        self, batch: Batch, bonus: Tensor, asked: Tensor, weights: Tensor, conditions: Tensor
    ) -> Tensor:
        """(batch, asked, objectives)."""
        s, following = self.settings, (batch["next_state"], asked, conditions)
        # The weights sum to 5, so any task's weighted reward holds the whole bonus.
        reward = (batch["reward"] + bonus.unsqueeze(1) / TOTAL_WEIGHT).unsqueeze(1)
        if self.shape.objectives == 1:
            reward = (weights * reward).sum(-1, keepdim=True)
        next_q = self.target(*following)
        picking = self.online(*following) if s.target == "double" else next_q
        if s.bootstrap == "weighted":
            picking = self._as_cost(picking, weights)
        allowed = batch["next_allowed"][:, None, None]
        return double_q_target(reward, s.discount, picking, next_q, allowed)

    def reset(self, rng: np.random.Generator) -> None:
        seed_weights(rng)
        encoder = self.online.encoder
        fresh = Heads(self.shape, encoder.positions, encoder.features).state_dict()
        for network in (self.online, self.target):
            network.heads.load_state_dict(fresh)
        self._optimiser.forget()

    def save(self, folder: Path) -> None:
        save_weights(folder / WEIGHTS_FILE, _KIND, self.online.state_dict(), asdict(self.shape))
        if self.settings.export_replay and self.settings.steps:
            export_replays(folder / REPLAY_FILE, self.replays, self.model_replay)

    def load(self, path: Path) -> None:
        tensors, shape = load_weights(path, _KIND)
        for name, value in asdict(self.shape).items():
            if shape.get(name) != value:
                raise InputError(
                    f"{path}: these weights have {name} {shape.get(name)}, but this problem and "
                    f"method have {value}."
                )
        self.online.load_state_dict(tensors)
        self.target.load_state_dict(tensors)

    def state(self) -> State:
        return {
            "online": self._optimiser.state(),
            "target": dict(self.target.state_dict()),
            "replays": [replay.state() for replay in (*self.replays, self.model_replay)],
            "rewards": astuple(self.rewards),
            "distillation": self.distillation and self.distillation.state(),
        }

    def restore(self, state: State) -> None:
        self._optimiser.restore(state["online"])
        self.target.load_state_dict(state["target"])
        for replay, saved in zip((*self.replays, self.model_replay), state["replays"], strict=True):
            replay.restore(saved)
        self.rewards = Moments(*state["rewards"])
        if self.distillation:
            self.distillation.restore(state["distillation"])

    def _question(self, tasks: np.ndarray, targets: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        """A reward belongs to the target at which it was measured, whichever task it trains."""
        weights = np.array([task.weights for task in self._tasks], np.float32)[tasks]
        conditions = np.empty((*tasks.shape, 3), np.float32)
        conditions[..., :2], conditions[..., 2] = weights / TOTAL_WEIGHT, targets[:, None]
        return self._tensor(tasks), self._tensor(weights), self._tensor(conditions)

    def _as_cost(self, q: Tensor, weights: Tensor) -> Tensor:
        return scalarised(q, weights) if self.shape.objectives == 2 else q

    def _scaled_target(self, task: int) -> float:
        return self._tasks[task].targets_ns[0] / self._slowest_ns

    def _replay_of(self, task: int) -> Replay:
        return self.replays[task % len(self.replays)]

    def _flat(self, states: Tensor) -> Tensor:
        return (states - self.online.origin).flatten(-3)

    def _tensor(self, values: np.ndarray | list[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.asarray(values)).to(self._device)
