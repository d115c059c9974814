"""SAC beside d3rlpy's DiscreteSAC and DiscreteCQL: updates a second, and true return.

    python benchmarks/offline_d3rlpy.py PYTHON_WITH_D3RLPY [speed] [return]

d3rlpy pins an older Gymnasium, so it needs an environment of its own. Both sides get one thread,
the same batch size, twin critics, a fixed temperature and hidden layers with LayerNorm.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from speed_table import add_row
from threadpoolctl import threadpool_limits

from paretolab.offline import datasets
from paretolab.offline.domain import Offline
from paretolab.offline.logs.table_writing import write_parquet
from paretolab.offline.methods import Sac
from paretolab.offline.policies.policy import Policy
from paretolab.offline.swimmer.conditions import TIME_LIMIT, Simulator
from paretolab.offline.swimmer.rollouts import roll_out
from paretolab.offline.swimmer.simulator import Swimmers
from paretolab.ope.episodes import Episodes
from paretolab.study.context import Context

Run = dict[str, Any]
DISCOUNT = 0.95
TEST_SEEDS = (9, 10, 11, 12, 13)  # no setting or option was chosen on these datasets
SHARED = {
    "steps": 2000,
    "batch_size": 128,
    "hidden": [64, 64],
    "learning_rate": 3e-3,
    "anneal": True,
}
# Each learner gets six tries on a validation dataset.
SAC_GRID = {"tau": [0.05, 0.02], "temperature": [3.0, 1.0, 0.3]}
GRIDS = {
    "paretolab SAC": {**SAC_GRID, "join_forced_steps": [True]},
    "paretolab SAC step by step": SAC_GRID,
    "d3rlpy SAC": {"target_update_interval": [8, 20], "temperature": [3.0, 1.0, 0.3]},
    "d3rlpy CQL": {"target_update_interval": [8, 20], "alpha": [0.3, 0.1, 0.03]},
}


@dataclass(frozen=True)
class Scripted(Policy):
    """d3rlpy's greedy policy, which is asked only where there is a choice."""

    module: Any

    def probabilities(self, obs: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        picked = np.eye(4)[self.module(torch.tensor(obs, dtype=torch.float32)).numpy()]
        return np.where(allowed.all(axis=1, keepdims=True), picked, allowed)


class Bench:
    """One training set of the uniform policy, in both libraries' forms."""

    def __init__(self, python: str, root: Path, data_seed: int, masked: bool) -> None:
        self._python, self._folder = python, root / f"{data_seed}-{masked}"
        self._names = itertools.count()
        self._study = Offline(
            problem={"kind": "swimmer", "data_seed": data_seed, "train_copies": 2}
        )
        self._study.build_dataset("train", Context.standalone(self._folder))
        episodes = datasets.load("train", {"train": self._folder})
        if not masked:
            bare = replace(episodes, allowed=None, next_allowed=None)
            write_parquet(self._folder / "train_dataset.parquet", bare)
        np.savez(self._folder / "peer.npz", **_for_peer(episodes, by_stroke=masked))

    def ours(self, runs: list[Run]) -> list[tuple[float, Policy]]:
        """Each run's seconds of processor time, and its greedy policy."""
        results = []
        for run in runs:
            settings = {key: value for key, value in run.items() if key != "seed"}
            method = Sac(**settings, discount=DISCOUNT, greedy=True)
            out, sets = self._folder / str(next(self._names)), {"train": self._folder}
            started = time.process_time()
            method.train(self._study, Context.standalone(out, seed=run["seed"], datasets=sets))
            results.append((time.process_time() - started, method.policy(out)))
        return results

    def peer(self, algorithm: str, runs: list[Run]) -> list[tuple[float, Policy]]:
        more = {"algorithm": algorithm, "discount": DISCOUNT**2}
        runs = [run | more | {"out": str(self._folder / str(next(self._names)))} for run in runs]
        worker = Path(__file__).with_name("offline_d3rlpy_worker.py")
        command = [self._python, str(worker), str(self._folder / "peer.npz"), json.dumps(runs)]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run(command, capture_output=True, text=True, env=one_thread)
        if done.returncode:
            sys.exit(done.stderr)
        outs = [run["out"] for run in runs]
        seconds = [float(Path(f"{out}.seconds").read_text()) for out in outs]
        return list(zip(seconds, (Scripted(torch.jit.load(f"{o}.pt")) for o in outs), strict=True))

    def train(self, learner: str, runs: list[Run]) -> list[tuple[float, Policy]]:
        library, algorithm, *_ = learner.lower().split()
        return self.ours(runs) if library == "paretolab" else self.peer(algorithm, runs)


def _for_peer(episodes: Episodes, by_stroke: bool) -> dict[str, np.ndarray]:
    """d3rlpy has no masks. It gains what they give if each stroke's two steps are one."""
    rows = np.flatnonzero(episodes.decisions if by_stroke else episodes.time >= 0)
    worth = DISCOUNT ** (episodes.time % 2 * by_stroke) * episodes.reward
    ends = np.append(np.diff(episodes.episode[rows]) > 0, True)
    terminals = np.add.reduceat(episodes.terminated, rows) > 0
    return {
        "observations": episodes.obs[rows].astype(np.float32),
        "actions": episodes.action[rows],
        "rewards": np.add.reduceat(worth, rows).astype(np.float32),
        "terminals": terminals,
        "timeouts": ends & ~terminals,
    }


def compare_speed(python: str, root: Path) -> None:
    """Without masks, so that both do the same work. Set-up is taken off by a run of 10 steps."""
    bench = Bench(python, root, 0, masked=False)
    published = {
        "batch_size": 256,
        "hidden": [128, 128],
        "learning_rate": 1e-4,
        "temperature": 0.1,
        "seed": 0,
    }
    sides = {"paretolab SAC": (3000, {}), "d3rlpy SAC": (500, {"target_update_interval": 500})}
    rounds = []
    for _ in range(3):
        rates = []
        for learner, (steps, own) in sides.items():
            runs = [published | own | {"steps": count} for count in (10, 10, steps + 10)]
            _, (short, _), (long, _) = bench.train(learner, runs)
            rates.append(steps / (long - short))
        ours, theirs = rates
        print(f"updates a second: {ours:.0f} against {theirs:.0f}, {ours / theirs:.1f} times")
        rounds.append(rates)
    ours, theirs = (f"{rate:.0f} a second" for rate in np.median(rounds, axis=0))
    add_row("Discrete SAC updates", ours, "d3rlpy", theirs, [a / b for a, b in rounds])


def compare_return(python: str, root: Path) -> None:
    validation, *tests = (Bench(python, root, seed, masked=True) for seed in (100, *TEST_SEEDS))
    for learner, grid in GRIDS.items():
        tries = [dict(zip(grid, v, strict=True)) for v in itertools.product(*grid.values())]
        trained = validation.train(learner, [SHARED | one | {"seed": 100} for one in tries])
        returns = [_scored(policy, 100)[0] for _, policy in trained]
        best = tries[int(np.argmax(returns))]
        print(f"{learner}: validation returns {np.round(returns, 1)}, so {best}")
        for seed, bench in enumerate(tests):
            ((_, policy),) = bench.train(learner, [SHARED | best | {"seed": seed}])
            print("  return {:.2f}, targets reached {:.1%}".format(*_scored(policy, 0)), flush=True)


def _scored(policy: Policy, seed: int) -> tuple[float, float]:
    rng = np.random.default_rng(seed)
    swum = roll_out(policy, Swimmers.with_fresh_targets(2000, Simulator(), rng), TIME_LIMIT, rng)
    return swum.returns(0.99, TIME_LIMIT).mean(), 1 - swum.cut.mean()


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    parts = {"speed": compare_speed, "return": compare_return}
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for part in sys.argv[2:] or parts:
            parts[part](sys.argv[1], Path(folder))


if __name__ == "__main__":
    main()
