"""Checking a netlist's Verilog, independently of the code that wrote it: simulation, then proof."""

from collections.abc import Collection, Sequence
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path

from paretolab.circuit.proof.outcome import NoProof
from paretolab.circuit.proof.prover import Certificate, Prover
from paretolab.circuit.simulation.vectors import EXHAUSTIVE_BITS, Vectors
from paretolab.circuit.source.module import Source
from paretolab.circuit.verification.reading import Logic, Reference, WrongNetlist, read_logic

PROVED, SIMULATED = "proved", "simulated"


class Checker:
    def __init__(self, problem: Reference, libraries: Sequence[Path]) -> None:
        self.problem, self.libraries = problem, libraries
        self.vectors = problem.vectors()
        self.is_exhaustive = len(self.vectors.inputs) <= EXHAUSTIVE_BITS

    @cached_property
    def source(self) -> Source:
        return self.problem.source

    def describe(self, verdicts: Collection[str]) -> str:
        """What was done to the netlists for which `check` said this."""
        problem = self.problem
        what = "input and state" if problem.registers else "input"
        unproved = [verdict for verdict in verdicts if verdict != PROVED]
        text = "Yosys read each netlist back, and it was simulated on "
        if self.is_exhaustive:
            text += f"every {what}, which proves it."
        else:
            cases = "inputs and states" if problem.registers else "inputs"
            text += f"{self.vectors.count:,} corner and random {cases}."
            count = len(verdicts) - len(unproved)
            which = f"{count} of the {len(verdicts)} were" if unproved else "Each was"
            text += f" {which} proved equal to the source for every {what}, by algebra and SAT."
        if unproved:
            reasons = sorted({verdict.partition(": ")[2] for verdict in unproved})
            text += f" The others are only simulated, which is no proof: {'; '.join(reasons)}."
        if problem.latency:
            text += f" Every path passes exactly {problem.latency} flip-flops."
        return text

    def check(
        self,
        verilog: str,
        inverted: Collection[str] = (),
        certificate: Certificate | None = None,
    ) -> str:
        """`proved`, or `simulated: ` and the reason. Raises `WrongNetlist`.

        The `inverted` registers hold the complement of their values.
        """
        logic = read_logic(self.problem, verilog, self.problem.name, self.libraries, inverted)
        return self.verdict(logic, [certificate] if certificate else [])

    def verdict(self, logic: Logic, certificates: Sequence[Certificate]) -> str:
        """As for `check`. The certificates are tried in turn, and then SAT alone."""
        self._simulate(logic, self.vectors)
        if self.is_exhaustive:
            return PROVED
        prover, reasons = self._prover, [] if certificates else ["it has no twin"]
        ends = [(end.literal, end.output) for end in logic.ends]
        attempts = [partial(prover.by_twin, certificate=own) for own in certificates]
        for attempt in [*attempts, partial(prover.directly)]:
            try:
                if (found := attempt(logic.graph, ends)) is None:
                    return PROVED
            except NoProof as reason:
                reasons.append(str(reason))
                continue
            values = [found.inputs >> i & 1 for i in range(len(logic.graph.inputs))]
            self._simulate(logic, Vectors(1, values, prover.expected(found.inputs)))
            reasons.append("it differs from its twin")
        return f"{SIMULATED}: {reasons[0]}"

    @cached_property
    def _prover(self) -> Prover:
        return Prover(self.source.core)

    def _simulate(self, logic: Logic, vectors: Vectors) -> None:
        given = dict(zip(logic.graph.inputs, vectors.inputs, strict=True))
        found = logic.graph.simulate(given, [end.literal for end in logic.ends], vectors.count)
        for (name, _, output), wave in zip(logic.ends, found, strict=True):
            if wrong := wave ^ (0 if output is None else vectors.outputs[output]):
                at = (wrong & -wrong).bit_length() - 1
                values = self._named([wave >> at & 1 for wave in vectors.inputs])
                raise WrongNetlist(f"{name} of {logic.top} is wrong for the input {values}.")

    def _named(self, bits: list[int]) -> str:
        problem = self.problem
        names = [p.name for p in problem.ports if p.role == "input" for _ in range(p.width)]
        names += [register.word for register in problem.registers]
        return ", ".join(
            f"{name} = {sum(bit << i for i, (_, bit) in enumerate(own)):#x}"
            for name, own in groupby(zip(names, bits, strict=True), lambda pair: pair[0])
        )
