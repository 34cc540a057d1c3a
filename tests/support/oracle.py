"""The score, and its minimum, over the full joint table. Nothing here uses the library's trees or solvers."""

import itertools
import math
import warnings
from fractions import Fraction

import numpy as np


class FullJoint:
    """A PDG as matrices over all of its joint states.

    Each of `arcs` is (alpha, beta, p, entry, row): `entry @ mu` is mu(s,t) and `row @ mu` is mu(s), for each stated
    probability in p. The unstated cells of a partial row count as one more entry. Each of `floors` is
    (beta, low, event, row), and says that `event @ mu` is at least `low * row @ mu`. A caller adds those.
    """

    def __init__(self, pdg):
        self.shape = [variable.size for variable in pdg.variables.values()]
        states = np.array(list(itertools.product(*map(range, self.shape))))
        column = dict(zip(pdg.variables, states.T, strict=True))
        self.arcs, self.floors = [], []
        for arc in pdg.arcs:
            entries = []
            for s in np.ndindex(arc.table.shape[: len(arc.given)]):
                row = np.all(
                    [np.ones(len(states), bool), *(column[n] == i for n, i in zip(arc.given, s, strict=True))], axis=0
                )
                rest = row.copy()
                for t, p in np.ndenumerate(arc.table[s]):
                    if not math.isnan(p):
                        entry = row & np.all([column[n] == i for n, i in zip(arc.targets, t, strict=True)], axis=0)
                        entries.append((p, entry, row))
                        rest &= ~entry
                if rest.any():
                    entries.append((max(1 - np.nansum(arc.table[s]), 0.0), rest, row))
            self.arcs.append((arc.alpha, arc.beta, *(np.array(x, dtype=float) for x in zip(*entries, strict=True))))
        self.allowed = ~np.any([entry[p == 0].any(axis=0) for _, beta, p, entry, _ in self.arcs if beta], axis=0)

    def score(self, joint, gamma):
        """Return the score with hard arcs taken as met, and the largest amount by which one is not."""
        mu = np.ravel(joint)
        total, residual = gamma * mu[mu > 0] @ np.log(mu[mu > 0]), 0.0
        for alpha, beta, p, entry, row in self.arcs:
            mass, given = entry @ mu, row @ mu
            log_conditional = np.log(mass[mass > 0] / given[mass > 0])
            total -= gamma * alpha * mass[mass > 0] @ log_conditional
            if beta == math.inf:
                residual = max(residual, np.abs(mass - given * p).max())
            elif beta:
                total += beta * mass[mass > 0] @ (log_conditional - np.log(p[mass > 0]))
        for beta, low, event, row in self.floors:
            mass, given = np.array([event @ mu, (row - event) @ mu]), row @ mu
            if beta == math.inf:
                residual = max(residual, low * given - mass[0])
            elif mass[0] < low * given:
                total += beta * mass[mass > 0] @ np.log((mass / given / [low, 1 - low])[mass > 0])
        return total, residual

    def least_violation(self):
        """Return the least residual on the hard arcs, by linear programming; inf if the zeros allow nothing."""
        from scipy.optimize import linprog

        if not self.allowed.any():
            return math.inf
        hard = [entry - p[:, None] * row for _, beta, p, entry, row in self.arcs if beta == math.inf]
        if not hard:
            return 0.0
        misses = 1e3 * np.vstack(hard)[:, self.allowed]  # scaled up, so that the solver's tolerances matter less
        bounded = np.hstack([np.vstack([misses, -misses]), -np.ones((2 * len(misses), 1))])
        ones = np.append(np.ones(misses.shape[1]), 0)
        return linprog(1 - ones, bounded, np.zeros(len(bounded)), [ones], [1.0]).fun / 1e3

    def exactly_feasible(self):
        """Return whether some distribution meets the hard arcs exactly, by the simplex method on fractions."""
        rows = [np.ones(int(self.allowed.sum()), dtype=object)]
        for _, beta, p, entry, row in self.arcs:
            if beta == math.inf:
                exact = np.array([Fraction(x) for x in p], dtype=object)
                exact /= ((row @ row.T) > 0).astype(int) @ exact
                rows += list((entry.astype(int) - exact[:, None] * row.astype(int))[:, self.allowed])
        tableau = np.column_stack([np.array(rows) + Fraction(0), [Fraction(i == 0) for i in range(len(rows))]])
        cost, basis = -tableau.sum(axis=0), [tableau.shape[1] + i for i in range(len(rows))]
        while cost[-1] and (entering := next((j for j, c in enumerate(cost[:-1]) if c < 0), None)) is not None:
            _, _, i = min((r[-1] / r[entering], basis[i], i) for i, r in enumerate(tableau) if r[entering] > 0)
            pivot, basis[i] = tableau[i] / tableau[i, entering], entering
            tableau -= np.outer(tableau[:, entering], pivot)
            tableau[i], cost = pivot, cost - cost[entering] * pivot
        return cost[-1] == 0

    def minimise(self, gamma):
        """Return a conic solver's best joint, or None if it finds none. At gamma = 0, ties fall anywhere."""
        import cvxpy as cp

        unit = min((beta for _, beta, *_ in self.arcs if 0 < beta < math.inf), default=1.0)
        mu = cp.Variable(int(self.allowed.sum()), nonneg=True)
        cost, constraints = -gamma / unit * cp.sum(cp.entr(mu)), [cp.sum(mu) == 1]
        for alpha, beta, p, entry, row in self.arcs:
            mass, given, log_p = entry[p > 0][:, self.allowed] @ mu, row[p > 0][:, self.allowed] @ mu, np.log(p[p > 0])
            if beta == math.inf:
                constraints.append(mass == cp.multiply(p[p > 0], given))
                cost -= gamma * alpha / unit * log_p @ mass
            else:
                cost += (
                    max(beta - gamma * alpha, 0) / unit * cp.sum(cp.rel_entr(mass, given)) - beta / unit * log_p @ mass
                )
        try:
            with warnings.catch_warnings(action="ignore"):
                cp.Problem(cp.Minimize(cost), constraints).solve(
                    "CLARABEL", tol_gap_abs=1e-11, tol_gap_rel=1e-11, tol_feas=1e-11
                )
        except cp.SolverError:
            return None
        if mu.value is None:
            return None
        joint = np.zeros(len(self.allowed))
        joint[self.allowed] = np.maximum(mu.value, 0)
        return (joint / joint.sum()).reshape(self.shape)
