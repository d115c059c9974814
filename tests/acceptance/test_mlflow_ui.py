"""`paretolab ui`, in a browser."""

import os
import signal
import socket
from contextlib import contextmanager
from threading import Thread

import numpy as np
import pytest
from project import listening, wait_for

from paretolab import load_policy

COMPARED = {
    "multiplier": ("multitask", "dadda"),
    "tuned": ("tuned", "pid"),
    "log": ("cloning", "uniform"),
    "tsp": ("reinforce", "nearest_neighbour"),
    "port": ("planner", "regions"),
}
"""A study of each domain, with two of its methods."""
BESIDE = """link => [...document.querySelectorAll("div")]
    .filter(cell => cell.style.position === "absolute" && !cell.contains(link))
    .filter(c => c.getBoundingClientRect().top === link.parentNode.getBoundingClientRect().top)
    .map(cell => cell.textContent)"""
"""The texts of a metric's row, which is no row of a table."""


@contextmanager
def serving(project):
    """The link that `paretolab ui` prints for each study."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    with project.start(project.paretolab_command("ui", "--port", port)) as server:
        try:
            printed = (line.split() for line in server.stdout if line.startswith("  "))
            pairs = zip(project.studies(), printed, strict=False)
            links = {study.removesuffix(":"): link for _, (study, link) in pairs}
            assert all(link.startswith(f"http://127.0.0.1:{port}/") for link in links.values())
            wait_for(lambda: listening(port), server)
            # A full pipe would stop the server.
            Thread(target=server.stdout.read, daemon=True).start()
            yield links
        finally:
            os.killpg(server.pid, signal.SIGTERM)


@pytest.fixture(scope="module")
def links(gallery):
    with serving(gallery) as found:
        yield found


@pytest.fixture
def page(browser):
    with browser.new_page(viewport={"width": 1800, "height": 1000}) as opened:
        opened.set_default_timeout(120_000)
        yield opened


def test_printed_link_opens_the_studys_runs_in_mlflow(finished, page):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert "Choose another" in finished.paretolab("ui", "--port", port, status=2).stderr

    with serving(finished) as links:
        assert f'href="{links["toy"]}"' in (finished.folder / "results/toy/mlflow.html").read_text()
        page.goto(links["toy"])
        page.get_by_text("4 matching runs").wait_for()
        page.get_by_role("link", name="walk/seed-1").click()
        page.get_by_text("learning_rate").wait_for()
        text = page.inner_text("body")
    for shown in ("Finished", "ope/guess/value", "mean (", "The walk is"):
        assert shown in text


@pytest.mark.parametrize("study", COMPARED)
def test_two_runs_of_each_domain_are_compared_side_by_side(gallery, links, page, study):
    runs = [gallery.mlflow_runs(study)[f"{method}/seed-0"] for method in COMPARED[study]]
    first, second = (run.data.metrics for run in runs)
    score = min(key for key in first.keys() & second.keys() if key.startswith(("eval/", "ope/")))
    page.goto(links[study])
    for run in runs:
        name = page.get_by_role("link", name=run.info.run_name, exact=True)
        page.get_by_role("row").filter(has=name).get_by_label("row selection").check()
    page.get_by_role("button", name="Compare").click()
    page.get_by_text("Comparing 2 Runs").wait_for()

    shown = page.locator("a[title='Plot chart']").get_by_text(score, exact=True).evaluate(BESIDE)
    methods = page.locator("tr:has(th:text-is('method')) td").all_inner_texts()
    values = dict(zip(methods, map(float, shown), strict=True))
    expected = dict(zip(COMPARED[study], (first[score], second[score]), strict=True))
    assert values == pytest.approx(expected, rel=2e-3, abs=1e-3)


def test_a_model_loads_through_the_uis_server_and_acts_as_its_policy_does(gallery, links):
    import mlflow

    run = gallery.mlflow_runs("tuned")["tuned/seed-0"].info.run_id
    policy = load_policy(gallery.folder / "results/tuned/runs/tuned/seed-0")
    rows = np.random.default_rng(0).uniform(0, 30, (50, 3)).astype(np.float32)
    mlflow.set_tracking_uri(links["tuned"].partition("/#")[0])
    try:
        served = mlflow.pyfunc.load_model(f"runs:/{run}/model").predict(rows)["action"]
    finally:
        mlflow.set_tracking_uri(None)
    np.testing.assert_array_equal(served, policy.act(rows))
