import uuid
from datetime import UTC, datetime

import pytest

from paretolab.errors import InputError
from paretolab.pipeline.planning.provenance import provenance
from paretolab.storage.journal import SILENCE_S, open_journal, read_history
from paretolab.storage.layout import Job
from paretolab.storage.records import Start

RUN = Job.of_run("toy", "walk", 0)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def begin(fingerprint="same"):
    start = Start(
        job=RUN.key,
        id=uuid.uuid4().hex,
        fingerprint=fingerprint,
        settings={},
        input_files={},
        input_jobs={},
        provenance=provenance(),
        started=datetime.now(UTC),
    )
    return open_journal(RUN, start)


def test_resume_drops_replayed_steps_and_a_torn_line():
    journal, first = begin()
    for step in (1, 2, 3):
        journal.log(step, {"loss": step / 10})
    journal.path.write_bytes(journal.path.read_bytes()[:-5])
    assert [point.step for point in read_history(journal.path).points] == [1, 2]

    journal, second = begin()
    for step in (2, 3, 4):
        journal.log(step, {"loss": step / 10})
    history = read_history(journal.path)
    assert [(p.step, p.value) for p in history.points] == [(1, 0.1), (2, 0.2), (3, 0.3), (4, 0.4)]
    assert (second.id, history.attempts) == (first.id, 2)


@pytest.mark.parametrize(
    ("ended", "fingerprint", "keeps_id"),
    [
        ("killed", "same", True),
        ("killed", "other", False),
        ("finished", "same", False),
        ("failed", "same", False),
    ],
)
def test_only_a_resume_keeps_the_run_id(ended, fingerprint, keeps_id):
    journal, first = begin()
    journal.end(ended)
    assert (begin(fingerprint)[1].id == first.id) == keeps_id


def test_silence_means_killed():
    history = read_history(begin()[0].path)
    assert history.status() == "running"
    history.last_time -= SILENCE_S + 1
    assert history.status() == "killed"


def test_files_from_a_newer_release_are_refused():
    journal, start = begin()
    start.write(RUN.manifest)
    for path, read in ((journal.path, read_history), (RUN.manifest, Start.read)):
        path.write_text(path.read_text().replace('"format_version": 1', '"format_version": 2'))
        with pytest.raises(InputError, match="format version 2, and this release reads up to 1"):
            read(path)
