import numpy as np
import pandas as pd
import pytest

from paretolab.errors import InputError
from paretolab.io.tables.matrix import read_matrix
from paretolab.io.tables.roles import ColumnMapping

TIMES = [[0, 12, np.nan], [14, 0, 9.5], [30, 8, 0]]
PAIRS = "yard,yard,0\nyard,A,12\nA,yard,14\nA,A,0\nA,7,9.5\n7,yard,30\n7,A,8\n7,7,0\n"


def read(folder, content, **columns):
    (folder / "m").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_matrix(folder / "m", ColumnMapping(columns), max_places=3)


def test_a_square_and_a_list_of_pairs_read_alike(tmp_path):
    frame = pd.DataFrame(TIMES, columns=["yard", "A", "7"])
    frame.insert(0, "from", frame.columns)
    for content, columns in (
        ("Minutes\n;7;yard;A\nyard;;0;12\nA;9,5;14;0\n7;0;30;8\n", {}),
        (frame.to_parquet(), {}),
        ("From,To,Duration (min)\n" + PAIRS, {}),
        ("from,to,min\n" + PAIRS, {}),
        ("From,To,Miles\n" + PAIRS, {}),
        ("a,b,c\n" + PAIRS, {"from": "a", "to": "b", "time": "c"}),
    ):
        matrix = read(tmp_path, content, **columns)
        assert matrix.names == ["yard", "A", "7"]
        np.testing.assert_array_equal(matrix.values.toarray(), np.nan_to_num(TIMES))
        assert matrix.values.nnz == 5 and not matrix.is_complete


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b\na,0,1\n", "no row for 'b'"),
        (",a,b\na,0,1\na,0,1\nb,1,0\n", "'a' is named twice"),
        (
            "from,to,time\na,b,1\na,b,2\nb,a,1\n",
            "line 2: another row gives this pair another value",
        ),
        ("u,v,time,oneway\na,b,1,yes\nb,c,1,no\nc,a,1,\n", "line 4: oneway is empty"),
        ("from,to,time\na,b,1\nc,d,2\n", "at most 3 places"),
        ("a,b,c\n" + PAIRS, "no column 'from'"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("mark", "back", "note"),
    [("yes", [0, 2], "both ways"), ("no", [1, 0], "one way"), ("", [0, 0], "one way")],
)
def test_an_empty_oneway_is_the_kind_of_road_that_is_not_marked(tmp_path, mark, back, note):
    matrix = read(tmp_path, f"from,to,time,oneway\na,b,1,{mark}\nb,c,2,\n")
    assert matrix.values.toarray().diagonal(-1).tolist() == back
    assert matrix.notes[0].endswith(f"is taken to go {note}.")


def test_a_missing_way_does_not_turn_thousands_into_fractions(tmp_path):
    matrix = read(tmp_path, "from;to;time\na;b;950\nb;c;1.200\nc;a;\n")
    assert matrix.values.data.tolist() == [950, 1200]
