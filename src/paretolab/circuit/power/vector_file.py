"""The user's table of real inputs: a column for each input port, and a row for each cycle.

Headings match whatever their case, and may have a range, as in `A[7:0]`, or a base, as in `a
(hex)`. An adder takes the packed `x`, or `x0`, `x1` and so on, also from `x1` or as `x[0]`. The
table needs 2 rows more than the latency. A three-way front is chosen on 2,048 rows from all over
it, and the delivered figures come from every row.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from paretolab.circuit.library.bench import Bench
from paretolab.circuit.power.literals import bits_of
from paretolab.circuit.problem import Datapath
from paretolab.circuit.source.module import Port
from paretolab.errors import InputError
from paretolab.io.lists import counted
from paretolab.io.sources import locate
from paretolab.io.tables.header import Header, NoHeader, find_header, listed
from paretolab.io.tables.reader import MAX_BYTES, open_sheets
from paretolab.io.tables.roles import ColumnMapping, Role
from paretolab.io.tables.rows import DataRows
from paretolab.io.tables.sheets import Ints, distinct
from paretolab.io.tables.units import heading_unit
from paretolab.io.text import check_file_size, quoted

MAX_ROWS = 100_000
_FEW_ROWS = 100
_BASES = {"bin": 2, "binary": 2, "dec": 10, "decimal": 10, "hex": 16, "hexadecimal": 16}
_PAST_EXCEL = re.compile(r"-?\d{15}(\d+)$")


class VectorFile(NamedTuple):
    bits: np.ndarray
    """(input bits, rows) of bool, in the order of the problem's `input_bits`."""
    notes: list[str]


def with_vectors(bench: Bench, source: str | None) -> Bench:
    """The bench with the vectors of this file, if there is one, and with the notes on it."""
    if not source:
        return bench
    bits, notes = read_vectors(source, bench.problem)
    return replace(bench, vectors=bits, notes=(*bench.notes, *notes))


def read_vectors(source: str, problem: Datapath) -> VectorFile:
    path, layouts = locate(source), _layouts(problem)
    if not problem.input_bits:
        raise InputError(f"{source}: {problem.name} has no inputs to take these vectors.")
    check_file_size(path, MAX_BYTES)
    with open_sheets(path, MAX_BYTES) as sheets:
        forms = [[_role(port, len(layouts) > 1) for port in ports] for ports in layouts]
        # Verilog tells `a` from `A`, and only a mapped heading is first sought as it is written.
        exact = {port.name: port.name for port in layouts[0]} if len(layouts) == 1 else {}
        try:
            header = find_header(sheets, forms, ColumnMapping(exact))
        except NoHeader as refusal:
            raise InputError(_lacking(path, refusal.nearest, layouts)) from None
        ports, rows = layouts[forms.index(list(header.form))], DataRows(header)
        _check_headings(header, problem)
        blocks, count = [], 0
        for block in rows:
            if count + len(block) > MAX_ROWS:
                raise InputError(
                    f"{header.sheet.at(block.lines[MAX_ROWS - count])}: the table may have at most "
                    f"{MAX_ROWS:,} rows. Keep a typical stretch of them."
                )
            count += len(block)
            blocks.append(block)
    if count < (needed := problem.latency + 2):
        raise InputError(
            f"{header.place}: the table has {counted(count, 'row')} of values. Power comes "
            f"from the changes between cycles, so it needs {needed} or more, and better 1,000."
        )
    lines, columns = np.concatenate([block.lines for block in blocks]), []
    for port in ports:
        (at,) = header.positions[port.name]
        cells = pa.concat_arrays([block.cells[at] for block in blocks])
        unit = rows.units.get(at) or heading_unit(header.start.cells[at])
        columns.append(_column(header, port, cells, lines, _BASES.get(unit.lower())))
    bits = np.concatenate(columns)
    notes = [*header.notes, *rows.notes(), *_doubts(path.name, bits)]
    if unused := header.unused():
        notes.append(f"{path.name} has columns that are not used: {listed(unused)}.")
    return VectorFile(bits, notes)


def _layouts(problem: Datapath) -> list[list[Port]]:
    """The ways to divide the input bits into columns. Packed operands may each have their own."""
    ports, widths = [p for p in problem.ports if p.role == "input"], problem.operand_widths
    if len(ports) != 1 or len(widths) == 1:
        return [ports]
    apart = [
        [
            Port(f"{ports[0].name}_{i}", "input", width, problem.signed)
            for i, width in enumerate(widths, first)
        ]
        for first in (0, 1)
    ]
    return [*apart, ports]


def _role(port: Port, packed: bool) -> Role:
    name, _, number = port.name.rpartition("_")
    return Role(port.name, also=[f"{name}[{number}]"] if packed and name else [])


def _lacking(path: Path, header: Header | None, layouts: Sequence[Sequence[Port]]) -> str:
    wanted = f"a column for each input: {listed(port.name for port in layouts[-1])}"
    if len(layouts) > 1:
        wanted += f", or one for each operand, '{layouts[0][0].name}' to '{layouts[0][-1].name}'"
    if not header:
        return f"{path}: the file is empty. It needs {wanted}."
    headings = listed((" ".join(cell.split()) for cell in header.start.cells if cell.strip()), 40)
    return (
        f"{header.place}: there is no column {quoted(header.lacking[0])}. The headings are "
        f"{headings}. The table needs {wanted}."
    )


def _check_headings(header: Header, problem: Datapath) -> None:
    """Headings match loosely, but none may serve a port that it does not stand for."""
    names, widths = {port.name for port in problem.ports}, {p.name: p.width for p in problem.ports}
    taken: dict[int, str] = {}
    for port, (at,) in header.positions.items():
        (heading,) = header.headings(port)
        if (heading != port and heading in names) or taken.setdefault(at, port) != port:
            other = heading if heading in names else taken[at]
            raise InputError(
                f"{header.place}: the column {quoted(heading)} could be {port} or {other}. "
                "Give each input a column with its exact name."
            )
        part = re.search(r"\[(\d{1,9})(?::(\d{1,9}))?\]$", heading)
        if part and abs(int(part[1]) - int(part[2] or part[1])) + 1 < widths.get(port, 0):
            raise InputError(
                f"{header.place}: the column {quoted(heading)} holds only a part of {port}. "
                f"Give all its {widths[port]} bits in one column."
            )


def _column(
    header: Header, port: Port, cells: pa.Array, lines: Ints, base: int | None
) -> np.ndarray:
    """(bits, rows), with the least significant first."""
    heading = quoted(header.headings(port.name)[0])
    try:
        texts, codes = distinct(cells.cast(pa.string()).fill_null(""))
    except pa.ArrowException:
        raise InputError(f"{header.place}: column {heading} holds {cells.type} values.") from None

    def refusal(code: int, why: str) -> InputError:
        place, text = header.sheet.at(lines[np.argmax(codes == code)]), texts[code].strip()
        what = f"{quoted(text)} {why}" if text else "the cell is empty. Fill it in."
        return InputError(f"{place}, column {heading}: {what}")

    size, packed = -(-port.width // 8), bytearray()
    for code, text in enumerate(texts):
        try:
            packed += bits_of(text, port, base).to_bytes(size, "little")
        except ValueError as error:
            raise refusal(code, str(error)) from None
    if header.sheet.format == "Excel" and base in (None, 10):
        tails = {i: long[1] for i, text in enumerate(texts) if (long := _PAST_EXCEL.match(text))}
        if tails and not "".join(tails.values()).strip("0"):
            why = "may have been rounded, as Excel keeps 15 digits. Write it with 0x."
            raise refusal(min(tails), why)
    table = np.frombuffer(packed, np.uint8).reshape(-1, size)
    return np.unpackbits(table[codes].T, axis=0, count=port.width, bitorder="little").astype(bool)


def _doubts(name: str, bits: np.ndarray) -> list[str]:
    changes = np.flatnonzero((bits[:, 1:] != bits[:, :-1]).any(axis=0))
    if not len(changes):
        return [f"Warning: every row of {name} has the same inputs."]
    if len(changes) >= 16 and (step := int(np.gcd.reduce(np.diff(changes)))) > 1:
        return [
            f"Warning: the inputs in {name} change only every {step} rows. Each row counts as a "
            "cycle. If a cycle has several, such as one for each clock edge, keep one of them."
        ]
    if bits.shape[1] < _FEW_ROWS:
        return [f"{name} has only {bits.shape[1]} rows, so power may not be typical."]
    return []
