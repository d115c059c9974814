"""What a reader would find wrong with a page or a figure.

A browser sees only a figure's pixels, so its labels are measured as Matplotlib draws them.
"""

import base64
import io
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np
from matplotlib.figure import Figure
from matplotlib.path import Path as Outline
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image

from paretolab.io import figures
from paretolab.monitoring.scoring.names import MovingText
from paretolab.monitoring.scoring.screen import Screen

WIDTHS = (1280, 375)
_SLACK_PX = 1.5
_PAGE_SCRIPT = Path(__file__).with_suffix(".js").read_text()


def page_faults(browser, path, width, screenshot=None):
    """With every fold open, and for a map in each of its views."""
    faults, address = [], path.as_uri()
    page = browser.new_page(offline=True, viewport={"width": width, "height": 800})
    page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
    page.on("console", lambda message: faults.append(f"console: {message.text}"))
    page.on("request", lambda r: r.url == address or faults.append(f"request: {r.url}"))
    page.goto(address)
    if screenshot:
        page.screenshot(path=screenshot, full_page=True)
    faults += page.evaluate(_PAGE_SCRIPT)
    for button in page.locator("nav button").all()[1:]:
        button.click()
        faults += page.evaluate(_PAGE_SCRIPT)
    for name, source in page.evaluate("[...document.images].map(i => [i.alt, i.src])"):
        image = Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2])))
        for frame in {0, getattr(image, "n_frames", 1) - 1}:
            image.seek(frame)
            if np.ptp(image.convert("L").getextrema()) < 100:
                faults.append(f"blank image: {name}")
    page.close()
    return list(dict.fromkeys(faults))


def figure_faults(figure):
    with _labels_drawn() as labels:
        figure.draw_without_rendering()
    return [*_label_faults(figure, labels), *_empty_plots(figure)]


def watch_figures(log):
    """From now on `log` gets a line for each figure, and for each frame of an animation, that this
    process draws: its name, and after a tab each of its faults."""
    save, replacing = Figure.savefig, figures.replacing
    lay_out, frame, paths = Screen.__init__, Screen.image, []

    def note(name, faults):
        with Path(log).open("a") as file:
            file.write("\t".join([str(name), *faults]) + "\n")

    def named(path):
        paths.append(path)
        return replacing(path)

    def saved(figure, temporary, **options):
        save(figure, temporary, **options)
        if temporary.suffix != ".pdf":
            note(paths[-1], figure_faults(figure))

    def laid_out(screen, *arguments):
        with _labels_drawn() as screen.still_labels:
            lay_out(screen, *arguments)

    def framed(screen, number):
        with _labels_drawn() as labels:
            image = frame(screen, number)
        note(f"frame {number}", _label_faults(screen._figure, screen.still_labels | labels))
        return image

    Figure.savefig, figures.replacing = saved, named
    Screen.__init__, Screen.image = laid_out, framed


@contextmanager
def _labels_drawn():
    """The words and the outline of each text, the last time that it is drawn in the block."""
    labels = {}

    def recording(draw):
        def drawn(text, renderer):
            draw(text, renderer)
            if text.get_visible() and text.get_text().strip():
                labels[text] = text.get_text(), _outline(text, renderer)

        return drawn

    with (
        patch.object(Text, "draw", recording(Text.draw)),
        patch.object(MovingText, "draw", recording(MovingText.draw)),
    ):
        yield labels


def _outline(text, renderer):
    box = Text.get_window_extent(text, renderer)  # an annotation's own includes its arrow
    angle, centre = text.get_rotation(), box.get_points().mean(axis=0)
    text.set_rotation(0)
    upright = Text.get_window_extent(text, renderer)
    text.set_rotation(angle)
    half = upright.size / 2 - _SLACK_PX
    corners = Bbox([-half, half]).corners()[[0, 1, 3, 2, 0]]
    return Outline(Affine2D().rotate_deg(angle).translate(*centre).transform(corners))


def _label_faults(figure, labels):
    for text, (words, outline) in labels.items():
        frames = [figure.bbox, text.get_clip_box() if text.get_clip_on() else None]
        if not all(box.contains(*at) for box in filter(None, frames) for at in outline.vertices):
            yield f"clipped: {words!r}"
    for (words, outline), (others, other) in combinations(labels.values(), 2):
        if outline.intersects_path(other):
            yield f"overlap: {words!r} and {others!r}"


def _empty_plots(figure):
    shown = [axes for axes in figure.axes if axes.get_visible()]
    if not shown:
        yield "no plot"
    for axes in shown:
        points = [line.get_xydata() for line in axes.lines]
        for each in axes.collections:
            placed = len(each.get_offsets()) != 1 or each.get_offsets().any()
            points += [each.get_offsets()] if placed else [p.vertices for p in each.get_paths()]
        drawn = any(np.isfinite(np.asarray(p, float)).all(axis=-1).any() for p in points)
        if axes.axison and not (drawn or axes.images or axes.patches or axes.texts):
            yield f"empty plot: {axes.get_title() or axes.get_ylabel()!r}"
        if min(axes.bbox.size) < 40 and axes.get_label() != "<colorbar>":
            yield f"squeezed plot: {axes.get_title() or axes.get_ylabel()!r}"
