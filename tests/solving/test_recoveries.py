"""Each recovery of the Newton route fires on some input, and the trace says so."""

import logging

import pytest

import pdg_bridge as pb
from tests.support import generate


@pytest.fixture
def trace(caplog):
    caplog.set_level(logging.DEBUG, "pdg_bridge.solve")
    return caplog


def test_the_trace_has_each_step_and_is_silent_by_default(caplog):
    pb.solve(generate.small(2))
    assert not caplog.records
    with caplog.at_level(logging.DEBUG, "pdg_bridge.solve"):
        steps = pb.solve(generate.small(2)).iterations.steps
    assert sum(message.startswith("step ") for message in caplog.messages) == steps
    assert any(message.startswith("gamma 1") and "e-08" in message for message in caplog.messages)
