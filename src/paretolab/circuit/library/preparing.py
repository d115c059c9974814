"""The dataset `library`: the user's files for a problem, checked and stored in one form."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from paretolab.circuit.library.cells import Cell, Library
from paretolab.circuit.library.liberty.for_tools import mapping_text
from paretolab.circuit.library.liberty.generic45 import generic45
from paretolab.circuit.library.liberty.reader import library_of
from paretolab.circuit.library.liberty.selection import trimmed, unmatched
from paretolab.circuit.library.liberty.syntax import Group, liberty_text, read_liberty
from paretolab.circuit.library.pdk_files import read_dont_use, read_lef_areas
from paretolab.circuit.problem import Datapath
from paretolab.circuit.sdc.file import sdc_text
from paretolab.circuit.stored import write_record
from paretolab.errors import InputError
from paretolab.io.files import write_text
from paretolab.io.lists import abridged
from paretolab.io.sources import locate

INDEX = "library.json"
SDC_FILE = "constraints.sdc"
_MUCH_STRONGER = 3.5
"""Real libraries do fit an inverter of up to three times the strength into the smallest cell."""


def write_library(problem: Datapath, sources: Sequence[Path], folder: Path) -> None:
    """Store the usable cells of the Liberty files `sources`, or of `generic45` if there are none.

    Each file is written twice: whole for timing, and without its power tables for Yosys and ABC,
    which read it again for every design.
    """
    notes = problem.prepare(folder)
    if sdc := problem.constraints.sdc:
        write_text(folder / SDC_FILE, sdc_text(sdc))
    groups = {str(path): read_liberty(path) for path in sources} or {"generic45": generic45()}
    listed = [glob for path in problem.dont_use_files for glob in read_dont_use(locate(path))]
    dont_use = [*problem.dont_use, *listed]
    if idle := unmatched(dont_use, list(groups.values())):
        notes.append(f"No cell matches the dont_use patterns {abridged(map(repr, idle), 8)}.")
    groups = {n: trimmed(group, dont_use, problem.may_be_clocked) for n, group in groups.items()}
    if problem.lef:
        notes += _take_areas(groups, problem.lef)
    library = library_of(groups)
    notes += [] if problem.lef else _doubtful_areas(library)
    for i, group in enumerate(groups.values()):
        group = replace(group, attributes=group.attributes | _missing_defaults(group))
        if problem.constraints.wire_load == "none":
            attributes = {k: v for k, v in group.attributes.items() if "wire_load" not in k}
            group = replace(group, attributes=attributes)
        write_text(folder / f"timing-{i}.lib", liberty_text(group) + "\n")
        write_text(folder / f"mapping-{i}.lib", mapping_text(group) + "\n")
    cells = [cell.name for cell in (*library.cells, *(each.cell for each in library.flip_flops))]
    index = {"name": library.name, "files": len(groups), "cells": cells, "notes": notes}
    write_record(folder / INDEX, index)


def _missing_defaults(library: Group) -> dict[str, str]:
    """What the reader takes for granted, and OpenSTA does not."""
    defaults = {"input": "50", "output": "50", "slew_lower": "20", "slew_upper": "80"}
    keys = {f"{k}_threshold_pct_{e}": v for k, v in defaults.items() for e in ("rise", "fall")}
    keys["delay_model"] = "table_lookup"
    return {key: value for key, value in keys.items() if key not in library.attributes}


def _take_areas(libraries: dict[str, Group], paths: Sequence[str]) -> list[str]:
    """A cell that has no macro cannot be placed, so it is left out."""
    areas = {cell: area for path in paths for cell, area in read_lef_areas(locate(path)).items()}
    cells = [
        c for top in libraries.values() for c in top.children("cell") if not c.flag("dont_use")
    ]
    missing = [cell.name for cell in cells if cell.name not in areas]
    if cells and len(missing) == len(cells):
        raise InputError(
            f"{', '.join(paths)}: no MACRO has the name of a cell of {', '.join(libraries)}, such "
            f"as {missing[0]}. Give the LEF of its standard cells, not the technology's."
        )
    for cell in cells:
        cell.attributes["area"] = f"{areas.get(cell.name, 0):.9g}"
    for top in libraries.values():
        top.groups = [g for g in top.groups if g.kind != "cell" or g.name not in missing]
    return [f"Left out, for want of a macro in the LEF: {abridged(missing, 8)}."] if missing else []


def _doubtful_areas(library: Library) -> list[str]:
    families = defaultdict(list)
    for cell in library.cells:
        if cell.inputs and cell.outputs[0].arcs:
            families[len(cell.inputs), cell.functions].append((_resistance(cell), cell))
    pairs = []
    for members in families.values():
        for own, strong in members:
            weaker = (cell for resistance, cell in members if resistance > _MUCH_STRONGER * own)
            weak = next((cell for cell in weaker if cell.area >= strong.area), None)
            if weak and _capacitance(strong) > 1.5 * _capacitance(weak):
                pairs.append(f"{strong.name} (beside {weak.name})")
    warning = (
        f"Warning: these cells claim no more area than much weaker ones: {abridged(pairs, 8)}. "
        "Areas may be far too small. Give the library's LEF with --lef, or problem.lef."
    )
    return [warning] if pairs else []


def _resistance(cell: Cell) -> float:
    tables = [arc.delay_ns for arc in cell.outputs[0].arcs]
    return float(np.mean([np.ptp(t.values[0]) / np.ptp(t.loads_ff) for t in tables]))


def _capacitance(cell: Cell) -> float:
    return sum(pin.capacitance_ff[0] for pin in cell.inputs)
