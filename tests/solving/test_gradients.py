import math

import numpy as np
import pytest

import pdg_bridge as pb
from tests.support import generate

STEP = 1e-4


def nudged(pdg, gamma, position, direction=0.0, beta=0.0):
    """Return the inconsistency with one arc's logits moved along a direction, and its beta raised."""
    moved = pdg.copy()
    arc = pdg.arcs[position]
    moved.remove_arc(arc)
    if arc.is_partial:
        (cell,) = np.argwhere(~np.isnan(arc.table))
        states = {name: int(i) for name, i in zip(arc.variables, cell, strict=True)}
        p = arc.table[tuple(cell)]
        odds = p / (1 - p) * np.exp((direction + 0 * arc.table)[tuple(cell)])
        event, given = ({name: states[name] for name in end} for end in (arc.targets, arc.given))
        moved.believe(event, odds / (1 + odds), given, beta=arc.beta + beta)
    else:
        table = arc.table * np.exp(direction)
        table /= table.sum(axis=tuple(range(len(arc.given), table.ndim)), keepdims=True)
        moved.add_arc(arc.targets, table, arc.given, alpha=arc.alpha, beta=arc.beta + beta)
    return pb.solve(moved, gamma).inconsistency


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 9])
@pytest.mark.parametrize("gamma", [0.3, "0+"])
def test_gradients_match_finite_differences(seed, gamma):
    pdg, rng = generate.small(seed), np.random.default_rng(seed)
    pdg.add_variable("Leaf", range(2))
    pdg.add_arc("Leaf", generate.random_table(rng, pdg, ["X0"], ["Leaf"]), "X0")
    first = pdg.arcs[0]
    pdg.add_arc(first.targets[::-1], generate.random_table(rng, pdg, first.given, first.targets[::-1]), first.given)
    for position, gradient in enumerate(pb.solve(pdg, gamma).gradients()):
        assert gradient.arc is pdg.arcs[position]
        direction = rng.standard_normal(gradient.arc.table.shape)
        slope = (nudged(pdg, gamma, position, STEP * direction) - nudged(pdg, gamma, position, -STEP * direction)) / (
            2 * STEP
        )
        assert np.nansum(gradient.logits * direction) == pytest.approx(slope, abs=1e-6)
        slope = (nudged(pdg, gamma, position, beta=STEP) - nudged(pdg, gamma, position, beta=-STEP)) / (2 * STEP)
        assert gradient.beta == pytest.approx(slope, abs=1e-6)


def test_an_infinite_inconsistency_has_no_gradients():
    pdg = generate.empty([2])
    pdg.believe("X0", [0.2, 0.8], beta=math.inf)
    pdg.believe("X0", [0.3, 0.7], beta=math.inf)
    with pytest.raises(pb.NoCompromiseError):
        pb.solve(pdg).gradients()
