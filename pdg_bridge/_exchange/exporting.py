"""A solution or a PDG as plain tables, for an adapter to build its library's model from."""

from dataclasses import replace
from typing import Any

from pdg_bridge._errors import ModelError
from pdg_bridge._exchange.checks import checked_kind
from pdg_bridge._exchange.importing import to_pdg
from pdg_bridge._exchange.kinds import as_kind
from pdg_bridge._exchange.networks import exact_network
from pdg_bridge._exchange.structure import closest_network, divergence, read_structure
from pdg_bridge._limits import MEMORY_LIMIT
from pdg_bridge._model.origin import FactorModel, Kind
from pdg_bridge._model.pdg import PDG
from pdg_bridge._model.weights import Gamma, checked_gamma
from pdg_bridge._solution import Solution, solve


def to_factor_model(
    model: object, kind: Kind = "bayesian_network", *, structure: Any = None, gamma: Gamma | None = None
) -> FactorModel:
    """Return a solution, a PDG or another model as plain tables of the given kind.

    An unchanged import comes back with no solving, and any other PDG is solved at `gamma`, by default "0+". The result
    is exact, unless `structure`, a DAG or a source's name, asks for the closest network on that graph.
    """
    checked_kind(kind)
    pdg, solution, level = _parts(model, gamma)
    origin = pdg.origin
    if structure is None and origin is not None and (origin.encoding == "network" or level == 1):
        return as_kind(origin, kind, MEMORY_LIMIT if solution is None else solution._memory_limit)
    graph = None if structure is None else read_structure(pdg, structure)
    solution = solution or solve(pdg, level)
    network = exact_network(solution._network) if graph is None else closest_network(solution, *graph)
    latents = pdg.latents.intersection(variable.name for variable in network.variables)
    return as_kind(replace(network, latents=latents), kind, solution._memory_limit)


def structure_cost(model: object, structure: Any, *, gamma: Gamma | None = None) -> float:
    """Return KL(compromise || closest network on `structure`), in nats, over the variables of that graph."""
    pdg, solution, level = _parts(model, gamma)
    parents, _ = read_structure(pdg, structure)
    return divergence(solution or solve(pdg, level), parents)


def solution_of(model: object, gamma: Gamma | None) -> Solution:
    """Return the solution that an inference class should ask: the one given, unless it is at another gamma."""
    if isinstance(model, Solution) and gamma is not None and checked_gamma(gamma) != checked_gamma(model.gamma):
        model = model.pdg
    pdg, solution, level = _parts(model, gamma)
    return solution or solve(pdg, level)


def _parts(model: object, gamma: Gamma | None) -> tuple[PDG, Solution | None, float]:
    """Return the PDG, its solution if that was given, and the gamma that the caller means."""
    if isinstance(model, Solution):
        level = checked_gamma(model.gamma)
        if gamma is not None and checked_gamma(gamma) != level:
            raise ModelError(
                f"This solution is at gamma = {model.gamma}, not {gamma}. Leave gamma out, or give `solution.pdg`."
            )
        return model.pdg, model, level
    pdg = model if isinstance(model, PDG) else to_pdg(model)
    if gamma is not None:
        return pdg, None, checked_gamma(gamma)
    origin = pdg.origin
    return pdg, None, 1.0 if origin is not None and origin.encoding == "factors" else 0.0
