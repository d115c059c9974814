"""The index of every study in the folder."""

from paretolab.report.html import embedded, write_page
from paretolab.storage.layout import FRONT_FIGURE, INDEX, RESULTS, Job
from paretolab.storage.records import Manifest


def write_index_page() -> None:
    studies = []
    for folder in sorted(path for path in RESULTS.iterdir() if path.is_dir()):
        if report := Manifest.find(Job("report", folder.name).manifest):
            front = Job("pareto", folder.name).folder / FRONT_FIGURE
            shown = report.details["has_front"] and front.exists()
            studies.append(
                {"name": folder.name, "front": embedded(front) if shown else None, **report.details}
            )
    write_page(INDEX, "index.html", studies=studies)
