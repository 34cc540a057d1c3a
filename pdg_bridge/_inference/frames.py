"""DataFrames of cases, to and from arrays of state numbers."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pdg_bridge._errors import ModelError, UnknownStateError
from pdg_bridge._model.arrays import Floats, Ints
from pdg_bridge._model.names import Name, is_known, variable_names
from pdg_bridge._model.variable import Variable

if TYPE_CHECKING:
    import pandas as pd

MISSING = -1


def read_cases(
    frame: "pd.DataFrame", variables: Sequence[Variable], numbers: Mapping[Name, int]
) -> tuple[tuple[int, ...], Ints]:
    """Return the variable of each column, and each cell's state number or MISSING."""
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise ModelError(
            f"The cases must be a DataFrame with a column for each variable, not a {type(frame).__name__}."
        )
    columns = tuple(numbers[name] for name in variable_names(list(frame.columns), numbers, "The cases' columns"))
    largest = max((variable.size for variable in variables), default=1)
    codes = np.empty(frame.shape, dtype=np.min_scalar_type(-largest))
    for j, (_, column) in enumerate(frame.items()):
        codes[:, j] = _codes(column, variables[columns[j]])
    return columns, codes


def row_label(index: "pd.Index", position: int) -> str:
    """Write a row's label for a message."""
    return repr(index[position : position + 1].tolist()[0])


def states_frame(variables: Sequence[Variable], codes: Ints, index: Any) -> "pd.DataFrame":
    """Return a frame of states, from one row of state numbers for each variable."""
    import pandas as pd

    by_states: dict[tuple[Any, ...], Any] = {}
    columns = {}
    for j, variable in enumerate(variables):
        if (key := (variable.states, tuple(map(type, variable.states)))) not in by_states:
            by_states[key] = _labels(variable.states)
        states = by_states[key]
        columns[j] = pd.Series(states.array.take(codes[j]), dtype=states.dtype, copy=False)
    frame = pd.DataFrame(columns, index=pd.RangeIndex(len(index)), copy=False)
    frame.index, frame.columns = index, _labels([variable.name for variable in variables])
    return frame


def probabilities_frame(variables: Sequence[Variable], values: Floats, index: Any) -> "pd.DataFrame":
    """Return a frame whose columns are (variable, state), without copying the values."""
    import pandas as pd

    states = list(dict.fromkeys(state for variable in variables for state in variable.states))
    position = {state: i for i, state in enumerate(states)}
    columns = pd.MultiIndex(
        levels=[_labels([variable.name for variable in variables]), _labels(states)],
        codes=[
            [j for j, variable in enumerate(variables) for _ in variable.states],
            [position[state] for variable in variables for state in variable.states],
        ],
        names=["variable", "state"],
    )
    return pd.DataFrame(values, index=index, columns=columns, copy=False)


def _labels(names: Sequence[Name]) -> "pd.Index":
    """Return an index that keeps each name's type, and keeps tuples whole."""
    import pandas as pd

    mixed = len(set(map(type, names))) > 1
    return pd.Index(list(names), dtype=object if mixed else None, tupleize_cols=False)


def _codes(column: "pd.Series", variable: Variable) -> Ints:
    import pandas as pd

    try:
        found, values = pd.factorize(column)
    except TypeError:
        raise ModelError(f"The column {variable.name!r} holds lists or arrays. Put one state in each cell.") from None
    known = []
    for i, value in enumerate(values.tolist()):
        try:
            known.append(MISSING if value == "" and not is_known("", variable.states) else variable.index(value))
        except UnknownStateError as error:
            raise UnknownStateError(f"Row {row_label(column.index, int(np.argmax(found == i)))}: {error}") from None
    codes = np.array([*known, MISSING])[found]
    if None in variable.states:
        codes[np.array([value is None for value in column], dtype=bool)] = variable.index(None)
    return codes
