import json
import subprocess
import sys

import pytest

from paretolab.circuit.search.evaluators.cache import Cache


def test_values_outlive_the_cache_object_exactly(tmp_path):
    Cache(tmp_path).put(["rtl", 0.1], [1 / 3, 2e-9])
    assert Cache(tmp_path).get(["rtl", 0.1]) == [1 / 3, 2e-9]
    assert Cache(tmp_path).get(["rtl", 0.2]) is None


def test_it_is_bounded_and_never_gives_another_keys_value(tmp_path):
    cache = Cache(tmp_path, slots=8)
    for key in range(100):
        cache.put(key, -key)
    found = {key: value for key in range(100) if (value := cache.get(key)) is not None}
    assert len(found) == len([path for path in tmp_path.rglob("*") if path.is_file()]) == 8
    assert 99 in found and all(value == -key for key, value in found.items())


@pytest.mark.parametrize("damage", [b"", b'{"key": "a', b"[]", b"{}", b"null", b"\xff\x00"])
def test_a_damaged_slot_is_a_miss_and_is_written_again(tmp_path, damage):
    cache = Cache(tmp_path)
    cache.put("key", 1)
    next(tmp_path.rglob("*.json")).write_bytes(damage)
    assert cache.get("key") is None
    cache.put("key", 2)
    assert cache.get("key") == 2


def test_two_processes_that_fight_over_slots_read_only_whole_values(tmp_path):
    script = """
import sys
from pathlib import Path
from paretolab.circuit.search.evaluators.cache import Cache
cache, hits = Cache(Path(sys.argv[1]), slots=4), 0
print(flush=True)
sys.stdin.read()
for turn in range(1000):
    key = turn % 7
    cache.put(key, [key] * 3000)
    value = cache.get(key)
    assert value in (None, [key] * 3000)
    hits += value is not None
assert hits
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    jobs = [subprocess.Popen([sys.executable, "-c", script, tmp_path], **pipes) for _ in range(2)]
    for job in jobs:
        job.stdout.readline()
    for job in jobs:
        job.stdin.close()
    assert [job.wait() for job in jobs] == [0, 0]
    slots = [json.loads(path.read_text()) for path in tmp_path.rglob("*") if path.is_file()]
    assert 0 < len(slots) <= 4
    assert all(slot["value"] == [slot["value"][0]] * 3000 for slot in slots)


def test_a_folder_that_cannot_be_made_only_misses(tmp_path):
    (tmp_path / "file").touch()
    cache = Cache(tmp_path / "file")
    cache.put("key", 1)
    assert cache.get("key") is None
