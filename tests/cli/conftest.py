"""A folder with the example networks, and a way to run a command in it."""

from pathlib import Path

import pytest

import pdg_bridge as pb
from pdg_bridge._cli import main
from tests.merging.models import examples


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name, model in examples().items():
        pb.save(model, tmp_path / f"{name}.json")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    """Return a function that runs a command, checks its status, and gives its output and its errors."""

    def call(*arguments, status=0, config=None):
        if config is not None:
            Path("merge.toml").write_text(config, encoding="utf-8")
            arguments = (*arguments, "--config", "merge.toml")
        returned = main(arguments)
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return printed

    return call
