"""The circuit domain's methods and their settings."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from paretolab.study.method import Learner, Method

if TYPE_CHECKING:
    from paretolab.circuit.search.archive import Archive
    from paretolab.study.context import Context

Share = Annotated[float, Field(ge=0, le=1)]


class TreeMethod(Method):
    """The base of every method of a circuit study, a user's own included."""

    area_weight: float = Field(2.5, ge=0, le=5)
    """The weight of area in the cost. That of delay is 5 minus this."""

    @abstractmethod
    def search(self, archive: Archive, context: Context) -> None:
        """Evaluate trees through `archive`. The best of them go on to the Pareto test."""

    def train(self, study: Any, context: Context) -> None:
        from paretolab.circuit.bench import Bench
        from paretolab.circuit.drawing import draw_tree
        from paretolab.circuit.search.archive import Archive

        bench = Bench.open(study.problem, context.datasets["library"])
        archive = Archive.open(bench, study.evaluator, context)
        self.search(archive, context)
        draw_tree(archive.write(context.folder, self.area_weight), context.folder / "tree.png")


class _Classic(TreeMethod):
    tree: ClassVar[str]

    def search(self, archive: Archive, context: Context) -> None:
        from paretolab.circuit.tree import CLASSIC_TREES

        archive.measure(CLASSIC_TREES[self.tree](archive.bench.heap.heights))


class Wallace(_Classic):
    """As many adders in each stage as fit."""

    tree = "wallace"


class Dadda(_Classic):
    """The fewest adders."""

    tree = "dadda"


class Tdm(_Classic):
    """The fewest adders, each on the bits that arrive first."""

    tree = "tdm"


class Dqn(TreeMethod, Learner):
    """Deep Q-learning over edits of Wallace's tree. The defaults are the published values."""

    steps: int = Field(10_000, ge=0)
    """Edits. With 0, saved `weights` play one greedy episode."""
    evaluations: PositiveInt | None = None
    """Stop once this many distinct trees have been evaluated."""
    episode_steps: PositiveInt = 25
    """Edits before the search restarts from the pool."""
    pool: PositiveInt = 20
    """How many of the successive best trees are kept to restart from."""
    stage_limit: int | None = Field(None, ge=1, le=128)
    """The most stages that a tree may have. Default: one more than Wallace's."""
    gain_weight: NonNegativeFloat = 0.0
    """Add this multiple of the gain over Wallace's cost to each reward."""
    discount: float = Field(0.8, ge=0, lt=1)
    """Episodes are cut, never finished, so every step bootstraps."""
    batch_size: PositiveInt = 64
    """Transitions in each update. Updates start once the replay holds as many."""
    replay: PositiveInt = 10_000
    """Transitions kept."""
    learning_rate: PositiveFloat = 1e-4
    """Adam's learning rate."""
    gradient_clamp: PositiveFloat = 1.0
    """Each gradient entry is clamped to this."""
    target_every: PositiveInt = 10
    """Steps between copies to the target network."""
    epsilon: tuple[Share, Share] = (0.9, 0.1)
    """The chance of a random edit, at first and in the end."""
    epsilon_steps: PositiveFloat = 500
    """The time constant of epsilon's decay."""
    width: int = Field(32, ge=1, le=2048)
    """The network's channels."""
    blocks: int = Field(2, ge=0, le=64)
    """The network's residual blocks."""

    def search(self, archive: Archive, context: Context) -> None:
        from paretolab.circuit.search.dqn import search

        search(self, archive, context)
