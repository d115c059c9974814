"""What mapping and refinement work out once about a library."""

import numpy as np

from paretolab.circuit.library.bench import Bench
from paretolab.circuit.mapping.forms import forms_of
from paretolab.circuit.mapping.sketch import Estimates
from paretolab.circuit.netlist.graph import JOB_AOI21, JOB_NAND, MAX_FORMS, CapacityError, Graph
from paretolab.circuit.netlist.netlist import empty_graph


class Toolkit:
    """It can be shared between threads.

    With `one_size`, gates keep their smallest cell and nets get buffers only to meet the limits.
    """

    def __init__(self, bench: Bench, one_size: bool = False) -> None:
        self.bench, self.one_size = bench, one_size
        technology = bench.technology
        self.estimates = Estimates(technology)
        self.forms, self.first_form = forms_of(technology, self.estimates)
        if len(self.forms) > MAX_FORMS:
            raise CapacityError(
                f"{technology.library.name} gives more than {MAX_FORMS:,} ways to build an adder. "
                "Leave some cells out with dont_use."
            )
        nand, self.aoi21 = self.form(JOB_NAND), self.form(JOB_AOI21)
        self.unit_area = float(nand["area"]) or 1.0
        self.unit_ns = float(self.aoi21["delay"][:, 0].mean())
        """The units are one small gate's, so that settings hold for any library."""

    def form(self, job: int) -> np.ndarray:
        return np.asarray(self.forms[self.first_form[job]])

    def graph(self, seed: int = 1) -> Graph:
        technology = self.bench.technology
        g = empty_graph(technology)
        g.library.forms[: len(self.forms)] = self.forms
        if self.one_size:
            g.library.families["count"] = 1
        g.library.first_form = self.first_form
        g.library.inverter = technology.family_of(technology.library.inverters[0])
        g.library.buffer = technology.family_of(technology.library.buffers[0])
        g.library.ties = technology.kernel_cell[list(technology.ties)]
        g.random = seed | 1
        g.cost.penalty = 100 * self.unit_area
        return g
