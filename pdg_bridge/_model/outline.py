"""A source's variables as it had them, before they were joined with other sources'."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from pdg_bridge._model.arc import Arc
from pdg_bridge._model.names import Name
from pdg_bridge._model.sharing import unshared_alpha
from pdg_bridge._model.variable import Variable


class SourceOutline(NamedTuple):
    """The variables in the source's order, each with its own states, labels and position, and its latents."""

    variables: tuple[Variable, ...]
    latents: frozenset[Name]


def outline_of(
    source: Name, arcs: Iterable[Arc], variables: Mapping[Name, Variable], latents: Collection[Name]
) -> SourceOutline:
    """Return those of some variables and latents that a source's tables mention."""
    tables = [arc for arc in arcs if arc.source == source and unshared_alpha(arc) > 0]
    names = {name for arc in tables for name in arc.variables}
    return SourceOutline(
        tuple(each for each in variables.values() if each.name in names), frozenset(names) & {*latents}
    )
