import io
import zipfile

import openpyxl
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from paretolab.errors import InputError
from paretolab.io.tables.reader import read_user_table
from paretolab.io.tables.roles import ColumnMapping, Role

FORMS = [[Role("x"), Role("y", also=["north"]), Role("id", "id", ["name"], required=False)]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "t.csv"

    def read(content, columns=None, **limits):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        mapping = ColumnMapping.of(columns, FORMS)
        return read_user_table(path, FORMS, mapping, max_rows=4, headless=True, **limits)

    return read


def points(table):
    return table.column("x").tolist(), table.column("y").tolist()


def workbook(**sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,2\n-3,40\n",
        "PAR1,x,y\n7,1.5,2\n8,-3,40\n",
        "Stops, by x and y\r\n\r\nY (km);X [km];;\r\n2;1,5;;\r\n;;;\r\n4e1;\N{MINUS SIGN}3;;",
        'note, " X ",North\n"a, b",1.5,2\nnote, " X ",North\n,-3,40\n',
        'note,"x\n(m)",y,\n"a\n\nb",1.5,2\n6" pipe,-3,40,,,\n\x1a',
        'x,y,"note\n1.5,2,a\n-3,40,"b"\n',
        "x\ty\n1,5\t2\n# a comment\n-3\t40\n",
        "The x and y of stops\n# x y\n  1.5   2\n# x y\n-3 40\n",
        "1.5, 2\n-3, 40\n",
        "# stops\n1,5 2\n-3 40\n",
        "```csv\nx|y\n(m)|(m)\n1.5 m|2\n-3m|\uff140\n```\n",
        'id,x,y\na,$1.50,200%\nb,($3.00),"4,000.0%"\nTotal,($1.50),\n',
    ],
)
def test_a_table_reads_alike_however_it_was_typed(read, text):
    assert points(read(text)) == ([1.5, -3], [2, 40])


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('x,y\n"1,234",0\n"5,678.5",0\n', [1234, 5678.5]),
        ("x;y\n1.234;0\n1.000.000;0\n", [1234, 1e6]),
        ("x;y\n1\xa0234,5;0\n1'000;0\n", [1234.5, 1000]),
        ("x;y\n950;0,5\n1.075;0\n", [950, 1075]),
        ('x,y\n950,0\n"1,200",0\n"1,075",0\n', [950, 1200, 1075]),
        ("x;y\n950;0\n1,075;0\n", [950, 1.075]),
        ("x;y\n2.000;0\n1.075;0\n", [2, 1.075]),
        ("x,y\n950,0\n1.075,0\n", [950, 1.075]),
    ],
)
def test_the_whole_table_shows_which_mark_separates_thousands(read, text, values):
    assert points(read(text))[0] == values


def test_names_stay_text_and_rows_know_their_lines(read):
    table = read('Name,x,y,colour\n007,1,2,"red\nor pink"\n\n#8,3,4,blue\n')
    assert table.ids["id"].of_rows() == ["007", "#8"]
    assert table.notes == ["t.csv has columns that are not used: 'colour'."]
    assert table.where(1).endswith("t.csv, line 5")


def test_every_line_that_is_left_out_is_named(read):
    table = read("Survey\nid,x,y\n,m,m\na,1,2\n# b\nid,x,y\n# c,3,4\nSum,4,6\n")
    assert table.ids["id"].of_rows() == ["a", "# c"]
    assert table.notes == [
        "t.csv starts at line 2; the text above is taken as a title.",
        "t.csv, line 6: left out as a repeat of the header.",
        "t.csv, line 5: left out as a comment.",
        "t.csv, line 7: read as data in spite of the #, since the cells are filled.",
        "t.csv, line 3: taken as the columns' units.",
        "t.csv, line 8: left out as a row of totals.",
    ]


@pytest.mark.parametrize(
    ("one", "other", "names", "noted"),
    [
        ("Zoë B", "\xa0Zoe\u0308\xa0B\u200b ", 1, False),
        ("pump-a", "Pump A.", 2, True),
        ("7", "7.0", 2, True),
        ("1-12", "11-2", 2, False),
        ("-1", "1", 2, False),
    ],
)
def test_ids_that_look_alike(read, one, other, names, noted):
    table = read(f"id,x,y\n{one},0,0\n{other},1,1\n")
    assert (len(table.ids["id"].names), bool(table.notes)) == (names, noted)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "the file is empty"),
        ("x,y\n", "no rows"),
        ("title\nx,z\n1,2\n", "line 2: there is no column 'y'. The headings are 'x', 'z'"),
        ("A list of our stops\nlat;lon\n1,5;2,5\n", "line 2: .* headings are 'lat', 'lon'"),
        ("1,2,3\n", "line 1: there is no header"),
        ("x,y,X\n1,2,3\n", "two columns are named 'x'"),
        ("x,y\n1,2\n1,5,2,5\n", "line 3: the row has 4 values"),
        ("x y z\n1 2\n", "line 2: the row has 2 values"),
        ('x,y,z\n1,2,"a\n3,4,b\n5,6,"c"\n', "line 2: the row is not valid CSV"),
        ("x,y\n1,nan\n", "line 2: y is 'nan'"),
        ("x,y\nn/a,n/a\n1,2\n", "line 2: x is 'n/a'"),
        ("x,y\n####,1\n", "line 2: x is '####'"),
        ("x,y\n5k,1\n", "line 2: x is '5k'"),
        ("id,x,y\n,1,2\n", "line 2: id is empty"),
        ("id,x,y\nM\ufffdller,1,2\n", "line 2: .* has lost some letters"),
        ('x,y\n"1,234",5\n', "decimal mark or separate thousands"),
        ('x,y\n950,0\n"1,075",0\n', "line 3: the comma in '1,075' could be"),
        ("x;y\n52.123;0,5\n", r"both a point \(line 2\) and a comma"),
        ("x,y\n1 km,0\n5 m,0\n", "line 2: x is in km here, but not in every row"),
        ("x (m),y\n1 km,0\n", "line 2: .* is in km, but"),
        ("x,y\n" + "1,2\n" * 5, "line 6: the table may have at most 4 rows"),
        (b"PK\x03\x04 and no more", "cannot be read as an .xlsx workbook"),
        (b"\xd0\xcf\x11\xe0", "an .xls workbook"),
    ],
)
def test_a_mistake_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_mapping_that_a_refusal_prints_works_once_it_is_filled_in(read, tmp_path):
    text = "Name,Right,Northing: UTM\na,1,2\n"
    with pytest.raises(InputError) as refusal:
        read(text)
    (start,) = (line for line in str(refusal.value).splitlines() if "columns: {" in line)
    assert yaml.safe_load(start) == {"columns": {"x": "HEADING", "y": "HEADING", "id": "Name"}}
    filled = start.replace("HEADING", "right", 1).replace("HEADING", '"Northing: UTM"')
    (tmp_path / "columns.yaml").write_text(filled)
    assert points(read(text, str(tmp_path / "columns.yaml"))) == ([1], [2])


def test_a_mapping_overrules_the_usual_headings(read):
    assert points(read("x,y,north\n1,2,3\n", {"x": "y"})) == ([2], [3])
    with pytest.raises(InputError, match=r"no column 'x \(km\)'"):
        read("x (m),y\n1,2\n", {"x": "x (km)"})
    with pytest.raises(InputError, match=r"no role 'idd'\. Did you mean 'id'"):
        read("x,y\n1,2\n", {"idd": "x"})


def test_a_workbook_is_read_from_its_first_sheet_with_the_table(read):
    table = [[], [None, "x", "y"], [None, 950, "2"], [], [None, 1.075, 1 / 3]]
    found = read(workbook(About=[["Our stops"]], May=table, June=table))
    assert points(found) == ([950, 1.075], [2, 1 / 3])
    assert found.where(1).endswith("t.csv, sheet 'May', row 5")
    assert found.notes == ["t.csv: only sheet 'May' is read, and not the table in sheet 'June'."]
    with pytest.raises(InputError, match="row 2: y is '#DIV/0!'"):
        read(workbook(May=[["x", "y"], [1, "#DIV/0!"]]))


def test_a_large_file_or_a_folder_is_refused_unread(read, tmp_path):
    with pytest.raises(InputError, match=r"t\.csv: the table may have at most 4 rows"):
        read(pd.DataFrame({"x": range(5), "y": range(5)}).to_parquet())
    with pytest.raises(InputError, match="1,004 bytes, and the limit is 1,000"):
        read("x,y\n" + "1,2\n" * 250, max_bytes=1000)
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2000)
    with pytest.raises(InputError, match="unpacked, it is larger than the limit"):
        read(file.getvalue(), max_bytes=1000)
    with pytest.raises(InputError, match="Name a file"):
        read_user_table(tmp_path, FORMS, ColumnMapping(), max_rows=1)


@given(st.lists(st.sampled_from(["x", "y", "x,y\n", "1", *',; \t\n"#.\0']), max_size=20))
def test_any_text_gives_a_table_or_a_message(read, pieces):
    try:
        table = read("".join(pieces))
    except InputError as error:
        assert "t.csv" in str(error)
    else:
        assert len(table.column("x")) == len(table.column("y")) == len(table) > 0
