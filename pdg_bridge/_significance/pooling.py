"""The one population that best explains every claim.

A variable that all claims give the same parents, and that nothing unsettled depends on, just has its counts added up.
What remains is the *core*. There the population is any distribution on a clique tree that holds every claim's scope,
or else any tables on a given graph.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pdg_bridge._inference.network import Conditional
from pdg_bridge._inference.sizing import can_lay_out, layout_need, too_large
from pdg_bridge._model.arrays import Floats
from pdg_bridge._model.variable import Variable
from pdg_bridge._passes.choice import passes_for
from pdg_bridge._passes.interface import Calibration
from pdg_bridge._significance.bounded import bounded_cost
from pdg_bridge._significance.claims import Claim
from pdg_bridge._significance.ledger import Ledger, Tally, deviances
from pdg_bridge._trees.tree import Scope, clique_tree

_LEAST_MASS = 1e-200  # keeps quotients of masses finite
_CELLS_PER_BOUND = 200  # a range or a comparison takes about as long as this many cells
_CURVATURE_DRAWS = 24  # estimate each logit's curvature to about 30%, which is enough to scale it
_LEAST_CURVATURE = 0.5  # in cases: about what one case adds to a cell that had none


class _Stop(NamedTuple):
    """A fit ends after `steps`, or at a step that gains less than `nats` plus a `share` of what is left."""

    nats: float
    share: float
    steps: int


_CAREFUL = _Stop(1e-3, 1e-8, 2_000)  # for the real sample
_QUICK = _Stop(1e-2, 3e-3, 200)  # for a simulation, whose deviance is left a few percent high: that errs on caution


class Pool:
    """A population that is fitted to the claims of a ledger."""

    def __init__(
        self, ledger: Ledger, variables: Sequence[Variable], memory_limit: int, graph: Sequence[Claim]
    ) -> None:
        self._ledger, self._sizes = ledger, [variable.size for variable in variables]
        self._peeled, in_core = _peel(ledger.claims)
        self._core_entries = np.repeat(in_core, [len(claim.p) for claim in ledger.claims])
        core = [claim for claim, inside in zip(ledger.claims, in_core, strict=True) if inside]
        families = [table.scope for table in graph if table in core]
        self._core = _Core(Ledger(core, self._sizes), families, variables, memory_limit) if core else None

    @property
    def work(self) -> int:
        """The cost of a step of the fit, in cells. It is 0 if there is no core."""
        if not self._core:
            return 0
        return self._core.work + int(self._core_entries.sum()) + _CELLS_PER_BOUND * len(self._ledger.bounded)

    def settle(self, tally: Tally) -> list[Conditional]:
        """Fit the real sample, and return the population's tables with parents first. Later fits start from here."""
        pooled = self._ledger.into_cells(tally.counts)
        tables = self._core.settle(self._within_core(tally)) if self._core else []
        for claim in reversed(self._peeled):
            counts = pooled[self._ledger.cell_spans[claim.scope]].reshape([self._sizes[v] for v in claim.scope])
            counts = np.where(counts.any(axis=-1, keepdims=True), counts, 1.0)
            tables.append(Conditional(claim.given, claim.targets, counts / counts.sum(axis=-1, keepdims=True)))
        return tables

    def fit(self, tally: Tally) -> Floats:
        """Return each entry's probability within its row, in the population that best explains a sample."""
        fitted = self._ledger.conditional(self._ledger.into_entries(self._ledger.into_cells(tally.counts)))
        if self._core:
            fitted[self._core_entries] = self._core.fit(self._within_core(tally))
        return fitted

    def _within_core(self, tally: Tally) -> Tally:
        return Tally(tally.counts[self._core_entries], tally.limits)  # no range or comparison is ever peeled


def _peel(claims: Sequence[Claim]) -> tuple[list[Claim], list[bool]]:
    """Return a claim for each variable that needs no fitting, children first, and mark the claims that are left."""
    mentions: dict[int, set[int]] = defaultdict(set)
    for k, claim in enumerate(claims):
        for variable in claim.scope:
            mentions[variable].add(k)
    peeled, in_core, waiting = [], [True] * len(claims), list(mentions)
    while waiting:
        own = list(mentions[variable := waiting.pop()])
        tables = all(claims[k].is_table and claims[k].targets == (variable,) for k in own)
        if own and tables and len({claims[k].given for k in own}) == 1:
            peeled.append(claims[own[0]])
            for k in own:
                in_core[k] = False
            for member in peeled[-1].scope:
                mentions[member].difference_update(own)
            waiting += peeled[-1].given
    return peeled, in_core


class _Core:
    """Maximum likelihood over the logits of P(last variable | the rest) in each family, or else in each clique."""

    def __init__(
        self, ledger: Ledger, families: Sequence[Scope], variables: Sequence[Variable], memory_limit: int
    ) -> None:
        self._ledger, self._on_graph = ledger, bool(families)
        tree = clique_tree([variable.size for variable in variables], ledger.scopes)
        self._families = families or tree.cliques[::-1]  # with parents first
        self._shapes = [tree.shape(family) for family in self._families]
        scopes = [*self._families, *ledger.scopes]
        if not can_lay_out(tree, scopes, memory_limit):
            held = [variables[v] for v in tree.largest]
            raise too_large(layout_need(tree, scopes), memory_limit, held, "Test fewer sources at once")
        self.cells = sum(map(math.prod, self._shapes))
        self.work, entries = tree.cells, self.cells + ledger.cells
        self._passes = passes_for(tree, scopes, np.arange(entries), entries)
        widths = np.concatenate([np.full(math.prod(shape[:-1]), shape[-1]) for shape in self._shapes])
        self._row_starts, self._row_of_cell = np.cumsum(widths) - widths, np.repeat(np.arange(len(widths)), widths)
        self._logits, self._scale = np.zeros(0), np.zeros(0)

    def settle(self, tally: Tally) -> list[Conditional]:
        if not self._logits.size:
            self._logits = self._first_guess(tally)
            self._scale = self._scales(tally)
            self._logits = self._minimise(tally, _QUICK)
        self._scale = self._scales(tally)
        self._logits = self._minimise(tally, _CAREFUL)
        flat = self._calibrate(self._logits)[0]
        tables = np.split(flat, np.cumsum([math.prod(shape) for shape in self._shapes])[:-1])
        return [
            Conditional(family[:-1], family[-1:], table.reshape(shape))
            for family, table, shape in zip(self._families, tables, self._shapes, strict=True)
        ]

    def fit(self, tally: Tally) -> Floats:
        mu = self._calibrate(self._minimise(tally, _QUICK))[1]
        return self._ledger.conditional(self._masses(mu))

    def _first_guess(self, tally: Tally) -> Floats:
        """Multiply the tables, smoothed, with those about one variable sharing its weight by their cases."""
        ledger = self._ledger
        logs = np.log(ledger.conditional(tally.counts + 0.1))
        if self._on_graph:  # the network's own tables come first
            return logs[: self.cells]
        weights = [1 + tally.counts[span].sum() for span in ledger.entry_spans]
        totals: dict[object, float] = defaultdict(float)
        for claim, weight in zip(ledger.claims, weights, strict=True):
            totals[claim.targets] += weight * claim.is_table
        for claim, weight, span in zip(ledger.claims, weights, ledger.entry_spans, strict=True):
            logs[span] *= weight / totals[claim.targets] if claim.is_table else 0.0
        mu = self._passes.calibrate(np.concatenate([np.zeros(self.cells), ledger.into_cells(logs)]))
        return np.log(np.concatenate([table.ravel() for table in mu.tables()[::-1]]) + _LEAST_MASS)

    def _scales(self, tally: Tally) -> Floats:
        """Estimate the root of each logit's Fisher information, as the spread of its gradient under sampling noise."""
        ledger, rng = self._ledger, np.random.default_rng(0)
        tables, mu = self._calibrate(self._logits)
        masses, cases = self._masses(mu), ledger.own_row_totals(tally.counts)
        for k in ledger.bounded:
            cases[ledger.entry_spans[k]] = ledger.claims[k].cases[0]
        p, squares = ledger.conditional(masses), np.zeros(self.cells)
        for _ in range(_CURVATURE_DRAWS):
            noise = np.sqrt(cases * p) * rng.standard_normal(len(p))
            squares += self._gradient(tables, mu, (noise - p * ledger.own_row_totals(noise)) / masses) ** 2
        return np.sqrt(squares / _CURVATURE_DRAWS + 0.1 * np.median(cases) * mu.mass[: self.cells] + _LEAST_CURVATURE)

    def _minimise(self, tally: Tally, stop: _Stop) -> Floats:
        from scipy.optimize import minimize

        ledger = self._ledger
        cases = ledger.own_row_totals(tally.counts)
        offset = stop.nats / stop.share  # scipy's test on the gain is only relative

        def cost(step: Floats) -> tuple[float, Floats]:
            tables, mu = self._calibrate(self._logits + step / self._scale)
            masses = self._masses(mu)
            p = ledger.conditional(masses)
            total, slopes = deviances(tally.counts, cases * p).sum() / 2, cases * p - tally.counts
            for k, limits in zip(ledger.bounded, tally.limits, strict=True):
                span = ledger.entry_spans[k]
                nats, slopes[span] = bounded_cost(ledger.claims[k], limits, p[span])
                total += nats
            return offset + total, self._gradient(tables, mu, slopes / masses) / self._scale

        options = {"ftol": stop.share, "gtol": math.sqrt(stop.nats) / 10, "maxiter": stop.steps, "maxcor": 5}
        found = minimize(cost, np.zeros(self.cells), jac=True, method="L-BFGS-B", options=options)
        return self._logits + found.x / self._scale

    def _calibrate(self, logits: Floats) -> tuple[Floats, Calibration]:
        logs = logits - np.maximum.reduceat(logits, self._row_starts)[self._row_of_cell]
        logs -= np.log(np.bincount(self._row_of_cell, np.exp(logs)))[self._row_of_cell]
        return np.exp(logs), self._passes.calibrate(np.concatenate([logs, np.zeros(self._ledger.cells)]))

    def _masses(self, mu: Calibration) -> Floats:
        return self._ledger.into_entries(mu.mass[self.cells :]) + _LEAST_MASS

    def _gradient(self, tables: Floats, mu: Calibration, slopes: Floats) -> Floats:
        """Turn the slopes of a cost in the entries' masses into its gradient in the logits."""
        values = np.concatenate([np.zeros(self.cells), self._ledger.into_cells(slopes)])
        gradient = mu.covariance().product(values)[: self.cells]
        return gradient - tables * np.bincount(self._row_of_cell, gradient)[self._row_of_cell]
