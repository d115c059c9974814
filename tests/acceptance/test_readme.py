"""The README's examples, run whole from its own text, each to the result that a user takes away."""

import json
import shlex
import shutil

import onnxruntime
import pandas as pd
import pytest
import shapely
from manual import code_lines, fenced
from project import CHECKOUT

README = CHECKOUT / "README.md"


@pytest.fixture(autouse=True)
def _example_files(project):
    shutil.copytree(CHECKOUT / "data", project.folder / "data")


def run_command(project, name):
    (line,) = [line for line in code_lines(README) if line.startswith(f"paretolab {name} ")]
    return project.paretolab(*shlex.split(line)[1:]).stdout


def run_config(project, domain):
    (text,) = [text for text in fenced(README, "yaml") if f"domain: {domain}" in text]
    (project.folder / "my.yaml").write_text(text)
    project.paretolab("run", "my.yaml")


def test_verilog_becomes_proved_netlists_that_pass_their_testbench(project, program):
    run_command(project, "design")
    front = pd.read_csv(project.folder / "mac/front.csv")
    assert set(front.check) == {"proved"}
    for netlist in front.file.iloc[[0, -1]]:
        project.call([program("iverilog"), "mac/testbench.v", "mac/cells.v", f"mac/{netlist}"])
        assert "PASS" in project.call([program("vvp"), "a.out"]).stdout


def test_environment_gets_a_policy_that_beats_chance(project):
    next_command = run_command(project, "init").partition("then: paretolab ")[2]
    project.paretolab(*shlex.split(next_command))
    summary = pd.read_csv(project.folder / "mine/results/my-control/summary.csv")
    returns = summary.query("case == 'test' and metric == 'return'").set_index("method")["mean"]
    assert returns["ppo"] > returns["random"]


def test_log_becomes_a_policy_that_runs_without_paretolab(project):
    run_config(project, "offline")
    run_command(project, "export")
    log = pd.read_csv(project.folder / "data/chiller_export.csv").dropna()
    session = onnxruntime.InferenceSession(project.folder / "policy.onnx")
    states = {name: log[name].tolist() for name in ("supply_temp", "load", "grade")}
    (actions,) = session.run(["compressor"], states)
    assert len(set(actions)) > 1 and set(actions) <= set(log.compressor)


def test_sites_become_a_map(project):
    run_command(project, "solve")
    sites = pd.read_csv(project.folder / "data/day_sites.csv")
    page = (project.folder / "day.html").read_text()
    assert all(name in page for name in sites.name)


def test_tracks_become_a_patrol_inside_the_site(project):
    run_config(project, "monitoring")
    site = shapely.from_geojson((project.folder / "data/port_site.geojson").read_text())
    paths = project.folder / "results/port/runs/planner/seed-0/evaluate/paths.geojson"
    shapes = [feature["geometry"] for feature in json.loads(paths.read_text())["features"]]
    lines = [shapely.LineString(s["coordinates"]) for s in shapes if s["type"] == "LineString"]
    assert len(lines) >= 2
    assert site.buffer(1e-7).contains(lines).all()
