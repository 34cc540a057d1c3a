"""Reading BIF and NET text as blocks of statements, with nothing skipped."""

import contextlib
import re
from collections.abc import Iterator
from typing import NamedTuple

import pdg_bridge as pb
from pdg_bridge._exchange.files import decode
from pdg_pgmpy.formats.outline import excerpt

QUOTED = r'"(?:[^"\\]++|\\.)*+"'
COMMENT = r"//[^\n]*+|/\*.*?\*/|(?P<unclosed>/\*)"

_HEADER = re.compile(rf'\s*+((?:{QUOTED}|[^"{{}};]++)*+)\{{', re.DOTALL)
_CLOSE = re.compile(r"\s*+\}(?:\s*+;)?")
_SPACE = re.compile(r"\s*+")
_WORD = re.compile(rf'{QUOTED}|[^\s,"]+', re.DOTALL)


class Piece(NamedTuple):
    """Some text, and the line where it starts."""

    text: str
    line: int


class Block(NamedTuple):
    """`header { statement; statement; }`"""

    header: Piece
    statements: list[Piece]


def blocks(content: bytes, comments: re.Pattern[str], statement: re.Pattern[str]) -> list[Block]:
    """Split a file into blocks. `comments` finds those, and text to `keep`; `statement` matches one statement."""
    cursor = _Cursor(comments.sub(_blank, decode(content)))
    found = []
    while not cursor.at_end():
        block = Block(cursor.expect(_HEADER, "a block such as `name { ... }`"), [])
        while not cursor.skip(_CLOSE):
            block.statements.append(cursor.expect(statement, "a statement that ends in `;`, or a closing `}`"))
        found.append(block)
    return found


@contextlib.contextmanager
def at(piece: Piece) -> Iterator[None]:
    """Put a piece's line before any error about it."""
    try:
        yield
    except (pb.FormatError, pb.ModelError) as error:
        raise pb.FormatError(f"line {piece.line}: {error}") from None


def words(text: str) -> list[str]:
    """Split text at spaces and commas outside quotes, and take the quotes off."""
    return [re.sub(r'\\(["\\])', r"\1", word[1:-1]) if word[0] == '"' else word for word in _WORD.findall(text)]


def _blank(match: re.Match[str]) -> str:
    """Return a comment as space, with its lines."""
    if match["unclosed"]:
        line = match.string.count("\n", 0, match.start()) + 1
        raise pb.FormatError(f"line {line}: a comment is never closed. The file may be cut short.")
    return match["keep"] or " " + "\n" * match[0].count("\n")


class _Cursor:
    def __init__(self, text: str) -> None:
        self._text, self._position, self._line = text, 0, 1

    def at_end(self) -> bool:
        self.skip(_SPACE)
        return self._position == len(self._text)

    def skip(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self._text, self._position)
        if match:
            self._line += self._text.count("\n", self._position, match.end())
            self._position = match.end()
        return match

    def expect(self, pattern: re.Pattern[str], what: str) -> Piece:
        found = "the end of the file" if self.at_end() else None
        line = self._line
        if match := self.skip(pattern):
            return Piece(match[1].strip(), line)
        found = found or excerpt(self._text[self._position :].partition("\n")[0])
        raise pb.FormatError(f"line {line}: expected {what}, and found {found}. The file may be cut short or damaged.")
