import sys

import psutil
import pytest

from paretolab.circuit.tools.programs import ToolError, ToolTimeout, run_program
from paretolab.circuit.tools.yosys import run_yosys


def test_a_program_past_its_limit_is_ended_with_its_children(tmp_path):
    with pytest.raises(ToolTimeout, match="Sleeper ran for more than 1 s"):
        run_program("Sleeper", ["sh", "-c", "sleep 600 & echo $! > pid; wait"], tmp_path, 1)
    pid = int((tmp_path / "pid").read_text())
    left = [process for process in psutil.process_iter() if process.pid == pid]
    assert all(p.status() == psutil.STATUS_ZOMBIE for p in psutil.wait_procs(left, 1)[1])


def test_a_failure_carries_what_the_program_printed(tmp_path):
    with pytest.raises(ToolError, match="Tool failed: no luck"):
        run_program("Tool", [sys.executable, "-c", "exit('no luck')"], tmp_path, 60)


def test_an_error_in_yosys_spares_this_process(tmp_path):
    with pytest.raises(ToolError, match=r"(?s)Yosys failed.*absent\.v"):
        run_yosys(["read_verilog absent.v"], tmp_path, 60)
