"""Tables as Parquet. Those written here carry a format version; others need none."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from paretolab.errors import InputError
from paretolab.io.files import replacing
from paretolab.offline.logs.columns import LABELS, Labels, Layout, as_columns, assemble
from paretolab.offline.logs.log import MAX_ACTIONS, Log, at_lines, check_size, refuse
from paretolab.ope.episodes import Episodes, Floats
from paretolab.storage.formats import check_version

FORMAT_VERSION = 1


def read_parquet(path: Path) -> Log:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            return _read(path, file)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"{path}: cannot be read as Parquet ({reason}).") from None


def _read(path: Path, file: pq.ParquetFile) -> Log:
    action_count = _stamped_action_count(path, file.schema_arrow.metadata or {})
    headings, rows = file.schema_arrow.names, file.metadata.num_rows
    layout = Layout.of(headings, str(path))
    check_size(str(path), 0, rows * sum(map(len, layout.positions.values())))
    lines = np.arange(1, rows + 1)

    def column(position: int) -> pa.Array:
        return file.read([headings[position]], use_threads=False).column(0).combine_chunks()

    def as_numbers(position: int) -> Floats:
        values = column(position)
        try:
            floats: Floats = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        except pa.ArrowException:
            raise InputError(
                f"{path}: column '{headings[position]}' holds {values.type} values that are not "
                "numbers."
            ) from None
        return floats

    numbers, labels = {}, {}
    for field, positions in layout.positions.items():
        if field in LABELS:
            text = column(positions[0])
            empty = pc.is_null(text, nan_is_null=True).to_numpy(zero_copy_only=False)
            refuse(empty, at_lines(path, lines, "row"), f"{field} is empty. Fill it in.")
            encoded = text.cast(pa.string()).dictionary_encode()
            names = np.array(encoded.dictionary.to_pylist(), object)
            labels[field] = Labels(encoded.indices.to_numpy().astype(np.int64), names)
        else:
            numbers[field] = np.empty((rows, len(positions)))
            for index, position in enumerate(positions):
                numbers[field][:, index] = as_numbers(position)
    return assemble(path, "Parquet table", layout, numbers, labels, lines, action_count)


def _stamped_action_count(path: Path, metadata: dict[bytes, bytes]) -> int:
    """The stamp keeps actions that exist but that no row of the table takes."""
    if b"paretolab" not in metadata:
        return 0
    try:
        stamp = json.loads(metadata[b"paretolab"])
        check_version(path, stamp["format_version"], FORMAT_VERSION)
        return min(int(stamp["action_count"]), MAX_ACTIONS)
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}: its 'paretolab' metadata is damaged.") from None


def write_parquet(path: Path, episodes: Episodes) -> None:
    stamp = {"format_version": FORMAT_VERSION, "action_count": episodes.action_count}
    columns = {name: pa.array(c, from_pandas=True) for name, c in as_columns(episodes).items()}
    table = pa.table(columns, metadata={"paretolab": json.dumps(stamp)})
    with replacing(path) as temporary:
        pq.write_table(table, temporary, use_dictionary=False, write_page_checksum=True)
