import sys

import pytest

from paretolab.cli.main import main


@pytest.fixture
def paretolab(monkeypatch, capsys):
    def call(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["paretolab", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        assert stopped.value.code == status
        return capsys.readouterr()

    return call
