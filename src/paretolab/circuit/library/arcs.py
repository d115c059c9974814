"""A cell's timing arcs, as the tables that kernels read."""

import math
from collections import defaultdict

import numpy as np

from paretolab.circuit.library import tables
from paretolab.circuit.library.cells import Library, Output
from paretolab.circuit.library.waveform import behind_wire

_WIDEST_STEP = 6


def grid_of(output: Output) -> tuple[np.ndarray, np.ndarray]:
    """Slews and loads at which to tabulate all of an output's arcs: their own, where they fit."""
    grids = [table for arc in output.arcs for table in (arc.delay_ns, arc.slew_ns)]
    loads = union_of([t.loads_ff for t in grids])
    # A driver's waveform is not linear in its load, so a wide step needs points in between.
    while len(loads) < tables.GRID and loads[0] > 0:
        ratios = loads[1:] / loads[:-1]
        if ratios[widest := ratios.argmax()] <= _WIDEST_STEP:
            break
        loads = np.insert(loads, widest + 1, loads[widest] * math.sqrt(ratios[widest]))
    return union_of([t.slews_ns for t in grids]), loads


def union_of(axes: list[np.ndarray]) -> np.ndarray:
    points = np.unique(np.concatenate(axes or [np.array([0.0, 1.0])]).astype(np.float32))
    kept = np.linspace(0, len(points) - 1, min(len(points), tables.GRID)).round().astype(int)
    return np.asarray(points[kept], float)


def axis_of(points: np.ndarray) -> np.ndarray:
    axis = np.full((3, tables.GRID), math.inf)
    axis[tables.POINTS, : len(points)] = points
    axis[tables.BREAKS, : len(points) - 2] = points[1:-1]
    axis[tables.PER_STEP, : len(points) - 1] = 1 / np.diff(points)
    return axis


def merged_arcs(
    output: Output, edge: int, slews: np.ndarray, loads: np.ndarray
) -> list[tuple[int, int, np.ndarray]]:
    """For each pin and edge, the worst delay and slew over the other pins, with its R * C."""
    grids = defaultdict(list)
    for arc in output.arcs:
        if arc.to_edge == edge:
            delay = arc.delay_ns.at(slews[:, None], loads)
            pole = np.abs(np.gradient(delay, loads, axis=1)) * loads
            table = np.stack([delay, arc.slew_ns.at(slews[:, None], loads), pole], axis=-1)
            grids[arc.pin, arc.from_edge].append(table)
    merged = []
    for (pin, start), found in grids.items():
        each, worst = np.array(found), np.max(found, axis=0)
        slowest = each[..., 1].argmax(axis=0)[None]
        worst[..., 2] = np.take_along_axis(each[..., 2], slowest, axis=0)[0]
        merged.append((pin, start, worst))
    return merged


def arc_records(
    arcs: list[tuple[int, int, np.ndarray]], library: Library, resistive: bool
) -> np.ndarray:
    """From `merged_arcs`. Behind `resistive` wires, slews are those of the driver's waveform."""
    records = np.zeros(len(arcs), tables.ARC)
    grids = np.zeros((len(arcs), tables.GRID, tables.GRID, 3))
    for i, (pin_index, from_edge, table) in enumerate(arcs):
        records["pin"][i], records["from_edge"][i] = pin_index, from_edge
        grids[i, : table.shape[0], : table.shape[1]] = table
    delay, slew, pole = np.moveaxis(grids, -1, 0)
    delay_per_wire = slew_per_wire = np.zeros_like(slew)
    if resistive:
        derate, thresholds = library.slew_derate, library.thresholds
        measured = np.maximum(slew * derate, 1e-6)
        slew, delay_per_wire, slew_per_wire = behind_wire(measured, pole, thresholds)
        slew, slew_per_wire = slew / derate, slew_per_wire / derate
        # Timing adds each branch's Elmore delay whole.
        delay_per_wire = delay_per_wire - 1
    records["table"] = np.stack([delay, slew, delay_per_wire, slew_per_wire], axis=-1)
    return records
