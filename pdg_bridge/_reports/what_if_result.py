"""The result of a what-if study."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pdg_bridge._model.arrays import Floats
from pdg_bridge._model.names import Name
from pdg_bridge._model.table import Table
from pdg_bridge._model.variable import Variable
from pdg_bridge._reports import wording
from pdg_bridge._reports.pictures.curves import Curves, draw_curves

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

LEFT_OUT = "left out"
NOTHING = "(nothing)"  # what is left out of the whole PDG
_PRINTED_STATES = 6


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class WhatIf:
    """The inconsistency, and the answer to a query, at each of `values`.

    `parameter` is "left out", "gamma", or "beta" (of `source`). Where a point has no answer, its table is None and
    its note says why. Its inconsistency is NaN only if the solve failed.
    """

    parameter: str
    source: Name
    values: tuple[Any, ...]
    inconsistency: Floats
    query: tuple[Variable, ...]
    evidence: dict[Name, Name]
    answers: tuple[Table | None, ...]
    notes: tuple[str, ...]

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each value: the inconsistency, the probability of each state of the query, and a note."""
        import pandas as pd

        table = pd.DataFrame(self._probabilities(), columns=[f"P({event})" for event in self._events()])
        table.insert(0, "inconsistency", self.inconsistency)
        table["note"] = self.notes
        kind = object if self.parameter == LEFT_OUT else float
        return table.set_axis(pd.Index(self.values, dtype=kind, name=self.parameter, tupleize_cols=False))

    def plot(self, *, axes: "Axes | Sequence[Axes] | None" = None) -> "tuple[Axes, ...]":
        """Draw the inconsistency and, below it, the query. Given one Axes, draw only the query, if there is one."""
        curves = Curves(
            name=f"factor on the beta of {wording.source_name(self.source)}"
            if self.parameter == "beta"
            else self.parameter,
            values=None if self.parameter == LEFT_OUT else np.array(self.values),
            labels=self._labels(),
            inconsistency=self.inconsistency,
            question=self._question(),
            events=self._events(),
            probabilities=self._probabilities(),
            notes=self.notes,
        )
        return draw_curves(curves, axes)

    def __repr__(self) -> str:
        events = self._events()
        table = [[self.parameter, "inconsistency", *events[:_PRINTED_STATES]]]
        for label, value, answer in zip(self._labels(), self.inconsistency, self._probabilities(), strict=True):
            table.append([label, wording.nats(value), *map(wording.probability, answer[:_PRINTED_STATES])])
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        more = wording.counted(len(events) - _PRINTED_STATES, "more state") if len(events) > _PRINTED_STATES else ""
        lines = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:]), wording.name_text(note)]).rstrip()
            for row, note in zip(table, [more, *self.notes], strict=True)
        ]
        return "\n".join([self._question(), *lines] if self.evidence else lines)

    def _labels(self) -> list[str]:
        if self.parameter == LEFT_OUT:
            return [wording.source_name(value) for value in self.values]
        return ["0+" if self.parameter == "gamma" and not value else f"{value:.4g}" for value in self.values]

    def _question(self) -> str:
        return wording.table_name([variable.name for variable in self.query], wording.states(self.evidence))

    def _events(self) -> list[str]:
        each = [[f"{wording.name_text(v.name)}={wording.name_text(state)}" for state in v.states] for v in self.query]
        return [", ".join(event) for event in itertools.product(*each)] if each else []

    def _probabilities(self) -> Floats:
        values = np.full((len(self.values), len(self._events())), math.nan)
        for row, answer in zip(values, self.answers, strict=True):
            if answer is not None:
                row[:] = answer.values.ravel()
        return values
