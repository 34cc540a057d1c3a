"""The convex-concave procedure against a dense search."""

import itertools
import math

import numpy as np
import pytest
from scipy.special import xlogy

import pdg_bridge as pb
from tests.support import generate
from tests.support.oracle import FullJoint

STEPS = 60
GRID = (
    np.array([(*c, STEPS - sum(c)) for c in itertools.product(range(STEPS + 1), repeat=3) if sum(c) <= STEPS]) / STEPS
)


def grid_minimum(pdg, gamma):
    """Return the least score over a grid on all distributions of two binary variables."""
    scores = gamma * xlogy(GRID, GRID).sum(axis=1)
    for alpha, beta, p, entry, row in FullJoint(pdg).arcs:
        mass, given = GRID @ entry.T, GRID @ row.T
        scores += ((beta - gamma * alpha) * (xlogy(mass, mass) - xlogy(mass, given)) - beta * mass * np.log(p)).sum(
            axis=1
        )
    return scores.min()


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("gamma", [1.5, 4])
def test_restarts_find_what_a_dense_search_finds(seed, gamma):
    rng = np.random.default_rng(seed)
    pdg = generate.empty([2, 2])
    for given, targets, beta in [((), ["X0"], 1), (["X0"], ["X1"], 1), (["X1"], ["X0"], rng.choice([0.5, 8]))]:
        pdg.add_arc(targets, generate.random_table(rng, pdg, given, targets), given, beta=beta)
    solution = pb.solve(pdg, gamma, restarts=6)
    assert (solution.method, solution.convex, solution.distance) == ("cccp", False, None)
    assert "may not be the global optimum" in repr(solution)
    assert solution.inconsistency == pytest.approx(FullJoint(pdg).score(solution.query(["X0", "X1"]).values, gamma)[0])
    searched = grid_minimum(pdg, gamma)
    assert solution.bounds[0] <= solution.inconsistency <= searched + 1e-7
    assert solution.inconsistency == pytest.approx(searched, abs=0.05)


def test_it_leaves_a_stationary_maximum():
    pdg = generate.empty([2])
    pdg.add_arc("X0", [0.5, 0.5])
    pdg.add_arc("X0", [0.5, 0.5])
    solution = pb.solve(pdg, 3)
    assert solution.inconsistency == pytest.approx(2 * math.log(2), abs=1e-6)
    assert solution.query("X0").values.max() == pytest.approx(1, abs=1e-6)


def test_restarts_are_seeded_and_never_worse():
    pdg = generate.small(3)
    plain, first, second = (pb.solve(pdg, 6, restarts=n, seed=5) for n in (0, 2, 2))
    assert first.inconsistency == second.inconsistency <= plain.inconsistency
    assert first.residual < 1e-9


def test_what_is_not_convex_is_refused_where_it_cannot_be_solved():
    pdg = generate.empty([2, 2])
    pdg.add_arc("X1", [[0.2, 0.8], [0.6, 0.4]], "X0", beta=0, source="sketch")
    pdg.believe("X1", [0.5, 0.5])
    with pytest.raises(pb.ModelError, match=r"'sketch' has alpha > 0 and beta = 0"):
        pb.solve(pdg)
    with pytest.raises(pb.ModelError, match="not convex"):
        pb.solve(pdg, 1, "conic")
    assert pb.solve(pdg, 1).inconsistency == pytest.approx(-math.log(2), abs=1e-6)
