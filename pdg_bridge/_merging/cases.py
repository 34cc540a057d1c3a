"""Finding the wanted columns in a DataFrame or a CSV file."""

import csv
import io
import itertools
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pdg_bridge._errors import FormatError, ModelError, UnknownVariableError
from pdg_bridge._exchange.files import PathLike, read_text
from pdg_bridge._merging.matching import plain
from pdg_bridge._model.names import Name, listing, suggestion

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = ",;\t|"
_HEADER_LINES = 50  # how far down a title and notes may push the header


@dataclass(frozen=True, slots=True)
class Cases:
    """The column of each wanted variable that the data has. A file's columns hold text, indexed by line number."""

    title: str
    header: tuple[Name, ...]
    columns: Mapping[Name, "pd.Series"]
    is_file: bool


def read_cases(data: Any, wanted: Collection[Name], rename: Mapping[Name, Name]) -> Cases:
    """Return the columns for the `wanted` variables. `rename` maps headings to variables."""
    import pandas as pd

    if isinstance(data, str | os.PathLike):
        return _read_file(data, wanted, rename)
    if not isinstance(data, pd.DataFrame):
        raise ModelError(f"The data is a {type(data).__name__}. Pass a pandas DataFrame or the path of a CSV file.")
    header = tuple(data.columns)
    positions = _positions(header, wanted, rename, "The data")
    return Cases("The data", header, {name: data.iloc[:, i] for name, i in positions.items()}, is_file=False)


def _read_file(path: PathLike, wanted: Collection[Name], rename: Mapping[Name, Name]) -> Cases:
    import pandas as pd

    lines = io.StringIO(read_text(path)).readlines()
    start, separator = _find_header(lines, {plain(name) for name in (*wanted, *rename)}, path)
    records = _records(lines, start, separator, path)
    header = next(records)[1]
    positions = _positions(header, wanted, rename, str(path))
    numbers, kept = [], []
    for number, cells in records:
        if len(cells) < len(header) or any(cells[len(header) :]):
            raise FormatError(
                f"{path}, line {number}: there are {len(cells)} values, and {len(header)} headings on line "
                f"{start + 1}. Give each row a value or an empty cell for every heading, and quote any value that "
                f"holds {separator!r}."
            )
        if cells != header:
            numbers.append(number)
            kept.append([cells[i] for i in positions.values()])
    frame = pd.DataFrame(kept, index=numbers, columns=range(len(positions)), dtype=object)
    return Cases(str(path), tuple(header), {name: frame[i] for i, name in enumerate(positions)}, is_file=True)


def _find_header(lines: Sequence[str], names: Collection[str], path: PathLike) -> tuple[int, str]:
    """Return the first line, and the separator, that name the most variables."""

    def named(choice: tuple[int, str]) -> int:
        return len({plain(cell.strip('" \n')) for cell in lines[choice[0]].split(choice[1])}.intersection(names))

    filled = [i for i, line in enumerate(lines[:_HEADER_LINES]) if line.strip()]
    if not filled:
        raise FormatError(f"{path} is empty. It needs a header that names the variables, and then a row for each case.")
    return max(itertools.product(filled, _SEPARATORS), key=named)


def _records(lines: Sequence[str], start: int, separator: str, path: PathLike) -> Iterator[tuple[int, list[str]]]:
    """Yield the header, and then each row that is not empty, with its line number."""
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    number = start + 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells) or number == start + 1:
                yield number, cells
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise FormatError(f"{path}, line {number}: this is not CSV ({error}). Check the quotation marks.") from None


def _positions(
    header: Sequence[Name], wanted: Collection[Name], rename: Mapping[Name, Name], title: str
) -> dict[Name, int]:
    """Find each variable's column: the one with its name or, failing that, with its name in other case or spacing."""
    names = list(header)
    for old, new in rename.items():
        if not (found := _matches(old, header, rename)):
            raise UnknownVariableError(f"{title} has no column {old!r} to rename. {suggestion(old, header)}")
        for i in found:
            names[i] = new
    positions = {}
    for name in wanted:
        found = _matches(name, names, wanted)
        if len(found) > 1:
            raise FormatError(
                f"{title} has {len(found)} columns for {name!r}: {listing(header[i] for i in found)}. Keep only one."
            )
        if found:
            positions[name] = found[0]
    return positions


def _matches(name: Name, header: Sequence[Name], claimed: Collection[Name]) -> list[int]:
    exact = [i for i, heading in enumerate(header) if heading == name]
    return exact or [i for i, heading in enumerate(header) if heading not in claimed and plain(heading) == plain(name)]
