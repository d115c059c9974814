"""Fronts that `paretolab design` delivered on Nangate45, beside those of other generators.

    python benchmarks/circuit_fronts.py REFERENCE.csv FOLDER... --figure fronts.png

REFERENCE.csv has the columns problem, area_um2 and delay_ns. A folder's problem is its module's
name, which must be one of CORNERS.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from paretolab.analysis.fronts import hypervolume
from paretolab.study.figures import figure

CORNERS = {"mul8": (700, 1.2), "mul16": (2600, 1.8), "mul32": (10000, 3), "sum16x16": (2200, 1.4)}
TITLES = {
    "mul8": "8-bit multiplier",
    "mul16": "16-bit multiplier",
    "mul32": "32-bit multiplier",
    "sum16x16": "16 operands of 16 bits",
}


def delivered(folder: Path) -> tuple[str, np.ndarray, float]:
    """The problem, its (area, delay) points, and the own timer's worst miss of OpenSTA."""
    front = pd.read_csv(folder / "front.csv")
    problem = Path(front["file"][0]).stem.rpartition("_")[0]
    (record,) = folder.glob(f"results/{problem}/runs/design/seed-*/evaluate/sign-off.json")
    sign_off = json.loads(record.read_text())
    if not sign_off["timer"].startswith("OpenSTA"):
        raise SystemExit(f"{folder}: its delays are not OpenSTA's. Install `sta` and run it again.")
    miss = (front["file"].map(sign_off["own_delays_ns"]) / front["delay"] - 1).abs().max()
    return problem, front[["area", "delay"]].to_numpy(), miss


def draw(axes: Axes, problem: str, ours: np.ndarray, theirs: np.ndarray) -> None:
    for label, points, marker in (("paretolab design", ours, "o"), ("Reference", theirs, "s")):
        area, delay = points[points[:, 0].argsort()].T
        axes.step(area, delay, where="post", marker=marker, markersize=3.5, lw=1, label=label)
    axes.set(title=TITLES[problem], xlabel="Area (µm²)", ylabel="Delay (ns)")
    axes.legend()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reference", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--figure", type=Path, default=Path("fronts.png"))
    args = parser.parse_args()

    references, rows = pd.read_csv(args.reference), (len(args.folders) + 1) // 2
    print("| problem | hypervolume | ratio | smallest | fastest | dominated | timer's miss |")
    print("|---" * 7 + "|")
    with figure(args.figure, 9, 3.3 * rows) as drawn:
        for i, folder in enumerate(args.folders):
            problem, ours, miss = delivered(folder)
            own = references["problem"] == problem
            theirs = references.loc[own, ["area_um2", "delay_ns"]].to_numpy()
            volume, base = (hypervolume(points, CORNERS[problem]) for points in (ours, theirs))
            dominated = (ours[:, None] < theirs).all(axis=2).any(axis=0).sum()
            (area, delay), (their_area, their_delay) = ours.min(axis=0), theirs.min(axis=0)
            print(
                f"| {TITLES[problem]} | {volume:.1f} ({base:.1f}) | {volume / base:.2f} "
                f"| {area:.0f} ({their_area:.0f}) | {delay:.3f} ({their_delay:.3f}) "
                f"| {dominated} of {len(theirs)} | {miss:.2%} |"
            )
            draw(drawn.add_subplot(rows, 2, i + 1), problem, ours, theirs)


if __name__ == "__main__":
    main()
