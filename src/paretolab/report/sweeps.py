"""Who is compared: each method by its own runs, and each sweep by one run for each seed."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from paretolab.analysis.choice import best_setting, held_out_settings
from paretolab.analysis.comparison import Background
from paretolab.io.result_tables import Row, write_table
from paretolab.report.scores import Key, RunName, Scores
from paretolab.report.tables import SUMMARY_COLUMNS, summary_row
from paretolab.storage import layout
from paretolab.study.domain import VALIDATION

_COLUMNS = ("sweep", "method", "metric", "value", "chosen", "case", "failed", "stands_for")


@dataclass(frozen=True)
class Entrant:
    name: str
    """A sweep goes by the name of the setting that is best on all seeds."""
    runs: list[RunName]
    """In the order of their seeds."""
    background: Background


def enter(
    folder: Path,
    scores: Scores,
    sweeps: Mapping[str, Sequence[str]],
    main_score: Callable[[RunName], float],
) -> list[Entrant]:
    """Write sweeps.csv and sweep-summary.csv. `main_score` chooses where validation cannot."""
    by_method: dict[str, list[RunName]] = {}
    for run in scores.runs:
        by_method.setdefault(run[0], []).append(run)
    entrants = {method: _entrant(method, runs, scores) for method, runs in by_method.items()}
    choices: list[Row] = []
    summary: list[Row] = []
    for sweep, members in sweeps.items():
        present = {method: by_method[method] for method in members if method in by_method}
        if (key := _criterion(scores, present)) is None:
            continue
        sign, tested = scores.metrics[key[1]].sign, key[0] != VALIDATION
        merits: dict[str, dict[int, float]] = {method: {} for method in present}
        for run in (run for runs in present.values() for run in runs):
            value = main_score(run) if tested else scores.value(key, run)
            merits[run[0]][run[1]] = math.nan if run in scores.failed else sign * value
        held_out = held_out_settings(merits)
        chosen = best_setting(merits, held_out)
        for method, own in merits.items():
            finite = [sign * merit for merit in own.values() if math.isfinite(merit)]
            choices.append(
                {"sweep": sweep, "method": method, "case": key[0], "metric": key[1]}
                | {"value": fmean(finite) if finite else None, "chosen": int(method == chosen)}
                | {"failed": entrants[method].background.failed}
                | {"stands_for": " ".join(str(s) for s in held_out if held_out[s] == method)}
            )
            if method != chosen:
                del entrants[method]
        runs = [(method, seed) for seed, method in held_out.items()]
        entrant = entrants[chosen] = _entrant(chosen, runs, scores, len(present), tested)
        for scored, values in scores.values.items():
            if own_values := {run[1]: values[run] for run in runs if run in values}:
                failed = {run[1] for run in runs if run in scores.failed}
                inflation = entrant.background.inflation
                summary.append(summary_row(scores, chosen, scored, own_values, failed, inflation))
    write_table(folder / layout.SWEEPS, _COLUMNS, choices)
    write_table(folder / layout.SWEEP_SUMMARY, SUMMARY_COLUMNS, summary)
    return list(entrants.values())


def held_out_runs(choices: Sequence[Row]) -> dict[str, list[RunName]]:
    """From the rows of sweeps.csv: the runs that stand for each sweep, by its chosen setting."""
    names = {row["sweep"]: row["method"] for row in choices if row["chosen"]}
    runs: dict[str, list[RunName]] = {name: [] for name in names.values()}
    for row in choices:
        runs[names[row["sweep"]]] += [(row["method"], int(s)) for s in row["stands_for"].split()]
    return runs


def _criterion(scores: Scores, members: Mapping[str, Sequence[RunName]]) -> Key | None:
    """What chooses among a sweep's settings, or None if each is to be compared for itself."""
    runs = [run for own in members.values() for run in own]
    validation = VALIDATION, scores.leading.get(VALIDATION, "")
    if any(run in scores.values.get(validation, ()) for run in runs):
        return validation
    has_rival = len(runs) < len(scores.runs)
    return scores.main if has_rival and len({seed for _, seed in runs}) > 1 else None


def _entrant(
    name: str, runs: Sequence[RunName], scores: Scores, settings: int = 1, tested: bool = False
) -> Entrant:
    background = Background(sum(run in scores.failed for run in runs), len(runs), settings, tested)
    return Entrant(name, sorted(runs, key=lambda run: run[1]), background)
