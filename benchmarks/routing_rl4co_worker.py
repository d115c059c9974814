"""Train rl4co's POMO on TSP for some seconds of processor time, and print its mean lengths as JSON.

It runs on one thread in rl4co's own environment:

    python3.11 -m venv rl4env && rl4env/bin/pip install torch==2.13.0 'rl4co==0.7.*'
    rl4env/bin/python benchmarks/routing_rl4co_worker.py --seconds 600 --instances points.npy

The clock starts at the first batch, and no time goes to validation, logs or checkpoints.
"""

import argparse
import json
import sys
import time
from contextlib import redirect_stdout
from importlib.metadata import version
from typing import Any

import lightning
import numpy as np
import torch
from rl4co.envs import TSPEnv
from rl4co.models import POMO
from rl4co.utils import RL4COTrainer
from tensordict import TensorDict


class Clock(lightning.Callback):
    def __init__(self, limit: float) -> None:
        self.limit, self.started, self.seconds = limit, 0.0, 0.0

    def on_train_start(self, *_: Any) -> None:
        self.started = time.process_time()

    def on_train_batch_end(self, trainer: lightning.Trainer, *_: Any) -> None:
        self.seconds = time.process_time() - self.started
        trainer.should_stop = self.seconds >= self.limit


@torch.inference_mode()
def lengths_by_start(model: POMO, env: TSPEnv, points: torch.Tensor) -> np.ndarray:
    """(instances, starts), measured here so that only the tours come from rl4co."""
    count, nodes, _ = points.shape
    state = env.reset(TensorDict({"locs": points.float()}, [count]))
    found = model.policy(state, env, phase="test", num_starts=nodes, return_actions=True)
    tours = found["actions"].view(nodes, count, nodes)
    assert (tours[:, :, 0] == torch.arange(nodes)[:, None]).all()
    assert (tours.sort().values == torch.arange(nodes)).all()
    visited = points[torch.arange(count)[:, None], tours]
    return (visited - visited.roll(1, dims=2)).norm(dim=-1).sum(-1).T.numpy()


def train(env: TSPEnv, clock: Clock, batch_size: int) -> tuple[POMO, int]:
    model = POMO(
        env,
        policy_kwargs={"num_encoder_layers": 3},
        batch_size=batch_size,
        train_data_size=200 * batch_size,
        val_data_size=1,
        test_data_size=1,
        optimizer_kwargs={"lr": 3e-4},
    )
    trainer = RL4COTrainer(
        accelerator="cpu",
        devices=1,
        # The defaults are for GPUs.
        precision="32-true",
        matmul_precision="highest",
        # rl4co draws fresh instances only for epochs below this number, so it cannot be -1.
        max_epochs=10**6,
        callbacks=[clock],
        logger=False,
        limit_val_batches=0,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(model)
    return model.eval(), trainer.global_step * batch_size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--instances", required=True, help="An .npy of (count, nodes, 2) points.")
    parser.add_argument("--batch-size", type=int, default=64, help="The default is POMO's own.")
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    lightning.seed_everything(arguments.seed, verbose=False)
    points = torch.from_numpy(np.load(arguments.instances))
    env = TSPEnv(generator_params={"num_loc": points.shape[1]}, check_solution=False)
    clock = Clock(arguments.seconds)
    with redirect_stdout(sys.stderr):
        model, seen = train(env, clock, arguments.batch_size)
    lengths = np.concatenate([lengths_by_start(model, env, part) for part in points.split(100)])
    found = {
        "version": version("rl4co"),
        "seconds": clock.seconds,
        "instances_seen": seen,
        "greedy_length": float(lengths[:, 0].mean()),
        "multistart_length": float(lengths.min(axis=1).mean()),
    }
    print(json.dumps(found))


if __name__ == "__main__":
    main()
