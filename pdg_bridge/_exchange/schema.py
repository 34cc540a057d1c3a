"""Checking the keys and types of a parsed JSON or TOML file, so that nothing in it is ignored or misread."""

import json
import re
import reprlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from pdg_bridge._errors import FormatError
from pdg_bridge._model.names import Name, listing, suggestion

_FLOAT_BITS = 1023  # a longer integer has no float


class Schema(NamedTuple):
    """What a value must be. A mapping lists its `keys`, or else takes any key. `each` is for the values inside."""

    description: str
    types: tuple[type, ...]
    keys: Mapping[str, "Schema"] | None = None
    required: tuple[str, ...] = ()
    each: "Schema | None" = None
    words: tuple[str | None, ...] = ()  # values that are allowed, though their type is not


def validate(value: Any, schema: Schema, mapping_word: str, key: str = "") -> None:
    """Check a value and all inside it, or raise a FormatError that opens with a path such as `arcs[2].beta`.

    `mapping_word` is the format's own word, "a table" or "an object". The recursion is no deeper than the schema.
    """
    where = key or "the file"
    if type(value) not in schema.types and value not in schema.words:
        shown = (
            mapping_word if isinstance(value, dict) else "a list" if isinstance(value, list) else reprlib.repr(value)
        )
        is_dotted = isinstance(value, dict) and "." in key and mapping_word == "a table"
        hint = " If a name holds a dot, put it in quotation marks." if is_dotted else ""
        raise FormatError(f"{where} is {shown}. It must be {schema.description}.{hint}")
    if type(value) is int and value.bit_length() > _FLOAT_BITS and type(None) not in schema.types:
        raise FormatError(f"{where} is too large. It must be {schema.description}.")
    if isinstance(value, list) and schema.each:
        if not (float in schema.each.types and set(map(type, value)) == {float}):  # a table of a million numbers
            for number, item in enumerate(value, 1):
                validate(item, schema.each, mapping_word, f"{key}[{number}]")
    elif isinstance(value, dict) and (schema.keys or schema.each):
        for name, item in value.items():
            inner = schema.keys.get(name) if schema.keys else schema.each
            if inner is None:
                raise FormatError(f"{where} has an unknown key {name!r}. {suggestion(name, schema.keys or ())}")
            validate(item, inner, mapping_word, f"{key}.{key_text(name)}" if key else name)
        if missing := [name for name in schema.required if name not in value]:
            raise FormatError(f"{where} lacks {listing(missing)}.")


def key_text(name: Name) -> str:
    """Write a name as a TOML key, in quotation marks if it needs them."""
    return str(name) if re.fullmatch(r"[A-Za-z0-9_-]+", str(name)) else quoted(name)


def quoted(name: Name) -> str:
    """Write a name as a string that both JSON and TOML read."""
    return json.dumps(str(name), ensure_ascii=False).replace("\x7f", "\\u007f")
