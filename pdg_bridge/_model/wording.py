"""Writing names and numbers for people to read."""

import math
from collections.abc import Iterable
from typing import TypeAlias

from pdg_bridge._model.display import printable
from pdg_bridge._model.names import Name
from pdg_bridge._model.weights import Gamma

States: TypeAlias = dict[Name, Name]  # for each of some variables, a state or a list of states, as `believe` takes them


def source_name(source: Name) -> str:
    """Write the name of a source."""
    return "(unnamed)" if source is None else printable(source)


def names(items: Iterable[Name]) -> str:
    """Join names with commas."""
    return ", ".join(map(printable, items))


def states(chosen: States) -> list[str]:
    """Write each variable with its state, or its set of states."""
    return [
        f"{printable(name)} in {{{names(state)}}}"
        if isinstance(state, list)
        else f"{printable(name)}={printable(state)}"
        for name, state in chosen.items()
    ]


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


def percentage(share: float) -> str:
    """Write a share of cases, never as none or all unless it is."""
    if 0 < share < 0.001:
        return f"1 in {float(f'{1 / share:.2g}'):,.0f}" if share > 1e-9 else "under 1 in a billion"
    return "over 99%" if 0.99 < share < 1 else f"{share:.1%}" if 0 < share < 0.01 else f"{share:.0%}"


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
