"""The rows that the speed benchmarks leave for side_by_side.py to print as one table."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from statistics import median

VARIABLE = "PARETOLAB_SPEED_ROWS"
COLUMNS = ("work", "paretolab", "peer", "its figure", "times as fast: median (range)")


def add_row(
    work: str, ours: str, peer: str = "", theirs: str = "", ratios: Sequence[float] = ()
) -> None:
    """Does nothing in a benchmark that is run by itself."""
    if not (path := os.environ.get(VARIABLE)):
        return
    ratio = _figure(median(ratios)) if len(ratios) else ""
    if len(ratios) > 1:
        ratio += f" ({_figure(min(ratios))} to {_figure(max(ratios))})"
    with Path(path).open("a", encoding="utf-8") as file:
        file.write(json.dumps([work, ours, peer, theirs, ratio]) + "\n")


def as_markdown(path: Path) -> str:
    rows = [COLUMNS, *map(json.loads, path.read_text(encoding="utf-8").splitlines())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _figure(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}"
