"""Playing episodes in an environment, and recording them as a log."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from paretolab.environments.tally import tallied
from paretolab.errors import InputError
from paretolab.offline.simulated.columns import Layout
from paretolab.offline.simulated.settings import SimulatorSettings
from paretolab.offline.simulated.translation import Translation
from paretolab.ope.episodes import Episodes, Flags, Floats
from paretolab.rl.sampling import sample
from paretolab.study.loading import blaming

MASK_KEY = "action_mask"


@dataclass(frozen=True, kw_only=True, eq=False)
class Played(Episodes):
    objectives: Floats
    """(episodes, objectives), each summed over its episode."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = {each.name: [getattr(part, each.name) for part in parts] for each in fields(cls)}
        joined: dict[str, Any] = {
            name: np.concatenate(values) if isinstance(values[0], np.ndarray) else values[0]
            for name, values in columns.items()
        }
        return cls(**joined)

    def as_log(self) -> Episodes:
        return Episodes(**{each.name: getattr(self, each.name) for each in fields(Episodes)})


@dataclass(frozen=True)
class Sight:
    """What the episodes that are still running show at one step."""

    observations: Sequence[Any]
    """As the environment gave them."""
    rows: Floats
    """(batch, the environment's state columns)"""
    features: Floats
    allowed: Flags


class Player(ABC):
    at_once = 16
    """How many episodes it plays side by side. One that remembers anything plays one."""

    def start(self) -> None:  # noqa: B027 - most need not know
        """Episodes begin."""

    @abstractmethod
    def choose(self, sight: Sight, rng: np.random.Generator) -> Floats:
        """Each episode's probabilities, or its action if those are continuous."""


@dataclass
class _Record:
    """One episode so far. States and masks have one entry more than the rest."""

    seed: int
    observation: Any = None
    rows: list[Floats] = field(default_factory=list)
    masks: list[Flags] = field(default_factory=list)
    actions: list[Any] = field(default_factory=list)
    probabilities: list[float] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)
    terminated: bool = False
    objectives: Sequence[float] = ()


class Arena:
    """Copies of one environment. Its time limit is `steps`, if that is given."""

    def __init__(self, settings: SimulatorSettings, steps: int | None = None) -> None:
        own = settings.environment
        limited = own.model_copy(update={"max_steps": steps or own.max_steps})
        self.label, self._made_from = own.label, (limited, settings.objectives)
        self._copies = [tallied(*self._made_from)]
        env = self._copies[0][0]
        self.layout = Layout(env.observation_space, env.action_space)
        with blaming(f"{self.label} fails in reset"):
            gives_masks = MASK_KEY in env.reset(seed=0)[1]
        is_one_choice = isinstance(env.action_space, spaces.Discrete)
        self.masked = settings.action_mask and is_one_choice and gives_masks
        """Whether the masks in `info` apply."""

    def close(self) -> None:
        for env, _ in self._copies:
            env.close()

    def own_truncation(self, most: int) -> int | None:
        """The length of an episode of random actions, if it is truncated within `most` steps."""
        env = self._copies[0][0]
        env.action_space.seed(0)
        with blaming(f"{self.label} fails with random actions"):
            env.reset(seed=0)
            for step in range(1, most + 1):
                *_, terminated, truncated, _ = env.step(env.action_space.sample())
                if terminated or truncated:
                    return None if terminated else step
        return None

    def play(
        self, player: Player, terms: Translation, count: int, rng: np.random.Generator
    ) -> Iterator[Played]:
        """A few episodes at a time. Their seeds do not depend on the player."""
        seeds = rng.integers(2**31, size=count).tolist()
        while len(self._copies) < min(player.at_once, count):
            self._copies.append(tallied(*self._made_from))
        for first in range(0, count, player.at_once):
            records = list(map(_Record, seeds[first : first + player.at_once]))
            self._side_by_side(player, terms, records, rng)
            yield self._as_episodes(records, terms)

    def _side_by_side(
        self, player: Player, terms: Translation, records: list[_Record], rng: np.random.Generator
    ) -> None:
        see = self._seeing(terms)
        running = list(zip(self._copies, records, strict=False))
        with blaming(f"{self.label} fails in reset"):
            for (env, _), record in running:
                see(record, *env.reset(seed=record.seed))
        player.start()
        while running:
            taken = self._chosen(player, terms, [record for _, record in running], rng)
            going_on = []
            with blaming(f"{self.label} fails in step"):
                for ((env, tally), record), action in zip(running, taken, strict=True):
                    observation, reward, terminated, truncated, info = env.step(action)
                    record.rewards.append(float(reward))
                    record.terminated, record.objectives = bool(terminated), tally.sums
                    see(record, observation, info, bool(terminated or truncated))
                    if not (terminated or truncated):
                        going_on.append(((env, tally), record))
            running = going_on

    def _chosen(
        self, player: Player, terms: Translation, records: list[_Record], rng: np.random.Generator
    ) -> Sequence[Any]:
        """Record each episode's next action, and give them as `step` takes them."""
        rows = np.array([record.rows[-1] for record in records])
        if not (finite := np.isfinite(rows).all(axis=1)).all():
            raise self._not_finite(records[finite.argmin()])
        allowed = np.array([record.masks[-1] for record in records])
        sight = Sight([r.observation for r in records], rows, terms.features(rows), allowed)
        chosen = player.choose(sight, rng)
        if not np.isfinite(chosen).all():
            raise InputError(f"the policy gave NaN or an infinite number in {self.label}.")
        if terms.continuous:
            taken = self.layout.as_actions(chosen)
            for record, action in zip(records, taken, strict=True):
                record.actions.append(action.astype(float).ravel())
            return taken
        ids = sample(chosen, rng)
        for record, action, p in zip(records, ids.tolist(), chosen, strict=True):
            record.actions.append(action)
            record.probabilities.append(p[action])
        return self.layout.as_actions(terms.choices[ids])

    def _seeing(self, terms: Translation) -> Callable[..., None]:
        everything, column = np.ones(len(terms.choices), bool), self.layout.action[0]

        def see(record: _Record, observation: Any, info: Any, ended: bool = False) -> None:
            record.observation, mask = observation, everything
            if self.masked and MASK_KEY in info:
                given = np.asarray(info[MASK_KEY], bool)
                if given.shape != (len(column.numbers),):
                    raise InputError(
                        f"{self.label}: info['{MASK_KEY}'] must have a flag for each of its "
                        f"{len(column.numbers)} actions, but it is {info[MASK_KEY]!r}."
                    )
                mask = given[(terms.choices[:, 0] - column.low).astype(int)]
                if not (mask.any() or ended):
                    raise InputError(f"{self.label}: info['{MASK_KEY}'] allows no action.")
            record.rows.append(self.layout.row(observation))
            record.masks.append(mask if mask.any() else everything)

        return see

    def _as_episodes(self, records: list[_Record], terms: Translation) -> Played:
        for record in records:
            if not np.isfinite([*record.rows[-1], *record.rewards]).all():
                raise self._not_finite(record)

        def whole(name: str, part: slice = slice(None)) -> NDArray[Any]:
            return np.concatenate([getattr(record, name)[part] for record in records])

        before, after = slice(-1), slice(1, None)
        lengths = np.array([len(record.rewards) for record in records])
        terminated = np.zeros(lengths.sum(), bool)
        terminated[lengths.cumsum() - 1] = [record.terminated for record in records]
        return Played(
            obs=terms.features(whole("rows", before)),
            action=whole("actions"),
            reward=whole("rewards"),
            next_obs=terms.features(whole("rows", after)),
            terminated=terminated,
            lengths=lengths,
            action_count=len(terms.choices),
            allowed=whole("masks", before) if self.masked else None,
            next_allowed=whole("masks", after) if self.masked else None,
            behavior_prob=None if terms.continuous else whole("probabilities"),
            schema=terms.schema,
            objectives=np.array([record.objectives for record in records], float),
        )

    def _not_finite(self, record: _Record) -> InputError:
        return InputError(
            f"{self.label} gave an observation or a reward that is NaN or infinite, within "
            f"{len(record.rewards)} step(s) of reset(seed={record.seed})."
        )
