"""Excel's workbooks. Cells become the text that a CSV file would hold, at full precision."""

import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import openpyxl
import pyarrow as pa

from paretolab.errors import InputError
from paretolab.io.tables.sheets import MAX_TITLE_LINES, Rows, Sheet, Start
from paretolab.io.text import quoted, unpacks_too_large

_LAST_ROW = 1 << 20
"""Excel's own limit."""
_ROWS_AT_ONCE = 4096


@contextmanager
def open_workbook(path: Path, file: IO[bytes], max_bytes: int) -> Iterator[list[Sheet]]:
    """The sheets, with the hidden ones last. A formula gives the value that was saved with it."""
    with warnings.catch_warnings():
        # They are about styles and other parts that a workbook would lose if it were saved again.
        warnings.filterwarnings("ignore", module="openpyxl")
        with _parsing(path):
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > max_bytes:
                raise unpacks_too_large(path, max_bytes)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            pages = sorted(book.worksheets, key=lambda page: page.sheet_state != "visible")
            yield [WorkbookSheet(path, page) for page in pages]


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise InputError(
            f"{path}: this is a zip archive, but cannot be read as an .xlsx workbook ({error}). "
            "Save the table as .xlsx or CSV, or unpack it."
        ) from None


class WorkbookSheet(Sheet):
    format = "Excel"

    def __init__(self, path: Path, page: Any) -> None:
        super().__init__(path, f"sheet {quoted(page.title)}")
        # Some programs state a size that would leave rows out.
        page.reset_dimensions()
        self._page = page

    def starts(self) -> Iterator[Start]:
        for line, cells in islice(self._filled(1), MAX_TITLE_LINES + 1):
            yield Start(line, cells, line + 1)

    def rows(self, start: Start, used: Collection[int]) -> Iterator[Rows]:
        filled, width = self._filled(start.next_line), start.width
        while block := list(islice(filled, _ROWS_AT_ONCE)):
            columns = zip(*((cells + [""] * width)[:width] for _, cells in block), strict=True)
            yield Rows(
                np.array([line for line, _ in block]),
                {at: pa.array(column, pa.string()) for at, column in enumerate(columns)},
                np.array([max(len(cells), width) for _, cells in block]),
            )

    def _filled(self, first: int) -> Iterator[tuple[int, list[str]]]:
        with _parsing(self.path):
            for line, values in enumerate(self._page.iter_rows(first, values_only=True), first):
                if line > _LAST_ROW:
                    raise InputError(f"{self.at()}: a sheet may have at most {_LAST_ROW:,} rows.")
                cells = list(map(_text, values))
                while cells and not cells[-1].strip():
                    cells.pop()
                if cells:
                    yield line, cells


def _text(value: Any) -> str:
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return "" if value is None else str(value)
