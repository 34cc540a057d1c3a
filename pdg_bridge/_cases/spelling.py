"""The ways in which people write one name or number."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal, InvalidOperation
from typing import TypeAlias

from pdg_bridge._model.names import Name

Reading: TypeAlias = Callable[[Name], object]  # returns None for a value that it cannot read

_SPACING = re.compile(r"(?<!\d)[\s_]+|[\s_]+(?!\d)|(?<=[^\W\d])-(?=[^\W\d])")  # "1_2" and "12" stay apart
_DECIMAL_COMMA = re.compile(r"(?![+-]?[1-9]\d{0,2},\d{3}$)[+-]?\d+,\d+(?:[eE][+-]?\d+)?")  # "1,234" may be 1234


def folded(name: Name) -> str:
    """Return a name as text, with no case and no spacing."""
    return _SPACING.sub("", unicodedata.normalize("NFC", str(name)).strip().casefold())


def exact_number(value: Name) -> Decimal | None:
    """Return the finite number that a value is or spells, or None."""
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        return None
    return number if number.is_finite() and "_" not in str(value) else None


def typed_number(value: Name) -> Decimal | None:
    """Return `exact_number`, also for a decimal comma that cannot be a thousands separator."""
    text = str(value).strip()
    return exact_number(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)


class Spellings:
    """Finds a value among some names: the one that it equals, or else the only one that reads the same."""

    def __init__(
        self, names: Iterable[Name], readings: Sequence[Reading] = (str, exact_number, folded, typed_number)
    ) -> None:
        self._names, self._readings = list(names), readings
        self._exact = {name: position for position, name in enumerate(self._names)}
        self._read: dict[Reading, dict[object, int | None]] = {}

    def find(self, value: Name) -> int | None:
        """Return the position of the value's name, or None if there is none or it could be either of two."""
        if value in self._exact or not self._names:
            return self._exact.get(value)
        for reading in self._readings:
            positions = self._positions(reading)
            if (read := reading(value)) is not None and read in positions:
                return positions[read]
        return None

    def _positions(self, reading: Reading) -> dict[object, int | None]:
        if reading not in self._read:
            positions = self._read[reading] = {}
            for position, read in enumerate(map(reading, self._names)):
                positions[read] = None if read in positions else position
        return self._read[reading]
