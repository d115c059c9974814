import os
import subprocess
import sys

SCRIPT = """
import sys, time
from numba.core import event
from paretolab.compiling import Compiler, compiled_afresh

@Compiler()
def twice(x):
    return 2 * x

class Slow(event.Listener):
    def on_start(self, _):
        time.sleep(0.5)
    def on_end(self, _):
        pass

event.register("numba:compile", Slow())
print(flush=True)
sys.stdin.readline()
print(twice(21), compiled_afresh())
"""


def test_of_two_processes_that_need_a_kernel_at_once_one_compiles_it(tmp_path):
    (script := tmp_path / "job.py").write_text(SCRIPT)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    jobs = [subprocess.Popen([sys.executable, script], env=environment, **pipes) for _ in range(2)]
    for job in jobs:
        job.stdout.readline()
    for job in jobs:
        print(file=job.stdin, flush=True)
    assert sorted(job.communicate()[0] for job in jobs) == ["42 False\n", "42 True\n"]
