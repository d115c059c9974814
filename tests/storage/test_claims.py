import os
import subprocess
import sys
import time

import pytest

from paretolab.storage.claims import SILENCE_S, Claim, Owner, running_jobs, signed_jobs
from paretolab.storage.layout import Job

JOB = Job.of_run("toy", "lr=0.1", 0)
HOLD = """
import os, sys
from pathlib import Path
from paretolab.storage.claims import Claim, Owner
claim = Claim(Path(sys.argv[1]))
assert claim.acquire()
claim.sign(Owner(pid=os.getpid()))
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_claim_admits_one_process_and_ends_with_it():
    command = [sys.executable, "-c", HOLD, JOB.claim]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert not Claim(JOB.claim).acquire(wait_s=0)
        assert running_jobs()[JOB].pid == holder.pid
        holder.kill()
    assert (running_jobs(), signed_jobs()) == ({}, [JOB])
    claim = Claim(JOB.claim)
    assert claim.acquire(wait_s=0)
    claim.release()
    assert signed_jobs() == []


def test_owner_on_another_host_counts_until_it_falls_silent():
    Owner(pid=1, host="elsewhere").write(JOB.claim)
    assert not Claim(JOB.claim).acquire(wait_s=0)
    assert running_jobs()[JOB].host == "elsewhere"
    os.utime(JOB.claim, (0, time.time() - SILENCE_S - 1))
    assert running_jobs() == {}
