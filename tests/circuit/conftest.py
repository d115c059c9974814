from dataclasses import replace

import pytest

from paretolab.circuit.library.bench import Bench
from paretolab.circuit.library.needs import library_needs
from paretolab.circuit.library.preparing import write_library
from paretolab.io.sources import PUBLIC_FILES, locate


@pytest.fixture(scope="session")
def open_bench(request, tmp_path_factory):
    """`open_bench(Multiplier(bits=8, library="nangate45"))`, prepared as the dataset stage would.

    A public library skips the test where PARETOLAB_DATA is not set, and is never downloaded.
    """
    folders, benches = {}, {}

    def opened(problem):
        if any(name in PUBLIC_FILES for name in problem.library):
            request.getfixturevalue("public_data")
        library = repr(library_needs(problem))
        if library not in folders:
            folder = tmp_path_factory.mktemp("library")
            write_library(problem, list(map(locate, problem.library_files)), folder)
            folders[library] = folder
        technology = library, problem.constraints.model_dump_json(exclude={"arrival_ns"})
        if technology not in benches:
            benches[technology] = Bench.open(problem, folders[library])
        return replace(benches[technology], problem=problem.opened(folders[library]))

    return opened
