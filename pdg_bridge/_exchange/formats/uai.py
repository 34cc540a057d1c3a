"""The format of the UAI inference competitions, which holds Bayesian and Markov networks and has no names."""

import bisect
import itertools

import numpy as np

from pdg_bridge._errors import FormatError
from pdg_bridge._exchange.formats.common.naming import NameRules
from pdg_bridge._exchange.formats.common.outline import Outline, entry_count
from pdg_bridge._exchange.formats.common.values import excerpt, numbers, whole_number
from pdg_bridge._files import decode
from pdg_bridge._model.arc import ROW_TOLERANCE
from pdg_bridge._model.arrays import Floats
from pdg_bridge._model.origin import FactorModel

SUFFIXES = (".uai",)
NAMES = NameRules("UAI", variable=None)


def read(content: bytes, outline: Outline) -> None:
    """Read a UAI file. Variables and states are named by their numbers, from "0"."""
    words = _Words(decode(content), outline)
    (kind,) = words.take(1, "`BAYES` or `MARKOV`")
    if kind.upper() not in ("BAYES", "MARKOV"):
        raise FormatError(f"expected `BAYES` or `MARKOV`, and found {excerpt(kind)}. Other kinds cannot be read.")
    directed = kind.upper() == "BAYES"
    for number in range(words.count("the number of variables")):
        outline.declare(str(number), outline.numbered_states(words.count("a number of states")))
    scopes = []
    for _ in range(words.count("the number of tables")):
        size = words.count("the size of a scope")
        scopes.append(outline.scope([str(words.count("a variable's number")) for _ in range(size)]))
        if directed and not size:
            raise FormatError("a table of a Bayesian network is over no variable.")
    tables = []
    for axes in scopes:
        what = f"the table over {[axis.name for axis in axes]}"
        if (size := words.count(f"the size of {what}")) != entry_count(axes):
            raise FormatError(f"{what} is to have {size} numbers, and needs {entry_count(axes)}.")
        tables.append((axes, numbers(" ".join(words.take(size, f"the numbers of {what}")), what, size), outline.line))
    if (extra := words.next_word()) is not None:
        if not directed:
            raise FormatError(f"{excerpt(extra)} follows the last table. Check the number of tables.")
        outline.warnings.append(f"what follows the last table, from line {outline.line}, was left out.")
    one_each = directed and sorted(axes[-1].name for axes in scopes) == sorted(outline.variables)
    if one_each and _hold_evidence([values.reshape(-1, axes[-1].size) for axes, values, _ in tables]):
        directed = False
        outline.warnings.append(
            "some rows sum to less than 1, as when evidence is built into the tables. They were read as the factors "
            "of a Markov network, whose distribution is their product, scaled."
        )
    if not directed:
        outline.make_undirected()
    for axes, values, outline.line in tables:
        (outline.add_table if directed else outline.add_factor)(axes, values)


def write(network: FactorModel) -> str:
    """Return a Bayesian network as UAI. Variables and states keep only their order."""
    number = {each.name: str(i) for i, each in enumerate(network.variables)}
    tables = sorted(network.factors, key=lambda table: int(number[table.variables[-1]]))
    lines = ["BAYES", str(len(number)), " ".join(str(each.size) for each in network.variables), str(len(tables))]
    lines += [" ".join([str(len(table.axes)), *(number[name] for name in table.variables)]) for table in tables]
    for table in tables:
        lines += ["", str(table.values.size)]
        lines += [" ".join(map(_decimal, row)) for row in table.values.reshape(-1, table.axes[-1].size).tolist()]
    return "\n".join(lines) + "\n"


def _hold_evidence(tables: list[Floats]) -> bool:
    """Tell whether rows have only lost mass. In a table whose axes are in the wrong order, some would have gained."""
    if not tables or any(np.abs(rows).max() > 2 for rows in tables):
        return False
    totals = np.concatenate([rows.sum(axis=1) for rows in tables])
    return bool(totals.max() <= 1 + ROW_TOLERANCE and ((totals > 0) & (totals < 1 - ROW_TOLERANCE - 1e-9)).any())


def _decimal(number: float) -> str:
    """Write a probability with no exponent, which not every reader of this format takes."""
    return np.format_float_positional(number) if 0 < number < 1e-4 else repr(number)


class _Words:
    """A file's words, taken in turn. Line breaks mean nothing, and # opens a comment."""

    def __init__(self, text: str, outline: Outline) -> None:
        lines = [line.partition("#")[0].split() for line in text.split("\n")]
        self._ends = list(itertools.accumulate(map(len, lines)))
        self._words = list(itertools.chain.from_iterable(lines))
        self._taken = 0
        self._outline = outline

    def take(self, count: int, what: str) -> list[str]:
        self._locate()
        if self._taken + count > len(self._words):
            raise FormatError(f"expected {what}, and found the end of the file. The file may be cut short.")
        self._taken += count
        return self._words[self._taken - count : self._taken]

    def count(self, what: str) -> int:
        return whole_number(self.take(1, what)[0], what)

    def next_word(self) -> str | None:
        self._locate()
        return self._words[self._taken] if self._taken < len(self._words) else None

    def _locate(self) -> None:
        self._outline.line = min(bisect.bisect_right(self._ends, self._taken) + 1, len(self._ends))
