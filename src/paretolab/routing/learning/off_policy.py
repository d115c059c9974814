"""What DQN and SAC share: replay of whole instances, and a target network."""

import copy
from collections import defaultdict
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from paretolab.rl.losses.returns import n_step_targets
from paretolab.rl.masking import chosen
from paretolab.rl.replay import Replay
from paretolab.routing.learning import signals
from paretolab.routing.learning.critics import q_values
from paretolab.routing.learning.settings import ReplaySettings
from paretolab.routing.model.rollouts import Episodes
from paretolab.routing.problems.environment import Environment, State, make_environment

_STEP_FIELDS = ("current", "first", "remaining", "allowed", "actions", "rewards", "discount")


class EpisodeReplay:
    """Keeps an instance with all its rollouts, so that one encoding serves them all again."""

    def __init__(self, capacity: int) -> None:
        self._by_nodes: dict[int, Replay] = defaultdict(lambda: Replay(capacity))

    def exchange(
        self, environment: Environment, episodes: Episodes, rng: np.random.Generator
    ) -> tuple[Environment, Episodes]:
        """Keep a batch, and draw one of the same size."""
        fields = dict(environment.instances.arrays)
        steps = episodes.actions.shape[2]
        filled = np.arange(environment.max_steps).clip(max=steps - 1)
        for name, field in zip(_STEP_FIELDS, (*episodes.states.seen, *episodes[1:]), strict=True):
            fields[name] = field.cpu().numpy()[:, :, filled]
        replay = self._by_nodes[environment.nodes]
        for index in range(environment.count):
            replay.add(**{name: field[index] for name, field in fields.items()})

        drawn = replay.sample(environment.count, rng)
        tensors = [torch.from_numpy(drawn.pop(n)).to(environment.device) for n in _STEP_FIELDS]
        again = Episodes(State.of(tensors[:4]), *tensors[4:]).trimmed()
        return make_environment(environment.instances.replace(**drawn), environment.device), again

    def state(self) -> dict[int, Any]:
        return {nodes: replay.state() for nodes, replay in self._by_nodes.items()}

    def restore(self, state: dict[int, Any]) -> None:
        for nodes, saved in state.items():
            self._by_nodes[nodes].restore(saved)


class QFitting:
    """Fits a Q network to n-step targets from a copy that trails it."""

    def __init__(self, settings: ReplaySettings, online: nn.Module) -> None:
        self._settings = settings
        self._target = copy.deepcopy(online).eval()
        self._pairs = list(zip(_floats(self._target), _floats(online), strict=True))
        self.replay = EpisodeReplay(settings.replay_instances)

    @torch.no_grad()
    def follow(self, step: int) -> None:
        """Move the target network, if that is due."""
        for target, online in () if step % self._settings.target_every else self._pairs:
            target.lerp_(online, self._settings.tau)

    @torch.no_grad()
    def target_q(self, environment: Environment, episodes: Episodes, p: Tensor) -> Tensor:
        scores, value = self._target(environment, episodes.states)
        return q_values(scores, value, p)

    def loss(self, q: Tensor, target_q: Tensor, one_step: Tensor, episodes: Episodes) -> Tensor:
        """`q` has an axis of twins, and `target_q` has none."""
        s, actions = self._settings, episodes.actions
        discount = s.discount * episodes.discount
        targets = n_step_targets(one_step, chosen(target_q, actions), discount, s.n_step)
        error = chosen(q, actions) - targets
        return signals.regression_loss(error, episodes.live, s.shared_error_weight)

    def state(self) -> dict[str, Any]:
        return {"target": dict(self._target.state_dict()), "replay": self.replay.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self._target.load_state_dict(state["target"])
        self.replay.restore(state["replay"])


def following(values: Tensor) -> Tensor:
    """Each step's next, on (instances, rollouts, steps, ...). The last step's has discount 0."""
    return values.roll(-1, 2)


def _floats(network: nn.Module) -> list[Tensor]:
    return [t for t in (*network.parameters(), *network.buffers()) if t.is_floating_point()]
