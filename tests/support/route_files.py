"""The solution files that `paretolab solve` writes, and that the benchmarks publish."""

from pathlib import Path

from paretolab.routing.solving.formats.keywords import read_keyword_file


def read_route(path: Path) -> list[int]:
    """The node ids in a TSPLIB .tour or an OPLib .sol file."""
    file = read_keyword_file(path)
    section = file.sections.get("NODE_SEQUENCE_SECTION") or file.section("TOUR_SECTION")
    return [int(node) for node in section.values if node != -1]
