"""The TOML file: reading it, checking its keys and types, and writing a state map in its form."""

import json
import re
import tomllib
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pdg_bridge._errors import FormatError, LimitError, PDGWarning
from pdg_bridge._files import read_text
from pdg_bridge._limits import NESTING_LIMIT, format_bytes
from pdg_bridge._merging.mismatches import StateMaps
from pdg_bridge._model.names import Name, suggestion

CONFIG_LIMIT = 10**6  # bytes; tomllib is pure Python, and no one writes more by hand

_QUOTED = re.compile(
    r'''#.*|"""(?s:\\.|[^\\])*?(?:"""|\Z)|\'\'\'(?s:.)*?(?:\'\'\'|\Z)|"(?:\\.|[^"\\\n])*"?|'[^'\n]*'?'''
)


class _Kind(NamedTuple):
    """What a value must be. A table lists its `keys`, or else takes any key; `each` is the kind of those values."""

    description: str
    types: tuple[type, ...]
    keys: Mapping[str, "_Kind"] | None = None
    required: tuple[str, ...] = ()
    each: "_Kind | None" = None


def _table(each: _Kind) -> _Kind:
    return _Kind("a table", (dict,), each=each)


_TEXT = _Kind("text in quotation marks", (str,))
_NUMBER = _Kind("a number, with no quotation marks", (int, float))
_WORD = _Kind("a name or a state", (str, int, float, bool))
_WORDS = _Kind("a list of names or states", (list,), each=_WORD)
_BELIEF = {
    "about": _Kind('a variable, or a table such as { Cancer = "yes" }', (str, dict), each=_WORD),
    "probability": _Kind("a number, or a list or table of numbers", (int, float, list, dict), each=_NUMBER),
    "given": _table(_WORD),
    "beta": _NUMBER,
    "source": _TEXT,
}
_DATA = {
    "file": _TEXT,
    "like": _TEXT,
    "families": _table(_WORDS),
    "smoothing": _NUMBER,
    "beta": _NUMBER,
    "cases_per_beta": _NUMBER,
    "rename": _table(_TEXT),
    "states": _table(_table(_WORD)),
    "missing": _WORDS,
}
_FILE = {
    "sources": _table(_TEXT),
    "beta": _table(_NUMBER),
    "rename": _table(_table(_WORD)),
    "states": _table(_table(_table(_WORD))),
    "smoothing": _Kind("a number, or a table with one for each source", (int, float, dict), each=_NUMBER),
    "belief": _Kind(
        "a list, with each belief under its own [[belief]]",
        (list,),
        each=_Kind("a table", (dict,), _BELIEF, ("about", "probability")),
    ),
    "data": _table(_Kind("a table, under a heading such as [data.cases]", (dict,), _DATA, ("file",))),
}
_FLAGS = ("gamma", "threshold", "time_limit", "memory_limit", "output", "structure")


@dataclass(frozen=True, slots=True)
class Config:
    """A checked TOML file. Paths in it are relative to the folder of `path`."""

    path: Path = Path()
    sources: Mapping[str, str] = field(default_factory=dict)
    beta: Mapping[str, float] = field(default_factory=dict)
    rename: Mapping[str, Any] = field(default_factory=dict)
    states: Mapping[str, Any] = field(default_factory=dict)
    smoothing: float | Mapping[str, float] = 0.0
    belief: tuple[Mapping[str, Any], ...] = ()
    data: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


def read_config(path: str) -> Config:
    """Read a TOML file, and refuse any key or type that would otherwise be ignored or misread."""
    text = read_text(path)
    if len(text.encode()) > CONFIG_LIMIT:
        raise LimitError(f"{path} holds more than {format_bytes(CONFIG_LIMIT)}, which is the limit for a TOML file.")
    if _nesting(text) > NESTING_LIMIT:
        raise LimitError(f"{path} nests more than {NESTING_LIMIT} levels deep, which is the limit.")
    try:
        content = tomllib.loads(text)
    except ValueError as error:
        raise FormatError(f"{path} is not valid TOML: {error}.") from None
    if not content:
        warnings.warn(f"{path} is empty, so it changes nothing.", PDGWarning, stacklevel=2)
    for key in content:
        if key.replace("-", "_") in _FLAGS:
            raise FormatError(f"{path}: {key} is not set in this file. Use the flag --{key.replace('_', '-')}.")
    _check(content, _Kind("a table", (dict,), _FILE), path, "")
    return Config(Path(path), **{**content, "belief": tuple(content.get("belief", ()))})


def states_as_toml(states: StateMaps) -> str:
    """Write a `states` argument as the tables that stand for it in the file."""
    tables = []
    for source, variables in states.items():
        lines = [f"[states.{_key(source)}]"]
        for name, changes in variables.items():
            pairs = ", ".join(f"{_key(old)} = {_quoted(new)}" for old, new in changes.items())
            lines.append(f"{_key(name)} = {{ {pairs} }}")
        tables.append("\n".join(lines))
    return "\n\n".join(tables)


def _quoted(name: Name) -> str:
    return json.dumps(str(name), ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(name: Name) -> str:
    return str(name) if re.fullmatch(r"[A-Za-z0-9_-]+", str(name)) else _quoted(name)


def _nesting(text: str) -> int:
    """Return the most open brackets, or dots in one key. tomllib recurses on the one and is quadratic in the other."""
    depth = dots = deepest = 0
    for mark in re.findall(r"[][{}.,=\n]", _QUOTED.sub("", text)):
        depth = max(depth + (mark in "[{") - (mark in "]}"), 0)
        dots = dots + 1 if mark == "." else 0
        deepest = max(deepest, depth, dots)
    return deepest


def _check(value: Any, kind: _Kind, path: str, key: str) -> None:
    """Check a value and all inside it. The kinds nest four deep at most."""
    where = f"{path}: {key}" if key else path
    if type(value) not in kind.types:
        shown = "a table" if isinstance(value, dict) else "a list" if isinstance(value, list) else repr(value)
        hint = " If a name holds a dot, put it in quotation marks." if isinstance(value, dict) and "." in key else ""
        raise FormatError(f"{where} is {shown}. It must be {kind.description}.{hint}")
    if type(value) is int and value.bit_length() > 64:
        raise FormatError(f"{where} is too large for a TOML integer. Use a smaller number, or inf.")
    if isinstance(value, list) and kind.each:
        for number, item in enumerate(value, 1):
            _check(item, kind.each, path, f"{key}[{number}]")
    elif isinstance(value, dict):
        for name, item in value.items():
            inner = kind.keys.get(name) if kind.keys else kind.each
            if inner is None:
                raise FormatError(f"{where} has an unknown key {name!r}. {suggestion(name, kind.keys or ())}")
            _check(item, inner, path, f"{key}.{_key(name)}" if key else name)
        for name in kind.required:
            if name not in value:
                raise FormatError(f"{where} needs the key {name!r}.")
