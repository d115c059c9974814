"""What `paretolab export` tells of the file that it wrote."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from paretolab.offline.policies.choices import Choices
from paretolab.offline.policies.exported.layout import Layout
from paretolab.offline.policies.exported.model import Model
from paretolab.ope.selection.rule import Selection
from paretolab.storage.layout import SELECTED_POLICY, SELECTION

_TYPES = {"double": "float64", "float": "float32"}


@dataclass(frozen=True, kw_only=True)
class Export:
    path: Path
    source: Path
    """The file that it was made from."""
    inputs: dict[str, str]
    """Each one's type and shape."""
    outputs: dict[str, str]
    notes: list[str]

    @classmethod
    def of(cls, path: Path, source: Path, made_greedy: bool) -> Self:
        model, notes = Model(path), _verdict(source)
        if made_greedy:
            notes.append(
                "A study's estimates are for the stochastic policy, and not for this greedy one. "
                "Value the file with `paretolab ope`, on episodes that it was not trained on."
            )
        if model.is_exported and not (layout := Layout.read(path, model.header)).greedy:
            notes.append(
                f"The policy is stochastic: its estimates are for actions drawn from "
                f"'{layout.name('probabilities')}' (in the order {Choices(layout.schema)}), while "
                f"'{layout.action[0]}' is the likeliest. To use that alone, export with --greedy, "
                "and value the file with `paretolab ope`."
            )
        if space := model.header.get("observation_space"):  # a control study's
            from paretolab.environments.spaces import flat_layout, rebuild

            notes.append(f"The input's columns are {flat_layout(rebuild(space))}.")
        inputs, outputs = map(_described, (model.inputs, model.outputs))
        return cls(path=path, source=source, inputs=inputs, outputs=outputs, notes=notes)

    def as_text(self) -> str:
        width = max(map(len, [*self.inputs, *self.outputs]))
        lines = [f"Wrote {self.path} from {self.source}"]
        for title, tensors in (("Inputs", self.inputs), ("Outputs", self.outputs)):
            lines += [title, *(f"  {name:{width}}  {kind}" for name, kind in tensors.items())]
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])


def _verdict(source: Path) -> list[str]:
    """A study writes its pick even if nothing speaks for it, so say what it found."""
    found = Selection.find(source.with_name(SELECTION)) if source.name == SELECTED_POLICY else None
    if not found:
        return []
    if not (found.reliable and (confirmed := found.confirmation)):
        reasons = "".join(f"\n  - {reason}" for reason in found.reasons)
        return [f"The study selected {found.selected}, but its gain is NOT confirmed:{reasons}"]
    gain = confirmed.estimates[found.estimator].gain
    return [
        f"The study selected {found.selected}, and confirmed a gain of {gain.value:.4g} (95% "
        f"interval {gain.low:.4g} to {gain.high:.4g}) on the behaviour policy's return of "
        f"{confirmed.logger_return:.4g}, over {confirmed.horizon} steps at discount "
        f"{confirmed.discount:g}."
    ]


def _described(tensors: list[Any]) -> dict[str, str]:
    kinds = (tensor.type.removeprefix("tensor(").removesuffix(")") for tensor in tensors)
    return {
        tensor.name: f"{_TYPES.get(kind, kind)} [{', '.join(map(str, tensor.shape))}]"
        for tensor, kind in zip(tensors, kinds, strict=True)
    }
