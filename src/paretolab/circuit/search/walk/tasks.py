"""What a walk minimises: its weights and delay targets, and the bands that they may move in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paretolab.circuit.search.archive import Targets, weights_of
from paretolab.circuit.search.evaluators.baselines import Baselines
from paretolab.circuit.settings.search_parts import TOTAL_WEIGHT, TaskSettings


@dataclass
class SearchTask:
    area_weight: float
    targets_ns: Targets
    weight_band: tuple[float, float] = (0, TOTAL_WEIGHT)
    band_ns: tuple[float, float] = (0, np.inf)
    step_ns: float | None = None

    @property
    def weights(self) -> np.ndarray:
        return weights_of(self.area_weight)

    def hold_weights(self) -> None:
        self.weight_band = self.area_weight, self.area_weight

    def hold_target(self) -> None:
        self.band_ns = self.targets_ns[0], self.targets_ns[0]

    def place(self, area_weight: float, target_ns: float) -> bool:
        """Go as near as the bands allow, and tell whether that is a change."""
        before = self.area_weight, self.targets_ns
        # Rounded, so that a step up and a step down return to the same measurements.
        self.area_weight = round(float(np.clip(area_weight, *self.weight_band)), 6)
        self.targets_ns = (round(float(np.clip(target_ns, *self.band_ns)), 6),)
        return (self.area_weight, self.targets_ns) != before

    def move(self, direction: int, weight_step: float, share_of_band: float) -> bool:
        """Up (1) is towards a slower target and more weight on area, and down (-1) away."""
        step_ns = self.step_ns or share_of_band * (self.band_ns[1] - self.band_ns[0])
        return direction != 0 and self.place(
            self.area_weight + direction * weight_step, self.targets_ns[0] + direction * step_ns
        )


def curve_name(name: str, task: int, tasks: int) -> str:
    return f"task_{task}_{name}" if tasks > 1 else name


def make_tasks(
    settings: Sequence[TaskSettings], area_weight: float, baselines: Baselines
) -> list[SearchTask]:
    """Without settings, the one task of `area_weight` at the study's targets.

    Otherwise the bands cut 0 to 5 into equal parts, and Wallace's delays into equal ratios.
    """
    count = len(settings)
    if not count:
        return [SearchTask(area_weight, tuple(baselines.targets_ns))]
    fastest, slowest = baselines.delay_range_ns
    delays = np.geomspace(slowest, fastest, count + 1).round(6).tolist()
    weights = np.linspace(TOTAL_WEIGHT, 0, count + 1).round(6).tolist()
    tasks = []
    for i, task in enumerate(settings):
        band_ns = task.band_ns or (delays[i + 1], delays[i])
        spaced = round(TOTAL_WEIGHT * (count - i) / (count + 1), 6)
        weight = spaced if task.area_weight is None else task.area_weight
        targets = (task.target_ns or band_ns[0],)
        tasks.append(
            SearchTask(weight, targets, (weights[i + 1], weights[i]), band_ns, task.step_ns)
        )
    return tasks
