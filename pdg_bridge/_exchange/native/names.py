"""Names as JSON, with their types. Strings, booleans, None and small integers stand for themselves."""

import json
import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from pdg_bridge._errors import FormatError, LimitError
from pdg_bridge._limits import NESTING_LIMIT
from pdg_bridge._model.names import Name

_EXACT_INTEGERS = 2**53  # past this, JSON tools that hold numbers as doubles would round
_NUMPY_CODES = "?bBhHiIlLqQefdUS"  # booleans, integers, floats up to 64 bits, text and bytes
_NUMPY_TYPES = {np.dtype(code).type: np.dtype(code).name for code in _NUMPY_CODES}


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
    raise FormatError(
        f"the name {name!r}, a {kind.__name__}, would not come back as it is. Use Unicode strings, numbers, booleans, "
        "None, bytes, NumPy scalars, or tuples and frozensets of those."
    )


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
    except (ValueError, TypeError, OverflowError):
        pass
    raise FormatError(
        f'{reprlib.repr(value)} is not a name. Write a string, an integer, or one like {{"float": "0.5"}}.'
    )


def _is_unicode(text: str) -> bool:
    """Return whether a string is free of lone surrogates, which UTF-8 cannot hold."""
    return text.isascii() or not any("\ud800" <= character <= "\udfff" for character in text)
