"""What the dataset `library` depends on, as planning sees it."""

from typing import Any

from paretolab.circuit.library.liberty.scanning import liberty_source
from paretolab.circuit.problem import Datapath
from paretolab.circuit.sdc.file import may_use_nested_lists, sdc_text
from paretolab.io.sources import PUBLIC_FILES, locate
from paretolab.study.domain import Needs

DELIVERY_REVISION = 3
"""Revision 1 could be wrong in signed ports, in the SDC or in reading a library. Up to revision 2,
power left out glitches, and wide netlists were not proved."""


def library_needs(problem: Datapath) -> Needs:
    settings: dict[str, Any] = {
        "library": problem.library,
        "dont_use": problem.dont_use,
        "wires": problem.constraints.wire_load != "none",
    }
    source_settings, sources = problem.source_needs()
    settings |= source_settings | ({"flip_flops": True} if problem.may_be_clocked else {})
    included, revision = list[str](), 1
    for name in problem.library_files:
        if name not in PUBLIC_FILES:
            scanned = liberty_source(locate(name))
            included += map(str, scanned.included)
            if scanned.has_bare_expressions:  # revision 1 stored them in a form that Yosys misreads
                revision = 2
    if (sdc := problem.constraints.sdc) and may_use_nested_lists(sdc_text(sdc)):
        revision = 3  # earlier ones flattened the lists, and so constrained the wrong ports
    files = {
        "library": problem.library_files,
        "included": included,
        "source": sources,
        "dont-use": problem.dont_use_files,
        "lef": problem.lef,
        "sdc": [sdc] if sdc else [],
    }
    by_key = {f"{kind}-{i}": path for kind, paths in files.items() for i, path in enumerate(paths)}
    return Needs(settings=settings, files=by_key, revision=revision, runtime_min=15)
