"""A PDG from JSON, with the checks that building it by hand would meet."""

import math
import reprlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from pdg_bridge._errors import FormatError
from pdg_bridge._exchange import files
from pdg_bridge._exchange.checks import checked_model
from pdg_bridge._exchange.importing import as_origin
from pdg_bridge._exchange.misspellings import warn_of_alike_sources
from pdg_bridge._exchange.native import syntax
from pdg_bridge._exchange.native.names import decode
from pdg_bridge._model.arrays import Floats, frozen
from pdg_bridge._model.names import Name, listing, suggestion, variable_names
from pdg_bridge._model.origin import Encoding, FactorModel, Origin
from pdg_bridge._model.pdg import PDG
from pdg_bridge._model.table import Table
from pdg_bridge._model.variable import Variable
from pdg_bridge._model.weights import checked_weight

_SAME_TABLE = 1e-12  # a table that renormalising would move by less is rounding error, and is kept to the bit


def read(content: bytes) -> PDG:
    """Return the PDG in a file's bytes. The origin is trusted only under a checksum, which shows it is still true."""
    text = files.decode(content)
    document = _envelope(text)
    pdg = PDG()
    for item in _list(document["variables"], "'variables'"):
        record = _record(item, "a variable", ["name", "states"])
        name = decode(record["name"])
        if name in pdg.variables:
            raise FormatError(f"the variable {name!r} is listed twice. Keep one.")
        pdg.add_variable(name, _names(record["states"], f"the states of {name!r}"))
    for number, item in enumerate(_list(document["arcs"], "'arcs'"), 1):
        _add_arc(pdg, item, f"arc {number}")
    pdg.latents = _names(document.get("latents", []), "'latents'")
    if "checksum" not in document:
        warn_of_alike_sources(pdg.sources)
    elif "origin" in document:
        pdg._remember(_origin(pdg, document["origin"]))
    return pdg


def _envelope(text: str) -> dict[str, Any]:
    document = syntax.parse(text)
    if not isinstance(document, dict) or document.get("format") != syntax.FORMAT:
        raise FormatError(f'it is not a saved PDG, which is an object with "format": "{syntax.FORMAT}".')
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise FormatError(f"the version is {reprlib.repr(version)}, and must be a whole number, written as in 1.")
    if version > syntax.VERSION:
        raise FormatError(
            f"it has version {version} of the format, and this release reads up to {syntax.VERSION}. "
            "Upgrade pdg-bridge."
        )
    if "checksum" in document and document["checksum"] != syntax.checksum(text):
        raise FormatError(
            "its contents do not match its checksum, so it is damaged or was edited. If the edit is yours, delete the "
            '"checksum" member.'
        )
    return _record(document, "the file", ["format", "version", "variables", "arcs"], ["latents", "origin", "checksum"])


def _add_arc(pdg: PDG, item: Any, where: str) -> None:
    record = _record(item, where, ["targets", "given", "source", "alpha", "beta", "table"], ["own_alpha"])
    source = decode(record["source"])
    targets, given = pdg._ends(_names(record["targets"], where), _names(record["given"], where), source)
    table = _table(record["table"], pdg._axes(given + targets), where)
    alpha, beta = _number(record["alpha"], f"alpha in {where}"), _number(record["beta"], f"beta in {where}")
    own_alpha = None
    if "own_alpha" in record:
        own_alpha = checked_weight(_number(record["own_alpha"], f"own_alpha in {where}"), f"own_alpha in {where}")
    arc = pdg._append(targets, given, table, alpha, beta, source, partial=True)
    if arc.is_partial and (alpha or own_alpha):
        raise FormatError(f"{where}, {arc}, leaves entries unstated, so its alpha must be 0.")
    if not np.abs(np.nan_to_num(arc.table - table)).max() > _SAME_TABLE:
        arc = replace(arc, table=frozen(table))
    pdg._arcs[-1] = replace(arc, own_alpha=own_alpha)


def _origin(pdg: PDG, item: Any) -> Origin:
    where = "the origin"
    record = _record(item, where, ["kind", "name", "encoding", "log_z", "edges", "cliques"], ["factors"])
    if record["encoding"] not in get_args(Encoding):
        raise FormatError(f"the encoding of {where} must be one of {listing(get_args(Encoding))}.")
    edges = [_names(edge, f"an edge of {where}") for edge in _list(record["edges"], f"the edges of {where}")]
    if any(len(edge) != 2 for edge in edges):
        raise FormatError(f"each edge of {where} must have two ends.")
    if "factors" in record:
        factors = [_factor(pdg, factor) for factor in _list(record["factors"], f"the factors of {where}")]
    else:
        factors = [Table(tuple(pdg._axes(arc.variables)), arc.table) for arc in pdg.arcs]
    model = FactorModel(
        kind=record["kind"],
        variables=tuple(pdg.variables.values()),
        factors=tuple(factors),
        edges=tuple((first, second) for first, second in edges),
        cliques=tuple(tuple(_names(clique, "a clique")) for clique in _list(record["cliques"], "'cliques'")),
        name=decode(record["name"]),
    )
    log_z = None if record["log_z"] is None else _number(record["log_z"], "log_z")
    return as_origin(checked_model(model), record["encoding"], log_z)


def _factor(pdg: PDG, item: Any) -> Table:
    record = _record(item, "a factor", ["variables", "table"])
    axes = pdg._axes(variable_names(_names(record["variables"], "a factor"), pdg.variables, "A factor"))
    return Table(tuple(axes), _table(record["table"], axes, "a factor"))


def _record(value: Any, what: str, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise FormatError(f"{what} must be an object, not {reprlib.repr(value)}.")
    for key in value:
        if key not in required and key not in optional:
            raise FormatError(f"{what} has the unknown key {key!r}. {suggestion(key, [*required, *optional])}")
    if missing := [key for key in required if key not in value]:
        raise FormatError(f"{what} lacks {listing(missing)}.")
    return value


def _list(value: Any, what: str) -> list[Any]:
    if not isinstance(value, list):
        raise FormatError(f"{what}: expected a list, and found {reprlib.repr(value)}.")
    return value


def _names(value: Any, what: str) -> list[Name]:
    return [decode(name) for name in _list(value, what)]


def _number(value: Any, what: str) -> float:
    if value in ("inf", "-inf") or type(value) is float or (type(value) is int and value.bit_length() < 1024):
        return float(value)
    raise FormatError(f'{what} is {reprlib.repr(value)}, and must be a number. An infinite beta is "inf".')


def _table(value: Any, axes: Sequence[Variable], where: str) -> Floats:
    entries = _list(value, f"the table of {where}")
    shape = [axis.size for axis in axes]
    if len(entries) != math.prod(shape):
        raise FormatError(
            f"the table of {where} has {len(entries)} entries, and needs {math.prod(shape)} in one flat list, for "
            f"{[axis.name for axis in axes]}."
        )
    if set(map(type, entries)) != {float}:
        entries = [math.nan if entry is None else _number(entry, f"an entry in {where}") for entry in entries]
    return np.array(entries, dtype=np.float64).reshape(shape)
