"""Writing names and numbers for people to read."""

import math
from collections.abc import Iterable

from pdg_bridge._model.names import Name
from pdg_bridge._model.weights import Gamma
from pdg_bridge._reports.contents import States


def name_text(name: Name) -> str:
    """Write a name on one line, with control characters spelled out so that none can act on a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(name))


def source_name(source: Name) -> str:
    """Write the name of a source."""
    return "(unnamed)" if source is None else name_text(source)


def names(items: Iterable[Name]) -> str:
    """Join names with commas."""
    return ", ".join(map(name_text, items))


def states(chosen: States) -> list[str]:
    """Write each variable with its state."""
    return [f"{name_text(name)}={name_text(state)}" for name, state in chosen.items()]


def table_name(targets: Iterable[Name], given: Iterable[Name]) -> str:
    """Write `P(T | S)`."""
    condition = names(given)
    return f"P({names(targets)} | {condition})" if condition else f"P({names(targets)})"


def entry_name(event: States, given: States) -> str:
    """Write `P(T=t | S=s)`."""
    return table_name(states(event), states(given))


def probability(p: float) -> str:
    """Write a probability to three decimals, but never as 0 or 1 unless it is one of them, to rounding."""
    if math.isnan(p):
        return "-"
    if p == 0 or p > 1 - 1e-12:
        return f"{p:.0f}"
    if p < 0.0005:
        return f"{p:.0e}"
    return ">0.999" if p >= 0.9995 else f"{p:.3f}"


def nats(value: float) -> str:
    """Write an inconsistency, or a part of one."""
    if math.isnan(value):
        return "-"
    if abs(value) < 1e-12:
        return "0"
    return f"{value:.1e}" if abs(value) < 1e-3 else f"{value:,.4f}"


def gamma(value: Gamma) -> str:
    """Write gamma."""
    return value if isinstance(value, str) else f"{value:g}"


def counted(count: int, noun: str) -> str:
    """Write a count with its noun."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def shortened(text: str, width: int) -> str:
    """Cut a text to a width, from the middle, since similar names mostly differ at one end."""
    if len(text) <= width:
        return text
    tail = (width - 3) // 3
    return f"{text[: width - 3 - tail]}...{text[len(text) - tail :]}"
