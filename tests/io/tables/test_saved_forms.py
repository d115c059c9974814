"""Random tables, saved by other libraries in every form, read back as they were."""

import csv
import gzip
import io
import random
from datetime import datetime, timedelta

import openpyxl
import pandas as pd
import pytest

from paretolab.io.tables import delimited
from paretolab.io.tables.reader import read_user_table
from paretolab.io.tables.roles import ColumnMapping, Role

FORM = [Role("id", "id"), Role("time", "time"), Role("state", stem="obs"), Role("done", "flag")]
OWN = {"id": "Größe, Nr.", "time": "Stamp", "state": ["T (°C)", "load"], "done": "End?"}
WORDS = ["Müller", "Möller", "Ærø", "007", "NA", "1,5", 'a "b"', "c;d|e", "f\tg", "h\ni", "#7"]
TIMES = [
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y/%m/%d %H:%M:%S",
    "%d.%m.%Y %H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p",
    "%d-%b-%y %H:%M:%S",
    "%A, %B %d, %Y %H:%M:%S",
]
EPOCH = datetime(1970, 1, 1)


def random_rows(rng):
    """The first row's day and first number leave no doubt about their form."""
    rows = [["a", datetime(2024, 2, 29), 0.5, 1, False]]
    for _ in range(rng.randrange(30)):
        time = rows[0][1] + timedelta(seconds=rng.randrange(10**8))
        real = float(f"{rng.gauss(0, 1) * 10 ** rng.randint(-9, 9):.{rng.randint(1, 15)}g}")
        rows.append([rng.choice(WORDS), time, real, rng.randint(-9999, 9999), rng.random() < 0.5])
    return rows


def as_text(rng, headings, rows):
    times, marks = rng.choice(TIMES), str.maketrans(*rng.choice([("", ""), (".,", ",.")]))
    spec = rng.choice(["", ","])
    file, end = io.StringIO(), rng.choice(["\n", "\r\n", "\r\r\n"])
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(file, delimiter=rng.choice(",;\t|"), lineterminator=end, quoting=quoting)
    writer.writerows([["Export of März"], []] * rng.randrange(2) + [headings])
    for row in rows:
        cells = [
            cell.strftime(times)
            if isinstance(cell, datetime)
            else format(cell, spec).translate(marks)
            if type(cell) in (int, float)
            else cell
            for cell in row
        ]
        writer.writerows([cells + [""] * rng.choice([0, 0, 0, 2])] + [[]] * (rng.random() < 0.1))
    return file.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def as_parquet(rng, headings, rows):
    frame = pd.DataFrame(rows, columns=headings)
    texts = frame.select_dtypes("str").columns
    return frame.astype(dict.fromkeys(texts, rng.choice(["category", "str"]))).to_parquet()


def as_workbook(rng, headings, rows):
    book, file, margin = openpyxl.Workbook(), io.BytesIO(), [None] * rng.randrange(2)
    for row in [["Export"], []] * rng.randrange(2) + [headings, *rows]:
        book.active.append(margin + row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(("save", "tables"), [(as_text, 60), (as_parquet, 8), (as_workbook, 8)])
def test_a_table_reads_back_from_every_saved_form(tmp_path, monkeypatch, save, tables):
    monkeypatch.setattr("paretolab.io.text._BLOCK_BYTES", 256)
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 512)
    for seed in range(tables):
        rng = random.Random(seed)
        rows, mapped, order = random_rows(rng), rng.random() < 0.5, rng.sample(range(5), 5)
        own = [OWN["id"], OWN["time"], *OWN["state"], OWN["done"]]
        headings = own if mapped else ["ID", "Time", "obs_0", "Obs 1", "done"]
        first, *others = ([row[at] for at in order] for row in [headings, *rows])
        content = save(rng, first, others)
        (tmp_path / "t").write_bytes(gzip.compress(content) if rng.random() < 0.5 else content)

        mapping = ColumnMapping(OWN if mapped else {})
        table = read_user_table(tmp_path / "t", [FORM], mapping, max_rows=100)
        found = zip(
            table.ids["id"].of_rows(),
            (EPOCH + timedelta(seconds=second) for second in table.column("time")),
            *table.numbers["state"].T,
            table.column("done"),
            strict=True,
        )
        assert list(map(list, found)) == rows, seed
