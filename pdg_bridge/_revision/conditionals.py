"""The probabilities that the statements are about, under any tables, and their derivatives."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pdg_bridge._inference.sizing import can_lay_out, layout_need, too_large
from pdg_bridge._model.arrays import Floats, Ints, log
from pdg_bridge._passes.choice import passes_for
from pdg_bridge._passes.interface import Covariance, Passes
from pdg_bridge._revision.host import Host
from pdg_bridge._revision.statements import Statement
from pdg_bridge._trees.tree import CliqueTree, Scope, clique_tree

_LEAST_MASS = 1e-280  # a trial step may underflow, and its cost must stay finite
_CHEAP_CELLS = 200  # for each variable: a tree this small is not worth splitting


class _Plan(NamedTuple):
    """A clique tree for some of the statements' scopes, over just their ancestors."""

    scopes: list[Scope]
    tables: list[int]
    tree: CliqueTree
    memory: int
    fits: bool


class _Tree(NamedTuple):
    """Passes whose entries are the host's at `positions`, and then a stretch of the scopes' cells."""

    passes: Passes
    positions: Ints
    cells: slice


class Conditionals:
    """All the statements' entries, end to end. Each is the mass of some cells over the mass of its row.

    The cells are the host's entries, for direct statements, and then the joint states of each other scope.
    """

    def __init__(self, host: Host, statements: Sequence[Statement], start: Floats) -> None:
        from scipy import sparse

        self.starts = np.cumsum([0, *(len(statement.p) for statement in statements)])
        widths = np.concatenate([np.arange(0), *(statement.row_sizes for statement in statements)])
        self.row_of = np.repeat(np.arange(len(widths)), widths)
        views = [(view, at) for each, at in zip(statements, self.starts, strict=False) for view in each.views]
        scopes = list(dict.fromkeys(view.scope for view, _ in views if not view.direct))
        first_cell, cells = {}, len(start)
        self.trees = []
        for plan in _plans(host, scopes):
            first = cells
            for scope in plan.scopes:
                first_cell[scope], cells = cells, cells + math.prod(plan.tree.shape(scope))
            positions = host.entries_of(plan.tables)
            allowed = np.concatenate([start[positions] > 0, np.ones(cells - first, dtype=bool)])
            covered = [*(host.families[v] for v in plan.tables), *plan.scopes]
            entry_of_cell = np.where(allowed, np.cumsum(allowed) - 1, -1)
            passes = passes_for(plan.tree, covered, entry_of_cell, int(allowed.sum()))
            self.trees.append(_Tree(passes, positions[start[positions] > 0], slice(first, cells)))
        entries, read = [np.arange(0)], [np.arange(0)]
        for (scope, of_cell, direct), at in views:
            stated = np.flatnonzero(of_cell >= 0)
            entries.append(at + of_cell[stated])
            read.append((host.starts[scope[-1]] if direct else first_cell[scope]) + stated)
        where = np.concatenate(entries), np.concatenate(read)
        self.gather = sparse.csr_array((np.ones(len(where[0])), where), shape=(len(self.row_of), cells))
        self.scatter = self.gather.T.tocsr()

    def row_totals(self, values: Floats) -> Floats:
        """Return, for each entry, the sum of some values over its row."""
        return np.bincount(self.row_of, values).astype(np.float64, copy=False)[self.row_of]


class Reading:
    """The statements' entries under one set of tables. It costs one calibration of each tree."""

    def __init__(self, conditionals: Conditionals, tables: Floats) -> None:
        self._conditionals, self.tables = conditionals, tables
        cells = np.zeros(conditionals.gather.shape[1])
        cells[: len(tables)] = tables
        self._calibrations = []
        for passes, positions, span in conditionals.trees:
            mu = passes.calibrate(np.concatenate([log(tables[positions]), cells[span]]))
            cells[span] = mu.mass[len(positions) :]
            self._calibrations.append(mu)
        mass = conditionals.gather @ cells
        self.possible = mass > 0
        self._mass = np.maximum(mass, _LEAST_MASS)
        self.row_mass = conditionals.row_totals(self._mass)
        self.log_q = np.log(self._mass / self.row_mass)

    def backward(self, weights: Floats) -> Floats:
        """Return the derivative of the sum of weight * log q in the logarithm of each of the host's entries."""
        by_mass = weights / self._mass - self._conditionals.row_totals(weights) / self.row_mass
        by_cell = self._conditionals.scatter @ np.where(self.possible, by_mass, 0.0)
        slope = self.tables * by_cell[: len(self.tables)]
        for (_, positions, span), covariance in zip(self._conditionals.trees, self._covariances, strict=True):
            if by_cell[span].any():
                values = np.concatenate([np.zeros(len(positions)), by_cell[span]])
                slope[positions] += covariance.product(values)[: len(positions)]
        return slope

    def forward(self, step: Floats) -> Floats:
        """Return the change in log q for a small step in the logarithms of the host's entries."""
        cells = np.zeros(self._conditionals.gather.shape[1])
        cells[: len(step)] = self.tables * step
        for (_, positions, span), covariance in zip(self._conditionals.trees, self._covariances, strict=True):
            cells[span] = covariance.product(np.concatenate([step[positions], cells[span]]))[len(positions) :]
        change = self._conditionals.gather @ cells
        return change / self._mass - self._conditionals.row_totals(change) / self.row_mass

    def direct_counts(self, counts: Floats) -> Floats:
        """Share the cases in each entry of the direct statements among the host's entries that it covers."""
        shares = np.where(self.possible, counts, 0.0) / self._mass
        return self.tables * (self._conditionals.scatter @ shares)[: len(self.tables)]

    @cached_property
    def _covariances(self) -> list[Covariance]:
        return [mu.covariance() for mu in self._calibrations]


def _plans(host: Host, scopes: list[Scope]) -> list[_Plan]:
    """Plan one tree for all the scopes, or several if those are smaller, as when the scopes lie far apart."""

    def plan(chosen: list[Scope]) -> _Plan:
        tables = host.ancestors({v for scope in chosen for v in scope})
        covered = [*(host.families[v] for v in tables), *chosen]
        tree = clique_tree(host.sizes, covered, passes=4)
        return _Plan(chosen, tables, tree, layout_need(tree, covered), can_lay_out(tree, covered, host.memory_limit))

    def best(whole: _Plan) -> list[_Plan]:
        middle = len(whole.scopes) // 2
        if not middle or (whole.fits and whole.tree.cells <= _CHEAP_CELLS * len(whole.tables)):
            return [whole]
        halves = [plan(whole.scopes[:middle]), plan(whole.scopes[middle:])]
        if whole.fits and sum(half.tree.cells for half in halves) >= whole.tree.cells:
            return [whole]
        return [part for half in halves for part in best(half)]

    owner = host.engine.ancestry.owner
    plans = best(plan(sorted(scopes, key=lambda scope: max(owner[v] for v in scope)))) if scopes else []
    needed = sum(each.memory for each in plans)
    if needed > host.memory_limit or not all(each.fits for each in plans):
        largest = max(plans, key=lambda each: each.memory).tree.largest
        advice = "State beliefs over fewer variables, or leave out a network with another graph"
        raise too_large(needed, host.memory_limit, [host.variables[v] for v in largest], advice)
    return plans
