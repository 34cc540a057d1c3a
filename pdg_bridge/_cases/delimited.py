"""A CSV file's rows, parsed by pandas, with the line on which each starts."""

import io
import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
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
_BLOCK_CELLS = 4_000_000  # parsed at once: about 100 MB of pandas' tokens, and enough to repay its cost per column


def read_delimited(path: PathLike, headings: Headings) -> tuple[list[str], "pd.DataFrame", str]:
    """Return the header, the rows below it as text, indexed by line number, and the separator."""
    import pandas as pd

    distinct, which = _distinct_lines(path)
    start, separator = _find_header([distinct[i] for i in which[:HEADER_ROWS]], headings, path)
    which = which[start:]
    try:
        top = "".join(distinct[i] for i in which[:HEADER_ROWS])
        header = _parsed(top, separator, nrows=1, dtype=object).iloc[0].str.strip().tolist()
        if not (used := headings.positions(header, str(path)).values()):
            return header, pd.DataFrame(columns=range(len(header))), separator
        most = max(map(str.count, distinct, itertools.repeat(separator))) + 1
        width = min(max(most, len(header)), len(header) + _SPARE_CELLS) + 1
        types = ["category" if i in used or i >= len(header) else "object" for i in range(width)]
        if (rows := _row_for_each_line(distinct, which, separator, types)) is not None:
            rows.index = pd.RangeIndex(start + 1, start + 1 + len(rows))
        else:
            lines = [distinct[i] for i in which]
            types += ["category"] * len(header)  # a row that spans lines can be wider than any one of them
            rows = _with_line_breaks(_marked_rows(lines, separator, types), lines, start, separator, path)
    except pd.errors.ParserError as error:
        row = re.search(r"inside string starting at row (\d+)", str(error))
        if row is None:
            raise FormatError(f"{path} is not CSV ({str(error).strip()}). Save it again as CSV.") from None
        raise _bad_quotes(path, start + max(int(row[1]), 1)) from None
    return header, _whole_rows(rows, len(header), separator, path).iloc[1:], separator


def _distinct_lines(path: PathLike) -> tuple[list[str], Ints]:
    """Return a file's distinct lines, and which of them each line is. Cases repeat, and each is parsed once."""
    content = read_bytes(path)
    try:
        stream = text_stream(content)
    except FormatError as error:
        raise FormatError(f"{path}: {error}") from None
    numbers: dict[str, int] = defaultdict(itertools.count().__next__)
    which = np.fromiter(map(numbers.__getitem__, stream), dtype=np.intp)
    return list(numbers), which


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


def _parsed(text: str, separator: str, **options: Any) -> "pd.DataFrame":
    import pandas as pd

    as_typed = {"header": None, "na_filter": False, "skip_blank_lines": False}
    # Skipping spaces slows pandas, and matters only before a quotation mark.
    return pd.read_csv(io.BytesIO(text.encode()), sep=separator, skipinitialspace=' "' in text, **as_typed, **options)


def _marked_rows(lines: Sequence[str], separator: str, types: Sequence[str], **options: Any) -> "pd.DataFrame":
    """Return the rows, each closed by the end mark."""
    # A first row of marks sets the width, and keeps pandas from reading a column's categories as numbers or booleans.
    first = separator.join(_END * (len(types) - 1)) + "\n"
    text = "".join([first, *lines, "" if lines[-1].endswith("\n") else "\n"]).replace("\n", f"{separator}{_END}\n")
    return _parsed(text, separator, usecols=range(len(types)), dtype=dict(enumerate(types)), **options).iloc[1:]


def _row_for_each_line(
    distinct: Sequence[str], which: Ints, separator: str, types: Sequence[str]
) -> "pd.DataFrame | None":
    """Return the rows, or None if a quoted cell spans lines, which then cannot be parsed apart."""
    import pandas as pd

    is_needed = np.bincount(which) > 0
    needed, which = np.flatnonzero(is_needed), (np.cumsum(is_needed) - 1)[which]
    blocks = []
    for block in np.array_split(needed, min(1 + len(needed) * len(types) // _BLOCK_CELLS, len(needed))):
        try:
            blocks.append(_marked_rows([distinct[i] for i in block.tolist()], separator, types, low_memory=False))
        except pd.errors.ParserError:
            return None
        if len(blocks[-1]) != len(block):
            return None
    columns = {}
    for i, kind in enumerate(types):
        parts = [block[i] for block in blocks]
        whole = pd.api.types.union_categoricals(parts) if kind == "category" else np.concatenate(parts)
        columns[i] = pd.Series(whole.take(which), dtype=whole.dtype, copy=False)
    return pd.DataFrame(columns, copy=False)


def _with_line_breaks(
    rows: "pd.DataFrame", lines: Sequence[str], start: int, separator: str, path: PathLike
) -> "pd.DataFrame":
    """Take the end marks out of cells that span lines, and refuse one that a stray quotation mark has opened."""
    breaks = np.zeros(len(rows), dtype=np.int64)
    spanning: list[tuple[int, str]] = []
    for i in rows.columns:
        if len(found := np.flatnonzero(rows[i].str.contains("\n", regex=False))):
            rows[i] = rows[i].str.replace(f"{separator}{_END}\n", "\n", regex=False).astype(object)
            cells = rows[i].iloc[found]
            breaks[found] += cells.str.count("\n").to_numpy()
            spanning += zip(found.tolist(), cells, strict=True)
    firsts = np.arange(len(rows)) + np.cumsum(breaks) - breaks
    rows.index = start + 1 + firsts
    for row, cell in sorted(spanning):
        quoted = '"{}"'.format(cell.replace('"', '""'))
        record = "".join(lines[firsts[row] : firsts[row] + breaks[row] + 1])
        if "".join(quoted.split()) not in "".join(record.split()):
            raise _bad_quotes(path, rows.index[row])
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
