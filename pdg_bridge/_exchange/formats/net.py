"""Hugin's NET format, for networks of discrete chance nodes."""

import math
import re
from collections.abc import Iterable

from pdg_bridge._errors import FormatError
from pdg_bridge._exchange.formats.common.naming import IDENTIFIER, NameRules
from pdg_bridge._exchange.formats.common.outline import Outline
from pdg_bridge._exchange.formats.common.scanner import (
    FLAGS,
    Braced,
    Clause,
    Syntax,
    attributes,
    check_flat,
    listed,
    prose,
    unbracketed,
    value,
    words,
)
from pdg_bridge._exchange.formats.common.values import (
    excerpt,
    interval_bounds,
    interval_names,
    level_name,
    levels,
    numbers,
    position,
)
from pdg_bridge._exchange.formats.common.writing import escaped, nested
from pdg_bridge._model.origin import FactorModel
from pdg_bridge._model.variable import Variable

SUFFIXES = (".net", ".oobn")
NAMES = NameRules("NET", variable=IDENTIFIER, state=re.compile(r'[^"\\]+'))

_SYNTAX = Syntax(comment="%")
_NODE = re.compile(r"(?:discrete\s++)?node\s++(\S++)", FLAGS)
_POTENTIAL = re.compile(r"potential\s*+\(\s*+([^\s|()]++)\s*+(?:\|([^|()]*+))?\)", FLAGS)
_OTHER_NODE = re.compile(r"(?:discrete\s++)?([a-z]++)\s++(?:node\s++)?([^\s:(]++).*", FLAGS)
_OTHER_KINDS = {
    "continuous": "a continuous node",
    "decision": "a decision node",
    "utility": "a utility node",
    "function": "a function node",
    "instance": "an instance of a class",
    "temporal": "a temporal clone, in a dynamic network",
}
_TABLELESS = {"model_nodes", "model_data", "samples_per_interval", "experience", "fading"}

# In a label or a description, pyAgrum stops at an escaped quote, and pgmpy takes "node x" for a declaration. So those
# are written with characters that look the same: a full-width quote, and a no-break space.
_BEFORE_SPACE = r"(?:(?<=node)|(?<=states)(?=.=)|(?<=data)(?=.=)|(?<=potential)(?=.\())"
_WIDE_QUOTE = "\uff02"


def read(content: bytes, outline: Outline) -> None:
    """Read a NET file, or a class that holds a plain network."""
    outline.rows_are_weights = True
    nodes, potentials = [], []
    for block in _contents(_SYNTAX.parse(_SYNTAX.text(content)), outline):
        outline.line = block.line
        if node := _NODE.fullmatch(block.header):
            nodes.append((node[1], block.line, attributes(block, outline)))
        elif potential := _POTENTIAL.fullmatch(block.header):
            potentials.append((potential, block))
        elif (other := _OTHER_NODE.fullmatch(block.header)) and other[1].lower() in _OTHER_KINDS:
            outline.refuse_node(other[2], _OTHER_KINDS[other[1].lower()])
        else:
            raise FormatError(
                f"expected `node name` or `potential (child | parents)`, and found {excerpt(block.header)}."
            )
        check_flat(block, outline)
    positions = _upside_down(position(value(found, "position")) for _, _, found in nodes)
    for (name, outline.line, found), place in zip(nodes, positions, strict=True):
        states = _states(name, found)
        outline.declare(
            name,
            states,
            label=_text(found, "label"),
            description=_text(found, "HR_Desc"),
            position=place,
            state_labels=[_text(found, f"HR_State_{i}") for i in range(len(states))] if len(found) > 1 else (),
            latent=prose(value(found, "latent")) == "true",
        )
    for potential, block in potentials:
        _read_potential(potential[1], words(potential[2] or ""), attributes(block, outline), outline)


def write(network: FactorModel) -> str:
    """Return a Bayesian network as NET."""
    parts = [_block("net", _strings({"name": network.name, "HR_Desc": network.description}))]
    for each, place in zip(network.variables, _upside_down(each.position for each in network.variables), strict=True):
        parts.append(_block(f"node {each.name}", _node(each, place, latent=each.name in network.latents)))
    for table in network.factors:
        *parents, child = table.variables
        family = f"{child} | {' '.join(parents)}" if parents else child
        family = family.replace("node ", "node\n")  # pgmpy takes any name that ends in "node " for a declaration
        found = {"data": nested(table.values, " ")}
        if child in network.counts:
            found["experience"] = nested(network.counts[child], " ")
        parts.append(_block(f"potential ({family})", found))
    return "".join(parts)


def _contents(blocks: list[Braced], outline: Outline) -> list[Braced]:
    """Read the `net` block or the class's own attributes, and return the other blocks."""
    keyword, *title = (blocks[0].header.split() or [""]) if blocks else [""]
    if keyword.lower() == "class":
        if len(blocks) > 1:
            for block in (inner for outer in blocks for inner in outer.blocks):
                if (other := _OTHER_NODE.fullmatch(block.header)) and other[1].lower() == "instance":
                    outline.line = block.line
                    outline.refuse_node(other[2], _OTHER_KINDS["instance"])
            outline.line = blocks[1].line
            raise FormatError(f"{excerpt(blocks[1].header)} follows the class. Save one network to a file.")
        rest = blocks[0].blocks
    elif keyword.lower() == "net" and not title:
        check_flat(blocks[0], outline)
        rest = blocks[1:]
    else:
        return blocks
    found = attributes(blocks[0], outline)
    outline.name, outline.description = _text(found, "name") or " ".join(title), _text(found, "HR_Desc")
    return rest


def _upside_down(places: Iterable[tuple[float, float] | None]) -> list[tuple[float, float] | None]:
    """Mirror positions between the highest and the lowest, since Hugin's y grows upwards."""
    places = list(places)
    heights = [place[1] for place in places if place is not None] or [0.0]
    low, high = min(heights), max(heights)
    return [None if place is None else (place[0], low + (high - place[1])) for place in places]


def _text(found: dict[str, Clause], name: str) -> str:
    if name not in found:
        return ""
    return re.sub(_BEFORE_SPACE + "\xa0", " ", prose(found[name].text)).replace(_WIDE_QUOTE, '"')


def _states(name: str, found: dict[str, Clause]) -> list[str]:
    """Return the states. One with no label is named by its value, by its interval, or as Hugin shows it."""
    labels = words(listed(value(found, "states"), f"the states of {name!r}"))
    if labels and all(labels):
        return labels
    subtype, what = value(found, "subtype").lower(), f"the state values of {name!r}"
    if subtype == "boolean":
        defaults = ["false", "true"]
    elif subtype in ("number", "interval"):
        values = levels(words(listed(value(found, "state_values"), what)), what)
        defaults = interval_names(values) if subtype == "interval" else list(map(level_name, values))
    else:
        defaults = [f"State {number + 1}" for number in range(len(labels))]
    if labels and len(labels) != len(defaults):
        raise FormatError(f"the {subtype} node {name!r} has {len(labels)} states, and values for {len(defaults)}.")
    return [label or default for label, default in zip(labels, defaults, strict=False)] or defaults


def _read_potential(child: str, parents: list[str], found: dict[str, Clause], outline: Outline) -> None:
    """Read a table whose rows are weights, with the child changing fastest. Its parentheses only decorate."""
    axes, what = outline.scope([*parents, child]), f"the table of {child!r}"
    has_expression = bool(value(found, "model_data").strip("(), \t\n"))
    values = None
    if "data" in found:
        outline.line = found["data"].line
        values = numbers(unbracketed(found["data"].text, what), what)
    if has_expression and (values is None or (len(values) > 1 and (values == 1).all())):
        outline.refuse_node(child, "given by an expression, whose table was not generated")
    if values is not None:
        outline.add_table(axes, values)
    elif unknown := [name for name in found if name not in _TABLELESS and not name.startswith("HR")]:
        raise FormatError(f"the potential of {child!r} has {excerpt(unknown[0])} and no `data`. Check its spelling.")
    else:
        outline.add_blank_table(axes)
    if "experience" in found:
        outline.line, what = found["experience"].line, f"the experience of {child!r}"
        outline.add_counts(axes, numbers(unbracketed(found["experience"].text, what), what))


def _node(variable: Variable, place: tuple[float, float] | None, *, latent: bool) -> dict[str, str]:
    found = {"states": "(" + " ".join(f'"{state}"' for state in variable.states) + ")"}
    bounds = interval_bounds(variable.states)
    if bounds is not None and bounds[0] > -math.inf:  # pyAgrum cannot read -infinity
        found["subtype"] = "interval"
        found["state_values"] = f"({' '.join(map(level_name, bounds)).replace('inf', 'infinity')})"
    if place is not None:
        found["position"] = f"({round(place[0])} {round(place[1])})"
    texts = {"label": variable.label, "HR_Desc": variable.description, "latent": "true" if latent else None}
    return found | _strings(texts | {f"HR_State_{i}": label for i, label in enumerate(variable.state_labels or ())})


def _strings(texts: dict[str, str | None]) -> dict[str, str]:
    return {
        name: '"' + escaped(re.sub(_BEFORE_SPACE + " ", "\xa0", text)).replace('"', _WIDE_QUOTE) + '"'
        for name, text in texts.items()
        if text
    }


def _block(header: str, found: dict[str, str]) -> str:
    return f"{header}\n{{\n" + "".join(f"  {name} = {text};\n" for name, text in found.items()) + "}\n"
