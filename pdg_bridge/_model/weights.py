"""Checks on alpha, beta and gamma."""

import math
from numbers import Real
from typing import Literal, TypeAlias

from pdg_bridge._errors import ModelError

Gamma: TypeAlias = float | Literal["0+"]


def checked_weight(value: object, what: str, *, infinite: bool = False) -> float:
    """Return a weight as a float. `what` names it, and opens any error."""
    number = float(value) if isinstance(value, Real) else math.nan
    if number >= 0 and (infinite or number < math.inf):
        return number
    allowed = "a number from 0 up, or math.inf" if infinite else "a finite number from 0 up"
    raise ModelError(f"{what} is {value!r}. It must be {allowed}.")


def checked_gamma(gamma: object) -> float:
    """Return gamma as a float, with 0.0 for the limit "0+"."""
    if isinstance(gamma, str) and gamma == "0+":
        return 0.0
    if isinstance(gamma, Real) and 0 <= float(gamma) < math.inf:
        return float(gamma)
    raise ModelError(f'gamma is {gamma!r}. It must be "0+" or a finite number from 0 up.')
