"""A reference for circuit_fronts.py: classic designs through Yosys, ABC and OpenSTA.

    python benchmarks/circuit_reference.py reference.csv

Needs `yosys` and `sta` on the path. The designs are Yosys's own operator, and Dadda's and the TDM
tree. Multipliers have each tree with the AND array and with Booth's digits.
"""

import argparse
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import pandas as pd
from circuit_fronts import PROBLEMS
from yosys_flow import RECIPES, area_and_delay, prepare

from paretolab.circuit.arithmetic.tree import dadda, tdm
from paretolab.circuit.export.rtl import top_header, tree_verilog
from paretolab.circuit.problem import Datapath, Multiplier

TARGETS_NS = (0.05, 0.65, 1.2, 3.0)


def designs(problem: Datapath) -> Iterator[tuple[str, str]]:
    """Each one's name and Verilog."""
    if isinstance(problem, Multiplier):
        operator = "p = a * b"
        forms = {e: problem.with_encoding(e) for e in ("and", "booth")}
    else:
        terms = (f"x[{i * problem.bits} +: {problem.bits}]" for i in range(problem.operands))
        operator = f"s = {' + '.join(terms)}"
        forms = {"sum": problem}
    yield "operator", "\n".join([*top_header(problem), f"  assign {operator};", "endmodule\n"])
    for (label, form), tree in product(forms.items(), (dadda, tdm)):
        heap = form.heap()
        yield f"{tree.__name__}, {label}", tree_verilog(form, heap, tree(heap.heights))


def measure(problem: Datapath, name: str, verilog: str) -> list[tuple[object, ...]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        bench = prepare(problem, folder)
        return [
            (problem.name, name, recipe, ns, *area_and_delay(bench, verilog, recipe, ns, folder))
            for recipe, ns in product(RECIPES, TARGETS_NS)
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("-j", type=int, default=2, help="Designs at a time.")
    args = parser.parse_args()
    work = [(case.problem, *design) for case in PROBLEMS for design in designs(case.problem)]
    with ThreadPoolExecutor(args.j) as pool:
        rows = [row for rows in pool.map(measure, *zip(*work, strict=True)) for row in rows]
    columns = ["problem", "design", "recipe", "target_ns", "area_um2", "delay_ns"]
    pd.DataFrame(rows, columns=columns).to_csv(args.out, index=False)


if __name__ == "__main__":
    main()
