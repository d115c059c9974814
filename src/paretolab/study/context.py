"""What a job is given to work with."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from paretolab.io.files import value_hash
from paretolab.storage.checkpoint import Checkpoint
from paretolab.storage.recorder import Recorder


@dataclass(frozen=True, kw_only=True)
class Context:
    folder: Path
    """The job's own, empty at the start. All that it leaves here goes into its manifest, and PNG
    and GIF files are shown in the report and in MLflow."""
    seed: int
    """The run's seed; 0 in a dataset job, whose seed is one of the study's settings."""
    recorder: Recorder
    checkpoint: Checkpoint
    cache: Path
    """Shared by all jobs, and safe to delete: no result may depend on what it holds."""
    threads: int = 1
    files: Mapping[str, Path] = field(default_factory=dict)
    datasets: Mapping[str, Path] = field(default_factory=dict)
    """The folder of each dataset in the job's `Needs`."""
    trained: Path = Path()
    """In evaluation and OPE, the folder that training wrote."""

    def rng(self, *stream: str | int) -> np.random.Generator:
        """A new generator that depends on the seed and the stream's name alone."""
        return named_rng(self.seed, *stream)

    @classmethod
    def standalone(
        cls,
        folder: Path,
        *,
        seed: int = 0,
        threads: int = 1,
        files: Mapping[str, Path] | None = None,
        datasets: Mapping[str, Path] | None = None,
        trained: Path = Path(),
    ) -> Self:
        """A context for calling a domain outside the workflow. State goes beside `folder`.

        It saves no checkpoint unasked: it does not know the settings, so a later call with others
        would resume from that.
        """
        folder.mkdir(parents=True, exist_ok=True)
        recorder = Recorder()
        state = folder.parent / "state"
        checkpoint = state / f"{folder.name}.checkpoint"
        return cls(
            folder=folder,
            seed=seed,
            recorder=recorder,
            checkpoint=Checkpoint(checkpoint, "standalone", recorder, interval_s=math.inf),
            cache=state / "cache",
            threads=threads,
            files=files or {},
            datasets=datasets or {},
            trained=trained,
        )


def named_rng(*names: str | int) -> np.random.Generator:
    return np.random.default_rng(int(value_hash(names), 16))
