"""Hugin's NET format, for networks of discrete chance nodes."""

import itertools
import re

import pdg_bridge as pb
from pdg_pgmpy.formats import spelling
from pdg_pgmpy.formats.outline import Outline, excerpt, numbers
from pdg_pgmpy.formats.scanner import COMMENT, QUOTED, Block, at, blocks, words

_FLAGS = re.DOTALL | re.IGNORECASE
_COMMENTS = re.compile(rf"(?P<keep>{QUOTED})|%[^\n]*+|{COMMENT}", _FLAGS)
_STATEMENT = re.compile(rf'((?:{QUOTED}|[^"{{}};]++)*+);', _FLAGS)
_ATTRIBUTE = re.compile(r"([\w.-]+)\s*=\s*(.*)", _FLAGS)
_NODE = re.compile(r"(?:discrete\s+)?node\s+(\S+)", _FLAGS)
_POTENTIAL = re.compile(r"potential\s*\(\s*([^\s|()]+)\s*(?:\|([^|()]*))?\)", _FLAGS)
_LIST = re.compile(rf'\(((?:{QUOTED}|[^"()]++)*+)\)', _FLAGS)
_INNERMOST = re.compile(r"\(([^()]*+)\)")

_WRITABLE_VARIABLE = re.compile(r"[A-Za-z0-9_-]+")
_WRITABLE_STATE = re.compile(r'(?!.*(?:/[/*]|data=|[,"()\\]))[!-~]+')


def read(content: bytes) -> pb.FactorModel:
    """Return the network in a NET file."""
    outline = _outline(blocks(content, _COMMENTS, _STATEMENT))
    from pdg_pgmpy.formats.readers import NETTableReader

    states = {alias: outline.states[name] for name, alias in outline.aliases.items()}
    plain = "".join(
        _potential(alias, outline.alias_parents(name), f"({' '.join(outline.numbers[name])})")
        for name, alias in outline.aliases.items()
    )
    return outline.model(NETTableReader(plain, states).variable_cpds)


def write(network: pb.FactorModel) -> str:
    """Return a Bayesian network as NET."""
    spelling.check_names(network, "NET", _WRITABLE_VARIABLE, _WRITABLE_STATE)
    title = f'  name = "{network.name}";\n' if _WRITABLE_VARIABLE.fullmatch(network.name) else ""
    parts = [f"net\n{{\n{title}}}\n"]
    for each in network.variables:
        states = " ".join(f'"{state}"' for state in each.states)
        mark = '  latent = "true";\n' if each.name in network.latents else ""
        parts.append(f"node {each.name}\n{{\n  states = ({states});\n{mark}}}\n")
    for table in network.factors:
        groups = [f"({row})" for row in spelling.rows(table, " ")]
        for parent in reversed(table.axes[:-1]):
            starts = range(0, len(groups), parent.size)
            groups = ["(" + "\n    ".join(groups[start : start + parent.size]) + ")" for start in starts]
        parts.append(_potential(table.variables[-1], list(table.variables[:-1]), groups[0]))
    return "".join(parts)


def _potential(child: str, parents: list[str], data: str) -> str:
    family = f"{child} | {' '.join(parents)}" if parents else child
    family = family.replace("node ", "node\n")  # pgmpy takes any name that ends in "node " for a declaration
    return f"potential ({family})\n{{\n  data = {data};\n}}\n"


def _outline(found: list[Block]) -> Outline:
    outline = Outline()
    tables = []
    for number, block in enumerate(found):
        attributes = _attributes(block)
        with at(block.header):
            if node := _NODE.fullmatch(block.header.text):
                states = _LIST.fullmatch(attributes.get("states", ""))
                properties = [f"{key} = {value}" for key, value in attributes.items()]
                outline.declare(node[1], words(states[1]) if states else [], properties)
            elif potential := _POTENTIAL.fullmatch(block.header.text):
                tables.append((block.header, potential, attributes))
            elif block.header.text.lower() == "net" and number == 0:
                outline.name = " ".join(words(attributes.get("name", "")))
            else:
                raise pb.FormatError(
                    f"expected `node name` or `potential (child | parents)`, and found {excerpt(block.header.text)}. "
                    "Only discrete chance nodes are supported."
                )
    for header, potential, attributes in tables:
        with at(header):
            _fill(outline, outline.add_family(potential[1], words(potential[2] or "")), attributes.get("data"))
    outline.check_complete()
    return outline


def _attributes(block: Block) -> dict[str, str]:
    attributes: dict[str, str] = {}
    for statement in block.statements:
        with at(statement):
            match = _ATTRIBUTE.fullmatch(statement.text)
            if match is None or match[1].lower() in attributes:
                raise pb.FormatError(f"expected a new `name = value;`, and found {excerpt(statement.text)}.")
            attributes[match[1].lower()] = match[2]
    return attributes


def _fill(outline: Outline, child: str, data: str | None) -> None:
    """Read a table whose numbers are flat or in nested parentheses, with the child changing fastest."""
    if data is None:
        raise pb.FormatError(f"the potential of {child!r} has no `data`. Generate its table before saving the file.")
    depths = [0, *itertools.accumulate(1 if mark == "(" else -1 for mark in re.findall(r"[()]", data))]
    if min(depths) < 0 or depths[-1]:
        raise pb.FormatError(f"the parentheses in the table of {child!r} do not match.")
    outline.fill(child, data.replace("(", " ").replace(")", " "))
    if len(rows := _INNERMOST.findall(data)) > 1:
        for row in rows:
            numbers(row, len(outline.states[child]), f"a row of {child!r}")
