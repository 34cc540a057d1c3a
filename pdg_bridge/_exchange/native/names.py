"""Names as JSON, with their types. Strings, booleans, None and small integers stand for themselves."""

import datetime
import json
import reprlib
import sys
from collections.abc import Iterable
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from pdg_bridge._errors import FormatError, LimitError
from pdg_bridge._limits import NESTING_LIMIT
from pdg_bridge._model.names import Name

_EXACT_INTEGERS = 2**53  # past this, JSON tools that hold numbers as doubles would round
_NUMPY_CODES = "?bBhHiIlLqQefdUS"  # booleans, integers, floats up to 64 bits, text and bytes
_NUMPY_TYPES = {np.dtype(code).type: np.dtype(code).name for code in _NUMPY_CODES}
_MICROSECOND = datetime.timedelta(microseconds=1)


def encode(name: Name, depth: int = 0) -> Any:
    """Return a name as a JSON value. Subclasses are refused, since they would come back as their base."""
    if depth > NESTING_LIMIT:
        raise LimitError(f"a name is nested more than {NESTING_LIMIT} levels deep, which is the limit.")
    kind = type(name)
    if name is None or kind is bool or (kind is str and _is_unicode(name)):
        return name
    if kind is int:
        return name if abs(name) <= _EXACT_INTEGERS else {"int": hex(name)}
    if kind is float and name == name:
        return {"float": repr(name)}
    if kind is bytes:
        return {"bytes": name.hex()}
    if kind is tuple:
        return {"tuple": [encode(part, depth + 1) for part in name]}
    if kind is frozenset:
        return {"frozenset": encode_set(name, depth + 1)}
    if kind in _NUMPY_TYPES:
        return {"numpy": [_NUMPY_TYPES[kind], encode(name.item(), depth + 1)]}
    if (record := _calendar_record(name) or _pandas_record(name, depth)) and _comes_back(record, name):
        return record
    raise FormatError(
        f"the name {name!r}, a {kind.__name__}, would not come back as it is. Use Unicode strings, numbers, booleans, "
        "None, bytes, NumPy scalars, dates and times, pandas intervals and periods, or tuples and frozensets of those."
    )


def encode_all(names: Iterable[Name]) -> list[Any]:
    """Return names as a JSON list."""
    return [encode(name) for name in names]


def encode_set(names: Iterable[Name], depth: int = 0) -> list[Any]:
    """Return names in an order that does not depend on the process."""
    return sorted((encode(name, depth) for name in names), key=json.dumps)


def decode(value: Any) -> Name:
    """Return the name that a JSON value stands for."""
    try:
        match value:
            case None | bool() | int() | str():
                return value
            case {"int": str(digits), **rest} if not rest:
                return int(digits, 16)
            case {"float": str(digits), **rest} if not rest:
                return float(digits)
            case {"bytes": str(digits), **rest} if not rest:
                return bytes.fromhex(digits)
            case {"tuple": list(parts), **rest} if not rest:
                return tuple(map(decode, parts))
            case {"frozenset": list(parts), **rest} if not rest:
                return frozenset(map(decode, parts))
            case {"numpy": [str(kind), item], **rest} if not rest and kind in _NUMPY_TYPES.values():
                scalar = np.dtype(kind).type(decode(item))
                if encode(scalar) == value:
                    return scalar
            case {"date": str(day), **rest} if not rest:
                return datetime.date.fromisoformat(day)
            case {"time": str(time), **rest} if not rest:
                return datetime.time.fromisoformat(time)
            case {"datetime": [str(text), None | str() as zone], **rest} if not rest:
                moment = datetime.datetime.fromisoformat(text)
                if zone is None:
                    return moment
                if moment.tzinfo:  # or the machine's own zone would be assumed
                    return moment.astimezone(ZoneInfo(zone))
            case {"microseconds": count, **rest} if not rest and type(count := decode(count)) is int:
                return count * _MICROSECOND
            case dict() if (name := _pandas_name(value)) is not None:
                return name
    except (ValueError, TypeError, OverflowError, KeyError, OSError):
        pass
    raise FormatError(
        f'{reprlib.repr(value)} is not a name. Write a string, an integer, or one like {{"float": "0.5"}}.'
    )


def decode_all(values: Iterable[Any]) -> list[Name]:
    """Return the names in a JSON list."""
    return [decode(value) for value in values]


def _comes_back(record: dict[str, Any], name: Name) -> bool:
    try:
        return bool(decode(record) == name)
    except FormatError:  # such as a time zone that has no name
        return False


def _calendar_record(name: Any) -> dict[str, Any] | None:
    """Return the record of one of Python's own dates, times and durations."""
    kind = type(name)
    if kind in (datetime.date, datetime.time):
        return {kind.__name__: name.isoformat()}
    if kind is datetime.datetime:
        return {"datetime": [name.isoformat(), name.tzinfo.key if isinstance(name.tzinfo, ZoneInfo) else None]}
    return {"microseconds": encode(name // _MICROSECOND)} if kind is datetime.timedelta else None


def _pandas_record(name: Name, depth: int) -> dict[str, Any] | None:
    """Return the record of a state such as binning a column gives. pandas is not loaded just to ask."""
    pandas, kind = sys.modules.get("pandas"), type(name)
    if pandas is None:
        return None
    if kind is pandas.Interval:
        return {"interval": [encode(name.left, depth + 1), encode(name.right, depth + 1), name.closed]}
    if kind is pandas.Timestamp:
        return {"timestamp": [name.isoformat(), name.tz and str(name.tz)]}
    if kind is pandas.Timedelta:
        return {"timedelta": name.isoformat()}
    if kind is pandas.Period:
        return {"period": [encode(name.ordinal), name.freqstr]}
    return None


def _pandas_name(record: dict[str, Any]) -> Name:
    import pandas as pd

    match list(record.items()):
        case [("interval", [left, right, str(closed)])]:
            return pd.Interval(decode(left), decode(right), closed)
        case [("timestamp", [str(moment), None | str() as zone])] if moment[:4].isdigit():  # and not "now"
            return pd.Timestamp(moment) if zone is None else pd.Timestamp(moment).tz_convert(zone)
        case [("timedelta", str(span))] if span.startswith("P"):
            return pd.Timedelta(span)
        case [("period", [ordinal, str(frequency)])]:
            return pd.Period(ordinal=decode(ordinal), freq=frequency)
    return None


def _is_unicode(text: str) -> bool:
    """Return whether a string is free of lone surrogates, which UTF-8 cannot hold."""
    return text.isascii() or not any("\ud800" <= character <= "\udfff" for character in text)
