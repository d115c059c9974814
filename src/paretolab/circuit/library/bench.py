"""A problem on its library: what every evaluator works with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from paretolab.circuit.arithmetic.heap import Heap
from paretolab.circuit.library.for_tools import mapping_text
from paretolab.circuit.library.generic45 import generic45
from paretolab.circuit.library.reader import library_of, read_library
from paretolab.circuit.library.selection import trimmed, unmatched
from paretolab.circuit.library.syntax import liberty_text, read_liberty
from paretolab.circuit.library.technology import Technology
from paretolab.circuit.problem import Datapath
from paretolab.circuit.problem.datapath import FINAL_ADDER
from paretolab.circuit.stored import read_record, write_record
from paretolab.errors import InputError
from paretolab.io.files import file_hash, value_hash, write_text

_INDEX = "library.json"
_MODULES = ("fa", "ha", FINAL_ADDER, "proof", "testbench")


def write_library(problem: Datapath, sources: Sequence[Path], folder: Path) -> None:
    """Store the usable cells of the Liberty files `sources`, or of `generic45` if there are none.

    Each file is written twice: whole for timing, and without its power tables for Yosys and ABC,
    which read it again for every design.
    """
    groups = {str(path): read_liberty(path) for path in sources} or {"generic45": generic45()}
    if idle := unmatched(problem.dont_use, list(groups.values())):
        raise InputError(f"{', '.join(groups)}: dont_use '{idle[0]}' matches no cell.")
    groups = {name: trimmed(group, problem.dont_use) for name, group in groups.items()}
    library = library_of(groups)
    for i, group in enumerate(groups.values()):
        if problem.constraints.wire_load == "none":
            attributes = {k: v for k, v in group.attributes.items() if "wire_load" not in k}
            group = replace(group, attributes=attributes)
        write_text(folder / f"timing-{i}.lib", liberty_text(group) + "\n")
        write_text(folder / f"mapping-{i}.lib", mapping_text(group) + "\n")
    cells = [cell.name for cell in library.cells]
    write_record(folder / _INDEX, {"name": library.name, "files": len(groups), "cells": cells})


@dataclass(frozen=True)
class Bench:
    problem: Datapath
    technology: Technology
    timing_files: tuple[Path, ...]
    mapping_files: tuple[Path, ...]

    @classmethod
    def open(cls, problem: Datapath, folder: Path) -> Self:
        """`folder` is one that `write_library` filled."""
        index = read_record(folder / _INDEX)
        timing, mapping = (
            tuple(folder / f"{use}-{i}.lib" for i in range(index["files"]))
            for use in ("timing", "mapping")
        )
        modules = {problem.name, *(f"{problem.name}_{part}" for part in _MODULES)}
        if taken := sorted(modules.intersection(index["cells"])):
            raise InputError(
                f"the module '{taken[0]}' would have the name of a cell of {index['name']}. "
                "Give the design another name."
            )
        return cls(problem, Technology(read_library(timing), problem.constraints), timing, mapping)

    @cached_property
    def heap(self) -> Heap:
        return self.problem.heap()

    @cached_property
    def starts_ns(self) -> np.ndarray:
        return self.technology.input_starts(self.problem.arrivals_ns())

    @cached_property
    def latest_input_ns(self) -> float:
        return max(self.problem.arrivals_ns())

    @cached_property
    def key(self) -> str:
        """Covers the library's content and the constraints."""
        hashes = [file_hash(path) for path in self.timing_files]
        return value_hash([hashes, self.problem.constraints.as_json()])
