"""A policy's ONNX file, run by onnxruntime."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from paretolab.environments.spaces import Space, flat_rows, rebuild
from paretolab.errors import InputError
from paretolab.storage.formats import check_version
from paretolab.storage.integrity import check_listed

FORMAT_VERSION = 1
METADATA_KEY = "paretolab"
INPUT, OUTPUT = "obs", "action"


class OnnxPolicy:
    """The deterministic policy of a control run."""

    def __init__(self, path: Path) -> None:
        import onnxruntime

        check_listed(path)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            stored = self._session.get_modelmeta().custom_metadata_map
            header = json.loads(stored.get(METADATA_KEY, "{}"))
        except Exception as error:  # onnxruntime's errors have no common base
            raise InputError(f"{path}: cannot be read as an ONNX model ({error}).") from None
        check_version(path, header.get("format_version"), FORMAT_VERSION)
        self.path = path
        self._space = rebuild(header["observation_space"])
        self.size = spaces.flatdim(self._space)

    def act(self, obs: Any) -> Any:
        """The action, in the environment's units, for an observation as the environment gives it.

        A list or an array of observations gives an array of actions. Observations may also be
        flat, as `gymnasium.spaces.flatten` makes them, unless they are discrete.
        """
        if _is_one(self._space, obs):
            return self._checked_actions(flat_rows(self._space, [obs]))[0]
        several = list(obs) if np.iterable(obs) else []
        if several and all(_is_one(self._space, each) for each in several):
            return self._checked_actions(flat_rows(self._space, several))
        shape = _shape(obs)
        is_discrete = isinstance(self._space, spaces.Discrete | spaces.MultiDiscrete)
        if shape and len(shape) <= 2 and shape[-1] == self.size and not is_discrete:
            batch = self._checked_actions(np.atleast_2d(np.asarray(obs, np.float32)))
            return batch if len(shape) == 2 else batch[0]
        found = f"the shape {shape}" if shape else repr(obs)
        raise InputError(f"{self.path}: it takes observations like {self._space}, but got {found}.")

    def actions(self, rows: NDArray[np.float32]) -> NDArray[Any]:
        """The model itself, for flat observations of the shape (batch, n)."""
        batch: NDArray[Any] = self._session.run([OUTPUT], {INPUT: rows})[0]
        return batch

    def _checked_actions(self, rows: NDArray[np.float32]) -> NDArray[Any]:
        """For NaN, a discrete policy would give its first action as if it had chosen it."""
        if np.isnan(rows).any():
            raise InputError(f"{self.path}: an observation has a NaN. Give it every value.")
        return self.actions(rows)


def _is_one(space: Space, obs: Any) -> bool:
    if isinstance(space, spaces.Dict):
        has_keys = isinstance(obs, Mapping) and obs.keys() >= space.keys()
        return has_keys and all(_is_one(part, obs[key]) for key, part in space.items())
    if isinstance(space, spaces.Tuple):
        fits = isinstance(obs, tuple | list) and len(obs) == len(space)
        return fits and all(map(_is_one, space, obs))
    if _shape(obs) != space.shape:
        return False
    if isinstance(space, spaces.Box):
        return True
    return np.asarray(obs).dtype.kind in "iub" and np.asarray(obs, np.int64)[()] in space


def _shape(obs: Any) -> tuple[int, ...] | None:
    """None unless it is an array of numbers."""
    try:
        return np.asarray(obs, float).shape
    except (TypeError, ValueError):
        return None
