"""A network's device, and its weights on disk."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from paretolab.study.errors import InputError
from paretolab.study.files import replacing
from paretolab.study.formats import check_version

FORMAT_VERSION = 1
WEIGHTS_FILE = "weights.safetensors"


def choose_device(setting: str) -> torch.device:
    if setting == "cuda" and not torch.cuda.is_available():
        raise InputError("device is 'cuda', but torch finds no GPU here. Use 'cpu' or 'auto'.")
    return torch.device("cuda" if setting != "cpu" and torch.cuda.is_available() else "cpu")


def save_weights(
    path: Path, kind: str, tensors: Mapping[str, Tensor], description: Mapping[str, Any]
) -> None:
    """`kind` names the sort of network, and `description` holds what it takes to rebuild it."""
    header = {"format_version": FORMAT_VERSION, "kind": kind, "description": description}
    on_cpu = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    with replacing(path) as temporary:
        # One key, because safetensors orders several at random and the file's hash would vary.
        save_file(on_cpu, temporary, {"paretolab": json.dumps(header, sort_keys=True)})


def load_weights(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and the description that `save_weights` stored."""
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {}).get("paretolab", "{}"))
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as a safetensors file ({error}).") from None
    check_version(path, header.get("format_version"), FORMAT_VERSION)
    if header["kind"] != kind:
        raise InputError(f"{path}: these are weights of a {header['kind']}, not of a {kind}.")
    return tensors, header["description"]
