import gzip
import random

import pytest

from paretolab.errors import InputError
from paretolab.io import text
from paretolab.io.text import check_file_size, read_lines

WESTERN = ["Müller", "Möller", "José", "Ærø", "São", "Œuvre", "Straße", "É", "5 €", "20 °C", "a"]
OTHERS = ["Łódź", "Вига", "堤八", "アザ", "잠륑", "✅"]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
def test_names_are_spelt_right_in_a_few_rows(tmp_path, encoding):
    rng, names = random.Random(0), WESTERN + OTHERS * (encoding != "cp1252")
    for _ in range(60):
        lines = ["id,x", *(f"{rng.choice(names)},{row}" for row in range(rng.randint(1, 5)))]
        (tmp_path / "t").write_bytes(rng.choice(["\n", "\r\n", "\r"]).join(lines).encode(encoding))
        assert list(read_lines(tmp_path / "t")) == lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "cp1252"])
def test_the_only_accent_may_come_after_many_blocks(tmp_path, encoding):
    lines = ["plain,1"] * 40_000 + ["Möller,2"]
    (tmp_path / "t").write_bytes(gzip.compress("\r\n".join(lines).encode(encoding)))
    assert list(read_lines(tmp_path / "t")) == lines


def test_limits_hold_for_what_a_file_unpacks_to(tmp_path, monkeypatch):
    (tmp_path / "t").write_bytes(gzip.compress(b"a\n" + b"b" * 300_000))
    with pytest.raises(InputError, match="unpacked, it is larger than the limit of 5,000 bytes"):
        check_file_size(tmp_path / "t", 5000)
    monkeypatch.setattr(text, "MAX_LINE_CHARACTERS", 200_000)
    with pytest.raises(InputError, match="line 2: a line may have at most 200,000"):
        list(read_lines(tmp_path / "t"))
