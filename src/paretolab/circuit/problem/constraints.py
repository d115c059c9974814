"""What drives and loads a circuit, and when its inputs arrive."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat

from paretolab.study.settings import Settings


class Constraints(Settings):
    driver: str | None = None
    """The buffer or inverter that drives each input. Default: the smallest buffer."""
    load_ff: NonNegativeFloat | None = None
    """On each output. Default: six inputs of the smallest inverter, which is 10 fF at 45 nm."""
    wire_load: str | None = None
    """The name of one of the library's wire-load models, or `none`. Default: the library's own."""
    arrival_ns: dict[str, Annotated[float, Field(ge=0, le=1000)]] = Field(default_factory=dict)
    """When inputs arrive, by port (`a`), bit (`a[3]`) or range (`x[15:8]`). The narrowest wins."""
    max_slew_ns: PositiveFloat | None = None
    """The slowest transition on any net, in place of the library's limits."""
    max_fanout: int | None = Field(None, ge=2)
    """The most pins on any net, in place of the library's limits."""
    sdc: str | None = None
    """An SDC file. The other constraints take precedence over it."""
