"""The d3rlpy half of offline_d3rlpy.py, which runs it in d3rlpy's own environment.

Its arguments are a file of episodes and a JSON list of runs. For each run it writes the seconds of
processor time, and the greedy policy as TorchScript.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import d3rlpy
import numpy as np
import torch
from d3rlpy.optimizers import AdamWFactory, CosineAnnealingLRFactory


def learner(run: dict[str, Any], scaler: Any) -> Any:
    encoder = d3rlpy.models.VectorEncoderFactory(run["hidden"], use_layer_norm=True)
    schedule = CosineAnnealingLRFactory(run["steps"]) if run.get("anneal") else None
    optimiser = AdamWFactory(weight_decay=0.01, clip_grad_norm=1, lr_scheduler_factory=schedule)
    shared = {
        "batch_size": run["batch_size"],
        "gamma": run["discount"],
        "n_critics": 2,
        "target_update_interval": run["target_update_interval"],
        "observation_scaler": scaler,
    }
    if run["algorithm"] == "cql":
        return d3rlpy.algos.DiscreteCQLConfig(
            encoder_factory=encoder,
            optim_factory=optimiser,
            learning_rate=run["learning_rate"],
            alpha=run["alpha"],
            **shared,
        ).create()
    return d3rlpy.algos.DiscreteSACConfig(
        actor_encoder_factory=encoder,
        critic_encoder_factory=encoder,
        actor_optim_factory=optimiser,
        critic_optim_factory=optimiser,
        actor_learning_rate=run["learning_rate"],
        critic_learning_rate=run["learning_rate"],
        initial_temperature=run["temperature"],
        temp_learning_rate=0,
        **shared,
    ).create()


def main() -> None:
    torch.set_num_threads(1)
    columns = dict(np.load(sys.argv[1]))
    dataset = d3rlpy.dataset.MDPDataset(**columns, action_size=4)
    obs = columns["observations"]
    scaler = d3rlpy.preprocessing.StandardObservationScaler(obs.mean(0), obs.std(0), eps=1e-9)
    for run in json.loads(sys.argv[2]):
        d3rlpy.seed(run["seed"])
        algorithm, started = learner(run, scaler), time.process_time()
        algorithm.fit(
            dataset,
            run["steps"],
            run["steps"],
            logger_adapter=d3rlpy.logging.NoopAdapterFactory(),
            show_progress=False,
        )
        Path(f"{run['out']}.seconds").write_text(str(time.process_time() - started))
        algorithm.save_policy(f"{run['out']}.pt")


if __name__ == "__main__":
    main()
