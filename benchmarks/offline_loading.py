"""The time and memory that reading a log takes: a CSV table beside pandas, and a buffer file.

python benchmarks/offline_loading.py

pandas only parses. `read_log` also rounds every number exactly, checks it, and builds the episodes.
"""

import resource
import tempfile
import time
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import psutil
from speed_table import add_row

from paretolab.offline.logs.files import read_log
from paretolab.offline.logs.text_formats import write_buffer
from paretolab.ope.episodes import Episodes

BLOCK, FEATURES, LENGTH, ROUNDS = 10_000, 15, 100, 3


def _measured(read: Callable[[Path], object], path: Path) -> tuple[float, float]:
    before, started = psutil.Process().memory_info().rss, time.process_time()
    read(path)
    seconds = time.process_time() - started
    return seconds, (1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 2**20


def measure(read: Callable[[Path], object], path: Path) -> tuple[float, float]:
    """Seconds, and MiB at the peak, in a fresh process that has finished its imports."""
    with get_context("spawn").Pool(1) as pool:
        return pool.apply(_measured, (read, path))


def random_episodes() -> Episodes:
    rng = np.random.default_rng(0)
    states = rng.standard_normal((BLOCK // LENGTH, LENGTH + 1, FEATURES))
    return Episodes(
        obs=states[:, :-1].reshape(BLOCK, -1),
        action=rng.integers(4, size=BLOCK),
        reward=rng.standard_normal(BLOCK),
        next_obs=states[:, 1:].reshape(BLOCK, -1),
        terminated=np.arange(BLOCK) % LENGTH == LENGTH - 1,
        lengths=np.full(BLOCK // LENGTH, LENGTH),
        action_count=4,
    )


def table(episodes: Episodes, path: Path, rows: int) -> tuple[float, float]:
    columns = {"episode": [f"lot-{number}" for number in episodes.episode], "step": episodes.time}
    columns |= {f"obs_{index}": column for index, column in enumerate(episodes.obs.T)}
    columns |= {name: getattr(episodes, name) for name in ("action", "reward", "terminated")}
    header, _, block = pd.DataFrame(columns).to_csv(index=False).partition("\n")
    with path.open("w", encoding="utf-8") as file:
        file.write(header + "\n")
        file.writelines(block.replace("lot", f"lot{copy}") for copy in range(rows // BLOCK))
    rounds = [(*measure(read_log, path), *measure(pd.read_csv, path)) for _ in range(ROUNDS)]
    seconds, peak, their_seconds, their_peak = map(median, zip(*rounds, strict=True))
    ours, theirs = (
        f"{seconds:.2f} s, {peak:.0f} MiB",
        f"{their_seconds:.2f} s, {their_peak:.0f} MiB",
    )
    print(f"CSV, {rows:,} rows, {path.stat().st_size / 1e6:.0f} MB: {ours}; pandas: {theirs}")
    ratios = [peer / own for own, _, peer, _ in rounds]
    add_row(f"Read a CSV log of {rows:,} rows", ours, "pandas, parsing alone", theirs, ratios)
    return seconds, peak


def buffer_file(episodes: Episodes, path: Path, rows: int) -> None:
    write_buffer(path, episodes)
    block = path.read_bytes()
    with path.open("wb") as file:
        file.writelines([block] * (rows // BLOCK))
    seconds, peak = measure(read_log, path)
    ours = f"{seconds:.1f} s, {peak:.0f} MiB"
    print(f"Buffer file, {rows:,} transitions, {path.stat().st_size / 1e6:.0f} MB: {ours}")
    add_row(f"Read a buffer file of {rows:,} transitions", ours)


def main() -> None:
    episodes = random_episodes()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log"
        small, large = (table(episodes, path, rows) for rows in (100_000, 1_000_000))
        seconds, peak = np.divide(large, small)
        print(f"Ten times the rows take {seconds:.1f} times the time and {peak:.1f} the memory.")
        for rows in (100_000, 1_000_000):
            buffer_file(episodes, path, rows)


if __name__ == "__main__":
    main()
