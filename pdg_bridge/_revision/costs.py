"""What the statements cost, as a function of the logarithms of their entries' probabilities.

A soft statement costs its cases times the KL divergence from the nearest table that it allows. A hard one, and a ratio
with a published interval, bound a *contrast*: a signed sum of those logarithms, such as a log odds.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Bools, Floats, Ints, log
from pdg_bridge._model.comparison import Comparison
from pdg_bridge._model.pairs import log_probabilities, nearest_pair
from pdg_bridge._revision.conditionals import Conditionals
from pdg_bridge._revision.statements import Statement

_NEVER = math.log(1e-10)  # the log odds that meet a hard probability of 0, where no table's zero can
SIGNS = {"odds_ratio": np.array([1.0, -1.0, -1.0, 1.0]), "risk_ratio": np.array([1.0, 0.0, -1.0, 0.0])}


class Contrasts(NamedTuple):
    """Bounds on signed sums of log probabilities."""

    matrix: Any  # sparse, with a row for each contrast and a column for each entry
    low: Floats
    high: Floats
    statement: Ints

    def excess(self, log_q: Floats, shift: Floats | float = 0.0) -> Floats:
        """Return how far each contrast, plus a shift, is above its bounds. It is negative below them."""
        values = self.matrix @ log_q + shift
        return values - np.clip(values, self.low, self.high)


class RuledOut(NamedTuple):
    """A statement that asks for what the zeros forbid."""

    statement: int
    entry: int  # one of its own that has no mass
    cases: float
    is_condition: bool = False


class SoftCost(NamedTuple):
    """For each entry: its part of the cost, the probability asked of it, and minus the cost's slope in log q."""

    cost: Floats
    nearest: Floats
    pull: Floats


class Costs:
    """The statements, sorted by kind. `possible` tells which entries the zeros allow, which no revision changes."""

    def __init__(self, statements: Sequence[Statement], conditionals: Conditionals, possible: Bools) -> None:
        self._possible, self.ruled_out = possible, list[RuledOut]()
        self._p, self._cases = np.zeros(len(possible)), np.zeros(len(possible))
        self._ranges: list[tuple[int, float, float]] = []  # the first entry, and the bounds on the log odds
        self._pairs: list[tuple[int, str, float, float]] = []  # the same, for the log of a ratio
        self._hard: list[tuple[int, Sequence[int], Sequence[float], float, float]] = []
        self._published: list[tuple[int, Sequence[int], Sequence[float], float, float]] = []
        for number, (statement, at) in enumerate(zip(statements, conditionals.starts.tolist(), strict=False)):
            self._add(number, statement, at)
        self.hard, self.published = _contrasts(self._hard, len(possible)), _contrasts(self._published, len(possible))
        errors = [statements[number].origin.standard_error for number in self.published.statement]
        self._precisions = np.array(errors, dtype=np.float64) ** -2
        self._first_entries = conditionals.starts[self.published.statement]
        self.counts = self._cases * self._p  # the cases in each entry of the soft tables and single probabilities

    def soft(self, log_q: Floats) -> SoftCost:
        """Return the cost of the statements that are not hard."""
        p, log_p = self._p.copy(), log(self._p)
        for at, low, high in self._ranges:
            odds = log_q[at] - log_q[at + 1]
            log_p[at : at + 2] = log_probabilities(min(max(odds, low), high))
            p[at : at + 2] = np.exp(log_p[at : at + 2])
        for at, kind, low, high in self._pairs:
            ratio, odds = SIGNS[kind] @ log_q[at : at + 4], log_q[at : at + 4 : 2] - log_q[at + 1 : at + 4 : 2]
            if not low <= ratio <= high:
                odds = np.array(nearest_pair(kind, low if ratio < low else high, *odds))
            log_p[at : at + 4] = log_probabilities(odds).ravel()
            p[at : at + 4] = np.exp(log_p[at : at + 4])
        # Each term is q - p - p log(q / p), so that rounding shrinks with the gap, however many cases multiply it.
        gap = np.subtract(log_q, log_p, out=np.zeros(len(p)), where=p > 0)
        surplus = np.where((p > 0) & (gap < 1), p * np.expm1(np.minimum(gap, 1)), np.exp(log_q) - p)
        cost, pull = self._cases * (surplus - p * gap), -self._cases * surplus
        if len(self._precisions):
            excess = self.published.excess(log_q)
            cost[self._first_entries] += 0.5 * self._precisions * excess**2
            pull -= (self._precisions * excess) @ self.published.matrix
        return SoftCost(cost, p, pull)

    def _add(self, number: int, statement: Statement, at: int) -> None:
        origin, possible = statement.origin, self._possible[at : at + len(statement.p)]
        starts = np.cumsum(statement.row_sizes) - statement.row_sizes
        empty = ~np.logical_or.reduceat(possible, starts)
        if statement.kind not in ("host", "table") and empty.any():
            self.ruled_out.append(RuledOut(number, int(starts[empty.argmax()]), 0.0, is_condition=True))
        elif isinstance(origin, Comparison):
            self._add_comparison(number, origin, at, statement.cases[0])
        elif origin.between:
            self._add_range(number, at, at, *origin.between, math.inf if origin.is_hard else statement.cases[0])
        else:
            self._add_rows(number, statement, at, starts)

    def _add_rows(self, number: int, statement: Statement, at: int, starts: Ints) -> None:
        """The cases in an entry that the zeros forbid are left out, as impossible cases of a data set are."""
        span, widths = slice(at, at + len(statement.p)), statement.row_sizes
        possible, cases = self._possible[span], np.repeat(statement.cases, widths)
        p = np.where(possible, statement.p, 0.0)
        kept = np.repeat(np.add.reduceat(p, starts), widths)
        lost = statement.p - p
        if statement.is_hard:
            lost *= np.repeat(np.logical_or.reduceat(possible, starts), widths)
            for start, width in zip(starts.tolist(), widths.tolist(), strict=True):
                top = start + int(p[start : start + width].argmax())
                for e in range(start, start + width) if p[top] else ():
                    if e != top and possible[e]:
                        bounds = (math.log(p[e] / p[top]),) * 2 if p[e] else (-math.inf, _NEVER - math.log(width))
                        self._hard.append((number, [at + e, at + top], [1.0, -1.0], *bounds))
        else:
            lost *= cases
            self._p[span], self._cases[span] = p / np.where(kept > 0, kept, 1.0), cases * kept
        if lost.any() and statement.kind != "host":
            self.ruled_out.append(RuledOut(number, int(lost.argmax()), float(lost.sum())))

    def _add_range(self, number: int, first: int, at: int, low: float, high: float, cases: float) -> None:
        """Bound the probability of the entry `at`. The statement's own entries begin at `first`."""
        about, rest = self._possible[at : at + 2]
        if (low > 0 and not about) or (high < 1 and not rest):
            share = 1 - high if about else low
            self.ruled_out.append(RuledOut(number, at - first + int(about), share * cases))
        elif about and rest:
            lowest, highest = (log(np.array([low, high])) - log(1 - np.array([low, high]))).tolist()
            if cases == math.inf:
                self._hard.append(
                    (
                        number,
                        [at, at + 1],
                        [1.0, -1.0],
                        min(lowest, -_NEVER) if low == 1 else lowest,
                        highest if high else _NEVER,
                    )
                )
            else:
                self._ranges.append((at, lowest, highest))
                self._cases[at : at + 2] = cases

    def _add_comparison(self, number: int, comparison: Comparison, at: int, cases: float) -> None:
        possible, signs = self._possible[at : at + 4], SIGNS[comparison.kind]
        low, high = log(np.array([comparison.low, comparison.high])).tolist()
        ruled_out = RuledOut(number, int((~possible * (1 + abs(signs))).argmax()), cases)
        if not possible[signs != 0].all() or not possible[1::2].any():
            # The zeros alone make the ratio 0, infinite, or a tie between the groups.
            sign = -signs[~possible].sum()
            if not low <= (sign and math.copysign(math.inf, sign)) <= high:
                self.ruled_out.append(ruled_out)
        elif comparison.is_hard or comparison.interval:
            contrast = number, range(at, at + 4), signs.tolist(), low, high
            (self._hard if comparison.is_hard else self._published).append(contrast)
        elif possible.all():
            self._pairs.append((at, comparison.kind, low, high))
            self._cases[at : at + 4] = cases
        else:  # the event is certain in one group, so a risk ratio bounds its probability in the other
            other, least, most = (at, low, high) if possible[1] else (at + 2, -high, -low)
            if least > 0:
                self.ruled_out.append(ruled_out)
            else:
                self._add_range(number, at, other, math.exp(least), math.exp(min(most, 0.0)), cases)


def _contrasts(found: Sequence[tuple[int, Sequence[int], Sequence[float], float, float]], entries: int) -> Contrasts:
    from scipy import sparse

    numbers, columns, signs, low, high = zip(*found, strict=True) if found else ((),) * 5
    starts = np.cumsum([0, *map(len, columns)])
    stored = np.concatenate([np.zeros(0), *signs]), np.concatenate([np.arange(0), *columns]), starts
    matrix = sparse.csr_array(stored, shape=(len(found), entries))
    return Contrasts(matrix, np.array(low), np.array(high), np.array(numbers, dtype=np.int64))
