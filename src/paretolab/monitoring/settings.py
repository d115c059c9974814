"""The settings of a monitoring study's scenarios."""

from typing import Annotated, Any, NamedTuple, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, model_validator

from paretolab.monitoring.constants import MAX_BUDGET, MAX_NODES, MAX_TARGETS
from paretolab.monitoring.roles import EDGES, FORMS, NODES
from paretolab.study.columns import Headings, TimeFormat, headings_of
from paretolab.study.settings import Settings, idle_notes

T = TypeVar("T")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: list[T]) -> list[T]:
    return list(dict.fromkeys(values))


def _paired(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value, value]


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError(f"a range is [lowest, highest], so write [{ends[1]:g}, {ends[0]:g}]")
    return ends


def _slower_than_the_agent(slowness: float) -> float:
    if slowness < 1:
        raise ValueError(
            "this is the agent's speed over a target's, such as 20 for a ratio of 1/20"
        )
    return slowness


Choices = Annotated[
    list[T], Field(min_length=1, max_length=10), BeforeValidator(_listed), AfterValidator(_distinct)
]
Range = Annotated[tuple[T, T], BeforeValidator(_paired), AfterValidator(_ordered)]
Nodes = Annotated[int, Field(ge=10, le=MAX_NODES)]
Targets = Annotated[int, Field(ge=1, le=MAX_TARGETS)]
Budget = Annotated[float, Field(ge=0.5, le=MAX_BUDGET)]
Slowness = Annotated[float, Field(le=1e6), AfterValidator(_slower_than_the_agent)]

OWN_TRACKS = "tracks"
_MOST_PATHS = 10**8
"""Each random roadmap keeps its shortest paths between all pairs of nodes."""


class Case(NamedTuple):
    name: str
    targets: int = 0
    slowness: float = 0.0
    """Both are 0 for a user's tracks."""


class MonitoringProblem(Settings):
    """The scenarios on which every method is scored."""

    nodes: Nodes = 200
    """Random points of a roadmap, beside its start."""
    budget: Budget | None = None
    """The distance of an episode, in sides of the square. By default 30, or as long as `tracks`."""
    targets: Choices[Targets] = [2, 4, 6]  # noqa: RUF012 - pydantic copies it
    """Numbers of targets. There is a case for each, at each of `speeds`."""
    speeds: Choices[Slowness] = [30, 20, 10]  # noqa: RUF012
    """How many times faster than the targets the agent moves."""
    scenarios: int = Field(100, ge=1, le=2000)
    """In each case."""
    scenario_seed: int = Field(0, ge=0)
    """Another seed gives other scenarios, such as for tuning. None is ever used in training."""

    roadmap: str | None = None
    """A table of `node`, `x` and `y`, in place of random points."""
    edges: str | None = None
    """A table of `from` and `to`, in place of each node's nearest neighbours."""
    one_way: bool = False
    """Whether `edges` lead only from `from` to `to`."""
    start: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    """The node of `roadmap` where the agent starts. By default each scenario draws one."""
    tracks: str | None = None
    """A table of `target`, `time`, `x` and `y`: one case, in place of the random targets."""
    columns: Annotated[Headings, headings_of(FORMS)] = {}  # noqa: RUF012
    """The tables' own heading for each role, as in `{target: MMSI, time: BaseDateTime}`."""
    time_format: TimeFormat = None
    """That of the tracks' times, such as `'%d/%m/%Y %H:%M'`, if the column leaves it unclear."""
    origin: tuple[float, float] = (0.0, 0.0)
    """The lowest x and y of the watched square, in the tables' units."""
    side: PositiveFloat = 1.0
    """The square's side in the tables' units. The agent senses within a tenth of it."""
    agent_speed: PositiveFloat = 1.0
    """In the tables' units of length and time."""

    @model_validator(mode="after")
    def _parts_of_a_roadmap_have_one(self) -> Self:
        for name in ("edges", "start"):
            if getattr(self, name) is not None and not self.roadmap:
                raise ValueError(f"'{name}' names nodes, so it needs a 'roadmap'")
        return self

    @model_validator(mode="after")
    def _roadmaps_fit_in_memory(self) -> Self:
        if not self.roadmap and self.scenarios > (most := _MOST_PATHS // self.nodes**2):
            raise ValueError(f"with {self.nodes} nodes there may be at most {most} 'scenarios'")
        return self

    def cases(self) -> list[Case]:
        """The main case comes first: the most targets, at the middle speed."""
        if self.tracks:
            return [Case(OWN_TRACKS)]
        main = max(self.targets), sorted(self.speeds)[len(self.speeds) // 2]
        pairs = _distinct([main, *((n, speed) for n in self.targets for speed in self.speeds)])
        return [Case(f"targets{n}-speed{speed:.10g}", n, speed) for n, speed in pairs]

    def idle_settings(self) -> list[str]:
        """A sentence for each setting that was changed and has no effect beside the others."""
        return idle_notes(
            self,
            (self.roadmap, "nodes", "beside 'roadmap'"),
            (self.tracks, "targets speeds", "beside 'tracks'"),
            (not self.edges, "one_way", "without 'edges'"),
            (not self.files(), "origin side columns", "without 'roadmap' or 'tracks'"),
            (not self.tracks, "agent_speed time_format", "without 'tracks'"),
        )

    def roadmap_columns(self) -> Headings:
        """The part of `columns` that is not about the tracks alone."""
        roles = {role.name for role in (*NODES, *EDGES)}
        return {role: heading for role, heading in self.columns.items() if role in roles}

    def files(self) -> dict[str, str]:
        named = {"roadmap": self.roadmap, "edges": self.edges, "tracks": self.tracks}
        return {key: path for key, path in named.items() if path}


class Training(Settings):
    """The scenarios that learners train on, and that the planner demonstrates. Each draws its own
    values from the ranges. They use the problem's `roadmap` if it has one, but never its tracks."""

    nodes: Range[Nodes] = (150, 200)
    """Random points of a roadmap, beside its start."""
    targets: Range[Targets] = (2, 6)
    """The number of targets."""
    speed_ratio: Range[Annotated[float, Field(ge=0, le=1)]] = (0.025, 0.1)
    """A target's speed over the agent's."""
    budget: Budget = 30
    """The distance of an episode, in sides of the square."""
    demonstrations: int = Field(128, ge=1, le=20_000)
    """The planner's episodes in the expert set."""
    demonstration_seed: int = Field(0, ge=0)
    """Seeds the expert set's scenarios. All runs share them."""
