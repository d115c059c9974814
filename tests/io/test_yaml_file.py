import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from paretolab.errors import InputError
from paretolab.io.yaml_file import read_yaml

BOMB = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(30))
LADDER = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(300))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("yaml") / "c.yaml"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_yaml(path)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_read_alike(read, encoding, newline):
    text = "a: é\nb:\n  - 1\n".replace("\n", newline)
    assert read(text.encode(encoding)) == {"a": "é", "b": [1]}


def test_no_break_spaces_of_pasted_text_count_as_spaces(read):
    text = "a:\n\xa0\xa0- b:\xa01\xa0# one\n\xa0 -\xa0[c,\xa0d\xa0e]\xa0\n"
    assert read(text) == {"a": [{"b": 1}, ["c", "d\xa0e"]]}


def test_scalars_mean_what_they_look_like(read):
    values = read("[1e-3, 010, 50_000, no, true, 1:30, 2024-01-01, ~, {1: a}]")
    assert values == [0.001, 10, 50_000, "no", True, "1:30", "2024-01-01", None, {"1": "a"}]


def test_merged_keys_may_be_overridden(read):
    assert read("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}")["b"] == {"x": 1, "y": 3}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\nb: 2\na: 3", "line 3: 'a' is already set on line 1"),
        ("a:\n\tb: 1", "line 2: there is a tab"),
        ("```yaml\na: 1\n```", "line 1: ``` is Markdown"),
        ("a: [1, 2\nb: 3", "line 2: .* from line 1"),
        (b"\xef\xbb\xbfa: caf\xe9", "line 1: this is not UTF-8"),
        (b"\x89PNG\r\n\x1a\n\0\0", "this is not text"),
        ("a: !!python/name:os.getcwd", "line 1: tags"),
        ("a: &a [*a]", "line 1: \\*a names nothing"),
        ("[a]: 1", "line 1: a key must be a plain word"),
        ("[" * 100_000, "nest at most 32"),
        (LADDER, "nest at most 32"),
        (BOMB, "at most 100,000 values"),
        ("#" * 1_000_001, "at most 1,000,000 characters"),
    ],
    ids=range(13),
)
def test_unusable_file_is_explained(read, content, message):
    with pytest.raises(InputError, match=f"c.yaml.*{message}"):
        read(content)


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers(-99, 99) | st.floats(allow_nan=False),
        lambda inner: st.lists(inner) | st.dictionaries(st.text("abc", min_size=1), inner),
        max_leaves=10,
    )
)
def test_reads_what_pyyaml_writes(read, value):
    assert read(yaml.safe_dump(value)) == value


@given(st.text("a1:-[]{},&*<!|>'\"#? \n\t", max_size=20))
def test_any_text_is_read_or_explained(read, text):
    try:
        assert isinstance(read(text), dict | list | str | int | None)
    except InputError as error:
        assert "c.yaml, line " in str(error)
