"""XMLBIF 0.3."""

import re
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat
from xml.sax.saxutils import escape

import pdg_bridge as pb
from pdg_bridge._limits import NESTING_LIMIT
from pdg_pgmpy.formats import spelling
from pdg_pgmpy.formats.outline import Outline

_WRITABLE = re.compile(r"\S(?:.*\S)?")  # reading strips the space around a name


def read(content: bytes) -> pb.FactorModel:
    """Return the network in an XMLBIF file."""
    outline = _outline(_parse(content))
    from pgmpy.readwrite import XMLBIFReader

    plain = []
    for name, alias in outline.aliases.items():
        plain.append(_variable(alias, outline.alias_states(name), latent=False))
        plain.append(_definition(alias, outline.alias_parents(name), " ".join(outline.numbers[name])))
    return outline.model(XMLBIFReader(string=_document("plain", plain)).variable_CPD)


def write(network: pb.FactorModel) -> str:
    """Return a Bayesian network as XMLBIF."""
    spelling.check_names(network, "XMLBIF", _WRITABLE, _WRITABLE)
    parts = [_variable(each.name, list(each.states), latent=each.name in network.latents) for each in network.variables]
    for table in network.factors:
        *parents, child = table.variables
        parts.append(_definition(child, parents, "\n    ".join(spelling.rows(table, " "))))
    return _document(network.name if network.name and network.name.isprintable() else "unknown", parts)


def _document(title: str, parts: list[str]) -> str:
    head = f'<?xml version="1.0" encoding="UTF-8"?>\n<BIF VERSION="0.3">\n<NETWORK>\n<NAME>{escape(title)}</NAME>\n'
    return head + "".join(parts) + "</NETWORK>\n</BIF>\n"


def _elements(tag: str, texts: list[str]) -> str:
    return "".join(f"  <{tag}>{escape(text)}</{tag}>\n" for text in texts)


def _variable(name: str, states: list[str], *, latent: bool) -> str:
    marks = _elements("PROPERTY", ["latent = true"] if latent else [])
    return f'<VARIABLE TYPE="nature">\n{_elements("NAME", [name])}{_elements("OUTCOME", states)}{marks}</VARIABLE>\n'


def _definition(child: str, parents: list[str], table: str) -> str:
    body = _elements("FOR", [child]) + _elements("GIVEN", parents) + _elements("TABLE", [table])
    return f"<DEFINITION>\n{body}</DEFINITION>\n"


def _parse(content: bytes) -> Element:
    """Return the root, with tags in upper case. Entities are refused, so nothing expands and nothing is fetched."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    open_tags: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        open_tags.append(tag.rpartition(":")[2].upper())
        if len(open_tags) > NESTING_LIMIT:
            raise pb.LimitError(f"it is nested more than {NESTING_LIMIT} levels deep, which is the limit.")
        builder.start(open_tags[-1], {key.upper(): value for key, value in attributes.items()})

    def refuse_entity(name: str, *_: Any) -> NoReturn:
        raise pb.FormatError(f"line {parser.CurrentLineNumber}: the XML entity {name!r} is not allowed. Write it out.")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: builder.end(open_tags.pop())
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    parser.buffer_text = parser.specified_attributes = True
    try:
        parser.Parse(content, True)
    except pb.PDGError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise pb.FormatError(f"it is not well-formed XML ({error}). The file may be cut short or damaged.") from None
    return builder.close()


def _outline(root: Element) -> Outline:
    networks = root.findall("NETWORK")
    if root.tag != "BIF" or len(networks) != 1:
        raise pb.FormatError(f"XMLBIF has one <NETWORK> in <BIF>, and this has {len(networks)} in <{root.tag}>.")
    outline = Outline(name=" ".join(_texts(networks[0], "NAME")))
    for element in networks[0]:
        if element.tag not in ("NAME", "PROPERTY", "VARIABLE", "DEFINITION"):
            raise pb.FormatError(f"<{element.tag}> is not part of a <NETWORK> in XMLBIF 0.3. Remove or rename it.")
    for variable in networks[0].findall("VARIABLE"):
        name = _only(variable, "NAME")
        if (kind := variable.get("TYPE", "nature")).strip().lower() not in ("nature", "chance", "discrete"):
            raise pb.FormatError(f"the variable {name!r} has the type {kind!r}. Only chance variables are supported.")
        outline.declare(name, _texts(variable, "OUTCOME"), [each.text or "" for each in variable.findall("PROPERTY")])
    for definition in networks[0].findall("DEFINITION"):
        child = outline.add_family(_only(definition, "FOR"), _texts(definition, "GIVEN"))
        outline.fill(child, _only(definition, "TABLE"))
    outline.check_complete()
    return outline


def _texts(parent: Element, tag: str) -> list[str]:
    elements = parent.findall(tag)
    if any(map(len, elements)):
        raise pb.FormatError(f"a <{tag}> holds other elements, and must hold only text.")
    return [(element.text or "").strip() for element in elements]


def _only(parent: Element, tag: str) -> str:
    texts = _texts(parent, tag)
    if len(texts) != 1:
        label = "".join(_texts(parent, "NAME")[:1] + _texts(parent, "FOR")[:1])
        raise pb.FormatError(f"the <{parent.tag}> {label!r} has {len(texts)} <{tag}> elements, and needs one.")
    return texts[0]
