"""A job's curves and notes."""

import json
import logging
from collections.abc import Callable, Mapping
from typing import Any

log = logging.getLogger(__name__)


class Recorder:
    """Keeps what a job logs, and passes each step on to `sink`, the job's journal."""

    def __init__(
        self,
        sink: Callable[[int, dict[str, float]], None] | None = None,
        on_progress: Callable[[float], None] | None = None,
    ) -> None:
        self.rows: list[tuple[int, dict[str, float]]] = []
        self.notes: list[str] = []
        self._sink = sink
        self._on_progress = on_progress

    def log(self, step: int, metrics: Mapping[str, float]) -> None:
        """Record points on curves. Steps must rise for each metric, and values be repeatable."""
        step, values = int(step), {name: float(value) for name, value in metrics.items()}
        self.rows.append((step, values))
        if self._sink:
            self._sink(step, values)

    def progress(self, done: float, total: float = 1.0) -> None:
        """Say how much of the job is done, for the user's eyes. It is cheap at every step."""
        if self._on_progress and total > 0:
            self._on_progress(min(done / total, 1.0))

    def note(self, text: str) -> None:
        """Tell the reader of the results something: it goes to the log and into the report."""
        if text not in self.notes:
            self.notes.append(text)
            log.warning(text)

    def state(self) -> dict[str, Any]:
        return {"rows": json.dumps(self.rows), "notes": self.notes}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.rows[:] = [(step, values) for step, values in json.loads(state["rows"])]
        self.notes[:] = state["notes"]
