"""The attention model: an encoder, and pointers that score moves and value states."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from paretolab.errors import InputError
from paretolab.rl.networks.attention import tanh_clipped
from paretolab.rl.weights import WEIGHTS_FILE, load_weights, save_weights
from paretolab.routing.model.architecture import Architecture
from paretolab.routing.model.encoder import Encoder, feature_count
from paretolab.routing.model.pointer import Pointer
from paretolab.routing.model.tables import Tables
from paretolab.routing.problems.environment import Environment, State
from paretolab.routing.problems.kinds import KINDS
from paretolab.routing.problems.problem import RoutingProblem

SHIPPED = Path(__file__).parent / "shipped"

_KIND = "routing model"
_VALUE_FEATURES = 12
_VALUE_SCALE = 0.15


@dataclass(frozen=True)
class Policy:
    """A model's scores of moves on one batch of instances."""

    environment: Environment
    tables: Tables
    clip: float | None

    def scores(self, state: State, compiled: bool = True) -> Tensor:
        """In the shape of `state.allowed`."""
        outputs = self.tables.outputs(self.environment, state, compiled)
        nodes = self.environment.nodes
        return tanh_clipped(
            outputs[..., :nodes] if outputs.shape[-1] > nodes else outputs, self.clip
        )


class ValueHead(nn.Module):
    """A state's value, from a pointer's features and a sum over the allowed nodes."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.shares = nn.Linear(width, _VALUE_FEATURES)
        self.out = nn.Linear(_VALUE_FEATURES, 1)

    def forward(self, encoded: Tensor, allowed: Tensor, features: Tensor) -> Tensor:
        summed = allowed.flatten(1, -2).float() @ (
            self.shares(encoded) * 4 / encoded.shape[1] ** 0.5
        )
        hidden = features + summed.view_as(features)
        value: Tensor = self.out(hidden.relu()) + hidden[..., :1]
        return _VALUE_SCALE * value.squeeze(-1)


class Model(nn.Module):
    """A policy scores `moves`, a V critic has a `value`, and a Q network has both. `twins` pointers
    share the encoder."""

    def __init__(
        self,
        problem: RoutingProblem,
        shape: Architecture,
        moves: bool = True,
        value: bool = False,
        twins: int = 1,
    ) -> None:
        super().__init__()
        self.problem, self.shape = problem, shape
        self.encoder = Encoder(feature_count(problem), shape)
        rules, features = problem.environment_class(), _VALUE_FEATURES if value else 0
        self.pointers = nn.ModuleList(Pointer(rules, shape, moves, features) for _ in range(twins))
        self.values = nn.ModuleList(ValueHead(shape.width) for _ in range(twins if value else 0))

    @property
    def device(self) -> torch.device:
        return self.encoder.embedding.weight.device

    def policy(self, environment: Environment) -> Policy:
        tables = self.pointers[0](environment, self._encode(environment))
        return Policy(environment, tables, None if self.values else self.shape.tanh_clip)

    def forward(self, environment: Environment, state: State) -> tuple[Tensor, Tensor]:
        """Scores, (twins, instances, ..., nodes), and values, (twins, instances, ...)."""
        encoded = self._encode(environment)
        scores, values = [], []
        for pointer, head in zip(self.pointers, self.values, strict=True):
            outputs = pointer(environment, encoded).outputs(environment, state)
            moves, features = outputs.tensor_split([-_VALUE_FEATURES], -1)
            scores.append(moves)
            values.append(head(encoded, state.allowed, features))
        return torch.stack(scores), torch.stack(values)

    def _encode(self, environment: Environment) -> Tensor:
        given = environment.instances.problem
        if given.name != self.problem.name:
            raise InputError(f"The model is for {self.problem.title}, not {given.title}.")
        encoded: Tensor = self.encoder(environment.features(), environment.spacings)
        return encoded


def save_model(path: Path, model: Model) -> None:
    about = {
        "problem": model.problem.name,
        "shape": model.shape.as_json(),
        "value": bool(model.values),
    }
    save_weights(path, _KIND, model.state_dict(), about)


def load_model(path: Path | None, problem: RoutingProblem) -> Model:
    """From a weights file or a run's folder, or with None the model that paretolab ships."""
    path = Path(path or SHIPPED / f"{problem.name}.safetensors")
    path = path / WEIGHTS_FILE if path.is_dir() else path
    if not path.exists():
        raise InputError(f"{path}: no such file. Name a routing learner's weights, or its folder.")
    tensors, about = load_weights(path, _KIND)
    if (name := str(about.get("problem", problem.name))) != problem.name:
        title = KINDS[name].title if name in KINDS else repr(name)
        raise InputError(f"{path}: the model is for {title}, not {problem.title}.")
    try:
        model = Model(problem, Architecture(**about["shape"]), value=about["value"])
        model.load_state_dict(tensors)
    except (KeyError, TypeError, ValueError, RuntimeError):
        raise InputError(f"{path}: the weights do not fit the model that it describes.") from None
    return model.eval()
