"""The settings that fix a network's shape."""

from typing import Literal, Self

from pydantic import Field, model_validator

from paretolab.study.settings import Settings


class Architecture(Settings):
    layers: int = Field(3, ge=1, le=24)
    """Attention blocks in the encoder."""
    width: int = Field(64, ge=2, le=1024)
    """Of each node's embedding."""
    heads: int = Field(4, ge=1, le=64)
    """Attention heads, which must divide the width."""
    expansion: int = Field(2, ge=1, le=8)
    """The width of each block's MLP, in widths."""
    norm: Literal["layer", "instance", "batch"] = "layer"
    """`layer` comes before each part of a block, and the published two after it."""
    distance_terms: bool = True
    """Let attention and the scores of moves fall with distance, by learned slopes."""
    tanh_clip: float | None = Field(None, gt=0)
    """Limits a policy's logits to this times their tanh. Q values are never limited."""

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"'heads', {self.heads}, must divide 'width', {self.width}")
        return self


class Critic(Architecture):
    kind: Literal["pointer", "reencode"] = "pointer"
    """`pointer` encodes an instance once, and `reencode` at every step, which is far slower."""
    tanh_clip: None = None
    """A critic has no logits to limit."""
    negate: bool = False
    """Negate its outputs, so that it learns lengths in place of negative returns."""
    activation: Literal["relu", "leaky"] | None = None
    """With one, a `reencode` critic has two more layers for each node. `leaky` has a slope of 0.2.
    By default it reads its outputs straight from the encoder."""
    invert_visited: bool = True
    """A `reencode` critic's flag is 1 for the nodes that are still allowed. If false, 0."""


class ValueCritic(Critic):
    layers: int = Field(2, ge=1, le=24)
    """Attention blocks in the encoder."""
    width: int = Field(32, ge=2, le=1024)
    """Of each node's embedding."""
