"""One look for every figure."""

import textwrap
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from cycler import cycler
from matplotlib import style
from matplotlib.figure import Figure

from paretolab.io.files import replacing

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c8c8c")

_STYLE = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 11,
    "grid.color": "#e6e6e6",
    "font.size": 10,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default Type 3 fonts
    "text.parse_math": False,  # a dollar sign in a user's name stays a dollar sign
}


@contextmanager
def figure(
    path: Path, width_in: float = 6.4, height_in: float = 4.2, with_pdf: bool = False
) -> Iterator[Figure]:
    """Yield an empty figure, and save it to `path` when the block ends."""
    with style.context(_STYLE):
        drawn = Figure(figsize=(width_in, height_in), layout="constrained")
        yield drawn
        with replacing(path) as temporary:
            drawn.savefig(temporary, dpi=130)
        if with_pdf:
            drawn.set_layout_engine("none")  # it is laid out already
            with replacing(path.with_suffix(".pdf")) as temporary:
                drawn.savefig(temporary, metadata={"CreationDate": None})


def shortened(name: str, among: Collection[str], most: int = 32) -> str:
    """A name as a label. One that would then read as another does stays whole, on several lines."""
    if len(name) <= most:
        return name
    start = name[: 3 * most // 8]
    end = name[len(start) + 1 - most :]
    if any(other != name and other.startswith(start) and other.endswith(end) for other in among):
        return textwrap.fill(name, most)
    return f"{start}…{end}"
