"""The toy study's tables and report. Its error is the distance from 2, and `stay` stays at 0."""

import hashlib
import math
import re
import shutil
from urllib.parse import unquote

import pytest

from paretolab.storage.layout import Job

CASE = '=<i>"a"</i>'
LOST = """
from paretolab import Method

class Lost(Method):
    at: str

    def train(self, study, context):
        context.recorder.log(1, {"error": float(self.at)})
        (context.folder / "position.txt").write_text(self.at)
"""


def errors(project):
    return {(r["method"], r["seed"]): float(r["value"]) for r in project.table("evaluation.csv")}


def test_tables_have_their_documented_columns(finished):
    columns = {
        "evaluation.csv": "method seed case metric value",
        "ope.csv": "method seed estimator value low high true_value",
        "summary.csv": "method case metric mean low high seeds iqm iqm_low iqm_high failed",
        "comparisons.csv": "case metric method other difference low high probability "
        "probability_low probability_high verdict seeds scenarios failed other_failed",
        "runs/walk/seed-0/metrics.csv": "step metric value",
        "pareto/points.csv": "method seed case label error rest extra file on_front",
        "pareto/front.csv": "method seed case label error rest extra file",
        "pareto/hypervolume.csv": "method seed case hypervolume points dropped "
        "reference_error reference_rest",
    }
    assert {name: " ".join(finished.table(name)[0]) for name in columns} == columns
    assert {row["case"] for row in finished.table("summary.csv")} == {f"'{CASE}"}


def test_manifests_hold_the_hashes_of_their_files(finished):
    manifests = finished.manifests()
    assert set(manifests["train/toy/walk/seed-0"]["files"]) == {
        "metrics.csv",
        "path.png",
        "position.txt",
        "weights.safetensors",
    }
    for key, manifest in manifests.items():
        for name, sha256 in manifest["files"].items():
            content = (finished.folder / Job.from_key(key).folder / name).read_bytes()
            assert hashlib.sha256(content).hexdigest() == sha256


def test_hypervolume_is_two_rectangles_with_rest_maximised(finished):
    error = errors(finished)
    rows = finished.table("pareto/hypervolume.csv")
    assert len(rows) == 4
    for row in rows:
        e = error[row["method"], row["seed"]]
        assert float(row["hypervolume"]) == pytest.approx((4 - e) * 1 + (4 - e - 1) * 2)
        assert (row["points"], row["dropped"], row["reference_error"]) == ("3", "1", "4.0")


def test_front_is_the_best_runs_two_points_and_names_their_files(finished):
    error = errors(finished)
    best = min(error, key=error.get)
    front = finished.table("pareto/front.csv")
    assert [(r["method"], r["seed"], r["label"]) for r in front] == [
        (*best, "walk"),
        (*best, "dawdle"),
    ]
    assert float((finished.folder / "results/toy" / front[0]["file"]).read_text()) == error[best]


def test_summary_of_two_seeds_is_their_mean_with_cauchys_interval(finished):
    low, high = sorted(value for (method, _), value in errors(finished).items() if method == "walk")
    rows = {(row["method"], row["metric"]): row for row in finished.table("summary.csv")}
    found = [float(rows["walk", "error"][column]) for column in ("mean", "low", "high", "seeds")]
    assert low < high
    mean, margin = (low + high) / 2, math.tan(0.475 * math.pi) * (high - low) / 2
    assert found == pytest.approx([mean, mean - margin, mean + margin, 2])
    assert float(rows["stay", "hypervolume"]["mean"]) == 4


@pytest.mark.parametrize("width", [1280, 380])
def test_report_needs_no_other_file_and_keeps_text_as_text(finished, browser, tmp_path, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto((finished.folder / "results/report.html").as_uri())
    page.get_by_role("link", name="toy").click()
    page.wait_for_url("**/toy/report.html")

    alone = shutil.copy(finished.folder / "results/toy/report.html", tmp_path / "alone.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(alone.as_uri())
    assert requests == [alone.as_uri()]
    # The ranking, the front, the curve, and the picture of the first seed's walk.
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 4
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    text = page.inner_text("body")
    assert f"Walk to the mean, scored on {CASE}." in text
    assert "walk: The walk is <b>noisy</b>." in text
    assert "True value" in text
    assert page.locator("tr:has(.best) th").all_inner_texts() == ["walk"]
    answer = page.locator(".headline")
    assert "walk has the best mean" in answer.inner_text()
    assert "2 seeds are too few to tell" in answer.inner_text()
    assert "interval" not in answer.inner_text() + page.inner_text(".answer")
    assert "Chance" not in page.inner_text(".answer")
    assert sum(answer.bounding_box()[key] for key in ("y", "height")) < 800
    page.locator(".spot").first.focus()
    assert page.locator(".spot span:visible").all_inner_texts() == ["stay, seed 0: walk"]


def test_every_link_of_the_report_leads_to_a_file_and_each_run_to_its_mlflow_run(finished):
    folder = finished.folder / "results/toy"
    links = re.findall(r'<a [^>]*href="([^"#]*)', (folder / "report.html").read_text())
    assert [link for link in links if not (folder / unquote(link)).exists()] == []
    assert (folder / "paper/front.pdf").read_bytes().startswith(b"%PDF")
    listed = (folder / "mlflow.html").read_text()
    for name, run in finished.mlflow_runs().items():
        assert re.search(f'id="{name}"><a href="[^"]*/runs/{run.info.run_id}', listed)


@pytest.mark.slow
def test_scores_that_are_not_finite_fail_no_job(tracked):
    (tracked.folder / "lost.py").write_text(LOST)
    methods = [{"name": f"to-{at}", "algorithm": "lost:Lost", "at": at} for at in ("nan", "inf")]
    tracked.configure(["stay", *methods], tracking="at_end")
    tracked.paretolab("run", "config.yaml", "-j1")
    assert [row["method"] for row in tracked.table("failed-runs.csv")] == ["to-nan", "to-inf"]
    volumes = [row for row in tracked.table("summary.csv") if row["metric"] == "hypervolume"]
    assert [(float(row["mean"]), row["failed"]) for row in volumes] == [(4, "0"), *[(0, "1")] * 2]
    runs = tracked.mlflow_runs()
    assert {name: (run.info.status, run.data.tags.get("error")) for name, run in runs.items()} == {
        "stay/seed-0": ("FINISHED", None),
        "to-nan/seed-0": ("FAILED", "diverged: it has no finite score"),
        "to-inf/seed-0": ("FAILED", "diverged: it has no finite score"),
    }
    assert tracked.manifests()["report/toy"]["details"]["failed"] == 2
