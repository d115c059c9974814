import gzip
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from liberty import liberty

from paretolab.circuit.library.liberty import scanning
from paretolab.circuit.library.liberty.reader import library_of
from paretolab.circuit.library.liberty.selection import trimmed
from paretolab.circuit.library.liberty.syntax import (
    Group,
    liberty_text,
    parse_liberty,
    read_liberty,
)
from paretolab.errors import InputError

UNTIDY = r"""/* a { comment */ // and ( another
library("my lib") {
  comment : "http://host/* not a comment */; }" ;
  area : 1.5 /* no semicolon */
  cell (X) { values ( "1, 2", \
                      "3, 4" ) ; };
  function : "A \
+ B";
}
"""


def unnumbered(group):
    return replace(group, line=0, groups=[unnumbered(child) for child in group.groups])


def test_comments_strings_and_continued_lines():
    library = parse_liberty(UNTIDY, "x.lib")
    (cell,) = library.groups
    assert (library.name, library.line, cell.name, cell.line) == ("my lib", 2, "X", 5)
    assert library.get("comment") == "http://host/* not a comment */; }"
    assert (library.get("area"), library.get("function")) == ("1.5", "A + B")
    assert cell.arguments("values") == [["1", "2", "3", "4"]]


SAVED = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "latin-1": lambda text: ("/* © */" + text).encode("latin-1"),
}


@pytest.mark.parametrize("how", SAVED)
def test_however_a_file_is_saved_it_reads_the_same(tmp_path, how):
    (tmp_path / "x.lib").write_bytes(SAVED[how](UNTIDY))
    assert read_liberty(tmp_path / "x.lib") == parse_liberty(UNTIDY, "x.lib")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "x.lib: this is not a Liberty file"),
        (b"module top; endmodule", "x.lib: this is not a Liberty file"),
        (b"library (a) {\n cell (b) {\n", "x.lib: the file ends inside the 'cell' group of line 2"),
        (b"library (a) {\n\n area 3;\n}", "x.lib, line 3: 'area 3;' is not a whole Liberty"),
        (b"library (a) {\n}\n}", "x.lib, line 3: '}' is not a whole Liberty"),
        (b"library (a) {} library (b) {}", "exactly one 'library' group"),
        (b"library (a) {\n" + b"g () {\n" * 99, "x.lib, line 32: groups nest deeper than 32"),
        (gzip.compress(liberty().encode(), mtime=0)[:-20], "x.lib: it is gzipped, but cut"),
    ],
    ids=range(8),
)
def test_damaged_file_is_named_with_place_and_cause(tmp_path, data, message):
    (tmp_path / "x.lib").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_liberty(tmp_path / "x.lib")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_size_limit_counts_the_unpacked_text(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(scanning, "MAX_BYTES", 10**6)
    (tmp_path / "x.lib").write_bytes(pack(b"library (a) {}" + b" " * 10**6))
    with pytest.raises(InputError, match=r"limit .*1,000,000"):
        read_liberty(tmp_path / "x.lib")


_words = st.text("abXY_01", min_size=1, max_size=4)
_values = _words | st.text("a1 ,;:(){}/*", max_size=8).map('"{}"'.format)


def _groups(children, kinds=_words):
    return st.builds(
        Group,
        kind=kinds,
        name=_words | st.just(""),
        attributes=st.dictionaries(_words, _values, max_size=3),
        lists=st.lists(st.tuples(_words, _values), max_size=2),
        groups=children,
    )


@given(_groups(st.lists(_groups(st.lists(_groups(st.just([])))), max_size=3), st.just("library")))
def test_written_groups_read_back(library):
    assert unnumbered(parse_liberty(liberty_text(library), "x.lib")) == library


@settings(max_examples=200)
@given(
    st.integers(0, len(liberty())), st.integers(0, 12), st.text('{}();:",\\/* \n0-eA', max_size=3)
)
def test_a_damaged_library_is_read_or_refused_by_name(start, length, inserted):
    text = liberty()[:start] + inserted + liberty()[start + length :]
    try:
        library = library_of({"x.lib": trimmed(parse_liberty(text, "x.lib"))})
    except InputError as error:
        assert str(error).startswith("x.lib")
    else:
        assert len(library.cells) == 3
