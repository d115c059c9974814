import csv
import shutil
import subprocess

import pytest
from liberty import GATES, liberty
from project import Project

from paretolab.design.delivery import deliver
from paretolab.errors import InputError
from paretolab.storage.layout import Job

OUT = "my $(design) 'é'"
COMMAND = ["design", "multiplier", "--bits=5", "--signed", "--effort=quick", f"--out={OUT}"]
COMMAND += ["--name=mac", "--arrival=a[4:2]=0.1", "--dont-use=XNOR*", "--max-delay=0.5"]
COMMAND += ["--dont-use=NADN*"]
JOB = Job.of_run("mac", "design", 0).at("evaluate")


@pytest.fixture(scope="module")
def _designed_once(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("design"))
    return project, project.paretolab(*COMMAND).stdout


@pytest.fixture
def out(_designed_once, tmp_path):
    return shutil.copytree(_designed_once[0].folder / OUT, tmp_path / OUT)


def front(out):
    with (out / "front.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_the_folder_holds_a_front_within_the_constraints(_designed_once, out):
    rows = front(out)
    assert list(rows[0]) == ["file", "area", "delay", "power", "settled_power", "check"]
    assert {row["check"] for row in rows} == {"proved"}
    areas, delays = ([float(row[column]) for row in rows] for column in ("area", "delay"))
    assert len(rows) > 3
    assert all(float(row["power"]) > float(row["settled_power"]) > 0 for row in rows)
    assert areas == sorted(areas)
    assert delays == sorted(delays, reverse=True)
    assert 0.48 < delays[0] <= 0.5
    assert [row["file"] for row in rows] == sorted(
        f"netlists/{path.name}" for path in (out / "netlists").iterdir()
    )
    assert not any("XNOR" in (out / row["file"]).read_text() for row in rows)
    assert "set_input_delay 0.1 -clock virtual [get_ports {a[2] a[3] a[4]}]" in (
        (out / "constraints.sdc").read_text()
    )
    assert (out / "front.png").read_bytes().startswith(b"\x89PNG")
    assert "round 1 of 4" in _designed_once[1]
    run = Project(out).mlflow_runs("mac")["design/seed-0"]
    assert run.info.status == "FINISHED"
    assert "test.max_delay_ns=0.5;" in run.data.tags["settings.evaluate"]
    assert 'library=["generic45"]' in run.data.tags["settings.dataset.library"]


def test_every_netlist_and_its_rtl_pass_the_delivered_testbench(out, program):
    for path in [*out.glob("netlists/*.v"), *out.glob("rtl/*.v")]:
        sources = ["testbench.v", "cells.v", path.relative_to(out)]
        subprocess.run([program("iverilog"), "-o", "simulation", *sources], cwd=out, check=True)
        printed = subprocess.check_output(["vvp", "simulation"], cwd=out, text=True)
        assert printed.startswith("PASS: 1024 vectors")


@pytest.mark.slow
def test_a_second_call_only_puts_back_what_is_missing(out):
    before = (out / "netlists/mac_00.v").read_text()
    (out / "netlists/mac_00.v").unlink()
    (out / "netlists/notes.v").write_text("mine")
    printed = Project(out.parent).paretolab(*COMMAND, "-j1").stdout
    assert "evaluate" not in printed
    assert (out / "netlists/mac_00.v").read_text() == before
    assert (out / "netlists/notes.v").read_text() == "mine"


def test_the_report_names_the_smallest_netlist_that_meets_the_limit(_designed_once, out):
    page, smallest = (out / "report.html").read_text(), front(out)[0]
    assert f'Use <a href="{smallest["file"]}">' in page
    assert "mW at 200 MHz. It is the smallest that meets 0.5 ns." in page
    assert '<td class="text">Plain Yosys</td>' in page
    assert "simulated on every input, which proves it" in page
    for text in (page.replace("&#39;", "'"), _designed_once[1]):
        assert "No cell matches the dont_use patterns 'NADN*'." in text


def test_a_copied_folder_is_verified_as_it_now_is(out):
    shutil.rmtree(out / "results")
    first, second, *others = (out / row["file"] for row in front(out))
    second.write_text(first.read_text().replace("(a[1])", "(a[0])"))
    for path in others:
        path.unlink()
    printed = Project(out).paretolab("verify", ".", status=1).stdout
    assert "mac_00.v: proved" in printed
    assert "mac_01.v: NOT PROVED: p[" in printed


def test_signed_ports_extend_their_sign(out, program):
    (out / "user.v").write_text(
        "module user; wire signed [23:0] wide; mac u (.a(-5'sd3), .b(5'sd5), .p(wide));"
        'initial #1 $display("%0d", wide); endmodule'
    )
    sources = ["user.v", "cells.v", "netlists/mac_00.v"]
    subprocess.run([program("iverilog"), "-o", "simulation", *sources], cwd=out, check=True)
    assert subprocess.check_output(["vvp", "simulation"], cwd=out, text=True) == "-15\n"


@pytest.mark.parametrize(
    "name", ["constraints.sdc", "rtl/mac_01.v", "netlists/mac_99.v", "proof/twins.json"]
)
def test_a_users_file_is_never_replaced(out, name):
    (out / name).write_text("mine")
    error = Project(out.parent).paretolab(*COMMAND, status=2).stderr
    assert f"{name}: this file was edited, or is not from an earlier design" in error
    assert (out / name).read_text() == "mine"


def test_a_netlist_that_changed_after_its_check_is_not_delivered(out):
    with (out / JOB.folder / "netlists/mac_00.v").open("a") as file:
        file.write("// changed\n")
    with pytest.raises(InputError, match="changed after it was checked"):
        deliver(out, JOB, "mac")
    assert "changed" not in (out / "netlists/mac_00.v").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--bits=65"], "--bits: it should be less than or equal to 64"),
        (["--name=wire"], "--name: 'wire' is a Verilog keyword."),
        (["--name=a; rm"], "--name: 'a; rm' cannot name a Verilog module."),
        (["--load-ff=-1"], "--load-ff: it should be greater than or equal to 0"),
        (["--arrival=a=0,2"], "--arrival: 'a=0,2' is not an input and a time in ns"),
        (["--arrival=a=-1"], "--arrival: it should be greater than or equal to 0"),
        (["--arrival=a[8]=1"], "'a[8]' names no input. The inputs are a[7:0] and b[7:0]."),
        (["--max-delay=nan"], "--max-delay: give a time in ns above 0"),
        (["--library=absent.lib"], "absent.lib: no such file"),
        (["--library=toy.py"], "not a Liberty"),
        (["--library=no gates.lib"], "NAND"),
        (["--vectors=toy.py"], "there is no column 'a'"),
        (["--out=toy.py"], "toy.py: cannot make this folder"),
    ],
)
def test_a_mistake_is_one_line(project, options, message):
    (project.folder / "no gates.lib").write_text(liberty({k: GATES[k] for k in ("INV", "BUF")}))
    done = project.paretolab("design", "multiplier", "--bits=8", "--out=out", *options, status=2)
    (line,) = done.stderr.splitlines()
    assert message in line
    assert not (project.folder / "out/front.csv").exists()
