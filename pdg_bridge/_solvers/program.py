"""Terms as flat arrays over a clique tree, with everything that zeros forbid removed: what every route solves."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pdg_bridge._model.arc import Entries, row_entries
from pdg_bridge._model.arrays import Bools, Floats, Ints, log
from pdg_bridge._passes.choice import passes_for
from pdg_bridge._passes.interface import Passes
from pdg_bridge._solvers.terms import Term
from pdg_bridge._trees.tree import CliqueTree

_WEIGHT_ROUNDING = 1e-12  # beta - gamma alpha counts as 0 when it is this small a part of beta


@dataclass(frozen=True)
class Program:
    """The score of mu is sum over entries of  mu(s,t) [ (beta - gamma alpha) log mu(t|s) - beta log p ] - gamma H(mu).

    Only live entries are here: those that some joint state can reach. Each of the first four arrays has one value
    for each. Hard entries have beta = inf.
    """

    log_p: Floats
    alpha: Floats
    beta: Floats
    term: Ints  # which term the entry belongs to
    first_entry: Ints  # for each row, and one more to mark the end
    live: Bools  # for each of the terms' entries, whether it is here
    tree: CliqueTree
    passes: Passes

    @cached_property
    def hard(self) -> Bools:
        """Which entries belong to hard arcs."""
        return np.isinf(self.beta)

    @cached_property
    def soft_beta(self) -> Floats:
        """Beta, with 0 for hard entries."""
        return np.where(self.hard, 0.0, self.beta)

    @cached_property
    def row(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(len(self.first_entry) - 1), np.diff(self.first_entry))

    @cached_property
    def unit(self) -> float:
        """The smallest positive finite beta, or 1 if there is none. Tolerances are relative to it."""
        soft = self.soft_beta[self.soft_beta > 0]
        return float(soft.min()) if len(soft) else 1.0

    def row_sums(self, values: Floats) -> Floats:
        """Return, for each entry, the sum of `values` over its row."""
        return np.add.reduceat(values, self.first_entry[:-1])[self.row]

    def weight(self, gamma: float) -> Floats:
        """Return w = beta - gamma alpha for each entry. The score is convex if none is negative."""
        weight = self.beta - gamma * self.alpha
        return np.where(np.abs(weight) <= _WEIGHT_ROUNDING * self.soft_beta, 0.0, weight)


def weight_sign(term: Term, gamma: float) -> int:
    """Return the sign of a term's w = beta - gamma alpha, rounded as in `Program.weight`."""
    weight = term.beta - gamma * term.alpha
    return 0 if term.beta < math.inf and abs(weight) <= _WEIGHT_ROUNDING * term.beta else 1 if weight > 0 else -1


def term_rows(term: Term) -> Floats:
    """Return a term's table as a matrix of rows."""
    return term.table.reshape(math.prod(term.table.shape[: len(term.given)]), -1)


def _joined_entries(terms: Sequence[Term]) -> tuple[Entries, Ints]:
    """Return the entries of all the terms, end to end, and how many each has."""
    cells = np.array([term.table.size for term in terms])
    p = np.concatenate([term.table.ravel() for term in terms])
    if not math.isnan(p.sum()):
        widths = np.array([math.prod(term.table.shape[len(term.given) :]) for term in terms])
        return Entries(np.arange(len(p)), p, np.repeat(widths, cells // widths)), cells
    stated = [row_entries(term_rows(term)) for term in terms]
    counts = np.array([len(entries.p) for entries in stated])
    of_cell, p, row_sizes = map(np.concatenate, zip(*stated, strict=True))
    return Entries(of_cell + np.repeat(np.cumsum(counts) - counts, cells), p, row_sizes), counts


def build_program(
    terms: Sequence[Term], tree: CliqueTree, check_time: Callable[[], None] = lambda: None
) -> Program | None:
    """Return the program of some terms, or None if their zeros forbid every joint state."""
    (of_cell, p, row_sizes), counts = _joined_entries(terms)
    row = np.repeat(np.arange(len(row_sizes)), row_sizes)
    owner = np.repeat(np.arange(len(terms)), counts)
    alpha, beta = np.array([(term.alpha, term.beta) for term in terms]).T[:, owner]

    passes = passes_for(tree, [term.scope for term in terms], np.where(p[of_cell] > 0, of_cell, -1), len(p), check_time)
    allowed = p > 0
    while True:
        live = passes.support(allowed)
        if not live.any():
            return None
        # A hard row cannot be met once it has lost an entry, so it must get no mass.
        lost = np.bincount(row, np.where(live, 0.0, p))[row]
        doomed = live & np.isinf(beta) & (lost > 0)
        if not doomed.any():
            break
        allowed = live & ~doomed

    first_entry = np.flatnonzero(np.diff(row[live], prepend=-1, append=-1)).astype(np.uint32)
    return Program(log(p[live]), alpha[live], beta[live], owner[live], first_entry, live, tree, passes.restricted(live))
