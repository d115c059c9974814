"""A method: its settings, and how it trains."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar

from pydantic import Field

from paretolab.errors import InputError
from paretolab.study.settings import Settings

if TYPE_CHECKING:
    from paretolab.study.context import Context


class Method(Settings):
    """The fields are a method's settings in the config, beside `name`, `algorithm` and `sweep`.

    Every job imports this class while planning, so `train` imports torch and numba itself.
    """

    revision: ClassVar[int] = 1
    """Raise it when the same settings would now give results that mean something else."""

    threads: int = Field(1, ge=1)
    """Cores for training. Results may depend on it."""
    mem_mb: int | None = Field(None, ge=1)
    """Memory to request for training, in place of the domain's estimate."""
    runtime: int | None = Field(None, ge=1)
    """Minutes to request for training, in place of the domain's estimate."""

    def files(self) -> dict[str, str]:
        """The user's files that training reads, by the key they get in `Context.files`."""
        return {}

    def gpus(self) -> int:
        """How many to request on a cluster for a job that runs its networks."""
        return 0

    @abstractmethod
    def train(self, study: Any, context: Context) -> None:
        """Write into `context.folder` whatever `study`, a `Domain`, evaluates."""


Base = TypeVar("Base", bound=Method)


def derived(method: Method, base: type[Base], study: str) -> Base:
    """`method`, if it has the base class that it needs. `study` is like "an offline study"."""
    if not isinstance(method, base):
        raise InputError(
            f"{type(method).__name__} cannot run in {study}. Derive it from "
            f"{base.__module__}.{base.__name__}."
        )
    return method


class Learner(Method):
    """A method with a network."""

    device: Literal["cpu", "cuda", "auto"] = "cpu"
    """Where the networks run. `auto` takes a GPU if there is one."""
    weights: str | None = None
    """Saved weights to start from. With a budget of 0 they are only evaluated."""

    def files(self) -> dict[str, str]:
        return {"weights": self.weights} if self.weights else {}

    def gpus(self) -> int:
        return int(self.device == "cuda")
