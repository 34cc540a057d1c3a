"""Any model as a PDG."""

from typing import Any

from pdg_bridge._exchange import adapters
from pdg_bridge._model.names import Name
from pdg_bridge._model.origin import FactorModel, Origin
from pdg_bridge._model.pdg import PDG
from pdg_bridge._model.table import Table


def to_pdg(model: object, *, source: Name = None, beta: float = 1.0, **options: Any) -> PDG:
    """Return a new PDG for any model that an adapter knows."""
    if isinstance(model, PDG):
        return model.copy()
    plain = model if isinstance(model, FactorModel) else adapters.describe(model, options)
    pdg = PDG()
    for variable in plain.variables:
        pdg.add_variable(variable.name, variable.states)
    factors = []
    for factor in plain.factors:
        names = list(factor.variables)
        arc = pdg.add_arc(names[-1:], factor.values, names[:-1], beta=beta, source=source)
        factors.append(Table(factor.axes, arc.table))
    pdg.latents = list(plain.latents)
    if beta:
        pdg._remember(Origin(**{**vars(plain), "factors": tuple(factors), "encoding": "network", "log_z": 0.0}))
    return pdg
