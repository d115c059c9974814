"""From a run's best trees to a front of checked netlists."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from paretolab.analysis.fronts import on_front
from paretolab.circuit.arithmetic.tree import Tree, tdm
from paretolab.circuit.export.front_files import Candidate, write_front
from paretolab.circuit.export.rtl import tree_verilog
from paretolab.circuit.library.bench import Bench
from paretolab.circuit.optimisation.refinement import Start
from paretolab.circuit.problem import Datapath
from paretolab.circuit.search.archive import read_trees
from paretolab.circuit.search.evaluators.baselines import Baselines
from paretolab.circuit.search.evaluators.choice import evaluator_for
from paretolab.circuit.settings.evaluation import Direct, ParetoSettings, Synthesis
from paretolab.circuit.timing.power import power_mw
from paretolab.circuit.timing.summary import timed
from paretolab.circuit.verification.checks import Checker
from paretolab.circuit.verification.opensta import opensta_version, sign_off
from paretolab.errors import InputError
from paretolab.storage.checkpoint import Interrupted
from paretolab.study.context import Context
from paretolab.study.domain import Evaluation, Point, Score

log = logging.getLogger(__name__)


def run_test(
    problem: Datapath, evaluator: Direct | Synthesis, settings: ParetoSettings, context: Context
) -> Evaluation:
    bench = Bench.open(problem, context.datasets["library"])
    evaluations, searched = read_trees(context.trained, problem.width)
    starts = _starts(bench, [tree for tree, _, _ in searched], settings)
    baselines = context.datasets.get("baselines")  # `direct` can be tested without
    spread = Baselines.read(baselines).spread if baselines else ()
    candidates = evaluator_for(bench, evaluator, context.cache, spread).candidates(
        starts, settings, context
    )
    candidates = [_timed(bench, candidate, settings.power) for candidate in candidates]
    front = _front(candidates, settings)
    log.info("Progress: checking %d netlists", len(front))
    front, timed_by = _verified(bench, front, settings, context)
    if settings.max_delay_ns and front[-1].delay_ns > settings.max_delay_ns:
        context.recorder.note(
            f"No netlist meets the delay limit of {settings.max_delay_ns:g} ns. "
            f"The fastest takes {front[-1].delay_ns:.4g} ns."
        )
    points = write_front(bench, front, timed_by, settings, context)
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
        Score("train", "best_cost", searched[0][1]),
        Score("train", "evaluations", evaluations),
    ]
    return Evaluation(scores, points)


def _starts(bench: Bench, trees: Sequence[Tree], settings: ParetoSettings) -> list[Start]:
    starts = [Start(bench.problem.variant, bench.heap, tree) for tree in trees]
    for encoded in map(bench.problem.with_encoding, sorted(set(settings.encodings))):
        heap = encoded.heap()
        starts.append(Start(encoded.variant, heap, tdm(heap.heights)))
    return starts


def _timed(bench: Bench, candidate: Candidate, with_power: bool) -> Candidate:
    g, timing = timed(bench, candidate.netlist)
    return replace(
        candidate,
        area=timing.area,
        delay_ns=timing.delay_ns,
        own_delay_ns=timing.delay_ns,
        power_mw=power_mw(g, bench.technology) if with_power else 0.0,
        within_limits=timing.within_limits,
    )


def _front(candidates: list[Candidate], settings: ParetoSettings) -> list[Candidate]:
    """The distinct non-dominated candidates that are fast enough, smallest first."""
    if not (candidates := [c for c in candidates if c.within_limits]):
        raise InputError(
            "no netlist meets the load, slew and fanout limits of the library. "
            "Lower the output load, choose a stronger driver, or allow more cells."
        )
    if settings.max_delay_ns:
        limit_ns = max(settings.max_delay_ns, min(c.delay_ns for c in candidates))
        candidates = [c for c in candidates if c.delay_ns <= limit_ns]
    distinct = {(c.area, c.delay_ns, c.power_mw * settings.power): c for c in candidates[::-1]}
    points = sorted(distinct)
    return [distinct[point] for point, kept in zip(points, on_front(points), strict=True) if kept]


def _verified(
    bench: Bench, front: list[Candidate], settings: ParetoSettings, context: Context
) -> tuple[list[Candidate], str]:
    """Check every netlist and its RTL. Return the front after sign-off, and what timed it.

    A wrong netlist is a defect in the code that made it, so it stops the job before any is written.
    """
    checker = Checker(bench.problem, bench.mapping_files)
    opensta = opensta_version() if settings.sign_off else None

    def verify(candidate: Candidate) -> Candidate:
        if context.checkpoint.stop_requested:
            return candidate
        verilog = candidate.verilog()
        checker.check(verilog)
        candidate = _timed(bench, candidate, with_power=True)
        if opensta:
            found = sign_off(verilog, bench.problem, bench.technology, bench.mapping_files)
            return replace(
                candidate, delay_ns=found.delay_ns, within_limits=found.meets_slew_limits
            )
        return candidate

    starts = {id(c.start): c.start for c in front}.values()
    with ThreadPoolExecutor(context.threads) as pool:
        checked = list(pool.map(verify, front))
        list(pool.map(checker.check, [tree_verilog(bench.problem, s.heap, s.tree) for s in starts]))
    if context.checkpoint.stop_requested:
        raise Interrupted
    timed_by = f"OpenSTA {opensta}" if opensta else "paretolab's own static timing analysis"
    context.recorder.note(bench.technology.describe())
    context.recorder.note(f"Delays on the test front come from {timed_by}.")
    return _front(checked, settings), timed_by
