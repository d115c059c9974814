"""The settings of the simulator. Lengths are in the task's units, and times in steps."""

from typing import Annotated, Literal

from pydantic import Field

from paretolab.study.settings import Settings

TIME_LIMIT = 180
"""Steps for each target."""
ACTION_COSTS = (3.0, 2.0, 2.0, 0.0)
"""Of swimming straight, turning right, turning left and coasting."""
RAW, FULL, SHORT = 28, 15, 12
"""The values in a raw state, and the features with and without force and torque."""

Speed = Annotated[float, Field(ge=0, le=0.1)]


class UniformCurrent(Settings):
    kind: Literal["uniform"]
    speed: Speed = 0.004
    """The swimmer itself cruises at 0.013."""
    direction_rad: float = 0.0
    """Anticlockwise from the x axis."""


class DoubleGyre(Settings):
    """Two eddies that turn against each other, repeated over the plane. Swimmers start between
    them."""

    kind: Literal["double_gyre"]
    speed: Speed = 0.004
    """The fastest flow when the eddies do not sway."""
    size: float = Field(1.0, ge=0.01)
    """The width of one eddy."""
    sway: float = Field(0.25, ge=0, le=0.5)
    """About how far the line between the eddies moves each way, as a share of `size`."""
    period_steps: float = Field(200.0, ge=1)
    """Of the sway."""


class FixedTarget(Settings):
    kind: Literal["fixed"] = "fixed"


class MovingTarget(Settings):
    """Each moves in a straight line, in a random direction."""

    kind: Literal["moving"]
    speed: Speed = 0.003
    """The distance that a target moves in a step."""


class Waypoints(Settings):
    """Reaching a waypoint brings a fresh one. The swimmer arrives at the last."""

    kind: Literal["waypoints"]
    count: int = Field(3, ge=2, le=20)
    """Waypoints on a route. Each adds 180 steps to the time limit."""


class Simulator(Settings):
    noise: float = Field(1.0, ge=0, le=100)
    """Scales the random pushes and turns. 0 makes the swimmer deterministic."""
    current: Annotated[UniformCurrent | DoubleGyre, Field(discriminator="kind")] | None = None
    """By default the water is still."""
    target: FixedTarget | MovingTarget | Waypoints = Field(FixedTarget(), discriminator="kind")
    """What the swimmer must reach."""

    @property
    def waypoints(self) -> int:
        return self.target.count if isinstance(self.target, Waypoints) else 1

    @property
    def time_limit(self) -> int:
        return TIME_LIMIT * self.waypoints
