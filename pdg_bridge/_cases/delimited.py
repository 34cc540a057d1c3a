"""A CSV file's rows, parsed by pandas, with the line on which each starts."""

import functools
import io
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pdg_bridge._cases.headers import HEADER_ROWS, Headings
from pdg_bridge._errors import FormatError
from pdg_bridge._files import PathLike, read_text
from pdg_bridge._model.arrays import Ints

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = ",;\t|"
_END = "\x03"  # a last cell for every line: pandas pads a short row, which would then pass for one with empty cells
_SPARE_CELLS = (0, 8, 256)  # room for empty cells that trail a row, widened until every row fits
_BLOCK = 8_000_000  # characters parsed at once: enough to repay pandas' cost per column


def read_delimited(path: PathLike, headings: Headings) -> tuple[list[str], "pd.DataFrame", str]:
    """Return the header, the rows below it as text, indexed by line number, and the separator."""
    import pandas as pd

    text = read_text(path)
    top = [line[0] for line in itertools.islice(re.finditer(".*\n?", text), 2 * HEADER_ROWS)]
    start, separator = _find_header(top[:HEADER_ROWS], headings, path)
    text = text[sum(map(len, top[:start])) :]
    try:
        header = _parsed("".join(top[start:]), separator, nrows=1, dtype=object).iloc[0].str.strip().tolist()
    except pd.errors.ParserError as error:
        raise _not_csv(error, path, start, None) from None
    if not (used := headings.positions(header, str(path)).values()):
        return header, pd.DataFrame(columns=range(len(header))), separator
    for spare in _SPARE_CELLS:
        width = len(header) + spare + 1
        rows = _joined(_marked_blocks(text, separator, width, path, start), set(range(len(header))).difference(used))
        if (rows[rows[len(header)] != _END] == _END).any(axis=1).all():
            break
    rows.index += start + 1
    if '"' in text and len(rows) != text.count("\n") + (not text.endswith("\n")):
        rows = _with_line_breaks(rows, text.split("\n"), start, separator, path)
    return header, _whole_rows(rows, len(header), separator, path).iloc[1:], separator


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

    as_typed = {"header": None, "na_filter": False, "skip_blank_lines": False, "low_memory": False}
    spaced = '"' in text and ' "' in text  # skipping spaces slows pandas, and matters only before a quotation mark
    return pd.read_csv(io.BytesIO(text.encode()), sep=separator, skipinitialspace=spaced, **as_typed, **options)


def _marked_blocks(text: str, separator: str, width: int, path: PathLike, above: int) -> Iterator["pd.DataFrame"]:
    """Yield the rows, each closed by the end mark and cut or padded to `width`, below one row that is all marks.

    That row sets the width, and makes pandas infer that every column is text. Any `dtype` is several times slower.
    """
    import pandas as pd

    first, begin, size = separator.join(_END * width) + "\n", 0, _BLOCK
    while begin < len(text):
        end = text.find("\n", begin + size) + 1 or len(text)
        lines = text[begin:end] + ("" if text[end - 1] == "\n" else "\n")
        marked = lines.replace("\n", separator + _END + "\n")
        parse = functools.partial(_parsed, first + marked, separator, usecols=range(width))
        try:
            block = parse()
        except pd.errors.ParserError as error:
            if end == len(text):
                raise _not_csv(error, path, above, parse) from None
            size *= 2  # the block may have ended inside a quoted cell
        else:
            yield block
            begin, size, above = end, _BLOCK, above + (len(marked) - len(lines)) // 2


def _joined(blocks: Iterable["pd.DataFrame"], unused: Container[int]) -> "pd.DataFrame":
    """Join the blocks, less the first row of each. All but the `unused` columns become categorical."""
    import pandas as pd

    numbers: dict[int, dict[str, int]] = defaultdict(lambda: defaultdict(itertools.count().__next__))
    parts = defaultdict(list)
    for block in blocks:
        for i, column in block.items():
            parts[i].append((column.to_numpy(object) if i in unused else _numbered(column, numbers[i]))[1:])
    columns = {}
    for i, cells in enumerate(map(np.concatenate, parts.values())):
        whole = cells if i in unused else pd.Categorical.from_codes(cells, pd.Index(list(numbers[i]), dtype=object))
        columns[i] = pd.Series(whole, dtype=whole.dtype, copy=False)
    return pd.DataFrame(columns, copy=False)


def _numbered(column: "pd.Series", numbers: Mapping[str, int]) -> Ints:
    found, values = column.array.factorize()
    table = np.array([numbers[value] for value in values.tolist()])
    return table.astype(np.min_scalar_type(-len(numbers))).take(found)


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


def _not_csv(error: Exception, path: PathLike, above: int, parse: Callable[..., "pd.DataFrame"] | None) -> FormatError:
    """Word the parser's error. It counts rows, so `parse` reads the earlier ones again for the lines that they span."""
    if (row := re.search(r"inside string starting at row (\d+)", str(error))) is None:
        return FormatError(f"{path} is not CSV ({str(error).strip()}). Save it again as CSV.")
    rows = max(int(row[1]), 1)
    breaks = "".join(parse(nrows=rows, dtype=object).to_numpy().ravel()).count("\n") if parse else 0
    return _bad_quotes(path, above + rows + breaks)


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
