"""Bounds on the inconsistency, computed from a solver's numbers and never from its status."""

import math
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Floats
from pdg_bridge._model.score import divergence_terms
from pdg_bridge._passes.interface import Calibration
from pdg_bridge._solvers.dual import Dual, evaluate, shifted
from pdg_bridge._solvers.program import Program
from pdg_bridge._solvers.terms import NEAR_ONE, leeway

_ROUNDING = 1e-15  # relative error allowed for in each term of a sum


class Certificate(NamedTuple):
    """The score of a distribution, and the interval that holds the least score."""

    score: float
    lower: float
    upper: float
    residual: float  # the largest |mu(s,t) - mu(s) p(t|s)| on a hard arc


def certify(program: Program, gamma: float, mu: Calibration, lower: float, multipliers: Floats) -> Certificate:
    """Put a lower bound beside the score of mu, which is an upper bound. `gamma` is 0 for 0+.

    Hard arcs are met only to a residual, so mu can score a little less than any feasible distribution. The
    multipliers, gamma u, price that to first order. This part of the upper bound is an estimate.
    """
    mass = mu.mass
    value, nearest = score(program, gamma, mu), np.exp(program.nearest(mass))
    expected = program.row_sums(mass) * nearest
    miss = np.where(program.hard, mass - expected, 0.0)
    price = np.abs(np.add.reduceat(miss * multipliers, program.first_entry[:-1])).sum()
    # A row that is all but met is scored to second order, so its rounding shrinks with its misfit.
    misfit = np.abs(mass - expected) + mass * np.minimum(1.0, np.abs(program.log_total) / NEAR_ONE)
    size = (program.soft_beta * misfit + gamma * (1 + program.alpha) * mass) @ (1 - program.log_p)
    rounding = _ROUNDING * float(size + mass @ (np.abs(multipliers) + program.unit * (1 - program.log_p)))
    lower = float(lower - rounding if gamma else max(lower - rounding, 0.0))
    value = max(value, lower)
    return Certificate(value, lower, value + float(price) + rounding, float(np.abs(miss).max()))


def score(program: Program, gamma: float, mu: Calibration) -> float:
    """Return OInc + gamma SInc, counting hard arcs as met."""
    mass = mu.mass
    row_mass = program.row_sums(mass)
    total = float(program.soft_beta @ (divergences(mass, row_mass, program.nearest(mass)) - mass * program.log_total))
    if gamma:
        total -= gamma * float(program.alpha @ divergence_terms(mass, row_mass, np.zeros(len(mass))) + mu.entropy())
    return total


def divergences(mass: Floats, row_mass: Floats, log_p: Floats) -> Floats:
    """Return parts of KL(mu(S,T) || p mu(S)) that are never negative, so that a huge beta magnifies no cancellation.

    Each is mu(s,t) d - mu(s,t) + mu(s) p(t|s), where d = log(mu(t|s) / p(t|s)).
    """
    reached = mass > 0
    d = np.log(np.divide(mass, row_mass, out=np.ones(len(mass)), where=reached)) - log_p
    near = reached & (np.abs(d) < 1)
    return np.where(near, mass * (d + np.expm1(-np.where(near, d, 0.0))), mass * (d - 1) + row_mass * np.exp(log_p))


def lower_bound(dual: Dual, u: Floats) -> float:
    """Return -gamma F(u), which no score at this gamma is below, whatever u is."""
    return -dual.gamma * evaluate(dual, u).mu.log_z


def limit_lower_bound(dual: Dual, u: Floats) -> float:
    """Return min_x sum_a beta log(r/p), which no OInc is below, whatever u is. A hard arc adds -gamma u."""
    program = dual.program
    price = np.where(program.hard, dual.gamma, program.soft_beta * dual.eps)
    return -program.passes.maximum(price * shifted(dual, u)[0])


def refutes_hard_arcs(dual: Dual, direction: Floats) -> bool:
    """Test a proof that the hard arcs cannot be met, given a dual in which every other arc is frozen.

    Rows of u have mean 0 under p, so E[sum u] = 0 for any mu that meets the hard arcs. There is no such mu if the
    sum is negative at every joint state, even with all that rounding in p could add to each row's mean.
    """
    program = dual.program
    u = shifted(dual, direction)[0]
    u += program.row_sums(leeway(program.conditional) * np.abs(u))
    reach = np.maximum.reduceat(np.abs(u), np.flatnonzero(np.diff(program.term, prepend=-1)))
    return program.passes.maximum(u) < -100 * _ROUNDING * math.fsum(reach)
