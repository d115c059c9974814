import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretolab.errors import InputError
from paretolab.io import user_table
from paretolab.io.user_table import Column, read_user_table

COLUMNS = [Column("x"), Column("y", ["north"]), Column("id", ["name"], required=False, text=True)]


def read(folder, text, encoding="utf-8"):
    (folder / "t.csv").write_bytes(text.encode(encoding))
    return read_user_table(folder / "t.csv", COLUMNS, max_rows=3, headless=("x", "y"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,2\n-3,40\n",
        "Stops, by x and y\r\n\r\nY (km);X [km];;\r\n2;1,5;;\r\n;;;\r\n4e1;\N{MINUS SIGN}3;;",
        'note, " X ",North\n"a, b",1.5,2\nnote, " X ",North\n,-3,40\n',
        "x\ty\n1,5\t2\n# a comment\n-3\t40\n",
        "The x and y of stops\n# x y\n  1.5   2\n-3 40\n",
        "1.5, 2\n-3, 40\n",
        "# stops\n1,5 2\n-3 40\n",
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding).numbers == {"x": [1.5, -3], "y": [2, 40]}


def test_labels_stay_text_and_rows_know_their_lines(tmp_path):
    table = read(tmp_path, "Name,x,y,colour\n007,1,2,red\n\n#8,3,4,blue\n")
    assert (table.texts, table.ignored) == ({"id": ["007", "#8"]}, ["colour"])
    assert table.where(1).endswith("t.csv, line 4")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "the file is empty"),
        ("x,y\n", "no rows"),
        ("title\nx,z\n1,2\n", "line 2: there is no column 'y'"),
        ("lat,lon\n1,2\n", "line 1: 'lat,lon' is not a header"),
        ("1,2,3\n", "line 1: '1,2,3' is not a header"),
        ("x,y,X\n1,2,3\n", "two columns are named 'x'"),
        ("x,y\n1,2\n1,5,2,5\n", "line 3: the row has 4 values"),
        ("x y z\n1 2\n", "line 2: the row has 2 values"),
        ("x,y\n1,nan\n", "line 2: y is 'nan'"),
        ("id,x,y\n,1,2\n", "line 2: id is empty"),
        ('x,y\n"1,234",5\n', "decimal mark or separate thousands"),
        ("x,y\n" + "1,2\n" * 4, "line 5: the table may have at most 3 rows"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_large_file_or_a_folder_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(user_table, "MAX_BYTES", 5)
    with pytest.raises(InputError, match="8 bytes, and the limit is 5"):
        read(tmp_path, "x,y\n1,2\n")
    with pytest.raises(InputError, match="Name a file"):
        read_user_table(tmp_path, COLUMNS, max_rows=1)


@given(st.lists(st.sampled_from(["x", "y", "x,y\n", "1", *',; \t\n"#.\0']), max_size=20))
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, pieces):
    folder = tmp_path_factory.mktemp("any")
    try:
        table = read(folder, "".join(pieces))
    except InputError as error:
        assert str(error).startswith(str(folder))
    else:
        assert len(table.numbers["x"]) == len(table.numbers["y"]) == len(table) > 0
