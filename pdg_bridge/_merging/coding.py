"""Reading a column's values as a variable's states, and telling a missing value from a state that looks like one."""

import math
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING

import numpy as np

from pdg_bridge._errors import AlignmentError, ModelError, PDGWarning
from pdg_bridge._merging.cases import Cases
from pdg_bridge._merging.matching import plain
from pdg_bridge._model.arrays import Ints
from pdg_bridge._model.names import Name, first_repeat, listing
from pdg_bridge._model.variable import Variable

if TYPE_CHECKING:
    import pandas as pd

MISSING = -1  # the code of a missing value, as in pandas
# What R, spreadsheets, databases and statistics packages write for a missing value, as `plain` gives it.
_USUAL_MARKS = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "?", "*", ".", "-"})
_LOST_BY_PANDAS = frozenset({"None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan"})  # read_csv makes these NaN
_STATE_LIMIT = 1000  # a column with more distinct values is a measurement or an identifier
_CALLER = 4  # the stack level of the code that called from_data


def coded(
    cases: Cases,
    known: Mapping[Name, Variable],
    states: Mapping[Name, Mapping[Name, Name]],
    missing: Collection[Name] | None,
) -> tuple[dict[Name, Variable], dict[Name, Ints]]:
    """Return each column's variable and the position of each case's state. One error lists all the unknown values."""
    variables, codes, problems = {}, {}, []
    for name, column in cases.columns.items():
        where = f"{cases.title}, column {name!r}"
        positions, raw = _distinct(column, where)
        values = {i: _mapped(value, states.get(name, {})) for i, value in enumerate(raw) if _is_stated(value, missing)}
        if name in known:
            variable = known[name]
            _warn_of_lost_states(variable, positions, raw, where)
        else:
            variable = _inferred(name, column, list(values.values()), missing, where)
        table = np.full(len(raw) + 1, MISSING)  # the last entry serves the code MISSING itself
        unknown = []
        for i, value in values.items():
            if (position := _find(value, variable.states)) is not None:
                table[i] = position
            elif (missing is not None or plain(value) not in _USUAL_MARKS) and i in positions:
                unknown.append(i)
        if unknown:
            first = f"{'line' if cases.is_file else 'row'} {column.index[np.argmax(positions == unknown[0])]}"
            problems.append(
                f"  {name}: {listing(values[i] for i in unknown)} (first on {first}), "
                f"where the states are {listing(variable.states)}"
            )
        variables[name], codes[name] = variable, table[positions]
    if problems:
        raise AlignmentError(
            "\n".join([f"{cases.title} holds values that are not states:", *problems])
            + "\nCorrect them, map them to states with `states`, or list them in `missing`."
        )
    return variables, codes


def _distinct(column: "pd.Series", where: str) -> tuple[Ints, list[Name]]:
    """Return a code for each case, and the values that the codes stand for. A categorical keeps its categories."""
    import pandas as pd

    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.to_numpy(), column.cat.categories.tolist()
    try:
        positions, values = pd.factorize(column)
    except TypeError:
        raise ModelError(f"{where} holds lists or other values that cannot be states. Use text or numbers.") from None
    # One missing value turns a column of integers into floats.
    return positions, [int(v) if isinstance(v, float) and v.is_integer() else v for v in values.tolist()]


def _is_stated(value: Name, missing: Collection[Name] | None) -> bool:
    blank = isinstance(value, str) and not value.strip()
    return not blank and _find(value, list(missing or ()), (str, _number)) is None


def _mapped(value: Name, changes: Mapping[Name, Name]) -> Name:
    position = _find(value, list(changes))
    return value if position is None else list(changes.values())[position]


def _number(value: Name) -> Decimal | float:
    """Return a value as an exact number, or else NaN, which equals nothing."""
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        return math.nan
    return number if number.is_finite() and "_" not in str(value) else math.nan


def _find(
    value: Name, states: Sequence[Name], readings: Sequence[Callable[[Name], object]] = (str, _number, plain)
) -> int | None:
    """Return the position of the state that equals the value, or else of the only one that reads the same."""
    if value in states:
        return states.index(value)
    for reading in readings:
        read = reading(value)
        found = [i for i, state in enumerate(states) if reading(state) == read]
        if found:
            return found[0] if len(found) == 1 else None
    return None


def _inferred(
    name: Name, column: "pd.Series", values: Sequence[Name], missing: Collection[Name] | None, where: str
) -> Variable:
    """Return a variable whose states are the column's own values: its categories, or else in sorted order."""
    states = list(dict.fromkeys(values))
    if not states:
        raise ModelError(f"{where} has no values. Leave it out of the families.")
    if len(states) > _STATE_LIMIT:
        raise ModelError(f"{where} has {len(states)} different values. Bin it, to at most {_STATE_LIMIT} states.")
    if column.dtype == "category":
        return Variable(name, tuple(states))
    if missing is None and (marks := [state for state in states if plain(state) in _USUAL_MARKS]):
        raise ModelError(
            f"{where} holds {listing(marks)}, which may be a state or a missing value. "
            f"Set missing={marks!r} if it is missing, or missing=[] if it is a state."
        )
    numeric = all(isinstance(_number(state), Decimal) for state in states)
    reading = _number if numeric else plain
    if (twice := first_repeat(map(reading, states))) is not None:
        raise AlignmentError(
            f"{where} holds {listing(state for state in states if reading(state) == twice)}, which may be one state. "
            "Map them to one with `states`. If they differ, map them to distinct names or give a model that has both."
        )
    return Variable(name, tuple(sorted(states, key=reading)))


def _warn_of_lost_states(variable: Variable, positions: Ints, values: Sequence[Name], where: str) -> None:
    lost = [state for state in variable.states if state in _LOST_BY_PANDAS and state not in values]
    if lost and (positions == MISSING).any():
        warnings.warn(
            f"{where} has missing values and no case of the state {listing(lost)}, which pandas reads as missing. "
            "If that happened, pass the path of the file, or read it with keep_default_na=False.",
            PDGWarning,
            stacklevel=_CALLER,
        )
