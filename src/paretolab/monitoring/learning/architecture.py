"""The settings of the policy's network, and of what it sees."""

from typing import Self

from pydantic import Field, model_validator

from paretolab.study.settings import Settings


class Architecture(Settings):
    width: int = Field(32, ge=4, le=1024)
    """Of each encoding of a node or a target."""
    heads: int = Field(2, ge=1)
    """Of each attention block."""
    hidden: int = Field(64, ge=4, le=4096)
    """The width of the blocks' perceptrons."""
    view: int | None = Field(11, ge=2)
    """Nodes attended to: the current one, all its neighbours, then the nearest. Null for all."""
    history: int = Field(10, ge=0, le=200)
    """Earlier decisions that the policy sees."""
    pool: int = Field(5, ge=1)
    """Decisions that are averaged into one frame of the history."""
    reuse_frames: bool = True
    """Encode a frame once and remember its encoding, in place of encoding it at every decision."""
    eigenvectors: int = Field(0, ge=0, le=64)
    """Coordinates of each node from the roadmap's Laplacian. They serve a wide `view`."""
    tracking: bool = True
    """Beside the Gaussian processes, see what the tracker makes of the same measurements."""

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"'width', {self.width}, must be a multiple of 'heads', {self.heads}")
        return self

    @property
    def frames(self) -> int:
        return -(-self.history // self.pool)
