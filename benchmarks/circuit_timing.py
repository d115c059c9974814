"""The built-in static timing's largest difference from OpenSTA, on synthesised netlists.

    python benchmarks/circuit_timing.py [LIBRARY...]

Needs `sta` on the path. A library is a name or a path.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from paretolab.circuit.arithmetic.tree import TreeSpace, wallace
from paretolab.circuit.export.rtl import tree_verilog
from paretolab.circuit.library.bench import Bench
from paretolab.circuit.library.preparing import write_library
from paretolab.circuit.netlist.netlist import graph_of
from paretolab.circuit.problem import GENERIC_LIBRARY, Multiplier, VectorAdder
from paretolab.circuit.search.evaluators.cache import Cache
from paretolab.circuit.search.evaluators.synthesis import SynthesisEvaluator
from paretolab.circuit.settings.evaluation import Synthesis
from paretolab.circuit.timing.summary import timing_of
from paretolab.circuit.verification.opensta import sign_off
from paretolab.io.sources import locate

EDITS = 20
TARGETS_NS = (0.05, 50)


def differences(library: str, folder: Path) -> Iterator[float]:
    """The own delay over OpenSTA's, less 1."""
    problems = (
        Multiplier(bits=8, library=library),
        Multiplier(bits=16, library=library),
        Multiplier(bits=16, signed=True, encoding="booth", library=library),
        VectorAdder(operands=8, bits=16, library=library),
    )
    write_library(problems[0], [] if library == GENERIC_LIBRARY else [locate(library)], folder)
    rng = np.random.default_rng(0)
    for problem in problems:
        bench = Bench.open(problem, folder)
        space, tree = TreeSpace(bench.heap.heights), wallace(bench.heap.heights)
        for _ in range(EDITS):
            tree = space.step(tree, rng.choice(np.flatnonzero(space.allowed(tree))))
        evaluator = SynthesisEvaluator(bench, Synthesis(kind="synthesis"), Cache(folder))
        rtl = tree_verilog(problem, bench.heap, tree)
        for netlist, verilog in evaluator.synthesise(rtl, TARGETS_NS):
            own = timing_of(graph_of(netlist, bench.technology, bench.boundary))
            signed_off = sign_off(verilog, problem, bench.technology, bench.mapping_files)
            yield own.delay_ns / signed_off.delay_ns - 1


def main() -> None:
    for library in sys.argv[1:] or (GENERIC_LIBRARY, "nangate45", "sky130hd"):
        with tempfile.TemporaryDirectory() as folder:
            found = list(differences(library, Path(folder)))
        print(f"{library}: from {min(found):+.3%} to {max(found):+.3%}", flush=True)


if __name__ == "__main__":
    main()
