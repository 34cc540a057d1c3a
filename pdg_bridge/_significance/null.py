"""One null hypothesis: that some claims, and perhaps the cases, all come from one population.

The population is an exact network, or else it is fitted. A sample, real or simulated, is measured by each entry's
deviance from the population that best explains that sample.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pdg_bridge._inference.network import Conditional
from pdg_bridge._model.arrays import Floats, marginal
from pdg_bridge._model.variable import Variable
from pdg_bridge._significance import networks
from pdg_bridge._significance.bounded import bounded_cost, drawn_value
from pdg_bridge._significance.claims import Claim, ExactNetwork
from pdg_bridge._significance.data import CaseCounter, Sample
from pdg_bridge._significance.ledger import Ledger, Tally, deviances
from pdg_bridge._significance.pooling import Pool

_HARD = 100  # an exact claim counts as this many times all the other cases, in each row
_PRIOR = 1.0  # the imaginary cases that smoothing may have added to each entry of a learned table
_UNSEEN = 10  # a uniform row that expects fewer cases than this is taken to have had none
_MOST_ROUNDS, _SETTLED = 50, 0.01  # of EM, which ends when a round moves the expected counts by less than this G


class Observation(NamedTuple):
    """The real sample, entry by entry."""

    counts: Floats
    fitted: Floats  # probabilities within rows
    deviances: Floats
    ruled_out: Floats  # cases where an exact network has a zero


class NullModel:
    """Claims under test. Call `observe` first. After that nothing changes, so workers may `simulate` at once."""

    def __init__(
        self,
        claims: Sequence[Claim],
        exact: ExactNetwork | None,
        sample: Sample | None,
        variables: Sequence[Variable],
        memory_limit: int,
        graph: Sequence[Claim] = (),
    ) -> None:
        self.exact, self._variables, self._memory_limit = exact, variables, memory_limit
        sizes = [variable.size for variable in variables]
        noisy = {claim.statement.source: claim.worth for claim in claims if claim.basis != "exact"}
        hard = _HARD * (sum(noisy.values()) + (sample.weights.sum() if sample else 0))
        claims = [replace(claim, cases=hard * claim.cases) if claim.basis == "exact" else claim for claim in claims]
        self.ledger = ledger = Ledger(claims, sizes)
        self.pool = None if exact else Pool(ledger, variables, memory_limit, graph)
        scopes = [claim.scope for claim in claims if claim.basis == "data"]
        self.data = CaseCounter(sample, ledger, scopes, sizes, memory_limit) if sample and scopes else None
        self._cases = np.concatenate([0 * claim.cases if claim.limits else claim.cases for claim in claims])
        self._rows = {
            basis: ledger.rows_where([claim.basis == basis for claim in claims])
            for basis in ("exact", "fitted", "counted", "data")
        }
        self._from_data = np.isin(ledger.row_of_entry, self._rows["data"])
        self._limits = np.array([claims[k].limits for k in ledger.bounded]).reshape(-1, 2)
        self._by_width = [
            (rows := np.flatnonzero(ledger.row_sizes == width), ledger.row_starts[rows, None] + np.arange(width))
            for width in np.unique(ledger.row_sizes)
        ]
        has_core = bool(self.pool and self.pool.work)
        # Where each variable has one table, complete cases can be drawn a row at a time, given the rows' real totals.
        self._draws_cases = bool(self.data and (has_core or self.data.sample.is_survey or not self.data.is_complete))
        self.is_closed_form = not has_core and not self._draws_cases

    def observe(self) -> Observation:
        """Fit the population to the real sample, and measure the sample against it."""
        ledger, data = self.ledger, self.data
        counts = self._stated_counts()
        if data and data.is_complete:
            counts = np.where(self._from_data, data.count(data.sample.codes, data.sample.weights), counts)
        for _ in range(_MOST_ROUNDS):
            tables = self.exact.tables if self.exact else self._settled(Tally(counts, self._limits))
            if not data:
                break
            data.use(tables)
            if data.is_complete:
                break
            before, expected = counts, data.count(data.sample.codes, data.sample.weights)
            counts = np.where(self._from_data, expected, before)
            if self.exact or (before[self._from_data].any() and deviances(counts, before).sum() < _SETTLED):
                break
        self._adopt(tables, counts)
        fitted = self.pool.fit(Tally(counts, self._limits)) if self.pool else self._p
        expected = fitted * ledger.own_row_totals(counts)
        learned = np.isin(ledger.row_of_entry, np.concatenate([self._rows["fitted"], self._rows["counted"]]))
        real = np.where(learned, np.maximum(np.minimum(counts, expected), counts - _PRIOR), counts)
        ruled_out = np.where((fitted == 0) & (ledger.own_row_totals(fitted) > 0), real, 0.0)
        effects = self._design_effects(counts, fitted, data.sample.codes, data.sample.weights) if data else 1.0
        found = self._deviances(Tally(real - ruled_out, self._limits), fitted) / effects
        return Observation(counts, fitted, found, ruled_out)

    def simulate(self, rng: np.random.Generator) -> Floats:
        """Draw every source afresh from the population, and return the deviances of that sample."""
        ledger, sizes = self.ledger, self._sizes.copy()
        sizes[self._rows["fitted"]] = rng.poisson(self._mean_sizes)
        counts = np.empty(len(self._p))
        for rows, entries in self._by_width:
            counts[entries] = rng.multinomial(sizes[rows], self._p[entries])
        counts *= np.divide(self._cases, sizes, out=np.zeros(len(sizes)), where=sizes > 0)[ledger.row_of_entry]
        counts += self._noiseless
        if self.data and self._draws_cases:
            codes, weights = self.data.draw(rng)
            counts = np.where(self._from_data, self.data.count(codes, weights), counts)
        limits = self._limits.copy()
        for row, k in zip(limits, ledger.bounded, strict=True):
            if ledger.claims[k].basis != "exact":
                row[:] = drawn_value(ledger.claims[k], self._p[ledger.entry_spans[k]], rng)
        tally = Tally(counts, limits)
        fitted = self.pool.fit(tally) if self.pool else self._p
        effects = self._design_effects(counts, fitted, codes, weights) if self._draws_cases else 1.0
        return self._deviances(tally, fitted) / effects

    def _settled(self, tally: Tally) -> list[Conditional]:
        assert self.pool
        return self.pool.settle(tally)

    def _stated_counts(self) -> Floats:
        ledger = self.ledger
        p, cases = np.concatenate([claim.p for claim in ledger.claims]), self._cases.copy()
        uniform = np.maximum.reduceat(p, ledger.row_starts) * ledger.row_sizes < 1 + 1e-3
        rows = self._rows["fitted"]
        cases[rows[uniform[rows] & (cases[rows] < _UNSEEN)]] = 0.0
        return p * cases[ledger.row_of_entry]

    def _adopt(self, tables: Sequence[Conditional], counts: Floats) -> None:
        """Work out what simulations from a population need: each row's probabilities, and its number of cases."""
        ledger = self.ledger
        own = {(tuple(sorted(table.given)), table.targets): table for table in tables}
        known = {claim.scope: own[claim.question] for claim in ledger.claims if claim.question in own}
        summed = [c.scope for c in ledger.claims if c.basis == "fitted" or c.question not in own]
        summed = list(dict.fromkeys(summed))
        masses, values = np.zeros(ledger.cells), np.zeros(ledger.cells)
        network = networks.padded(self._variables, tables)
        for scope, joint in zip(summed, networks.joints(network, summed, self._memory_limit), strict=True):
            masses[ledger.cell_spans[scope]] = joint.ravel()
        for scope, (given, targets, table) in known.items():
            values[ledger.cell_spans[scope]] = marginal(table, given + targets, scope).ravel()
        lengths = [len(claim.p) for claim in ledger.claims]
        masses = ledger.into_entries(masses)
        direct = np.repeat([claim.question in own for claim in ledger.claims], lengths)
        self._p = ledger.conditional(np.where(direct, ledger.into_entries(values), masses))
        possible = ledger.row_totals(self._p) > 0
        worth = np.repeat([claim.worth for claim in ledger.claims], [len(claim.cases) for claim in ledger.claims])
        rows = self._rows["fitted"]
        self._mean_sizes = worth[rows] * ledger.row_totals(masses)[rows]
        self._cases[self._rows["data"]] = ledger.row_totals(counts)[self._rows["data"]]
        self._sizes = np.where(possible & (self._cases > 0), np.maximum(np.rint(self._cases), 1), 0).astype(np.int64)
        self._sizes[self._rows["exact"]] = 0
        exact = np.isin(ledger.row_of_entry, self._rows["exact"])
        self._noiseless = exact * self._p * self._cases[ledger.row_of_entry]

    def _deviances(self, tally: Tally, fitted: Floats) -> Floats:
        """A range or a comparison has all of its deviance in its first entry."""
        ledger = self.ledger
        found = deviances(tally.counts, fitted * ledger.own_row_totals(tally.counts))
        for k, limits in zip(ledger.bounded, tally.limits, strict=True):
            span = ledger.entry_spans[k]
            found[span.start] = 2 * bounded_cost(ledger.claims[k], limits, fitted[span])[0]
        return found

    def _design_effects(self, counts: Floats, fitted: Floats, codes: np.ndarray, weights: Floats) -> Floats | float:
        """Return how far sampling weights inflate the G of each entry's row: Rao and Scott's first-order correction."""
        if not self.data or not self.data.sample.is_survey:
            return 1.0
        ledger, squares = self.ledger, self.data.count(codes, weights**2)
        row_mean = (ledger.own_row_totals(squares) + 1e-9) / (ledger.own_row_totals(counts) + 1e-9)
        mean = (squares + 1e-3 * row_mean) / (counts + 1e-3)  # the weight of a case, in each entry
        freedom = (1 - fitted) * (fitted > 0) + 1e-12
        effects = ledger.own_row_totals(freedom * mean) / ledger.own_row_totals(freedom)
        return np.where(self._from_data, effects, 1.0)
