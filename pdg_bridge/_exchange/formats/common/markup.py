"""Reading XML safely, with the line of each element, and writing text into it."""

import itertools
import re
from typing import Any, NoReturn
from xml.parsers import expat

from pdg_bridge._errors import FormatError, LimitError, PDGError
from pdg_bridge._exchange.formats.common.outline import PARTS_LIMIT
from pdg_bridge._files import decode
from pdg_bridge._limits import NESTING_LIMIT

# An XML file may name its encoding. The usual names are often out of date, and the common decoder covers them all.
_RARE_ENCODING = re.compile(
    rb"""<\?xml[^>]{0,200}?encoding\s*+=\s*+["'](?!(?:utf-?(?:8|16)|iso-8859-1|latin-?1|us-ascii|windows-1252)["'])""",
    re.IGNORECASE,
)
_DECLARATION = re.compile(r"\A\s*+<\?xml\s[^>]*+>", re.IGNORECASE)  # after space or in capitals, it is not well formed
_BROKEN_COMMENT = re.compile(r"<!-(?!-)[^<>]*+(?<=[^-]-)>")  # some versions of aGrUM write <!- remark->


class Element:
    """An element. Its tag and its attributes' names are in lower case, and the tag has no prefix."""

    __slots__ = ("attributes", "children", "line", "pieces", "tag")

    def __init__(self, tag: str, attributes: dict[str, str], line: int) -> None:
        self.tag, self.attributes, self.line = tag, attributes, line
        self.children: list[Element] = []
        self.pieces: list[str] = []

    @property
    def text(self) -> str:
        """The text inside, without the space around it."""
        if self.children:
            raise FormatError(f"a <{self.tag}> holds other elements, and must hold only text.")
        return "".join(self.pieces).strip()

    def all(self, *tags: str) -> list["Element"]:
        """Return the children with any of these tags."""
        return [child for child in self.children if child.tag in tags]

    def texts(self, tag: str) -> list[str]:
        """Return the text of each child with this tag."""
        return [child.text for child in self.children if child.tag == tag]


def parse_xml(content: bytes) -> Element:
    """Return the root. Entities are refused, so nothing expands and nothing is fetched."""
    parser = expat.ParserCreate()
    path = [Element("", {}, 1)]
    seen = itertools.count(1)

    def start(tag: str, attributes: dict[str, str]) -> None:
        line = parser.CurrentLineNumber
        if len(path) > NESTING_LIMIT:
            raise LimitError(f"line {line}: it is nested more than {NESTING_LIMIT} levels deep, which is the limit.")
        if next(seen) > PARTS_LIMIT:
            raise LimitError(f"line {line}: it has more than {PARTS_LIMIT:,} elements, which is the limit.")
        element = Element(tag.rpartition(":")[2].lower(), {key.lower(): text for key, text in attributes.items()}, line)
        path[-1].children.append(element)
        path.append(element)

    def refuse_entity(name: str, *_: Any) -> NoReturn:
        raise FormatError(f"line {parser.CurrentLineNumber}: the XML entity {name!r} is not allowed. Write it out.")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: path.pop()
    parser.CharacterDataHandler = lambda text: path[-1].pieces.append(text)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    parser.buffer_text = parser.specified_attributes = True
    try:
        parser.Parse(content if _RARE_ENCODING.match(content) else _well_formed(decode(content)), True)
    except PDGError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:
        cause = expat.ErrorString(error.code) if isinstance(error, expat.ExpatError) else error
        raise FormatError(
            f"line {parser.ErrorLineNumber}: it is not well-formed XML ({cause}). The file may be cut short or damaged."
        ) from None
    return path[0].children[0]


def xml_text(text: str) -> str:
    """Return text as it stands in an element, or in an attribute between double quotes."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")
    return text.replace("\n", "&#10;").replace("\t", "&#9;").replace("\r", "&#13;")


def _well_formed(text: str) -> str:
    for fault in _DECLARATION, _BROKEN_COMMENT:
        text = fault.sub(lambda match: "\n" * match[0].count("\n"), text)
    return text
