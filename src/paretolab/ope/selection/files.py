"""The files of a study's selection."""

from collections.abc import Sequence
from pathlib import Path

from paretolab.io.result_tables import write_table
from paretolab.ope.selection.charts import draw_against_truth, draw_estimates
from paretolab.ope.selection.rule import Candidate, Selection
from paretolab.ope.selection.scores import SCORES, score
from paretolab.storage.layout import ESTIMATOR_SCORES, RANKING, SELECTION


def write(folder: Path, selection: Selection, order: Sequence[Candidate]) -> None:
    selection.write(folder / SELECTION)
    rows = (
        {"rank": rank, "label": c.name, "method": c.method, "seed": c.seed, "estimator": name}
        | {"checkpoint": c.step, "true_value": c.assessment.true_value, **estimate.model_dump()}
        for rank, c in enumerate(order, 1)
        for name, estimate in c.assessment.estimates.items()
    )
    columns = ("rank", "label", "method", "seed", "checkpoint", "estimator", "value", "low", "high")
    write_table(folder / RANKING, (*columns, "true_value"), rows)
    draw_estimates(folder / "estimates.png", order, selection)

    # Baselines would stretch the true range, and so flatter every estimator.
    compared = [candidate for candidate in order if candidate.trained] or order
    scored = [candidate.assessment for candidate in compared]
    truth = [found.true_value for found in scored if found.true_value is not None]
    if truth:
        scores = (
            {"estimator": name, "policies": len(scored)}
            | score([found.estimates[name] for found in scored], truth)
            for name in scored[0].estimates
        )
        write_table(folder / ESTIMATOR_SCORES, ("estimator", "policies", *SCORES), scores)
        draw_against_truth(folder / "against-truth.png", compared, selection)
