"""How a domain's jobs are tried for `paretolab run --estimate`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVar

from paretolab.study.method import Method
from paretolab.study.rehearsal import Rehearsal

if TYPE_CHECKING:
    from paretolab.study.domain import Domain

Study = TypeVar("Study", bound="Domain")


class Rehearser(Generic[Study]):
    """This one starts the real jobs, and stops those that report progress after a few steps.

    A domain's own shrinks them, so that even a huge job leaves results for the next stage.
    """

    def __init__(self, study: Study, rehearsal: Rehearsal) -> None:
        self.study, self.rehearsal = study, rehearsal

    def dataset(self, name: str) -> None:
        self.rehearsal.run(partial(self.study.build_dataset, name))

    def train(self, method: Method) -> None:
        self.rehearsal.run(partial(method.train, self.study))

    def evaluate(self, method: Method) -> None:
        self.rehearsal.run(partial(self.study.evaluate, method))

    def ope(self, method: Method) -> None:
        self.rehearsal.run(partial(self.study.ope, method))
