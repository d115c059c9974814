"""Between an environment's spaces and a network's rows of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from paretolab.errors import InputError

Space = spaces.Space[Any]


def flat_row(space: Space, observation: Any) -> NDArray[np.float32]:
    """In the layout of `gymnasium.spaces.flatten`, where a discrete value is one-hot."""
    if isinstance(space, spaces.Box):
        return np.array(observation, np.float32).reshape(-1)
    return np.asarray(spaces.flatten(space, observation), np.float32)


def flat_rows(space: Space, observations: Sequence[Any]) -> NDArray[np.float32]:
    if isinstance(space, spaces.Box):
        return np.array(observations, np.float32).reshape(len(observations), -1)
    return np.stack([flat_row(space, observation) for observation in observations])


def _flat_parts(space: Space, name: str = "obs") -> list[tuple[str, Space]]:
    """What `flat_row` lays end to end, each with how it is reached from an observation."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        return [each for key, part in parts for each in _flat_parts(part, f"{name}[{key!r}]")]
    return [(name, space)]


def flat_layout(space: Space) -> str:
    """What each column of a flat row holds, in words."""
    listed, first = [], 0
    for name, part in _flat_parts(space):
        last = first + spaces.flatdim(part) - 1
        columns = f"{first} to {last}" if last > first else str(first)
        one_hot = isinstance(part, spaces.Discrete | spaces.MultiDiscrete)
        listed.append(f"{columns}: {name}{', one-hot' if one_hot else ''}")
        first = last + 1
    return "; ".join(listed)


def misfit(space: Space, value: Any, name: str = "obs") -> str:
    """Why the space does not contain the value, or nothing if it does."""
    if isinstance(space, spaces.Dict) and isinstance(value, dict) and value.keys() == space.keys():
        found = [misfit(part, value[key], f"{name}[{key!r}]") for key, part in space.items()]
        return next(filter(None, found), "")
    if value in space:
        return ""
    if isinstance(space, spaces.Box) and isinstance(value, np.ndarray):
        if not np.can_cast(value.dtype, space.dtype):
            return f"{name} is {value.dtype}, but its space is {space.dtype}"
        if value.shape != space.shape:
            return f"{name} has the shape {value.shape}, but its space has {space.shape}"
    return f"{name} is {value!r}, which is not in {space}"


def describe(space: Space) -> dict[str, Any]:
    """As JSON values, with what decides its flat layout."""
    match space:
        case spaces.Box() | spaces.MultiBinary():
            return {"kind": "Box", "shape": list(space.shape)}
        case spaces.Discrete():
            return {"kind": "Discrete", "n": int(space.n), "start": int(space.start)}
        case spaces.MultiDiscrete():
            return {
                "kind": "MultiDiscrete",
                "n": space.nvec.tolist(),
                "start": space.start.tolist(),
            }
        case spaces.Tuple():
            return {"kind": "Tuple", "parts": [describe(part) for part in space.spaces]}
        case spaces.Dict():
            parts = [describe(part) for part in space.spaces.values()]
            return {"kind": "Dict", "keys": list(space.spaces), "parts": parts}
    raise InputError(
        f"it cannot observe a {type(space).__name__} space. It takes Box, Discrete, MultiDiscrete "
        "and MultiBinary, and Dict or Tuple of those. Add a wrapper that converts it."
    )


def rebuild(described: dict[str, Any]) -> Space:
    """A space with the flat layout of the one that was described."""
    parts = [rebuild(part) for part in described.get("parts", ())]
    match described["kind"]:
        case "Discrete":
            return spaces.Discrete(described["n"], start=described["start"])
        case "MultiDiscrete":
            return spaces.MultiDiscrete(described["n"], start=described["start"])
        case "Tuple":
            return spaces.Tuple(parts)
        case "Dict":
            return spaces.Dict(list(zip(described["keys"], parts, strict=True)))
    return spaces.Box(-np.inf, np.inf, tuple(described["shape"]))


@dataclass(frozen=True)
class Actions:
    """An action space as its least and greatest action."""

    space: Space
    low: NDArray[Any]
    high: NDArray[Any]

    @classmethod
    def of(cls, space: Space) -> Self:
        match space:
            case spaces.Box():
                return cls(space, space.low, space.high)
            case spaces.Discrete():
                return cls(space, np.asarray(space.start), np.asarray(space.start + space.n - 1))
            case spaces.MultiDiscrete():
                return cls(space, space.start, space.start + space.nvec - 1)
            case spaces.MultiBinary():
                return cls(space, np.zeros(space.shape, np.int8), np.ones(space.shape, np.int8))
        raise InputError(
            f"its actions are a {type(space).__name__} space. They must be Box, Discrete, "
            "MultiDiscrete or MultiBinary. Add a wrapper that converts them."
        )

    @property
    def continuous(self) -> bool:
        return self.low.dtype.kind == "f"

    @property
    def bounded(self) -> bool:
        return not isinstance(self.space, spaces.Box) or self.space.is_bounded()

    def for_learner(self) -> Space:
        """Flat. Choices start at 0, and continuous actions span -1 to 1 whatever their units."""
        if self.continuous:
            return spaces.Box(-1.0, 1.0, (self.low.size,))
        counts = self.high.astype(np.int64) - self.low + 1
        if not counts.ndim:
            return spaces.Discrete(int(counts))
        return spaces.MultiDiscrete(counts.reshape(-1))

    def from_learner(self, batch: NDArray[Any]) -> Sequence[Any]:
        """The environment's actions for a batch from `for_learner`."""
        shaped = batch.reshape(-1, *self.low.shape)
        if self.continuous:
            shaped = (shaped.astype(np.float64) + 1) / 2 * (self.high.astype(np.float64) - self.low)
        return self.fitted(self.low + shaped)

    def fitted(self, batch: NDArray[Any]) -> Sequence[Any]:
        """Each in the space's own type, and within its bounds."""
        if isinstance(self.space, spaces.Discrete):
            choices: list[int] = batch.astype(np.int64).tolist()
            return choices
        return list(np.minimum(np.maximum(batch, self.low), self.high).astype(self.low.dtype))
