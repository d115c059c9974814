"""Reading a log in whichever format it has, and writing it in the one that a name asks for."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np

from paretolab.errors import InputError
from paretolab.io.files import writing
from paretolab.io.sources import locate
from paretolab.io.tables.header import NoHeader, title_note
from paretolab.io.tables.reader import is_text
from paretolab.io.tables.roles import ColumnMapping, Columns
from paretolab.io.tables.sheets import MAX_TITLE_LINES
from paretolab.io.text import check_unpacked_size, quoted, read_lines
from paretolab.offline.logs import text_formats
from paretolab.offline.logs.log import MAX_UNPACKED_BYTES, Log
from paretolab.offline.logs.roles import FORMS
from paretolab.offline.logs.table_writing import write_csv, write_parquet
from paretolab.offline.logs.tables import read_table

_KEY = re.compile(r"\s*(?:state|action|reward|next[\s_]*state|done)([\s_]*chain)?\s*=", re.I)
_ACTION = re.compile(r"\s*[-+]?\d+([.,]0*)?\s*$")
_WRITERS = {".txt": text_formats.write_buffer, ".csv": write_csv, ".parquet": write_parquet}

_TextReader = Callable[[Path, int], Log]


def read_log(
    path: str | os.PathLike[str], columns: Columns | None = None, *, time_format: str | None = None
) -> Log:
    """Read and check a log, as `paretolab inspect` does. Its content tells its format.

    `columns` maps roles to a table's own headings, as in `{"state": ["temp", "load"]}`, or is the
    path of a YAML file that does. `time_format` is that of the `time` column, as for `strptime`.
    The log's `notes` say what was assumed or left out.
    """
    mapping = ColumnMapping.of(columns, FORMS, time_format)
    path = locate(path) if isinstance(path, str) else Path(path)
    check_unpacked_size(path, MAX_UNPACKED_BYTES)
    if not is_text(path):
        return read_table(path, mapping)
    first, line, reader = _text_start(path)
    if line != first[0]:
        try:
            return read_table(path, mapping)
        except NoHeader as refusal:
            if not reader and refusal.is_table:
                raise
    if not reader:
        raise InputError(
            f"{path}, line {first[0]}: {quoted(first[1])} does not start a log. Expected "
            "'state = [...]', 'state chain = [...]', a state log, or a table whose header has "
            "episode, obs_0, action and reward."
        )
    log = reader(path, line)
    notes = [title_note(path.name, line)] * (line != first[0])
    if mapping.headings:
        notes.append(f"{path.name} is a {log.format}, so the mapping of columns is not used.")
    return replace(log, notes=(*notes, *log.notes))


def _text_start(path: Path) -> tuple[tuple[int, str], int, _TextReader | None]:
    """The first line that is not blank, and the line at which a text format starts, if one does."""
    filled = ((n, text[:1_000_000]) for n, text in enumerate(read_lines(path), 1) if text.strip())
    if not (first := next(filled, None)):
        raise InputError(f"{path}: the file is empty.")
    pairs = pairwise(chain([first], filled, [(0, "")]))
    for (line, text), (_, below) in islice(pairs, MAX_TITLE_LINES + 1):
        if reader := _reader_for(text, below):
            return first, line, reader
    return first, 0, None


def _reader_for(line: str, next_line: str) -> _TextReader | None:
    if key := _KEY.match(line):
        return text_formats.read_sequences if key[1] else text_formats.read_buffer
    if _ACTION.match(next_line) and ("," in line or ";" in line):
        return text_formats.read_state_log
    return None


def convert_log(source: Path, out: Path, columns: Columns | None = None) -> list[str]:
    """Write `source` again as `out`, and return what was assumed or left behind."""
    suffix = out.suffix.lower()
    if suffix not in _WRITERS:
        raise InputError(f"{out}: the name must end in .txt, .csv or .parquet.")
    if out.exists() and out.samefile(source):
        raise InputError(f"{out}: this is the log itself. Give another name to write to.")
    log = read_log(source, columns)
    notes = list(log.notes)
    if not log.has_rewards:
        notes.append(f"{source.name} has no rewards, so they are written as 0.")
    if suffix == ".txt":
        notes += _lost_in_buffer(log)
    with writing(out):
        _WRITERS[suffix](out, log.episodes)
    return notes


def _lost_in_buffer(log: Log) -> list[str]:
    episodes = log.episodes
    if not episodes.has_outcome.all():
        raise InputError(
            f"{log.where(int(episodes.has_outcome.argmin()))}: a buffer file needs the state after "
            "this step, and the log lacks it. Convert to .csv or .parquet."
        )
    notes = []
    extras = ("groups", "allowed", "behavior_prob", "target_prob")
    if lost := [name for name in extras if getattr(episodes, name) is not None]:
        notes.append(f"A buffer file cannot hold {', '.join(lost)}; a table can.")
    if np.isnan(episodes.next_obs[:, 0]).any():
        notes.append("The log lacks the state after a terminal step, so the last one is repeated.")
    ends = text_formats.buffer_ends(episodes.obs, episodes.next_obs, episodes.terminated)
    if not np.array_equal(ends, episodes.last):
        notes.append(
            "A buffer file ends an episode only at done or where the next state is not the "
            f"following state, so these {episodes.count} episodes will read as {len(ends)}."
        )
    return notes
