"""The dataset of sampled trees that a surrogate is pretrained on."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Any, Self, cast

from paretolab.circuit.settings.agents import DqnSettings
from paretolab.circuit.settings.search_parts import Actions, Pretrained, StartTree
from paretolab.circuit.stored import read_record, write_record

if TYPE_CHECKING:
    from pathlib import Path

    import numpy as np

    from paretolab.circuit.arithmetic.tree import Tree
    from paretolab.circuit.search.archive import Archive
    from paretolab.circuit.search.walk.spaces import Space
    from paretolab.study.context import Context
    from paretolab.study.method import Method

SCORES_FILE = "surrogate.json"
"""In a run's folder: how well its surrogate ranks the held-out samples."""
_FILE = "samples.json"
_STEPS_PER_COLUMN = 4
_WALKS_PER_SAMPLE = 10


@dataclass(frozen=True)
class Samples:
    """Methods that ask for the same samples share one dataset, whose name says which."""

    count: int
    start: StartTree
    actions: Actions
    stage_limit: int
    """0 for the default."""
    seed: int

    @classmethod
    def of(cls, method: Method) -> Self | None:
        if not (
            isinstance(method, DqnSettings)
            and isinstance(surrogate := method.surrogate, Pretrained)
        ):
            return None
        actions: Actions = "stage" if method.actions == "stage" else "edit"
        limit = method.stage_limit or 0
        return cls(surrogate.samples, method.start, actions, limit, surrogate.sample_seed)

    @property
    def name(self) -> str:
        return "-".join(map(str, ("samples", *astuple(self))))

    @classmethod
    def named(cls, name: str) -> Self:
        _, count, start, actions, limit, seed = cast(Any, name.split("-"))
        return cls(int(count), start, actions, int(limit), int(seed))

    def build(self, archive: Archive, context: Context) -> None:
        """Each sample ends a random walk of its own, so that no two are neighbours by design."""
        from paretolab.circuit.search.walk.spaces import open_space

        space = open_space(archive, self.start, self.actions, self.stage_limit or None)
        rng = context.rng("samples", self.seed)
        found: dict[bytes, Tree] = {}
        for _ in range(_WALKS_PER_SAMPLE * self.count):
            tree = _walk(space, rng)
            found[tree.key] = tree
            if len(found) == self.count:
                break
        else:
            context.recorder.note(f"Random walks found only {len(found)} distinct trees to sample.")
        requests = [(tree, archive.targets_ns) for tree in found.values()]
        records = [
            {"points": points.tolist(), **tree.as_json()}
            for tree, points in zip(found.values(), archive.evaluate(requests), strict=True)
        ]
        write_record(context.folder / _FILE, {"targets_ns": archive.targets_ns, "trees": records})


def _walk(space: Space, rng: np.random.Generator) -> Tree:
    """A walk has its own random liking for each kind of edit.

    Uniform walks all end near one number of half adders, which is far from where a search goes.
    """
    from paretolab.circuit.arithmetic.counts import EDITS

    node, liking = space.start, rng.exponential(size=EDITS)
    for _ in range(rng.integers(_STEPS_PER_COLUMN * space.columns + 1)):
        if len(actions := node.allowed.nonzero()[0]):
            odds = liking[actions % EDITS]
            (node,) = space.outcomes(node, int(rng.choice(actions, p=odds / odds.sum())))
    return node.tree


def read_samples(folder: Path, columns: int) -> list[tuple[Tree, np.ndarray]]:
    """Each tree with its area and delay at each of the study's targets."""
    import numpy as np

    from paretolab.circuit.arithmetic.tree import Tree

    trees = read_record(folder / _FILE)["trees"]
    return [(Tree.from_json(tree, columns), np.array(tree["points"])) for tree in trees]
