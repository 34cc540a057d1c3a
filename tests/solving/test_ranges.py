"""Ranges and events in `solve`, by both routes."""

import math

import numpy as np
import pytest

import pdg_bridge as pb
from tests.support import generate
from tests.support.oracle import FullJoint
from tests.support.precise import precise_joint

pytestmark = pytest.mark.filterwarnings("ignore:The conic route proves", "error::RuntimeWarning")


def joint(solution):
    return solution.query(list(solution.variables)).values


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("gamma", [0, 0.3])
def test_ranges_match_the_precise_optimum(seed, gamma):
    pdg, full = generate.with_ranges(seed)
    best = precise_joint(full, gamma)
    value = full.score(best, gamma)[0]
    for method, tolerance in ("newton", 1e-7), ("conic", 1e-5):
        solution = pb.solve(pdg, gamma, method)
        assert solution.bounds[0] - 1e-9 <= value <= solution.bounds[1] + 1e-9
        assert solution.inconsistency == pytest.approx(value, abs=tolerance)
        assert joint(solution) == pytest.approx(best, abs=1e-5 if method == "newton" else 2e-3)


@pytest.mark.parametrize("gamma", [0, 1])
@pytest.mark.parametrize("beta", [1, math.inf])
def test_a_range_that_holds_changes_nothing(gamma, beta):
    pdg = generate.empty([2, 3])
    pdg.add_arc("X0", [0.3, 0.7])
    pdg.add_arc("X1", [[0.2, 0.3, 0.5], [0.6, 0.3, 0.1]], "X0")
    before = joint(pb.solve(pdg))
    pdg.believe({"X0": 0}, between=(0.1, 0.9), given={"X1": [1, 2]}, beta=beta)
    pdg.believe({"X1": 1}, between=(0.3, 1), beta=beta)
    solution = pb.solve(pdg, gamma)
    assert solution.inconsistency == pytest.approx(0, abs=1e-12)
    assert joint(solution) == pytest.approx(before, abs=1e-8)


@pytest.mark.parametrize("method", ["newton", "conic"])
@pytest.mark.parametrize(("between", "expected"), [((0.7, 0.9), 0.7), ((0, 0.2), 0.2), ((0.4, 0.6), 0.5)])
def test_at_the_limit_a_range_binds_the_tie_break(method, between, expected):
    pdg = generate.empty([2])
    pdg.believe({"X0": 0}, between=between)
    assert pb.solve(pdg, method=method).query("X0")[0] == pytest.approx(
        expected, abs=1e-3 if method == "conic" else 1e-6
    )


@pytest.mark.parametrize(("table", "cost"), [([1, 0], 0), ([0, 1], -math.log(0.8))])
def test_a_range_on_an_event_that_is_certain_or_impossible(table, cost):
    pdg = generate.empty([2])
    pdg.add_arc("X0", table)
    belief = pdg.believe({"X0": 0}, between=(0.2, 1))
    assert pb.solve(pdg).inconsistency == pytest.approx(cost, abs=1e-9)
    pdg.reweight_arc(belief, beta=math.inf)
    assert pb.solve(pdg).inconsistency == (math.inf if cost else pytest.approx(0, abs=1e-9))


@pytest.mark.parametrize(("other", "expected"), [((0.3, 0.5), 0.3), ((0.31, 0.5), None)])
def test_hard_ranges_that_touch_or_miss(other, expected):
    pdg = generate.empty([2])
    for between in (0.1, 0.3), other:
        pdg.believe({"X0": 0}, between=between, beta=math.inf)
    solution = pb.solve(pdg)
    assert solution.query("X0")[0] == pytest.approx(expected) if expected else solution.inconsistency == math.inf


def test_a_range_costs_what_its_nearest_end_costs():
    ranged, pointed = generate.small(2), generate.small(2)
    ranged.believe({"X0": 0}, between=(0.95, 0.99), given={"X1": [0, 1]})
    pointed.believe({"X0": 0}, 0.95, given={"X1": [0, 1]})
    first, second = pb.solve(ranged, 0.5), pb.solve(pointed, 0.5)
    assert np.allclose(joint(first), joint(second), atol=1e-9)
    assert first.gradients()[-1].beta == pytest.approx(second.gradients()[-1].beta)
    assert first.inconsistency == pytest.approx(
        FullJoint(generate.small(2)).score(joint(first), 0.5)[0] + first.gradients()[-1].beta
    )


@pytest.mark.parametrize("call", [pb.solve, pb.bounds])
def test_a_comparison_is_sent_to_revise(call):
    pdg = generate.small(2)
    pdg.compare({"X0": 0}, given={"X1": 0}, against={"X1": 1})
    with pytest.raises(pb.ModelError, match="revise"):
        call(pdg)
