"""Every kind of report and map can be read on a desk and on a phone, with no network."""

from pathlib import Path

import pytest
from legibility import WIDTHS, figure_faults, page_faults
from matplotlib.figure import Figure

SECTIONS = (
    *("Across environments", "Sweeps", "Tuning", "Selected policy", "Likeness to the log"),
    *("Estimators against the truth", "Off-policy evaluation", "Pareto front", "Learning curves"),
    *("Departures from the behaviour policy", "Beside plain Yosys", "Area, delay and power"),
    *("What a longer budget buys", "Studies"),
)


@pytest.mark.parametrize("width", WIDTHS)
def test_no_page_has_an_error_a_request_or_text_that_cannot_be_read(gallery, browser, width):
    pages = [path for path in gallery.folder.rglob("*.html") if "mlartifacts" not in path.parts]
    text = "".join(path.read_text() for path in pages)
    assert [name for name in SECTIONS if f">{name}</h" not in text] == []
    faults = {str(path): page_faults(browser, path, width) for path in pages}
    assert {page: found for page, found in faults.items() if found} == {}


def test_no_figure_or_frame_has_a_clipped_or_overlapping_label_or_an_empty_plot(gallery):
    lines = (gallery.folder / "figures.txt").read_text().splitlines()
    watched = {Path(line.partition("\t")[0]).name for line in lines}
    assert {"frame 9", *(path.name for path in gallery.folder.rglob("*.png"))} <= watched
    assert [line for line in lines if "\t" in line] == []


def test_the_check_of_figures_finds_each_kind_of_fault():
    figure = Figure()
    figure.add_subplot(title="nothing").scatter([], [])
    for x, words in ((0.5, "one"), (0.51, "two"), (0.98, "beyond")):
        figure.text(x, 0.5, words)
    faults = ["clipped: 'beyond'", "overlap: 'one' and 'two'", "empty plot: 'nothing'"]
    assert figure_faults(figure) == faults


def test_the_check_of_pages_finds_each_kind_of_fault(browser, tmp_path):
    (path := tmp_path / "bad.html").write_text(
        '<!doctype html><p style="width: 500px">wide</p><script>missing()</script>'
        '<script src="absent.js"></script><svg></svg>'
        '<p style="width: 20px; overflow: hidden">unbreakable</p>'
        '<p>one <b style="margin-left: -25px">two</b></p>'
    )
    faults = "\n".join(page_faults(browser, path, 375))
    for kind in ("px wide", "script error", "request", "empty map", "clipped: unb", "overlap: one"):
        assert kind in faults
