"""The page from which an engineer picks a netlist."""

import base64
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from paretolab.circuit.export.candidate import Candidate
from paretolab.circuit.export.figure import draw_front, draw_three_way
from paretolab.circuit.export.plain_yosys import Plain
from paretolab.circuit.export.three_way import extremes
from paretolab.circuit.export.verilog import flip_flop_names
from paretolab.circuit.library.bench import Bench
from paretolab.circuit.netlist.graph import Graph
from paretolab.circuit.netlist.netlist import Netlist
from paretolab.circuit.power.estimate import FREQUENCY_MHZ, Power, describe_power, power_of
from paretolab.circuit.settings.evaluation import ParetoSettings
from paretolab.circuit.timing.paths import critical_path
from paretolab.circuit.timing.summary import timed
from paretolab.io.files import write_text

REPORT = "report.html"


@dataclass(frozen=True)
class _Entry:
    name: str
    area: float
    delay_ns: float
    power: Power
    within_limits: bool
    flip_flops: int
    slew_ns: float
    fanout: int
    cells: list[tuple[str, int, float]]
    """Name, count and area, with the most area first."""
    path: list[tuple[str, str, str, float, float, int]]
    endpoint: str

    @property
    def objectives(self) -> tuple[float, float, float]:
        return self.area, self.delay_ns, self.power.total_mw


def write_report(
    bench: Bench,
    front: Sequence[tuple[str, Candidate]],
    plain: Plain,
    settings: ParetoSettings,
    checks: Sequence[str],
    notes: Sequence[str],
    folder: Path,
) -> None:
    """`front` has each netlist's file."""
    problem, library = bench.problem, bench.technology.library
    entries = [_entry(bench, file, own.netlist, own.delay_ns, own.power) for file, own in front]
    yosys = plain.netlist and _entry(bench, "Plain Yosys", plain.netlist)
    limit_ns, points = settings.max_delay_ns, np.array([entry.objectives for entry in entries])
    chosen, why = _choice(entries, limit_ns, settings.power)
    late = bool(limit_ns and chosen.delay_ns > limit_ns)
    within = f" within {limit_ns:g} ns" if limit_ns and not late else ""
    best = [
        (name.capitalize() + within * (name != "fastest"), entries[i])
        for name, i in extremes(points).items()
    ]
    as_fast = (entry for entry in entries if yosys and entry.delay_ns <= yosys.delay_ns)

    title, series = f"{problem.title} on {library.name}", defaultdict(list)
    for _, own in front:
        series[own.start.variant.legend].append((own.area, own.delay_ns))
    with TemporaryDirectory() as scratch:
        picture, clocked = Path(scratch) / "front.png", bool(problem.clock)
        if settings.power:
            draw_three_way("", points, picture, clocked)  # plain Yosys would squeeze the front
        else:
            others = {yosys.name: (yosys.area, yosys.delay_ns)} if yosys else {}
            draw_front("", series, picture, clocked, others)
        image = base64.b64encode(picture.read_bytes()).decode()
    environment = Environment(
        loader=PackageLoader("paretolab.circuit.export"), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["number"] = lambda x: f"{x:,.0f}" if abs(x) >= 1000 else f"{x:#.4g}"
    page = environment.get_template(REPORT).render(
        title=title,
        delay="Clock period" if problem.clock else "Delay",
        clocked=bool(problem.clock),
        entries=entries,
        chosen=chosen,
        why=why,
        late=late,
        best=best,
        frequency_mhz=FREQUENCY_MHZ,
        power_how=describe_power(bench, settings.vectors),
        three_way=settings.power,
        yosys=yosys,
        yosys_how=plain.how,
        as_fast=min(as_fast, key=lambda entry: entry.area, default=None),
        image=image,
        checks=checks,
        notes=notes,
    )
    write_text(folder / REPORT, page)


def _choice(entries: list[_Entry], limit_ns: float | None, by_power: bool) -> tuple[_Entry, str]:
    if limit_ns is None and by_power:
        best = min(entries, key=lambda entry: math.prod(entry.objectives))
        why = "it has the least product of area, delay and power"
        return best, f"No delay limit was given, and {why}."
    if limit_ns is None:
        best = min(entries, key=lambda entry: entry.area * entry.delay_ns)
        return best, "No delay limit was given, and it has the least product of area and delay."
    if meeting := [entry for entry in entries if entry.delay_ns <= limit_ns]:
        if by_power:
            best = min(meeting, key=lambda entry: entry.power.total_mw)
            return best, f"It draws the least power of those that meet {limit_ns:g} ns."
        return min(meeting, key=lambda e: e.area), f"It is the smallest that meets {limit_ns:g} ns."
    fastest = min(entries, key=lambda entry: entry.delay_ns)
    return fastest, f"It is the fastest, but it misses the limit of {limit_ns:g} ns."


def _entry(
    bench: Bench,
    name: str,
    netlist: Netlist,
    delay_ns: float | None = None,
    power: Power | None = None,
) -> _Entry:
    technology = bench.technology
    g, timing = timed(bench, netlist)
    used = [*netlist.cells.tolist(), *(technology.launches[use] for use in netlist.flip_flops)]
    counts = Counter((cell.name, cell.area) for cell in map(technology.cell, used))
    cells = [(cell, count, count * area) for (cell, area), count in counts.items()]
    path, endpoint = _path(bench, netlist, g)
    nets = g.nets[: g.nets_used]
    return _Entry(
        name=name,
        area=timing.area,
        delay_ns=timing.delay_ns if delay_ns is None else delay_ns,
        power=power or power_of(g, bench),
        within_limits=timing.within_limits,
        flip_flops=len(netlist.flip_flops),
        slew_ns=float(nets["slew"].max()),
        fanout=int(nets["fanout"].max()),
        cells=sorted(cells, key=lambda row: (-row[2], row[0])),
        path=path,
        endpoint=endpoint,
    )


def _path(
    bench: Bench, netlist: Netlist, g: Graph
) -> tuple[list[tuple[str, str, str, float, float, int]], str]:
    problem, technology, prefix = bench.problem, bench.technology, bench.problem.prefix
    flip_flops, inputs = flip_flop_names(problem, netlist), problem.input_bits
    instances = [*inputs, *flip_flops, *(f"{prefix}g{i}" for i in range(len(netlist.cells)))]
    ends = problem.output_bits + [
        f"{name}/{capture.pin.name}"
        for name, use in zip(flip_flops, netlist.flip_flops, strict=True)
        for capture in technology.flip_flops[use].captures
    ]
    steps, end = critical_path(g, technology)
    rows = []
    for gate, output, edge, arrival_ns, slew_ns, fanout in steps:
        cell, name = technology.cell(g.gates["cell"][gate]), instances[gate]
        pin = name if gate < len(inputs) else f"{name}/{cell.outputs[output].name}"
        kind = "input" if gate < len(inputs) else cell.name
        rows.append((pin, kind, ("rise", "fall")[edge], arrival_ns, slew_ns, fanout))
    return rows, ends[end]
