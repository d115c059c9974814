"""The time and memory that reading a buffer file takes, up to a million transitions.

python benchmarks/offline_loading.py
"""

import multiprocessing
import resource
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from speed_table import add_row

from paretolab.offline.logs.files import read_log
from paretolab.offline.logs.text_formats import write_buffer
from paretolab.ope.episodes import Episodes

BLOCK, FEATURES, LENGTH = 10_000, 15, 100


def measure(path: Path) -> None:
    before, started = psutil.Process().memory_info().rss, time.process_time()
    episodes = read_log(path).episodes
    seconds = time.process_time() - started
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    arrays = sum(a.nbytes for a in vars(episodes).values() if isinstance(a, np.ndarray))
    print(
        f"{episodes.steps:>9,} transitions, {path.stat().st_size / 1e6:.0f} MB: {seconds:.1f} s, "
        f"{peak / 2**20:.0f} MiB for {arrays / 2**20:.0f} MiB of arrays ({peak / arrays:.2f} times)"
    )
    add_row(f"Read a log of {episodes.steps:,} transitions", f"{seconds:.1f} s")


def main() -> None:
    rng = np.random.default_rng(0)
    states = rng.standard_normal((BLOCK // LENGTH, LENGTH + 1, FEATURES))
    episodes = Episodes(
        obs=states[:, :-1].reshape(BLOCK, -1),
        action=rng.integers(4, size=BLOCK),
        reward=rng.standard_normal(BLOCK),
        next_obs=states[:, 1:].reshape(BLOCK, -1),
        terminated=np.arange(BLOCK) % LENGTH == LENGTH - 1,
        lengths=np.full(BLOCK // LENGTH, LENGTH),
        action_count=4,
    )
    with tempfile.TemporaryDirectory() as folder:
        block, log = Path(folder) / "block.txt", Path(folder) / "log.txt"
        write_buffer(block, episodes)
        for copies in (25, 50, 100):
            with log.open("wb") as file:
                for _ in range(copies):
                    with block.open("rb") as source:
                        shutil.copyfileobj(source, file)
            fresh = multiprocessing.get_context("spawn").Process(target=measure, args=(log,))
            fresh.start()
            fresh.join()


if __name__ == "__main__":
    main()
