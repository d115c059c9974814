"""Training one policy: Stable-Baselines3's loop, with validation and checkpoints around it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from gymnasium.spaces import Dict
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from torch.distributions import Distribution

from paretolab.control.learning import state, weights
from paretolab.control.learning.episodes import Diverged, RecordedEnv, TrainingEnvs
from paretolab.control.learning.export import WholePolicy
from paretolab.control.names import POLICY_FILE, VALIDATION_CURVE
from paretolab.control.scoring.episodes import Arena, episode_seeds
from paretolab.environments.agents import NetworkAgent
from paretolab.environments.settings import EnvironmentSettings
from paretolab.environments.spaces import flat_layout
from paretolab.environments.tally import tallied
from paretolab.rl.weights import choose_device
from paretolab.storage.checkpoint import State
from paretolab.study.context import Context
from paretolab.study.domain import VALIDATION

if TYPE_CHECKING:
    from paretolab.control.domain import Control
    from paretolab.control.learners import Sb3Learner

_TORCH_MET_NAN = re.compile(r"probability tensor contains|normal expects all elements of std")


@dataclass(frozen=True)
class Aim:
    """What one policy of a front is trained for."""

    reward_weights: Sequence[float]
    """Its reward is this weighted sum of the objectives."""
    worth: Callable[[Sequence[float]], float] = lambda _: 0.0
    """Of mean objectives. It picks the best validation, and the weighted sum breaks ties."""


def train_policy(
    study: Control,
    method: Sb3Learner,
    settings: EnvironmentSettings,
    context: Context,
    aim: Aim | None = None,
) -> list[float] | None:
    """Leave a policy in the context's folder, and give its mean return and objectives on
    validation. One that diverges leaves nothing, and gives None."""
    objectives, reward_weights = study.problem.objectives, aim.reward_weights if aim else ()
    copies = [
        RecordedEnv(
            *tallied(settings, objectives, method.wrappers, reward_weights),
            context.rng("episodes", number),
        )
        for number in range(method.n_envs)
    ]
    with (
        closing(TrainingEnvs(copies)) as envs,
        closing(Arena(settings, objectives, method.wrappers)) as arena,
        _unchecked_distributions(),
    ):
        model = build_model(method, envs, context)
        if method.weights:
            weights.load(model, arena.env, context.files["weights"])
        seeds = episode_seeds(VALIDATION, study.validation_episodes)
        training = _Training(method, envs, arena, seeds, aim, context)
        try:
            kept = training.run(model)
        except Diverged as error:
            context.recorder.note(
                f"A training on {settings.label} diverged by step {model.num_timesteps:,}: "
                f"{error}. It leaves no policy, and scores NaN."
            )
            return None
        weights.go_back_to(model, kept["weights"])
        weights.save(model, arena.env, context.folder)
        WholePolicy(model, arena.env).export(context.folder)
        if isinstance(space := arena.env.observation_space, Dict):  # it may have sorted the keys
            context.recorder.note(
                f"For {settings.label}, {POLICY_FILE} takes the columns {flat_layout(space)}."
            )
    means: list[float] = kept["means"]
    return means


def build_model(method: Sb3Learner, envs: TrainingEnvs, context: Context) -> BaseAlgorithm:
    options = method.normalize.model_dump()
    if options["norm_reward"] is None:
        options["norm_reward"] = method.scales_rewards
    seen: VecEnv = envs
    if options["norm_obs"] or options["norm_reward"]:
        seen = VecNormalize(envs, gamma=method.gamma, **options)
    arguments: dict[str, Any] = {"policy": "MlpPolicy"} | method.arguments(envs.copies[0])
    seed = int(context.rng("algorithm").integers(2**31))
    model = method.algorithm_class()(
        env=seen, seed=seed, device=choose_device(method.device), **arguments
    )
    model.set_logger(Logger(None, []))  # the default one makes a temporary folder
    return model


@contextmanager
def _unchecked_distributions() -> Iterator[None]:
    """Torch checks the arguments of each distribution, which slows a small network's every step.
    Training looks for NaN itself."""
    before = Distribution._validate_args
    Distribution.set_default_validate_args(False)
    try:
        yield
    finally:
        Distribution.set_default_validate_args(before)


class _Training(BaseCallback):
    def __init__(
        self,
        method: Sb3Learner,
        envs: TrainingEnvs,
        arena: Arena,
        seeds: Sequence[int],
        aim: Aim | None,
        context: Context,
    ) -> None:
        super().__init__()
        self._method, self._envs, self._arena, self._seeds = method, envs, arena, seeds
        self._aim, self._context = aim, context
        shares = range(1, method.validations)
        self._due = sorted({method.steps * share // method.validations for share in shares} - {0})
        """The steps of the validations to come, but for the last."""
        self._kept: State | None = None
        self._saved = context.checkpoint.load()

    def run(self, model: BaseAlgorithm) -> State:
        """The weights to keep, and their means on validation."""
        self.model = model
        state.before_each_rollout(model, self._between_rollouts)
        try:
            if self._method.steps:  # even its first reset would move the normalisation
                model.learn(self._method.steps, self, log_interval=None)  # type: ignore[arg-type]
        except RuntimeError as error:
            if _TORCH_MET_NAN.search(str(error)):
                raise Diverged("the policy's output is not finite") from None
            raise
        self._check_losses()
        model.policy.set_training_mode(False)
        self._validate(self._method.steps)
        assert self._kept is not None
        return self._kept

    def update_locals(self, locals_: dict[str, Any]) -> None:
        """They are not needed."""

    def _on_step(self) -> bool:
        while self._due and self.num_timesteps >= self._due[0]:
            self._validate(self._due.pop(0))
        return True

    def _between_rollouts(self) -> None:
        if self._saved:
            self._resume(self._saved)
            self._saved = None
        else:
            self._check_losses()
            self._context.checkpoint.offer(self._state)
        self._context.recorder.progress(self.model.num_timesteps, self._method.steps)

    def _check_losses(self) -> None:
        """Values can overflow while the weights stay finite, and an argmax would hide that."""
        for name, value in self.model.logger.name_to_value.items():
            if name.endswith("loss") and not math.isfinite(value):
                raise Diverged(f"its {name.rpartition('/')[2]} is not finite")

    def _validate(self, step: int) -> None:
        if not all(torch.isfinite(tensor).all() for tensor in self.model.policy.parameters()):
            raise Diverged("its weights are not finite")
        agent = NetworkAgent(self._arena.env, WholePolicy(self.model, self._arena.env).actions)
        outcomes = self._arena.play(agent, self._seeds)
        means = [float(outcomes.returns.mean()), *outcomes.objectives.mean(axis=0).tolist()]
        trained = self._envs.take_returns()
        if self._aim:
            score = (self._aim.worth(means[1:]), float(np.dot(self._aim.reward_weights, means[1:])))
            curves = {"validation_weighted_sum": score[1]}
        else:
            score, curves = (0.0, means[0]), {VALIDATION_CURVE: means[0]}
            curves |= {"training_return": float(np.mean(trained))} if trained else {}
        if np.isnan(score).any():
            raise Diverged("a validation episode met a number that is not finite")
        self._context.recorder.log(step, curves)
        if self._kept is None or self._method.keep == "last" or score >= self._kept["score"]:
            self._kept = {"score": score, "means": means, "weights": weights.snapshot(self.model)}

    def _state(self) -> State:
        return {
            "model": state.capture(self.model),
            "episodes": [env.state() for env in self._envs.copies],
            "due": self._due,
            "kept": self._kept,
        }

    def _resume(self, saved: State) -> None:
        pairs = zip(self._envs.copies, saved["episodes"], strict=True)
        replayed = [env.restore(episode) for env, episode in pairs]
        state.restore(self.model, saved["model"])
        self._due, self._kept = saved["due"], saved["kept"]
        if not all(replayed):
            state.start_new_episodes(self.model)
            self._context.recorder.note(
                f"On resuming at step {self.model.num_timesteps:,}, the environment did not repeat "
                "an episode from its seed and actions. Training went on with new episodes, so the "
                "result differs from an unbroken run's. Draw only from `self.np_random`, and set "
                "all state in `reset`."
            )
