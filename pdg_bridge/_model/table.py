"""A probability table with named axes: what queries return."""

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pdg_bridge._errors import ModelError
from pdg_bridge._model.arrays import Floats
from pdg_bridge._model.names import Name, is_known
from pdg_bridge._model.variable import Variable

if TYPE_CHECKING:
    import pandas as pd

_ROWS_SHOWN = 32


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Table:
    """Probabilities over the states of some variables. `values` has one axis for each of `axes`."""

    axes: tuple[Variable, ...]
    values: Floats

    @property
    def variables(self) -> tuple[Name, ...]:
        """The variables' names, in axis order."""
        return tuple(axis.name for axis in self.axes)

    @property
    def states(self) -> dict[Name, tuple[Name, ...]]:
        """Each variable's states, in the order of its axis."""
        return {axis.name: axis.states for axis in self.axes}

    def __getitem__(self, states: Name) -> float:
        """Return one probability: `table["yes"]`, or `table["yes", "low"]` with a state for each axis."""
        if len(self.axes) == 1 and (not isinstance(states, tuple) or is_known(states, self.axes[0].states)):
            states = (states,)
        if not isinstance(states, tuple) or len(states) != len(self.axes):
            raise ModelError(f"This table is over {list(self.variables)}: give one state for each, not {states!r}.")
        return float(self.values[tuple(axis.index(state) for axis, state in zip(self.axes, states, strict=True))])

    __iter__ = None  # indexing is by state, so Python's fallback of trying 0, 1, 2... would mislead

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype=dtype, copy=copy)

    def to_dict(self) -> dict[Name, float]:
        """Map each state, or each tuple of states if there are several axes, to its probability."""
        keys = self.axes[0].states if len(self.axes) == 1 else itertools.product(*(axis.states for axis in self.axes))
        return dict(zip(keys, self.values.ravel().tolist(), strict=True))

    def to_series(self) -> "pd.Series":
        """Return the probabilities as a pandas Series, indexed by state."""
        import pandas as pd

        levels = [pd.Index(axis.states, name=axis.name, tupleize_cols=False) for axis in self.axes]
        index = levels[0] if len(levels) == 1 else pd.MultiIndex.from_product(levels)
        return pd.Series(self.values.ravel(), index=index, name="probability")

    def __repr__(self) -> str:
        cells = zip(itertools.product(*(axis.states for axis in self.axes)), self.values.flat, strict=True)
        rows = [[*map(str, self.variables), "probability"]]
        rows += [[*map(str, states), f"{value:.6g}"] for states, value in itertools.islice(cells, _ROWS_SHOWN)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        if self.values.size > _ROWS_SHOWN:
            lines.append(f"and {self.values.size - _ROWS_SHOWN} more rows")
        return "\n".join(lines)
