from itertools import count

import pytest
from searching import counting_archive

from paretolab.circuit.search import progress
from paretolab.circuit.search.assembly import assemble
from paretolab.circuit.search.samples import Samples
from paretolab.study.context import Context


@pytest.fixture
def assembled(tmp_path, monkeypatch):
    """`assembled(method)` is its search on the counting evaluator, which draws no figure."""
    monkeypatch.setattr(progress, "draw_search", lambda *_: None)
    numbers = count()

    def make(method, problem=None, seed=0, helpers=0, folder=None):
        datasets = {}
        if samples := Samples.of(method):
            datasets[samples.name] = tmp_path / samples.name
            samples.build(counting_archive(problem), Context.standalone(datasets[samples.name]))
        folder = folder or tmp_path / f"run-{next(numbers)}"
        context = Context.standalone(folder, seed=seed, files=method.files(), datasets=datasets)
        return assemble(method, counting_archive(problem, helpers), context)

    return make


@pytest.fixture
def searched(assembled):
    def run(method, *args, **kwargs):
        search = assembled(method, *args, **kwargs)
        search.run()
        return search

    return run
