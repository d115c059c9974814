"""A fault in a user's class is named by its line."""

import pytest

from paretolab.errors import InputError
from paretolab.study.loading import load_class
from paretolab.study.method import Method


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("faulty:Mine", "x = 1\ny = z\n", r"\(faulty.py, line 2: NameError: .*\)\.$"),
        ("faulty:Mine", "x = 1\ny = (\n", r"SyntaxError: .*faulty.py, line 2\)\)\.$"),
        ("faulty.py:Mine", "", "Name its module, as in 'faulty:Mine'"),
        ("absent:Mine", "", "Its module must be installed"),
        ("__main__:Mine", "", "Move it to a module"),
    ],
)
def test_fault_is_named(tmp_path, monkeypatch, name, text, message):
    (tmp_path / "faulty.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=message):
        load_class(name, Method)
