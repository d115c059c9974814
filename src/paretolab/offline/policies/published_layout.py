"""Weights in the published layout: a torch state dict of one `nn.Sequential`.

Hidden layer k is `pNet.{3k}` (Linear), `pNet.{3k+1}` (LayerNorm) and a ReLU, and the last Linear
follows them. A critic's keys start with `qNet`. The inputs are not scaled.
"""

import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from paretolab.errors import InputError
from paretolab.io.files import replacing, writing
from paretolab.offline.policies.network import NetworkPolicy, is_torch_file, saved_critics
from paretolab.rl.compiled.mlp import CompiledMlps, parts_of
from paretolab.rl.networks.scaling import Scaling

Prefix = Literal["pNet", "qNet"]


def read_network(path: Path, prefix: Prefix) -> CompiledMlps:
    found = _read_state_dict(path)
    linear: list[np.ndarray] = []
    while (weight := found.get(f"{prefix}.{3 * len(linear)}.weight")) is not None:
        linear.append(weight)
    if not linear or any(weight.ndim != 2 for weight in linear):
        raise InputError(
            f"{path}: it is not in the published layout, whose Linear layers are {prefix}.0, "
            f"{prefix}.3 and so on. Its keys start with: {', '.join(list(found)[:3]) or 'none'}."
        )
    sizes = [linear[0].shape[1], *(weight.shape[0] for weight in linear)]
    named = {}
    for name, (_, shape) in parts_of(sizes).items():
        key = _key(prefix, name)
        expected = shape[::-1] if name.endswith(".weight") else shape[1:]
        array = found.pop(key, None)
        if array is None or array.shape != expected or not np.isfinite(array).all():
            raise InputError(f"{path}: {key} must be finite numbers of the shape {expected}.")
        named[name] = array.T.reshape(1, *shape)
    if extra := [key for key in found if key.startswith(f"{prefix}.")]:
        raise InputError(f"{path}: the published layout has no place for {extra[0]}.")
    return CompiledMlps.from_named(sizes, named)


def read_critics(paths: Sequence[Path], policy: NetworkPolicy) -> CompiledMlps:
    """Changed to take their inputs as `policy` scales them."""
    critics = [read_network(path, "qNet") for path in paths]
    for path, critic in zip(paths, critics, strict=True):
        if critic.sizes != policy.sizes:
            raise InputError(
                f"{path}: its layers have the sizes {critic.sizes}, but the actor's have "
                f"{policy.sizes}. They must be the same."
            )
    twins = CompiledMlps(policy.sizes, np.vstack([critic.flat for critic in critics]))
    weight, bias = twins.named()["0.weight"], twins.named()["0.bias"]
    bias[:, 0] += policy.scaling.mean @ weight
    weight *= policy.scaling.deviation[:, None]
    return twins


def write_network(
    path: Path, prefix: Prefix, networks: CompiledMlps, member: int, scaling: Scaling
) -> None:
    """In double precision, with `scaling` folded into the first layer."""
    named = {name: array[member].astype(float) for name, array in networks.named().items()}
    named["0.weight"] /= scaling.deviation[:, None]
    named["0.bias"] -= scaling.mean @ named["0.weight"]
    state = {
        _key(prefix, name): torch.tensor(array.T.copy() if name.endswith(".weight") else array[0])
        for name, array in named.items()
    }
    with replacing(path) as temporary, temporary.open("wb") as file:
        torch.save(state, file)


def convert_weights(source: Path, out: Path, critic: int | None) -> list[str]:
    """Write `source` again in the layout that `out`'s extension names. Return what was lost."""
    suffix = out.suffix.lower()
    if suffix not in (".pth", ".pt", ".safetensors"):
        raise InputError(f"{out}: the name must end in .pth, .pt or .safetensors.")
    if out.exists() and out.samefile(source):
        raise InputError(f"{out}: these are the weights themselves. Give another name to write to.")
    policy, critics = NetworkPolicy.load(source), saved_critics(source)
    if critic and suffix == ".safetensors":
        raise InputError(f"{out}: a critic can be written only as .pth or .pt.")
    if critic and not critics:
        raise InputError(f"{source}: it holds no critics. SAC's weights.safetensors does.")
    with writing(out):
        if suffix == ".safetensors":
            policy.save(out, critics)
        elif critic and critics:
            write_network(out, "qNet", critics, critic - 1, policy.scaling)
        else:
            write_network(out, "pNet", policy.actor, 0, policy.scaling)
            if policy.greedy:
                return ["The policy is greedy, which a state dict cannot say. Take the argmax."]
    return []


def _key(prefix: Prefix, name: str) -> str:
    layer, kind = name.split(".")
    return f"{prefix}.{3 * int(layer) + kind.startswith('norm_')}.{kind.removeprefix('norm_')}"


def _read_state_dict(path: Path) -> dict[str, np.ndarray]:
    advice = "Save it with torch.save(network.state_dict(), path)."
    if not is_torch_file(path):
        raise InputError(f"{path}: torch did not write this file. {advice}")
    try:
        loaded = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise InputError(
            f"{path}: it holds more than tensors, so it is not read. {advice}"
        ) from None
    except Exception as error:  # a damaged file fails in as many ways as it has parts
        raise InputError(f"{path}: it is damaged ({type(error).__name__}). {advice}") from None
    if not isinstance(loaded, Mapping):
        raise InputError(f"{path}: it does not hold a state dict. {advice}")
    return {
        str(key).removeprefix("module."): value.detach().double().numpy()
        for key, value in loaded.items()
        if isinstance(value, torch.Tensor)
    }
