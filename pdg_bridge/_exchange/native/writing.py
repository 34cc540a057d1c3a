"""A PDG as JSON."""

import json
import math
from collections.abc import Iterable
from typing import Any

from pdg_bridge._exchange.native import syntax
from pdg_bridge._exchange.native.names import encode, encode_set
from pdg_bridge._model.arc import Arc
from pdg_bridge._model.names import Name
from pdg_bridge._model.origin import Origin
from pdg_bridge._model.pdg import PDG


def write(pdg: PDG) -> str:
    """Return the text of a file, with one line for each variable and arc, so that versions compare well."""
    document: dict[str, Any] = {
        "format": syntax.FORMAT,
        "version": syntax.VERSION,
        "variables": [{"name": encode(each.name), "states": _names(each.states)} for each in pdg.variables.values()],
        "arcs": [_arc(arc) for arc in pdg.arcs],
        "latents": encode_set(pdg.latents),
    }
    if (origin := pdg.origin) is not None:
        document["origin"] = _origin(origin)
    members = ",\n".join(f'  "{key}": {_lines(value)}' for key, value in document.items())
    text = f"{{\n{members}\n}}"
    syntax.check_nesting(text)
    return f'{{\n{members},\n  "checksum": "{syntax.checksum(text)}"\n}}\n'


def _lines(value: Any) -> str:
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(f"    {_compact(item)}" for item in value) + "\n  ]"
    return _compact(value)


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _names(names: Iterable[Name]) -> list[Any]:
    return [encode(name) for name in names]


def _number(value: float | None) -> float | str | None:
    return str(value) if value is not None and math.isinf(value) else value


def _arc(arc: Arc) -> dict[str, Any]:
    entries = arc.table.ravel().tolist()
    return {
        "targets": _names(arc.targets),
        "given": _names(arc.given),
        "source": encode(arc.source),
        "alpha": arc.alpha,
        **({} if arc.own_alpha is None else {"own_alpha": arc.own_alpha}),
        "beta": _number(arc.beta),
        "table": [None if math.isnan(entry) else entry for entry in entries] if arc.is_partial else entries,
    }


def _origin(origin: Origin) -> dict[str, Any]:
    record = {
        "kind": origin.kind,
        "name": encode(origin.name),
        "encoding": origin.encoding,
        "log_z": _number(origin.log_z),
        "edges": [_names(edge) for edge in origin.edges],
        "cliques": [_names(clique) for clique in origin.cliques],
    }
    if (origin.kind, origin.encoding) != ("bayesian_network", "network"):  # whose factors are the arcs themselves
        record["factors"] = [
            {"variables": _names(factor.variables), "table": factor.values.ravel().tolist()}
            for factor in origin.factors
        ]
    return record
