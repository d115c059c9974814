"""Making a log: a function, a trained policy or random actions, with noise."""

import copy
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from paretolab.environments.making import for_episode, load_callable
from paretolab.errors import InputError
from paretolab.offline.logs.log import check_size
from paretolab.offline.policies.policy import FunctionPolicy
from paretolab.offline.simulated.playing import MASK_KEY, Arena, Played, Player, Sight
from paretolab.offline.simulated.settings import Behaviour, Codes, SimulatorSettings
from paretolab.offline.simulated.translation import Translation
from paretolab.ope.episodes import Episodes, Floats
from paretolab.storage.recorder import Recorder
from paretolab.study.loading import blaming

UNREPEATABLE = (
    "The behaviour policy '{}' gave other actions when it was shown the same observations again. "
    "So the log does not repeat, and holds no probabilities. Leave chance to 'noise' or, for "
    "Discrete actions, return a probability for each."
)


def make_log(
    settings: SimulatorSettings,
    behaviour: Behaviour,
    file: Path | None,
    count: int,
    rng: np.random.Generator,
    recorder: Recorder,
) -> Episodes:
    """`file` holds the behaviour policy, if that is a trained one."""
    with closing(Arena(settings)) as arena:
        terms = Translation(arena.layout, arena.layout.schema(), {})
        player = _player(behaviour, file, arena, terms, settings.codes)
        parts: list[Played] = []
        done = values = 0
        for part in arena.play(player, terms, count, rng):
            parts.append(part)
            done, values = done + part.count, values + 2 * part.obs.size
            check_size(arena.label, part.features, values)
            player.review()
            recorder.progress(done, count)
    log = Played.joined(parts).as_log()
    if player.repeats:
        return log
    recorder.note(UNREPEATABLE.format(behaviour.logger))
    return replace(log, behavior_prob=None)


def padded(log: Episodes, count: int, rng: np.random.Generator) -> Episodes:
    """A stand-in of `count` episodes. The copies are shifted, lest their states seem discrete."""
    copies = log.take(np.arange(count) % log.count)
    spread = 0.1 * log.obs.std(axis=0) * (log.obs % 1).any(axis=0)
    shift = (spread * rng.normal(size=(count, log.features)))[copies.episode]
    return replace(copies, names=None, obs=copies.obs + shift, next_obs=copies.next_obs + shift)


class _NoisyBehaviour(Player):
    """Mixes noise into what `intended` gives: probabilities, or continuous actions."""

    repeats = True
    """Whether the same observations have always led to the same choice."""

    def __init__(
        self, terms: Translation, noise: float, intended: Callable[[Sight], Floats] | None
    ) -> None:
        self._terms, self._noise, self._intended = terms, noise, intended
        bounds = [(column.low, column.high) for column in terms.schema.action]
        self._low, self._high = np.array(bounds, float).T
        self._bounded = np.isfinite(self._high - self._low)
        self._scale = np.where(self._bounded, (self._high - self._low) / 2, 1.0)

    def review(self) -> None:
        """Episodes have ended."""

    def choose(self, sight: Sight, rng: np.random.Generator) -> Floats:
        if self._terms.continuous:
            return self._continuous(sight, rng)
        uniform: Floats = sight.allowed / sight.allowed.sum(axis=1, keepdims=True)
        if self._intended is None:
            return uniform
        p = self._intended(sight)
        if (forbidden := (p > 0) & ~sight.allowed).any():
            action = self._terms.schema.choices[forbidden.any(axis=0).argmax()][0]
            raise InputError(
                f"the behaviour policy takes the action {action} where info['{MASK_KEY}'] forbids "
                "it. Correct it, or set `action_mask: false` in the problem."
            )
        return (1 - self._noise) * p + self._noise * uniform

    def _continuous(self, sight: Sight, rng: np.random.Generator) -> Floats:
        shape = len(sight.rows), len(self._scale)
        if self._intended is None:
            within = self._low + 2 * self._scale * rng.random(shape)
            return np.where(self._bounded, within, rng.normal(size=shape))
        # Clipped first, or noise would leave a controller that saturates where it is.
        clipped = np.fmin(np.fmax(intended := self._intended(sight), self._low), self._high)
        noisy = clipped + self._noise * self._scale * rng.normal(size=shape)
        return np.where(np.isnan(intended), np.nan, noisy)


class _FunctionBehaviour(_NoisyBehaviour):
    """A user's function of the observation, or a class of which each episode gets an instance."""

    at_once = 1

    def __init__(self, terms: Translation, behaviour: Behaviour) -> None:
        super().__init__(terms, behaviour.noise, self._remembered)
        self._name, self._args = behaviour.logger, behaviour.args
        self._given = self._act = load_callable(self._name)
        self._ids = {tuple(row): index for index, row in enumerate(terms.choices.tolist())}
        self._answers: list[tuple[Any, Floats]] = []

    def start(self) -> None:
        self._act = for_episode(self._name, self._given, self._args)

    def review(self) -> None:
        """A function that draws its own random numbers would make the probabilities wrong."""
        answers, self._answers = self._answers, []
        if self.repeats:
            self.start()
            self.repeats = all(np.array_equal(self._answer(seen), was) for seen, was in answers)

    def _remembered(self, sight: Sight) -> Floats:
        observation = copy.deepcopy(sight.observations[0])
        self._answers.append((observation, answer := self._answer(observation)))
        return answer[None]

    def _answer(self, observation: Any) -> Floats:
        with blaming(f"the policy '{self._name}' fails"):
            given = self._act(copy.deepcopy(observation))
        layout, count = self._terms.layout, len(self._ids)
        is_one_choice = isinstance(layout.actions.space, spaces.Discrete)
        try:
            values = np.array(given, float).ravel()
        except (TypeError, ValueError):
            values = np.empty(0)
        if is_one_choice and len(values) == count > 1:
            row = layout.row(observation)[None]
            p = FunctionPolicy(lambda *_: values[None]).probabilities(
                row, np.ones((1, count), bool)
            )
            return np.asarray(p[0] / p.sum())
        if layout.continuous and len(values) == len(layout.action) and not np.isnan(values).any():
            return values
        if (action := self._ids.get(tuple(values.tolist()))) is not None:
            return np.eye(1, count, action).ravel()
        raise InputError(
            f"the policy '{self._name}' gave {given!r}, which is not in {layout.actions.space}."
            + f" It may also give {count} probabilities." * is_one_choice
        )


def _player(
    behaviour: Behaviour, file: Path | None, arena: Arena, terms: Translation, codes: Codes
) -> _NoisyBehaviour:
    if behaviour.is_function:
        return _FunctionBehaviour(terms, behaviour)
    at_random = _NoisyBehaviour(terms, 0.0, None)
    if file is None:
        return at_random
    from paretolab.offline.simulated.trained_behaviour import trained_choice

    def sample() -> Episodes:
        return Played.joined(list(arena.play(at_random, terms, 4, np.random.default_rng(0))))

    intended = trained_choice(file, terms, codes, behaviour.args.get("output"), sample)
    return _NoisyBehaviour(terms, behaviour.noise, intended)
