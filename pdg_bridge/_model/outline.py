"""A source's variables as it had them, before they were joined with other sources'."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from pdg_bridge._model.arc import Arc
from pdg_bridge._model.names import Name
from pdg_bridge._model.variable import Variable


class SourceOutline(NamedTuple):
    """The variables in the source's order, each with its own states, labels and position, and its latents."""

    variables: tuple[Variable, ...]
    latents: frozenset[Name]


def outline_of(arcs: Iterable[Arc], variables: Mapping[Name, Variable], latents: Collection[Name]) -> SourceOutline:
    """Return those of some variables and latents that the arcs mention."""
    names = {name for arc in arcs for name in arc.variables}
    return SourceOutline(
        tuple(each for each in variables.values() if each.name in names), frozenset(names) & {*latents}
    )
