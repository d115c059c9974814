"""A checked answer in the user's own terms: what is printed, written and drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from paretolab.routing.problems.instances import Floats

Id = int | str

MINUTES = {"s": 1 / 60, "min": 1.0, "h": 60.0}
"""In each unit of time."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Places:
    """The sites of a file. A site is an index into these, and site 0 is the start."""

    path: Path
    ids: Sequence[Id]
    plane: Floats
    """(sites, 2), for drawing: north is up, or positions are estimated from the travel times."""
    coordinates: Mapping[str, Floats] = field(default_factory=dict)
    """The file's own: `x`, `y` and perhaps `z`, or `latitude` and `longitude`, or none."""
    degrees: Floats | None = None
    """(sites, 2): latitude and longitude in decimal degrees, where the file is geographic."""
    rules: Mapping[str, Floats] = field(default_factory=dict)
    """Those of prize, service, opens, closes, demand and required that the file gives. A blank
    `opens` or `closes` is infinite."""
    others: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The table's other columns by their headings, as text."""
    rows: Sequence[int] | None = None
    """Each site's row in the file, from 0, if the sites are not in the file's order."""


@dataclass(frozen=True, kw_only=True)
class Units:
    metric: str
    """How lengths were found, such as `great-circle km`, `EUC_2D` or `matrix`."""
    length: str = ""
    """Such as `km`. Empty where the file does not say."""
    time: str = ""
    clock: bool = False
    """Times count from midnight, and the file wrote them as on a clock."""

    def moment(self, time: float) -> str:
        """A time as the file would write it. A clock runs on past 24:00."""
        if not self.clock:
            return shown(time)
        hours, minutes = divmod(round(time * MINUTES[self.time or "min"]), 60)
        return f"{hours:02}:{minutes:02}"


@dataclass(frozen=True, kw_only=True)
class Stop:
    site: int
    arrival: float
    begins: float
    """When service begins."""
    departure: float
    load: float
    """The demand that the vehicle has served, with this stop's."""
    length: float = 0.0
    """Of the way from the stop before."""
    via: Sequence[Id] = ()
    """The junctions on that way, in order. A site that is only driven past is one of them."""

    @property
    def waiting(self) -> float:
        return self.begins - self.arrival


@dataclass(frozen=True, kw_only=True)
class Trip:
    """One vehicle's day."""

    stops: Sequence[Stop]
    """From the start to the end, which is there even if it is the start again."""
    length: float
    score: float
    """Without the prizes of the start and the end."""

    @property
    def duration(self) -> float:
        """Travel, waiting and service: what the budget limits."""
        return self.stops[-1].departure - self.stops[0].arrival

    @property
    def sites(self) -> list[int]:
        """From the start, with the end only where that differs."""
        sites = [stop.site for stop in self.stops]
        return sites[:-1] if sites[-1] == sites[0] else sites


@dataclass(frozen=True, kw_only=True)
class FrontPoint:
    budget: float
    score: float
    length: float
    sites: int
    """How many are served."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan:
    kind: str
    """The JSON's `problem`, such as `tsp` or `op`."""
    places: Places
    units: Units
    trips: Sequence[Trip]
    """One for each vehicle. Those with nothing to do come last."""
    length: float
    score: float | None
    """None where there are no prizes. Those of the start and the end count once."""
    budget: float | None = None
    capacity: float | None = None
    timed: bool = False
    """Whether times say more than lengths do: there is a speed, a matrix, service or hours."""
    left_out: Mapping[int, str | None] = field(default_factory=dict)
    """The sites that are not served, each with the reason if that is certain."""
    front: Sequence[FrontPoint] = ()
    """By rising budget, if it was asked for."""
    model: Mapping[str, float] | None = None
    """The length and score of the model's best route, if the model was used."""
    proposed: Sequence[int] | None = None
    """The route that `model` measures."""
    improved: bool = True
    notes: Sequence[str] = ()

    @property
    def served(self) -> int:
        """How many sites are, without the start and the end."""
        return sum(len(trip.stops) - 2 for trip in self.trips)

    @property
    def budget_unit(self) -> str:
        return self.units.time if self.timed else self.units.length


def shown(value: float) -> str:
    return f"{value:.0f}" if value % 1 == 0 or value >= 1e7 else f"{value:.7g}"
