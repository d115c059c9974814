"""One evaluation of a new multiplier tree: `direct`, beside Yosys, ABC and OpenSTA as programs.

    python benchmarks/circuit_speed.py [--bits 16] [--rounds 5]

Needs `yosys` and `sta` on the path. Both sides use one core, Nangate45 and the same trees. They
take turns, and are timed by their CPU time.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
from speed_table import add_row
from yosys_flow import RECIPES, area_and_delay, prepare

from paretolab.circuit.arithmetic.tree import Tree, TreeSpace, wallace
from paretolab.circuit.export.rtl import tree_verilog
from paretolab.circuit.library.bench import Bench
from paretolab.circuit.problem import Multiplier
from paretolab.circuit.search.evaluators.direct import DirectEvaluator

TREES_A_ROUND = 400


def distinct_trees(heights: np.ndarray, count: int) -> list[Tree]:
    rng, space, tree = np.random.default_rng(0), TreeSpace(heights), wallace(heights)
    trees: dict[bytes, Tree] = {}
    while len(trees) < count:
        tree = space.step(tree, rng.choice(np.flatnonzero(space.allowed(tree))))
        trees[tree.key] = tree
    return list(trees.values())


def direct_s(evaluator: DirectEvaluator, trees: list[Tree], target_ns: float) -> float:
    """Starts from each tree's counts, so that assigning stages is timed too."""
    heights, counts = evaluator.mapper.heights, [tree.counts for tree in trees]
    start = time.process_time()
    for each in counts:
        evaluator.measure(Tree.of(heights, each), [target_ns])
    return (time.process_time() - start) / len(trees)


def programs_s(bench: Bench, tree: Tree, recipe: str, target_ns: float, folder: Path) -> float:
    verilog, start = tree_verilog(bench.problem, bench.heap, tree), children_s()
    area_and_delay(bench, verilog, recipe, target_ns, folder)
    return children_s() - start


def children_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--bits", type=int, default=16)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--target-ns", type=float, default=1.0)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        bench = prepare(Multiplier(bits=args.bits, library="nangate45"), folder)
        evaluator = DirectEvaluator(bench)
        evaluator.measure(wallace(bench.heap.heights), [args.target_ns])  # compiles the kernels
        trees = distinct_trees(bench.heap.heights, args.rounds * TREES_A_ROUND)
        seconds: dict[str, list[float]] = {flow: [] for flow in ("direct", *RECIPES)}
        for i in range(args.rounds):
            batch = trees[i :: args.rounds]
            seconds["direct"].append(direct_s(evaluator, batch, args.target_ns))
            for flow in RECIPES:
                seconds[flow].append(programs_s(bench, batch[-1], flow, args.target_ns, folder))

    print("| flow | median ms a tree | times as long as `direct`: median (range) |\n|---|---|---|")
    for flow, times in seconds.items():
        ratios = np.divide(times, seconds["direct"])
        spread = f"{np.median(ratios):.0f} ({ratios.min():.0f} to {ratios.max():.0f})"
        print(f"| {flow} | {1000 * np.median(times):.2f} | {spread} |")
        if flow != "direct":
            ours, theirs = (f"{1000 * np.median(s):,.1f} ms" for s in (seconds["direct"], times))
            work = f"Evaluate a {args.bits}-bit tree"
            add_row(work, ours, f"Yosys ({flow}) and OpenSTA", theirs, ratios)


if __name__ == "__main__":
    main()
