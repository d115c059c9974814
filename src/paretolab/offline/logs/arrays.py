"""Logs that are stored as arrays: D4RL's layout, in HDF5 or NPZ.

As in D4RL's `sequence_dataset`, each terminal or timeout ends an episode. Its oldest files lack
`timeouts`, which the user must add. A mapping may name other arrays.
"""

import io
import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from numpy.typing import NDArray

from paretolab.errors import InputError
from paretolab.io.tables.header import listed
from paretolab.io.text import is_gzipped, open_bytes, unpacks_too_large
from paretolab.offline.logs import log as limits
from paretolab.offline.logs.actions import settle
from paretolab.offline.logs.log import Column, Log, Where, check_size, refuse
from paretolab.offline.logs.naming import named
from paretolab.offline.logs.reading import Reading
from paretolab.ope.encoding import category_name
from paretolab.ope.episodes import Episodes, Flags, Floats, following
from paretolab.ope.schema import ActionColumn

_HDF5, _ZIP = b"\x89HDF\r\n\x1a\n", b"PK\x03\x04"
_USUAL = {
    "state": ("observations", "observation", "obs", "states", "state"),
    "action": ("actions", "action"),
    "reward": ("rewards", "reward"),
    "cost": (),
    "terminated": ("terminals", "terminal", "terminations", "terminated", "dones", "done"),
    "truncated": ("timeouts", "timeout", "truncations", "truncated"),
    "next_state": ("next_observations", "next_observation", "next_obs", "next_states"),
    "probability": ("behavior_prob", "behaviour_prob"),
    "episode": ("episode", "episodes", "episode_id", "episode_ids"),
}


@dataclass(frozen=True)
class Part:
    """An array with a row for each step."""

    name: str
    values: NDArray[Any]
    categorical: bool = False


def array_format(path: Path) -> str:
    """HDF5, NPZ, or nothing."""
    with open_bytes(path) as file:
        start = file.read(8)
    if start.startswith(_ZIP):
        with _seekable(path) as file, suppress(zipfile.BadZipFile):
            names = zipfile.ZipFile(file).namelist()
            return "NPZ" * all(name.endswith(".npy") for name in names)
    return "HDF5" * (start == _HDF5)


@contextmanager
def _seekable(path: Path) -> Iterator[IO[bytes]]:
    with open_bytes(path) as file:
        yield io.BytesIO(file.read()) if is_gzipped(path) else cast(IO[bytes], file)


@contextmanager
def open_arrays(path: Path) -> Iterator[Mapping[str, Any]]:
    """Each array by its path in the file. They are read when they are asked for."""
    kind = array_format(path)
    with _seekable(path) as file:
        try:
            if kind == "NPZ":
                unpacked = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
                if unpacked > 8 * limits.MAX_VALUES:
                    raise unpacks_too_large(path, 8 * limits.MAX_VALUES)
                file.seek(0)
                yield np.load(file, allow_pickle=False)
            else:
                with _datasets(file) as found:
                    yield found
        except (OSError, ValueError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error) as e:
            raise InputError(f"{path}: cannot be read as {kind or 'HDF5'} ({e}).") from None


class _Datasets(Mapping[str, Any]):
    """An HDF5 file's. Links to other files are left out, since no fingerprint would cover them."""

    def __init__(self, file: Any) -> None:
        import h5py

        self._file, self._names = file, list[str]()

        def note(name: bytes, info: Any) -> None:
            if info.type == h5py.h5o.TYPE_DATASET:
                self._names.append(name.decode(errors="replace"))

        h5py.h5o.visit(file.id, note, info=True)
        self._known = set(self._names)

    def __getitem__(self, name: str) -> Any:
        dataset = self._file[name]
        if dataset.external or (dataset.is_virtual and not self._joins_own(dataset)):
            raise ValueError(f"{name} lies in another file")
        if math.prod(dataset.shape or ()) > limits.MAX_VALUES:
            raise ValueError(f"{name} is beyond the limit of {limits.MAX_VALUES:,} numbers")
        return dataset[()]

    def _joins_own(self, dataset: Any) -> bool:
        """D4RL's largest files keep their arrays in chunks, which a virtual dataset joins."""
        for source in dataset.virtual_sources():
            name = source.dset_name.lstrip("/")
            if source.file_name != "." or name not in self:
                return False
            if self._file[name].external or self._file[name].is_virtual:
                return False
        return True

    def __contains__(self, name: object) -> bool:
        return name in self._known

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


@contextmanager
def _datasets(file: IO[bytes]) -> Iterator[_Datasets]:
    import h5py

    with h5py.File(file) as opened:
        yield _Datasets(opened)


def as_columns(parts: Sequence[Part], stem: str, place: str) -> tuple[Floats, list[Column]]:
    """Side by side, with the arrays flattened. A single array's columns are numbered by `stem`."""
    widths = [math.prod(part.values.shape[1:]) for part in parts]
    check_size(place, sum(widths), 2 * sum(part.values.size for part in parts))
    values, columns = np.empty((len(parts[0].values), sum(widths))), list[Column]()
    for part, width in zip(parts, widths, strict=True):
        flat, start = part.values.reshape(len(values), width), len(columns)
        name = part.name if parts[1:] else stem
        names = [f"{name}_{at}" for at in range(width)] if width > 1 or name == "obs" else [name]
        if flat.dtype.kind in "biuf" and not part.categorical:
            values[:, start : start + width] = flat
            columns += map(Column, names)
            continue
        for at, own in enumerate(flat.T):
            if own.dtype.kind not in "biufSU" and not all(isinstance(v, str | bytes) for v in own):
                raise InputError(f"{place}: {part.name} holds neither numbers nor words.")
            levels, values[:, start + at] = np.unique(own, return_inverse=True)
            texts = (
                v.decode(errors="replace") if isinstance(v, bytes) else v for v in levels.tolist()
            )
            columns.append(Column(names[at], list(map(category_name, texts))))
    return values, columns


def check_finite(values: NDArray[Any], name: str, where: Where, may_be_nan: bool = False) -> None:
    wrong = np.isinf(values) if may_be_nan else ~np.isfinite(values)
    refuse(wrong.reshape(len(wrong), -1).any(axis=1), where, f"the {name} is not a finite number.")


def as_vector(values: Any, name: str, place: str) -> Floats:
    values = np.asarray(values)
    if values.dtype.kind not in "biuf" or not values.ndim or values.size != len(values):
        raise InputError(
            f"{place}: {name} must hold one number for each step, but it holds {values.dtype} "
            f"values in the shape {values.shape}."
        )
    return np.asarray(values.reshape(-1), float)


def read_d4rl(path: Path, arrays: Mapping[str, Any], kind: str, reading: Reading) -> Log:
    keys = _keys(path, arrays, reading)
    loaded = {role: [Part(k, np.asarray(arrays[k])) for k in own] for role, own in keys.items()}
    lengths = {p.name: p.values.shape[:1] for parts in loaded.values() for p in parts}
    if len(set(lengths.values())) > 1 or not all(sum(length) for length in lengths.values()):
        sizes = ", ".join(f"{name} {sum(length):,}" for name, length in lengths.items())
        raise InputError(
            f"{path}: each array must have a row for each step, but they have {sizes}."
        )

    def where(row: int) -> str:
        return f"{path}, index {row}"

    def vector(role: str) -> Floats:
        check_finite(
            values := as_vector(loaded[role][0].values, keys[role][0], str(path)), role, where
        )
        return values

    def flags(role: str) -> Flags:
        values = vector(role) if role in keys else np.zeros(len(obs))
        refuse((values != 0) & (values != 1), where, f"{role} must be 0 or 1.")
        return np.asarray(values == 1)

    obs, state = as_columns(loaded.pop("state"), "obs", str(path))
    taken, action = as_columns(loaded.pop("action"), "action", str(path))
    check_finite(obs, "state", where, may_be_nan=True)
    check_finite(taken, "action", where)
    terminated, truncated = flags("terminated"), flags("truncated")
    ends, notes, later = terminated | truncated, [], state
    if "truncated" in keys and keys.get("terminated", [""])[0].startswith("done"):
        terminated &= ~truncated
    if "episode" in keys:
        ends[:-1] |= _changes(as_columns(loaded["episode"], "", str(path))[0], where)
    if "next_state" in keys:
        next_obs, later = as_columns(loaded.pop("next_state"), "obs", str(path))
        if next_obs.shape != obs.shape:
            raise InputError(f"{path}: its states and next states differ in shape.")
        check_finite(next_obs, "next state", where, may_be_nan=True)
        plain = [not column.words for column in state]
        apart = abs(next_obs[:-1] - obs[1:]) > 1e-6 * (1 + abs(obs[1:]))
        if (jumps := apart[:, plain].any(axis=1) & ~ends[:-1]).any():
            notes.append(
                f"{path.name}: {jumps.sum():,} episode(s) are cut where the next state is not the "
                f"following state, first at index {jumps.argmax()}."
            )
            ends[:-1] |= jumps
    elif not ("truncated" in keys or "episode" in keys):
        notes.append(f"{path.name} has no timeouts, so no episode is taken as cut by a time limit.")
    if (again := terminated[1:] & terminated[:-1]).any() and not terminated.all():
        notes.append(
            f"{path.name}: {again.sum():,} terminal step(s) follow another, as at AntMaze's goal, "
            "and each is an episode of its own."
        )
    unbroken = not ends.any()
    last = np.flatnonzero(np.append(ends[:-1], True))
    probability = vector("probability") if "probability" in keys else None
    actions = settle(taken, action, reading.options, where, has_probabilities="probability" in keys)
    if probability is not None:
        wrong = (probability <= 0) | ((probability > 1) & bool(actions.choices))
        refuse(wrong, where, "the probability must be above 0 and at most 1.")
    raw = Episodes(
        obs=obs,
        action=actions.taken,
        reward=0 - vector("cost") if "cost" in keys else vector("reward"),
        next_obs=next_obs if "next_state" in keys else following(obs, last, np.nan),
        terminated=terminated,
        lengths=np.diff(last, prepend=-1),
        action_count=len(actions.choices),
        behavior_prob=probability,
    )
    used = {key for own in keys.values() for key in own}
    if unused := [key for key in arrays if key not in used and not key.startswith("metadata/")]:
        notes.append(f"{path.name} has arrays that are not used: {listed(unused)}.")
    columns = [ActionColumn(name=column.name) for column in action]
    return Log(
        path=path,
        format=f"D4RL {kind} file",
        episodes=named(raw, state, columns, actions, reading.options, str(path), later),
        where=where,
        notes=tuple(notes),
        gives_costs="cost" in keys,
        unbroken=unbroken,
    )


def _changes(ids: Floats, where: Where) -> Flags:
    """For each row but the last, whether another episode follows."""
    starts = np.append(True, np.diff(ids, axis=0).any(axis=1))
    again = starts.copy()
    again[np.unique(ids, axis=0, return_index=True)[1]] = False
    refuse(again, where, "its episode has earlier rows. Sort the arrays by episode and time.")
    return np.asarray(starts[1:])


def _keys(path: Path, arrays: Mapping[str, Any], reading: Reading) -> dict[str, list[str]]:
    """The arrays of each role that has some."""
    mapping, keys = reading.mapping, {}
    if others := set(mapping.headings) - {*_USUAL, "ignore"}:
        raise InputError(f"{path}: only a table can have the role {listed(sorted(others))}.")
    ignored = mapping.listed("ignore")
    for role, usual in _USUAL.items():
        found = [key for key in usual if key in arrays and key not in ignored][:1]
        if own := mapping.listed(role) or found:
            keys[role] = own
    if "cost" in keys:
        keys.pop("reward", None)
    needed = ("state", "action", "cost" if "cost" in keys else "reward")
    lacking = [key for own in keys.values() for key in own if key not in arrays]
    if lacking := lacking or [_USUAL[role][0] for role in needed if role not in keys]:
        start = (f"{role}: {keys.get(role, ['ARRAY'])[0]}" for role in (*needed, "terminated"))
        raise InputError(
            f"{path}: there is no array '{lacking[0]}'. The arrays are {listed(arrays, 40)}. Say "
            "which is which, in the config or in a file for --columns. Start from:\n\n"
            f"    columns: {{{', '.join(start)}}}"
        )
    return keys
