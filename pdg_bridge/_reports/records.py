"""Records as a DataFrame, or as values that strict JSON can hold."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, get_type_hints

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


def frame(kind: type[tuple], records: Sequence[tuple], unlisted: Sequence[str] = ()) -> "pd.DataFrame":
    """Return a column for each field. Names keep their own types, and each dict is the caller's to change."""
    import pandas as pd

    columns = {}
    for position, (field, hint) in enumerate(get_type_hints(kind).items()):
        values = [record[position] for record in records]
        values = [_copied(value) if isinstance(value, dict) else value for value in values]
        columns[field] = pd.Series(values, dtype=hint if hint in (int, float) else object)
    return pd.DataFrame({field: column for field, column in columns.items() if field not in unlisted})


def json_records(kind: type[tuple], records: Sequence[tuple], unlisted: Sequence[str] = ()) -> list[dict[str, Any]]:
    """Return an object for each record."""
    fields = [(position, field) for position, field in enumerate(get_type_hints(kind)) if field not in unlisted]
    return [{field: json_value(record[position]) for position, field in fields} for record in records]


def json_value(value: Any) -> Any:
    """Convert a number or a name. NaN is null and infinity "inf"; a name that JSON lacks a type for is its text.

    A mapping of variables to states becomes a list of pairs, since 1 and "1" would be one key in an object.
    """
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return [json_value(pair) for pair in value.items()]
    return [json_value(item) for item in value] if isinstance(value, tuple | list) else str(value)


def _copied(states: dict[Any, Any]) -> dict[Any, Any]:
    return {name: list(state) if isinstance(state, list) else state for name, state in states.items()}
