"""Making a PDG from part of another."""

from collections.abc import Iterable

from pdg_bridge._model.arc import Arc
from pdg_bridge._model.names import Name
from pdg_bridge._model.pdg import PDG


def restricted(pdg: PDG, names: Iterable[Name], arcs: Iterable[Arc]) -> PDG:
    """Return a PDG with some of another's variables, and arcs over them that need no checking."""
    part, variables = PDG(), pdg.variables
    part._variables = {name: variables[name] for name in names}
    part._arcs = list(arcs)
    return part
