"""Reading a log in whichever format it has, and writing it in the one that a name asks for."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from paretolab.errors import InputError
from paretolab.io.files import first_bytes, writing
from paretolab.io.lines import quoted, read_lines
from paretolab.offline.logs import csv_table, text_formats
from paretolab.offline.logs.log import Log

_MAX_TITLE_LINES = 100
_KEY = re.compile(r"\s*(?:state|action|reward|next[\s_]*state|done)([\s_]*chain)?\s*=", re.I)
_ACTION = re.compile(r"\s*[-+]?\d+([.,]0*)?\s*$")
_PACKED = {b"PK\x03\x04": "a workbook or a zip archive", b"\x1f\x8b": "compressed"}


def read_log(path: Path) -> Log:
    """The format is told by the content, whatever the file is called."""
    start = first_bytes(path, 4)
    if start == b"PAR1":
        from paretolab.offline.logs.parquet_table import read_parquet

        return read_parquet(path)
    for magic, kind in _PACKED.items():
        if start.startswith(magic):
            raise InputError(f"{path}: this file is {kind}. Save it as plain text, CSV or Parquet.")

    filled = ((n, text[:1_000_000]) for n, text in enumerate(read_lines(path), 1) if text.strip())
    lines = list(islice(filled, 2))
    if not lines:
        raise InputError(f"{path}: the file is empty.")
    title: list[tuple[int, str]] = []
    while lines and len(title) <= _MAX_TITLE_LINES:
        if reader := _reader_for(lines[0][1], lines[-1][1]):
            log = reader(path, lines[0][0])
            if not title:
                return log
            note = f"{path.name} starts at line {lines[0][0]}; the text above is taken as a title."
            return replace(log, notes=(note, *log.notes))
        title.append(lines.pop(0))
        lines += islice(filled, 1)
    raise InputError(
        f"{path}, line {title[0][0]}: {quoted(title[0][1])} does not start a log. Expected "
        "'state = [...]', 'state chain = [...]', a state log, or a table whose header has "
        "episode, obs_0, action and reward."
    )


def _reader_for(line: str, next_line: str) -> Callable[[Path, int], Log] | None:
    if key := _KEY.match(line):
        return text_formats.read_sequences if key[1] else text_formats.read_buffer
    if csv_table.header_delimiter(line):
        return csv_table.read_csv
    if _ACTION.match(next_line) and ("," in line or ";" in line):
        return text_formats.read_state_log
    return None


def convert_log(source: Path, out: Path) -> list[str]:
    """Write `source` again as `out`, and return what was assumed or left behind."""
    from paretolab.offline.logs.parquet_table import write_parquet

    writers = {
        ".txt": text_formats.write_buffer,
        ".csv": csv_table.write_csv,
        ".parquet": write_parquet,
    }
    suffix = out.suffix.lower()
    if suffix not in writers:
        raise InputError(f"{out}: the name must end in .txt, .csv or .parquet.")
    if out.exists() and out.samefile(source):
        raise InputError(f"{out}: this is the log itself. Give another name to write to.")
    log = read_log(source)
    notes = list(log.notes)
    if not log.has_rewards:
        notes.append(f"{source.name} has no rewards, so they are written as 0.")
    if suffix == ".txt":
        notes += _lost_in_buffer(log)
    with writing(out):
        writers[suffix](out, log.episodes)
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
