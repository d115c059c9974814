"""One episode as a GIF, and as an MP4 where ffmpeg exists."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Rectangle
from PIL import Image

from paretolab.io.files import replacing
from paretolab.monitoring.constants import GRID, RADIUS, SENSING_INTERVAL
from paretolab.monitoring.scoring.drawing import colour, square, xy
from paretolab.monitoring.scoring.metrics import GRID_POINTS
from paretolab.monitoring.watcher import Watcher
from paretolab.monitoring.world.scenarios import Scenario
from paretolab.monitoring.world.simulation import World
from paretolab.study.context import Context

_FRAME_MS = 140
_TRAIL = 15
_RED = "#d7191c"


class Frame(NamedTuple):
    """The world just after a sensing. Arrays have an entry for each target, or each grid point."""

    time: float
    trail: np.ndarray
    """The agent's last few nodes, and then its position."""
    targets: np.ndarray
    last_seen: np.ndarray
    seen: np.ndarray
    uncertainty: np.ndarray
    mean: np.ndarray
    std: np.ndarray

    @property
    def lost(self) -> np.ndarray:
        """Returning to where the target was last seen would no longer reveal it."""
        return np.asarray(np.abs(self.targets - self.last_seen) >= RADIUS)


def animate(
    context: Context, watcher: Watcher, scenario: Scenario, rng: np.random.Generator, most: int
) -> None:
    images = list(_render(record(watcher, scenario, rng, most), scenario))
    if not images:
        return
    # One palette for all, so that only what changes between frames is stored.
    samples = images[:: len(images) // 4 + 1]
    sheet = Image.fromarray(np.vstack([np.asarray(image) for image in samples]))
    palette = sheet.quantize(128, Image.Quantize.FASTOCTREE)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    with replacing(context.folder / "episode.gif") as path:
        first.save(path, save_all=True, append_images=rest, duration=_FRAME_MS, loop=0)
    if ffmpeg := shutil.which("ffmpeg"):
        try:
            _write_video(ffmpeg, context.folder / "episode.mp4", images)
        except (subprocess.CalledProcessError, OSError):
            context.recorder.note("ffmpeg could not write episode.mp4, so there is only the GIF.")


def record(
    watcher: Watcher, scenario: Scenario, rng: np.random.Generator, most: int
) -> list[Frame]:
    world = World.of([scenario], watcher.eigenvectors)
    agent, frames, path = world.agent, list[Frame](), list[complex]()

    def sensed(rows: np.ndarray, seen: np.ndarray) -> None:
        edge = goal - path[-1]
        here = path[-1] + edge * (agent.time[0] - departure) / abs(edge)
        mean, std = agent.belief.predict(rows, GRID_POINTS, agent.time[:, None])
        frames.append(
            Frame(
                float(agent.time[0]),
                np.array([*path[-_TRAIL:], here]),
                world.targets(rows)[0],
                agent.particle_filter.seen_at[0].copy(),
                seen[0],
                world.uncertainty(rows)[0],
                mean[0].max(0),
                std[0].mean(0),
            )
        )

    watcher.begin(agent, rng)
    while len(frames) < most and not agent.done[0]:
        action = watcher.act(agent)
        path.append(agent.position[0])
        goal, departure = agent.points[0, agent.view()[0, action[0] + 1]], agent.time[0]
        world.step(action, sensed)
    return frames[:most]


def _render(frames: list[Frame], scenario: Scenario) -> Iterator[Image.Image]:
    """What never changes is drawn once, and each frame adds the rest to a copy of it."""
    if not frames:
        return
    drawn = Figure(figsize=(6.4, 5.6), dpi=90)
    canvas = FigureCanvasAgg(drawn)
    moving = _Maps(drawn, scenario), _Timeline(drawn, frames)
    heading = drawn.text(0.03, 0.955, "", size=11, animated=True)
    canvas.draw()  # type: ignore[no-untyped-call]
    still = canvas.copy_from_bbox(drawn.bbox)  # type: ignore[no-untyped-call]
    news, lost = "", frames[0].lost
    for frame in frames:
        for verb, changed in (("lost", frame.lost & ~lost), ("found", lost & frame.seen)):
            if changed.any():
                news = f"target {changed.argmax() + 1} {verb} at {frame.time:.1f}"
        lost = frame.lost
        heading.set_text(
            f"Time {frame.time:4.1f}     uncertainty {frame.uncertainty.mean():.2f}     {news}"
        )
        canvas.restore_region(still)  # type: ignore[no-untyped-call]
        for artist in [heading, *(artist for part in moving for artist in part.at(frame))]:
            drawn.draw_artist(artist)
        yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]


class _Maps:
    def __init__(self, drawn: Figure, scenario: Scenario) -> None:
        belief, doubt = (drawn.add_axes((x, 0.375, 0.455, 0.52)) for x in (0.03, 0.515))
        square(belief, "Belief (darker: a target is likelier)")
        square(doubt, "Uncertainty (lighter: better known)")
        half, blank = 0.5 / (GRID - 1), np.zeros((GRID, GRID))
        extent = (-half, 1 + half, -half, 1 + half)
        self._images = [
            axes.imshow(
                blank,
                colormaps[shades].resampled(20),
                vmin=low,
                vmax=high,
                origin="lower",
                extent=extent,
            )
            for axes, shades, low, high in ((belief, "YlGn", 0, 1.7), (doubt, "Greys", 0.3, 2.0))
        ]
        self._nodes = belief.plot(*xy(scenario.roadmap.points).T, ".", color="#aaa", ms=2)
        count = len(scenario.tracks)
        colours = [colour(target) for target in range(count)]
        self._trails, self._ranges, self._targets = [], [], []
        for axes in (belief, doubt):
            axes.title.set_fontsize(10)
            self._trails += axes.plot([], [], "k-^", lw=1, ms=7, markevery=[-1])
            self._ranges.append(Circle((0, 0), RADIUS, fill=False, lw=0.8))
            axes.add_patch(self._ranges[-1])
            self._targets.append(
                axes.scatter([0] * count, [0] * count, s=130, c=colours, edgecolors="w")
            )
        self._numbers = [
            belief.text(
                0, 0, str(n + 1), color="w", size=8, weight="bold", ha="center", va="center"
            )
            for n in range(count)
        ]
        (self._lost,) = belief.plot([], [], "o", mfc="none", mec=_RED, mew=2, ms=19)
        (self._last,) = belief.plot([], [], ":x", color=_RED, lw=1, markevery=3)
        self._artists: list[Artist] = [
            *(*self._images, *self._nodes, *self._trails, *self._ranges, self._last, self._lost),
            *(*self._targets, *self._numbers, *belief.spines.values(), *doubt.spines.values()),
        ]
        for artist in self._artists:
            artist.set_animated(True)

    def at(self, frame: Frame) -> list[Artist]:
        for image, values in zip(self._images, (frame.mean, frame.std), strict=True):
            image.set_data(values.reshape(GRID, GRID))
        for trail, circle, targets in zip(self._trails, self._ranges, self._targets, strict=True):
            trail.set_data(*xy(frame.trail).T)
            circle.set_center(tuple(xy(frame.trail[-1])))
            targets.set_offsets(xy(frame.targets))
        for number, point in zip(self._numbers, frame.targets, strict=True):
            number.set_position((point.real, point.imag - 0.003))
        self._lost.set_data(*xy(frame.targets[frame.lost]).T)
        gaps = np.full(len(frame.targets), complex(np.nan, np.nan))
        links = np.stack([frame.last_seen, frame.targets, gaps], 1)[frame.lost]
        self._last.set_data(*xy(links.ravel()).T)
        return self._artists


class _Timeline:
    """A row for each target. All of it is drawn at once, and the future is then covered up."""

    def __init__(self, drawn: Figure, frames: list[Frame]) -> None:
        axes = drawn.add_axes((0.11, 0.075, 0.86, 0.22))
        times = np.array([frame.time for frame in frames])
        seen, lost = np.array([f.seen for f in frames]), np.array([f.lost for f in frames])
        count, self._end = seen.shape[1], times[-1] + SENSING_INTERVAL
        for target in range(count):
            spans = [(time, SENSING_INTERVAL) for time in times[lost[:, target]]]
            axes.broken_barh(spans, (target + 0.75, 0.5), color=_RED, lw=0, antialiased=False)
            visits = times[seen[:, target]]
            axes.plot(visits, np.full(len(visits), target + 1), "o", color=colour(target), ms=5)
        labelled = range(1, count + 1, count // 9 + 1)
        axes.set(xlim=(0, self._end), ylim=(count + 0.6, 0.4))
        axes.set_yticks(labelled, [f"target {n}" for n in labelled])
        axes.set_xlabel("time", size=8, labelpad=1)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
        self._cover = Rectangle((0, 0.4), self._end, count + 0.1, color="w", lw=0, animated=True)
        axes.add_patch(self._cover)
        key = {
            "agent": Line2D([], [], color="k", marker="^", lw=1),
            "target seen": Line2D([], [], color="#777", marker="o", lw=0),
            "lost: out of range of where it was last seen (x)": Line2D([], [], color=_RED, lw=4),
        }
        place = (0.5, 0.335)
        drawn.legend(
            key.values(),
            key,
            loc="center",
            bbox_to_anchor=place,
            ncols=3,
            fontsize=8.5,
            frameon=False,
        )

    def at(self, frame: Frame) -> list[Artist]:
        self._cover.set_x(frame.time + SENSING_INTERVAL * 0.5)
        return [self._cover]


def _write_video(ffmpeg: str, path: Path, images: list[Image.Image]) -> None:
    width, height = images[0].size
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r 1000/{_FRAME_MS} -i -".split()
    with replacing(path) as temporary:
        options = ["-pix_fmt", "yuv420p", "-threads", "1", "-bitexact", temporary.absolute()]
        subprocess.run(
            [ffmpeg, "-loglevel", "error", *source, *map(str, options)],
            input=b"".join(image.tobytes() for image in images),
            capture_output=True,
            check=True,
        )
