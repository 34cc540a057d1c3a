"""A CSV file's rows, parsed by pandas, with the line on which each starts."""

import io
import itertools
import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pdg_bridge._cases.headers import HEADER_ROWS, Headings
from pdg_bridge._errors import FormatError
from pdg_bridge._files import PathLike, read_bytes, text_stream
from pdg_bridge._model.arrays import Ints

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = ",;\t|"
_END = "\x03"  # a last cell for every line: pandas pads a short row, which would then pass for one with empty cells
_SPARE_CELLS = 256  # the most empty cells that may trail a row


class _MarkedLines(io.TextIOBase):
    """A first line, and then a stream's text with `ending` for each line's end. It counts the stream's lines."""

    def __init__(self, first: str, stream: io.TextIOWrapper, ending: str) -> None:
        self._waiting, self._stream, self._ending = first, stream, ending
        self.lines = 0

    def read(self, size: int | None = -1) -> str:
        text = self._stream.read(size) + self._stream.readline()
        if text and not text.endswith("\n"):
            text += "\n"
        self.lines += text.count("\n")
        first, self._waiting = self._waiting, ""
        return first + text.replace("\n", self._ending)


def read_delimited(path: PathLike, headings: Headings) -> tuple[list[str], "pd.DataFrame"]:
    """Return the header, and the rows below it as text, indexed by line number."""
    import pandas as pd

    content = read_bytes(path)
    try:
        stream = text_stream(content)
    except FormatError as error:
        raise FormatError(f"{path}: {error}") from None
    start, separator = _find_header(list(itertools.islice(stream, HEADER_ROWS)), headings, path)
    try:
        header = _parsed(_below(stream, start), separator, nrows=1, dtype=object).iloc[0].str.strip().tolist()
        if not (used := headings.positions(header, str(path)).values()):
            return header, pd.DataFrame(columns=range(len(header)))
        rows, line_count = _marked_rows(stream, start, separator, len(header), used)
    except pd.errors.ParserError as error:
        row = re.search(r"inside string starting at row (\d+)", str(error))
        if row is None:
            raise FormatError(f"{path} is not CSV ({str(error).strip()}). Save it again as CSV.") from None
        raise _bad_quotes(path, start + max(int(row[1]), 1)) from None
    rows.index = pd.RangeIndex(start + 1, start + 1 + len(rows))
    if line_count > len(rows):
        rows = _with_line_breaks(rows, stream, separator, path)
    return header, _whole_rows(rows, len(header), separator, path).iloc[1:]


def _find_header(lines: Sequence[str], headings: Headings, path: PathLike) -> tuple[int, str]:
    """Return the number of lines above the header, and the separator."""
    choices = []
    for above, line in enumerate(lines):
        if line.strip():
            splits = {each: [cell.strip('" \n') for cell in line.split(each)] for each in _SEPARATORS}
            separator = max(splits, key=lambda each: len(headings.named(splits[each])))
            choices.append((headings.rank(splits[separator]), above, separator))
    if not choices:
        raise FormatError(f"{path} is empty. It needs a header that names the columns, and then the rows.")
    return max(choices, key=lambda choice: choice[0])[1:]


def _below(stream: io.TextIOWrapper, lines: int) -> io.TextIOWrapper:
    stream.seek(0)
    for _ in range(lines):
        stream.readline()
    return stream


def _parsed(text: io.TextIOBase, separator: str, **options: Any) -> "pd.DataFrame":
    import pandas as pd

    as_typed = {"header": None, "na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
    return pd.read_csv(text, sep=separator, **as_typed | options)


def _marked_rows(
    stream: io.TextIOWrapper, start: int, separator: str, width: int, used: Collection[int]
) -> tuple["pd.DataFrame", int]:
    """Return the header and the rows, each closed by the end mark, and the number of lines that they fill."""
    most = max(map(str.count, _below(stream, start), itertools.repeat(separator)))
    columns = range(min(max(most + 1, width), width + _SPARE_CELLS) + 1)
    text = _MarkedLines(separator.join(map(str, columns)) + "\n", _below(stream, start), f"{separator}{_END}\n")
    types = {i: "category" if i in used or i >= width else object for i in columns}
    return _parsed(text, separator, header=0, names=columns, usecols=columns, dtype=types), text.lines


def _with_line_breaks(rows: "pd.DataFrame", stream: io.TextIOWrapper, separator: str, path: PathLike) -> "pd.DataFrame":
    """Take the end marks out of cells that span lines, and refuse one that a stray quotation mark has opened."""
    breaks = np.zeros(len(rows), dtype=np.int64)
    spanning: list[tuple[int, str]] = []
    for i in rows.columns:
        if len(found := np.flatnonzero(rows[i].str.contains("\n", regex=False))):
            rows[i] = rows[i].str.replace(f"{separator}{_END}\n", "\n", regex=False).astype(object)
            cells = rows[i].iloc[found]
            breaks[found] += cells.str.count("\n").to_numpy()
            spanning += zip(found.tolist(), cells, strict=True)
    rows.index = firsts = rows.index + np.cumsum(breaks) - breaks
    lines = _below(stream, 0).readlines()
    for row, cell in sorted(spanning):
        quoted = '"{}"'.format(cell.replace('"', '""'))
        record = "".join(lines[firsts[row] - 1 : firsts[row] + breaks[row]])
        if "".join(quoted.split()) not in "".join(record.split()):
            raise _bad_quotes(path, firsts[row])
    return rows


def _bad_quotes(path: PathLike, line: int) -> FormatError:
    return FormatError(f"{path}, line {line}: this is not CSV. Close the quotation mark that opens a value there.")


def _whole_rows(rows: "pd.DataFrame", width: int, separator: str, path: PathLike) -> "pd.DataFrame":
    """Return the header's columns. Refuse a row that has fewer, or a value past them, and drop a short empty one."""
    odd = rows[rows[width] != _END]
    if odd.empty:
        return rows.iloc[:, :width]
    ends = (odd == _END).to_numpy()
    lengths: Ints = np.where(ends.any(axis=1), ends.argmax(axis=1), rows.shape[1])
    filled = odd.apply(lambda column: column.str.strip() != "").to_numpy(dtype=bool) & ~ends
    short = lengths < width
    bad = np.where(short, filled.any(axis=1), filled[:, width:].any(axis=1) | ~ends.any(axis=1))
    if bad.any():
        raise FormatError(
            f"{path}, line {odd.index[bad.argmax()]}: there are {lengths[bad.argmax()]} values, and {width} headings "
            f"on line {rows.index[0]}. Give each row a value or an empty cell for every heading, and quote any value "
            f"that holds {separator!r}."
        )
    return rows.iloc[:, :width].drop(index=odd.index[short])
