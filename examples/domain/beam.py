"""A domain added from outside the package: a stepped steel cantilever, light and stiff."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field, PositiveFloat, PositiveInt

from paretolab import Domain, Evaluation, Method, Metric, Needs, ParetoTest, Point, Score

if TYPE_CHECKING:
    from paretolab import Context

MODULUS_PA, DENSITY_KG_M3, WIDTH_M, HEIGHT_M = 200e9, 7850.0, 0.02, 0.05
SHAPE = "heights.json"


class Even(Method):
    """The same height all along."""

    def train(self, study: Beam, context: Context) -> None:
        (context.folder / SHAPE).write_text(json.dumps([HEIGHT_M] * study.segments))


class Climb(Method):
    """Keep each random change that stiffens the beam at the same mass."""

    steps: PositiveInt = 500
    """Changes to try."""

    def train(self, study: Beam, context: Context) -> None:
        rng = context.rng("changes")
        step, heights = 0, [HEIGHT_M] * study.segments
        if saved := context.checkpoint.load():
            step, heights, rng.bit_generator.state = saved["step"], saved["heights"], saved["rng"]

        def state() -> dict[str, Any]:
            return {"step": step, "heights": heights, "rng": rng.bit_generator.state}

        while step < self.steps:
            step += 1
            trial = rng.lognormal(0, 0.03, study.segments) * heights
            trial *= HEIGHT_M / trial.mean()
            heights = min(heights, trial.tolist(), key=study.deflection_mm)
            context.recorder.log(step, {"deflection": study.deflection_mm(heights)})
            context.recorder.progress(step, self.steps)
            context.checkpoint.offer(state)
        (context.folder / SHAPE).write_text(json.dumps(heights))


class Beam(Domain):
    """Share out a cantilever's height along its length."""

    algorithms: ClassVar = {"even": Even, "climb": Climb}
    example: ClassVar = {"length_m": 1.0}

    length_m: PositiveFloat
    """From the wall to the tip."""
    load_n: PositiveFloat = 100.0
    """The force at the tip."""
    segments: int = Field(4, ge=1, le=100)
    """Pieces of equal length, each with its own height."""

    def deflection_mm(self, heights: list[float]) -> float:
        arms = [self.length_m * (1 - i / self.segments) for i in range(self.segments + 1)]
        bending = (4 * (arms[i] ** 3 - arms[i + 1] ** 3) / h**3 for i, h in enumerate(heights))
        return 1000 * self.load_n * sum(bending) / (MODULUS_PA * WIDTH_M)

    def values(self, heights: list[float], scale: float) -> dict[str, float]:
        scaled = [scale * height for height in heights]
        mass_kg = DENSITY_KG_M3 * WIDTH_M * self.length_m * sum(scaled) / self.segments
        return {"mass": mass_kg, "deflection": self.deflection_mm(scaled)}

    # Planning

    def describe(self) -> str:
        return f"A cantilever of {self.length_m:g} m under {self.load_n:g} N"

    def train_needs(self, method: Method) -> Needs:
        return Needs(settings=self.as_json(), mem_mb=500, runtime_min=5)

    def evaluate_needs(self, method: Method) -> Needs:
        return self.train_needs(method)

    def pareto_test(self) -> ParetoTest:
        return ParetoTest(("mass", "deflection"), case="tip load")

    def metrics(self) -> Mapping[str, Metric]:
        return {"deflection": Metric("Deflection (mm)", "min"), "mass": Metric("Mass (kg)", "min")}

    # Working

    def evaluate(self, method: Method, context: Context) -> Evaluation:
        heights = json.loads((context.trained / SHAPE).read_text())
        points = [Point("tip load", f"{s}x", self.values(heights, s)) for s in (0.75, 1, 1.5)]
        return Evaluation([Score("tip load", "deflection", self.deflection_mm(heights))], points)

    def reference_point(self, datasets: Mapping[str, Path]) -> dict[str, float]:
        even = [HEIGHT_M] * self.segments
        return self.values(even, 0.7) | {"mass": self.values(even, 2)["mass"]}
