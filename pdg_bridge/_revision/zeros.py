"""Zeros: those that hard statements put into the tables, and which zero rules out a case or a statement."""

from collections.abc import Mapping, Sequence

import numpy as np

from pdg_bridge._errors import LimitError
from pdg_bridge._model.arc import Arc, label
from pdg_bridge._model.arrays import Floats, Ints, spread
from pdg_bridge._revision.host import Host
from pdg_bridge._revision.likelihood import HostCounter
from pdg_bridge._revision.statements import Statement

_ALMOST_ZERO = 1e-30  # in place of each zero, so that an impossible case is explained by as few zeros as it can be
_CELLS_TRIED = 16  # of an entry that has no mass


def with_hard_zeros(host: Host, tables: Floats, statements: Sequence[Statement]) -> tuple[Floats, dict[int, int]]:
    """Put each hard probability of 0 into its variable's table, if that table holds all the statement's variables.

    Returns the new tables, and the number of the statement behind each new zero. A row is never emptied.
    """
    tables, authors = tables.copy(), {}
    for number, statement in enumerate(statements):
        arc = statement.origin
        if not statement.is_hard or not isinstance(arc, Arc):
            continue
        never = np.array([arc.between[1] == 0, arc.between[0] == 1]) if arc.between else statement.p == 0
        scope, of_cell, _ = statement.views[0]
        for v in host.scope(arc.targets) if never.any() else ():
            if v not in host.frozen and set(scope) <= set(host.families[v]):
                cells = np.append(never, False)[of_cell].reshape([host.sizes[u] for u in scope])
                table = host.table(tables, v)
                struck = spread(scope, cells, host.families[v]).astype(bool) & (table > 0)
                struck &= np.where(struck, 0.0, table).any(axis=-1, keepdims=True)
                table[struck] = 0.0
                table /= np.where(struck.any(axis=-1), table.sum(axis=-1), 1.0)[..., None]
                authors.update(dict.fromkeys((host.starts[v] + np.flatnonzero(struck)).tolist(), number))
    return tables, authors


class Zeros:
    """The zeros of the tables that a revision starts from, as causes."""

    def __init__(self, host: Host, tables: Floats, authors: Mapping[int, str]) -> None:
        self._host, self._tables, self._authors = host, tables, authors
        self._lifted = np.maximum(tables, _ALMOST_ZERO)

    def against_cases(self, counter: HostCounter, codes: Ints, weights: Floats) -> list[tuple[str, float]]:
        """Return each zero that impossible cases run into, with their expected weight, the heaviest first."""
        counts = np.where(self._tables == 0, counter.count(self._lifted, codes, weights).counts, 0.0)
        blamed = np.flatnonzero(counts > 1e-6 * weights.min())
        return [
            (self._text(entry), float(counts[entry])) for entry in sorted(blamed.tolist(), key=lambda e: -counts[e])
        ]

    def against_entry(self, statement: Statement, entry: int) -> str:
        """Return a zero that leaves one of a statement's entries no mass."""
        for scope, of_cell, direct in statement.views:
            cells = np.flatnonzero(of_cell == entry)[:_CELLS_TRIED]
            if len(cells) and direct:
                return self._text(int(self._host.starts[scope[-1]] + cells[0]))
            if len(cells):
                codes = np.column_stack(np.unravel_index(cells, [self._host.sizes[v] for v in scope]))
                try:
                    causes = self.against_cases(HostCounter(self._host, scope), codes, np.ones(len(cells)))
                except LimitError:
                    break
                if causes:
                    return causes[0][0]
        return "the zeros in the host's tables"

    def _text(self, entry: int) -> str:
        name, state, given = self._host.locate(entry)
        zero = label([f"{name}={state}"], [f"{parent}={value}" for parent, value in given.items()], None) + " = 0"
        return f"{zero}, which the hard statement {self._authors[entry]} requires" if entry in self._authors else zero
