"""A product of probability tables, laid out once and then evaluated for any number of cases."""

import itertools
import math
import sys
from collections.abc import Container, Mapping, Sequence

import numpy as np

from pdg_bridge._model.arrays import Floats, Ints, log
from pdg_bridge._passes import batched
from pdg_bridge._passes.indexed import messages
from pdg_bridge._passes.indexed.layout import lay_out
from pdg_bridge._trees.tree import CliqueTree, Factor, Scope


class Circuit:
    """Factors of a Bayesian network, and one *indicator* table for each scope of interest.

    A case fills the indicators with weights between 0 and 1, and a pass gives back the probability of each of
    their entries. So an indicator over one variable both takes its evidence and yields its posterior. Passes change
    nothing here.
    """

    def __init__(self, tree: CliqueTree, factors: Sequence[Factor], indicated: Sequence[Scope]) -> None:
        self._log_constant = math.fsum(float(log(table)) for scope, table in factors if not scope)
        self._order = [clique[-1] for clique in tree.cliques]
        self._lengths = np.array([math.prod(tree.shape(scope)) for scope in indicated], dtype=np.int64)
        self.starts = np.array([0, *itertools.accumulate(self._lengths.tolist())])
        self.spans = list(itertools.starmap(slice, itertools.pairwise(self.starts.tolist())))
        self.width = int(self.starts[-1])
        entries = np.concatenate([np.ones(self.width), *(table.ravel() for scope, table in factors if scope)])
        allowed = entries > 0
        self._entries = entries[allowed]
        positions = np.where(allowed, np.cumsum(allowed) - 1, -1)
        self._layout = lay_out(tree, circuit_scopes(factors, indicated), positions, len(self._entries))
        self._spare: list[Floats] = []

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_spare": []}

    @property
    def reads(self) -> int:
        """The work of one pass."""
        return len(self._layout.reads)

    def case(self, observed: Mapping[int, int], likelihoods: Mapping[int, Floats]) -> Floats:
        """Return the indicators for one case, where indicator number v is over variable v alone."""
        indicators = np.ones((1, self.width))
        for variable, state in observed.items():
            span = self.spans[variable]
            indicators[0, span] = 0.0
            indicators[0, span.start + state] = 1.0
        for variable, weights in likelihoods.items():
            indicators[0, self.spans[variable]] *= weights
        return indicators

    def sum(self, indicators: Floats, *, distribute: bool = True) -> Floats:
        """Return each case's log probability. With `distribute`, a possible case's indicators become posteriors."""
        log_totals = np.empty(len(indicators))
        scratch = self._take_scratch()
        spoilt = batched.sum_product(self._layout, scratch, self.starts, indicators, log_totals, distribute)
        self._spare[:] = [scratch]
        for case in np.isnan(log_totals).nonzero()[0] if spoilt else ():
            mu = messages.calibrate(self._layout, log(np.concatenate([indicators[case], self._entries[self.width :]])))
            log_totals[case] = mu.log_z
            if distribute:
                totals = np.add.reduceat(mu.mass[: self.width], self.starts[:-1])
                indicators[case] = mu.mass[: self.width] / np.repeat(
                    np.maximum(totals, sys.float_info.min), self._lengths
                )
        return log_totals + self._log_constant

    def maximise(self, indicators: Floats, variables: Container[int] | None = None) -> tuple[Floats, Ints]:
        """Return each case's largest log probability, and the position within each indicator of the state that has it.

        With `variables`, the others are summed. If the tree has a sum above a maximum, the result is an upper bound.
        """
        flags = (
            np.full(len(self._order), True) if variables is None else np.array([v in variables for v in self._order])
        )
        marks, log_totals = log(indicators), np.empty(len(indicators))
        batched.max_product(self._layout, self._buffer(log(self._entries)), marks, log_totals, flags)
        positions = np.maximum.reduceat(marks * np.arange(self.width), self.starts[:-1], axis=1)
        return log_totals + self._log_constant, positions.astype(np.int64) - self.starts[:-1]

    def _take_scratch(self) -> Floats:
        """Return the last pass's room unless another thread has it. Fresh memory would cost as much again in faults."""
        try:
            return self._spare.pop()
        except IndexError:
            scratch = np.empty(2 * self._layout.size + len(self._layout.position))
            scratch[: len(self._entries)] = self._entries
            return scratch

    def _buffer(self, entries: Floats) -> Floats:
        buffer = np.empty(self._layout.size)
        buffer[: len(entries)] = entries
        return buffer


def circuit_scopes(factors: Sequence[Factor], indicated: Sequence[Scope]) -> list[Scope]:
    """Return the scopes that a circuit's tree must cover."""
    return [*indicated, *(scope for scope, _ in factors if scope)]
