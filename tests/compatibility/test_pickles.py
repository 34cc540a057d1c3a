"""Pickles that a release made open with the answers that it gave, and so do today's.

Each folder of fixtures is named after the commit that made it, from the networks in `examples`.
"""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from tests.compatibility.answers import answers

PICKLES = sorted((Path(__file__).parent / "fixtures").glob("pickles_*/*.pickle"))


def assert_same(got, want, where="the answers"):
    if isinstance(want, dict):
        assert got.keys() == want.keys(), where
        for key in want:
            assert_same(got[key], want[key], f"{where}, {key}")
    elif isinstance(want, list):
        assert len(got) == len(want), where
        for i, pair in enumerate(zip(got, want, strict=True)):
            assert_same(*pair, f"{where}, {i}")
    else:
        assert got == (pytest.approx(want, rel=1e-8, abs=1e-10) if isinstance(want, float) else want), where


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_pickle_gives_its_answers_and_can_be_stored_again(path):
    recorded = json.loads(path.with_suffix(".json").read_text())
    stored = pickle.loads(path.read_bytes())
    assert_same(answers(stored), recorded)
    assert_same(answers(pickle.loads(pickle.dumps(stored))), recorded)


def test_a_pickle_opens_in_a_process_that_has_imported_nothing():
    path = next(path for path in PICKLES if path.stem == "report")
    code = f"import pickle; print(pickle.load(open({str(path)!r}, 'rb')))"
    assert "clinic" in subprocess.check_output([sys.executable, "-c", code], text=True)
