"""pgmpy's readers, without the work that they repeat. Importing this loads pgmpy."""

import functools
from typing import Any

from pgmpy.readwrite import BIFReader, NETReader


class QuickBIFReader(BIFReader):
    """pgmpy builds its grammar again for each file, from every letter in Unicode. This builds it once."""

    def get_variable_grammar(self) -> Any:
        return _bif_grammars()[0]

    def get_probability_grammar(self) -> Any:
        return _bif_grammars()[1]


class NETTableReader(NETReader):
    """Reads only the tables, given the states. pgmpy would scan the whole file again for each node's states."""

    def __init__(self, string: str, states: dict[str, list[str]]) -> None:
        self._states = states
        super().__init__(string=string)

    def get_states(self) -> dict[str, list[str]]:
        return self._states


@functools.cache
def _bif_grammars() -> tuple[Any, Any]:
    blank = BIFReader.__new__(BIFReader)
    return blank.get_variable_grammar(), blank.get_probability_grammar()
