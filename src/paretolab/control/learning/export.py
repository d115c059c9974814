"""A policy from raw observations to the environment's actions, as a module and as ONNX."""

import io
import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.running_mean_std import RunningMeanStd
from torch import Tensor

from paretolab.control.learning.state import deterministic_actions
from paretolab.control.names import POLICY_FILE
from paretolab.control.policies.mlflow_model import write_model_files
from paretolab.environments.making import Env
from paretolab.environments.onnx_policy import FORMAT_VERSION, INPUT, METADATA_KEY, OUTPUT
from paretolab.environments.spaces import Actions, describe, flat_layout

_OPSET = 17


def observation_statistics(model: BaseAlgorithm) -> RunningMeanStd | None:
    normalizer = model.get_vec_normalize_env()
    statistics = normalizer.obs_rms if normalizer and normalizer.norm_obs else None
    assert not isinstance(statistics, dict)
    return statistics


class WholePolicy(torch.nn.Module):
    """It shares the model's networks, and holds its normalisation as it is now."""

    def __init__(self, model: BaseAlgorithm, env: Env) -> None:
        super().__init__()
        self.policy, self._device = model.policy, model.device
        self._env, self._actions = env, Actions.of(env.action_space)
        self._inputs = (model.observation_space.shape or (0,))[0]
        kind = torch.float64 if self._actions.continuous else torch.int64
        self._low, self._high = (
            torch.tensor(bound, dtype=kind, device=model.device)
            for bound in (self._actions.low, self._actions.high)
        )
        self._standardising = None
        normalizer, statistics = model.get_vec_normalize_env(), observation_statistics(model)
        if normalizer and statistics:
            moments = statistics.mean, np.sqrt(statistics.var + normalizer.epsilon)
            mean, std = (torch.tensor(moment, device=model.device) for moment in moments)
            self._standardising = mean, std, normalizer.clip_obs

    def forward(self, obs: Tensor) -> Tensor:
        """(batch, n) gives (batch, *the action's shape). Scaling is in double, as in training."""
        if self._standardising:
            mean, std, bound = self._standardising
            obs = ((obs.double() - mean) / std).float().clamp(-bound, bound)
        actions = deterministic_actions(self.policy, obs).reshape(-1, *self._actions.low.shape)
        if not self._actions.continuous:
            return self._low + actions.long()
        shares = (actions.clamp(-1.0, 1.0).double() + 1) / 2
        return (self._low + shares * (self._high - self._low)).float()

    def actions(self, rows: NDArray[np.float32]) -> NDArray[Any]:
        with torch.inference_mode():
            return self.forward(torch.from_numpy(rows).to(self._device)).cpu().numpy()

    def export(self, folder: Path) -> None:
        """Write policy.onnx, and what makes the folder an MLflow model."""
        traced = io.BytesIO()
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            # The tracing exporter needs no onnxscript, and takes a fraction of a second.
            torch.onnx.export(
                self.eval(),
                (torch.zeros(2, self._inputs, device=self._device),),
                traced,  # type: ignore[arg-type]
                input_names=[INPUT],
                output_names=[OUTPUT],
                dynamic_axes={INPUT: {0: "batch"}, OUTPUT: {0: "batch"}},
                opset_version=_OPSET,
                dynamo=False,
            )
        model = onnx.load_from_string(traced.getvalue())
        model.graph.input[0].doc_string = f"columns {flat_layout(self._env.observation_space)}"
        header = {
            "format_version": FORMAT_VERSION,
            "observation_space": describe(self._env.observation_space),
        }
        onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(header)})
        (folder / POLICY_FILE).write_bytes(model.SerializeToString())
        kind = "float32" if self._actions.continuous else "int64"
        write_model_files(folder, self._inputs, self._actions.low.shape, kind)
