"""One input of a merge, on its way into the merged PDG."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from pdg_bridge._errors import ModelError
from pdg_bridge._model.arc import Arc
from pdg_bridge._model.comparison import Comparison
from pdg_bridge._model.names import Name, is_known, suggestion
from pdg_bridge._model.outline import SourceOutline
from pdg_bridge._model.pdg import PDG
from pdg_bridge._model.variable import Variable


@dataclass(frozen=True, slots=True)
class MergeInput:
    """What the PDG that came in under the key `name` holds."""

    name: Name
    variables: Mapping[Name, Variable]
    arcs: tuple[Arc, ...]
    comparisons: tuple[Comparison, ...]
    latents: frozenset[Name]
    outlines: Mapping[Name, SourceOutline]

    @classmethod
    def of(cls, name: Name, pdg: PDG) -> "MergeInput":
        """Return a PDG as an input."""
        return cls(name, pdg.variables, pdg.arcs, pdg.comparisons, pdg.latents, pdg._outlines)

    @property
    def statements(self) -> tuple[Arc | Comparison, ...]:
        """The arcs and then the comparisons."""
        return (*self.arcs, *self.comparisons)

    def as_pdg(self) -> PDG:
        """Return the input as a new PDG."""
        pdg = PDG()
        pdg._variables, pdg._arcs, pdg._comparisons = dict(self.variables), list(self.arcs), list(self.comparisons)
        pdg._latents, pdg._outlines = self.latents, dict(self.outlines)
        return pdg


def checked_keys(
    mapping: Any, known: Collection[Name], where: str, kind: str, error: type[ModelError] = ModelError
) -> Mapping[Name, Any]:
    """Return an optional mapping whose keys are all in `known`. `kind` says what the keys name."""
    if mapping is None:
        return {}
    if not isinstance(mapping, Mapping):
        raise ModelError(f"{where} is {mapping!r}. It must be a mapping, with a key for each {kind} that it concerns.")
    for key in mapping:
        if not is_known(key, known):
            raise error(f"{where}: there is no {kind} {key!r}. {suggestion(key, known)}")
    return mapping
