"""`paretolab run`, much faster: the same steps and jobs, without Snakemake or pictures."""

import multiprocessing
import os
import signal
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        *(f"paretolab.{name}" for name in ("pipeline.job", "pipeline.execution.stages")),
        *(f"paretolab.report.{name}" for name in ("study_page", "pareto", "comparisons")),
        *(f"paretolab.tracking.{name}" for name in ("sync", "experiment")),
        "mlflow.store.tracking.sqlalchemy_store",
        "paretoset",
    ]
)


@dataclass
class Outcome:
    status: int
    ran: list[str]
    """The keys of the jobs that were started."""
    said: str

    @property
    def trained(self):
        return {key.removeprefix("train/") for key in self.ran if key.startswith("train/")}


def _skip_pictures():
    from matplotlib.figure import Figure

    Figure.savefig = lambda _, path, **__: Path(path).write_bytes(b"a picture")


def load_libraries():
    """A `prepare` for real domains, whose jobs would each spend seconds on this. Pictures stay."""
    import numba

    for name in ("torch", "scipy.stats", "gymnasium", "matplotlib.backends.backend_pdf"):
        import_module(name)
    numba.njit(lambda: 0)()


def run(project, status=0, forced=(), killed_at=0, prepare=_skip_pictures):
    """`forced` holds stages. SIGKILL comes just before the rename whose number is `killed_at`.

    `prepare` is called first in the process that runs the jobs.
    """
    reader, writer = _CONTEXT.Pipe(duplex=False)
    process = _CONTEXT.Process(
        target=_run, args=(project.config, dict(os.environ), forced, killed_at, prepare, writer)
    )
    process.start()
    writer.close()
    ran, said = [], []
    try:
        while True:  # until the last process that could write has gone
            is_job, text = reader.recv()
            (ran if is_job else said).append(text)
    except EOFError:
        process.join()
    outcome = Outcome(process.exitcode, ran, "\n".join(said))
    assert status in (None, outcome.status), outcome
    return outcome


def _run(config, variables, forced, killed_at, prepare, pipe):
    from paretolab.errors import InputError
    from paretolab.io.yaml_file import read_yaml
    from paretolab.pipeline.job import run_job
    from paretolab.pipeline.planning.plan import make_plan
    from paretolab.pipeline.workdir.arranging import bring_back, make_room
    from paretolab.pipeline.workdir.ownership import take_folder
    from paretolab.pipeline.workdir.review import Review
    from paretolab.pipeline.workdir.saved_plans import save_plan
    from paretolab.storage.layout import Job
    from paretolab.storage.records import Failure, Manifest

    os.environ.clear()  # the server that forks this process has those of an earlier test
    os.environ.update(variables)
    os.chdir(config.parent)
    sys.path.insert(0, str(config.parent))
    sys.dont_write_bytecode = True
    prepare()
    if killed_at:
        _die_at(killed_at)
    try:
        plan = make_plan(read_yaml(config), config)
        claim = take_folder(print)
        save_plan(plan)

        def review_now():
            return Review(plan, lambda job: job.stage in forced)

        first = review_now()
        for text in first.damaged.values():
            pipe.send((False, text))
        review = bring_back(plan, first, review_now)
        jobs = [Job.from_key(key) for key in plan.tasks if key not in review.settled]
        make_room(plan, jobs)
        for job in jobs:
            job.manifest.unlink(missing_ok=True)  # as Snakemake does
            pipe.send((True, job.key))
            if status := run_job(plan, job):
                pipe.send((False, Failure.read(job.failure).message))
                sys.exit(status)
        claim.release()
        if stamp := Manifest.find(Job("track").manifest):
            pipe.send((False, "\n".join(stamp.notes)))
    except InputError as error:
        pipe.send((False, str(error)))
        sys.exit(2)


def _die_at(count):
    left, driver = multiprocessing.RawValue("i", count), os.getpid()

    def hook(event, _):
        if event == "os.rename":
            left.value -= 1
            if left.value == 0:
                os.kill(driver, signal.SIGKILL)
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)
