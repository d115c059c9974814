"""A study's selection, as each of its runs shows it in MLflow."""

import math
from dataclasses import dataclass
from pathlib import Path

from paretolab.io.result_tables import read_table
from paretolab.ope.assessment import Bounded
from paretolab.ope.selection.rule import Selection
from paretolab.storage import layout
from paretolab.storage.integrity import verified
from paretolab.storage.layout import Job
from paretolab.storage.records import Manifest


@dataclass(frozen=True)
class SelectionResult:
    folder: Path
    manifest: Manifest
    choice: Selection
    ranks: dict[str, float]
    """By `<method>/seed-<k>`: the best rank among a run's checkpoints."""

    def is_selected(self, run: Job) -> bool:
        return f"{self.choice.selected}/".startswith(f"{run.item}/")

    def scores(self, run: Job) -> dict[str, float]:
        rank = self.ranks.get(run.item, math.nan)
        return {"selection/rank": rank, "selection/selected": float(self.is_selected(run))}

    def files(self, run: Job) -> list[str]:
        own = self.is_selected(run)
        return [name for name in self.manifest.files if own or name != self.choice.policy]

    def tags(self, run: Job) -> dict[str, str]:
        """Unlike a metric, a tag can be taken away when another run is selected."""
        choice = self.choice
        tags = {"rule": f"{choice.estimator} by {choice.by}", "selected": choice.selected or "none"}
        if self.is_selected(run):
            tags |= {"reliable": str(choice.reliable).lower(), "reasons": " ".join(choice.reasons)}
            if choice.confirmation:
                confirmed = choice.confirmation.estimates[choice.estimator]
                tags |= {
                    "confirmed_value": _text(confirmed),
                    "confirmed_gain": _text(confirmed.gain),
                }
        return {name: text for name, text in tags.items() if text}


def read_selection(study: str) -> SelectionResult | None:
    job = Job("select", study)
    try:
        if (manifest := verified(job)) is None:
            return None
        choice = Selection.read(job.folder / layout.SELECTION)
        rows = read_table(job.folder / layout.RANKING)
    except FileNotFoundError:
        return None
    ranks = {Job.of_run(study, r["method"], r["seed"]).item: r["rank"] for r in reversed(rows)}
    return SelectionResult(job.folder, manifest, choice, ranks)


def _text(estimate: Bounded) -> str:
    return f"{estimate.value:.6g} ({estimate.low:.6g} to {estimate.high:.6g})"
