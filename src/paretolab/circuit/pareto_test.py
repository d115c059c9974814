"""From a run's best trees to a front of checked netlists."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from paretolab.analysis.fronts import on_front
from paretolab.circuit.arithmetic.tree import Tree, tdm
from paretolab.circuit.export.candidate import Candidate
from paretolab.circuit.export.front_files import module_name, write_front
from paretolab.circuit.export.plain_yosys import plain_yosys
from paretolab.circuit.export.report import write_report
from paretolab.circuit.export.rtl import tree_verilog
from paretolab.circuit.export.three_way import thinned
from paretolab.circuit.library.bench import Bench
from paretolab.circuit.netlist.netlist import Netlist
from paretolab.circuit.optimisation.refinement import Start
from paretolab.circuit.power.estimate import describe_power, power_of
from paretolab.circuit.power.vector_file import with_vectors
from paretolab.circuit.problem import Datapath
from paretolab.circuit.proof.prover import Certificate
from paretolab.circuit.search.archive import read_trees
from paretolab.circuit.search.evaluators.baselines import Baselines
from paretolab.circuit.search.evaluators.choice import evaluator_for
from paretolab.circuit.settings.evaluation import Direct, ParetoSettings, Synthesis
from paretolab.circuit.timing.limits import check_limits, worst_usage
from paretolab.circuit.timing.summary import timed
from paretolab.circuit.verification.certifying import Certifier
from paretolab.circuit.verification.checks import PROVED, Checker
from paretolab.circuit.verification.opensta import opensta_version, sign_off
from paretolab.circuit.verification.proof_files import Listed, write_proof_files
from paretolab.errors import InputError
from paretolab.storage.checkpoint import Interrupted
from paretolab.study.context import Context
from paretolab.study.domain import Evaluation, Point, Score

log = logging.getLogger(__name__)

_CYCLES_TO_CHOOSE_BY = 2048
"""Of the user's vectors. The netlists that are kept are simulated on all of them."""


def run_test(
    problem: Datapath, evaluator: Direct | Synthesis, settings: ParetoSettings, context: Context
) -> Evaluation:
    bench = with_vectors(Bench.open(problem, context.datasets["library"]), settings.vectors)
    evaluations, searched = read_trees(context.trained, len(bench.heap.columns))
    limit_ns = settings.max_delay_ns or bench.technology.sdc.period_ns
    settings = settings.model_copy(update={"max_delay_ns": limit_ns})
    check_limits(bench)
    for note in bench.notes:  # before the search, while it is worth stopping
        log.info("Progress: %s", note)
    starts = _starts(bench, [tree for tree, _, _ in searched], settings)
    baselines = context.datasets.get("baselines")  # `direct` can be tested without
    spread = Baselines.read(baselines).spread if baselines else ()
    candidates = evaluator_for(bench, evaluator, context.cache, spread).candidates(
        starts, settings, context
    )
    cycles = _CYCLES_TO_CHOOSE_BY if bench.vectors is not None else None
    with ThreadPoolExecutor(context.threads) as pool:
        candidates = list(pool.map(lambda c: _timed(bench, c, settings.power, cycles), candidates))
    checker = Checker(bench.problem, bench.mapping_files)
    front, timed_by = _verified(bench, checker, candidates, settings, context)

    notes = list(bench.notes)
    if limit_ns and (fastest_ns := min(c.delay_ns for c in front)) > limit_ns:
        notes.append(
            f"No netlist meets the delay limit of {limit_ns:g} ns. "
            f"The fastest takes {fastest_ns:.4g} ns, and constraints.sdc has that period."
        )
    timing = [bench.technology.describe(), f"The netlists' delays come from {timed_by}."]
    how_checked = checker.describe([c.check for c in front])
    for note in [how_checked, *timing, describe_power(bench, settings.vectors), *notes]:
        context.recorder.note(note)
    points = write_front(bench, front, timed_by, settings, context)
    if settings.report:
        log.info("Progress: running plain Yosys, for the report")
        named = [(point.file, candidate) for point, candidate in zip(points, front, strict=True)]
        listed = {
            file: Listed(module_name(bench.problem, file, settings), candidate.certificate)
            for file, candidate in named
        }
        write_proof_files(context.folder, bench, checker.source, listed)
        if unproved := [file for file, candidate in named if candidate.check != PROVED]:
            notes.append(f"Only simulated, and not proved: {', '.join(unproved)}.")
        checks = [
            how_checked,
            *timing,
            "Each netlist keeps the slew, load and fanout limits.",
        ]
        write_report(bench, named, plain_yosys(bench), settings, checks, notes, context.folder)
    if not settings.power:
        seen = np.concatenate([measured for _, _, measured in searched])
        points += [
            Point("train", f"search {i}", {"area": area, "delay": delay})
            for i, (area, delay) in enumerate(np.unique(seen[on_front(seen)], axis=0).tolist())
        ]
    scores = [
        Score("test", "smallest_area", min(c.area for c in front)),
        Score("test", "fastest_delay", min(c.delay_ns for c in front)),
        Score("test", "netlists", len(front)),
        Score("test", "proved", sum(c.check == PROVED for c in front)),
        Score("train", "best_cost", searched[0][1]),
        Score("train", "evaluations", evaluations),
    ]
    return Evaluation(scores, points)


def _starts(bench: Bench, trees: Sequence[Tree], settings: ParetoSettings) -> list[Start]:
    starts = [Start(bench.problem.variant, bench.heap, tree) for tree in trees]
    if settings.encodings:
        others = bench.problem.alternatives(sorted(set(settings.encodings)))
        starts += [Start(variant, heap, tdm(heap.heights)) for variant, heap in others]
    return starts


def _timed(
    bench: Bench, candidate: Candidate, with_power: bool, cycles: int | None = None
) -> Candidate:
    g, timing = timed(bench, candidate.netlist)
    return replace(
        candidate,
        area=timing.area,
        delay_ns=timing.delay_ns,
        own_delay_ns=timing.delay_ns,
        power=power_of(g, bench, cycles) if with_power else candidate.power,
        within_limits=timing.within_limits,
    )


def _front(bench: Bench, candidates: list[Candidate], settings: ParetoSettings) -> list[Candidate]:
    """The distinct non-dominated candidates that are fast enough, smallest first."""
    if not any(c.within_limits for c in candidates):
        usages = (worst_usage(timed(bench, c.netlist)[0], bench.technology) for c in candidates)
        raise InputError(
            f"{bench.problem.libraries_and_sdc}: no netlist meets the load, slew and fanout "
            f"limits. In the nearest, {min(usages, key=lambda usage: usage.share).advice()}"
        )
    candidates = [c for c in candidates if c.within_limits]
    if settings.max_delay_ns:
        limit_ns = max(settings.max_delay_ns, min(c.delay_ns for c in candidates))
        candidates = [c for c in candidates if c.delay_ns <= limit_ns]
    distinct = {c.objectives[: 2 + settings.power]: c for c in candidates[::-1]}
    points = sorted(distinct)
    points = [point for point, kept in zip(points, on_front(points), strict=True) if kept]
    chosen = thinned(np.array(points)) if settings.power else range(len(points))
    return [distinct[points[i]] for i in chosen]


def _verified(
    bench: Bench,
    checker: Checker,
    candidates: list[Candidate],
    settings: ParetoSettings,
    context: Context,
) -> tuple[list[Candidate], str]:
    """The front after sign-off, with every netlist and its RTL checked, and what timed it.

    A wrong netlist is a defect in the code that made it, so it stops the job before any is written.
    """
    problem, technology = bench.problem, bench.technology
    opensta = opensta_version() if settings.sign_off else None
    certifier = None if checker.is_exhaustive else Certifier(bench, checker.source)

    def certificate_for(start: Start, netlist: Netlist | None = None) -> Certificate | None:
        return certifier.certificate(start.heap, start.tree, netlist) if certifier else None

    def verify(candidate: Candidate) -> Candidate:
        if context.checkpoint.stop_requested:
            return candidate
        verilog, start = candidate.verilog(), candidate.start
        certificate = certificate_for(start, candidate.netlist)
        check = checker.check(verilog, bench.inverted_registers, certificate)
        candidate = replace(candidate, check=check, certificate=certificate)
        candidate = _timed(bench, candidate, with_power=True)
        if opensta:
            found = sign_off(verilog, problem, technology, bench.sign_off_files)
            delay_ns = candidate.delay_ns if found.delay_ns is None else found.delay_ns
            return replace(candidate, delay_ns=delay_ns, within_limits=found.meets_slew_limits)
        return candidate

    def verify_rtl(start: Start) -> None:
        checker.check(tree_verilog(problem, start.heap, start.tree), (), certificate_for(start))

    checked: list[Candidate] = []
    with ThreadPoolExecutor(context.threads) as pool:
        # Where sign-off rejects them all, those that they dominated get their turn.
        while not any(c.within_limits for c in checked) and (
            not checked or any(c.within_limits for c in candidates)
        ):
            front = _front(bench, candidates, settings)
            log.info("Progress: checking %d netlists", len(front))
            checked += pool.map(verify, front)
            candidates = [c for c in candidates if not any(c is own for own in front)]
        list(pool.map(verify_rtl, {id(c.start): c.start for c in checked}.values()))
    if context.checkpoint.stop_requested:
        raise Interrupted
    timed_by = f"OpenSTA {opensta}" if opensta else "paretolab's own static timing analysis"
    return _front(bench, checked, settings), timed_by
