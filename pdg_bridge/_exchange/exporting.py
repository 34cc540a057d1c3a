"""A solution or a PDG as plain tables, for an adapter to build its library's model from."""

from dataclasses import replace
from typing import Any

from pdg_bridge._errors import ModelError
from pdg_bridge._exchange.checks import checked_kind
from pdg_bridge._exchange.compromise import compromise_network
from pdg_bridge._exchange.importing import to_pdg
from pdg_bridge._exchange.kinds import as_kind
from pdg_bridge._exchange.networks import exact_network
from pdg_bridge._exchange.structure import divergence, read_structure
from pdg_bridge._limits import MEMORY_LIMIT
from pdg_bridge._model.origin import FactorModel, Kind
from pdg_bridge._model.pdg import PDG
from pdg_bridge._model.weights import Gamma, checked_gamma
from pdg_bridge._solution import Solution, solve


def to_factor_model(
    model: object, kind: Kind = "bayesian_network", *, structure: Any = None, gamma: Gamma | None = None
) -> FactorModel:
    """Return a solution, a revision, a PDG or another model as plain tables.

    An unchanged import comes back with no solving. Anything else gives its compromise, exactly. A Bayesian network
    keeps the sources' arrows wherever they form no cycle, and has as few more as exactness needs. Those are logged,
    and listed in the result's `added_edges`.

    Args:
        model: What to convert.
        kind: "bayesian_network", "markov_network", "factor_graph" or "junction_tree".
        structure: A graph, to get the closest network on it instead of an exact one: a source's name, "union" for
            all the sources' arrows, a list of (parent, child) pairs, or a directed graph from networkx or pgmpy.
        gamma: The gamma at which to solve a PDG, by default "0+". A solution keeps its own.

    Returns:
        The variables, with their labels and positions, and the tables.

    Raises:
        ModelError: The kind or the structure is not valid, or `gamma` is not the solution's.
        NoCompromiseError: The inconsistency is infinite.
        LimitError: The tables would pass the memory limit.

    Example:
        >>> pdg = pb.merge({name: pb.load(f"examples/{name}.bif") for name in ("clinic", "registry")})
        >>> network = pb.to_factor_model(pdg, structure="union", gamma=1)
        >>> ("Smoker", "Cancer") in network.edges
        True
    """
    checked_kind(kind)
    pdg, solution, level = _parts(model, gamma)
    origin = pdg.origin
    if structure is None and origin is not None and (origin.encoding == "network" or level == 1):
        return as_kind(origin, kind, MEMORY_LIMIT if solution is None else solution._memory_limit)
    graph = None if structure is None else read_structure(pdg, structure)
    solution = solution or solve(pdg, level)
    if graph is None and kind != "bayesian_network":  # with no arrows to keep, the solution's own tables are smallest
        network = replace(exact_network(solution._network), latents=pdg.latents)
        solution._warn_if_ruling_out()
    else:
        network = compromise_network(solution, graph)
    return as_kind(network, kind, solution._memory_limit)


def structure_cost(model: object, structure: Any, *, gamma: Gamma | None = None) -> float:
    """Measure what exporting on a given graph loses.

    Args:
        model: A solution, a revision, a PDG or another model.
        structure: The graph, in any form that `to_factor_model` takes.
        gamma: The gamma at which to solve a PDG, by default "0+". A solution keeps its own.

    Returns:
        KL(compromise || closest network on that graph) in nats, over the graph's variables. It is 0 for no loss.

    Raises:
        ModelError: The structure is not valid, or `gamma` is not the solution's.
        NoCompromiseError: The inconsistency is infinite.
        LimitError: The graph's tables would pass the memory limit.

    Example:
        >>> clinic = pb.load("examples/clinic.bif")
        >>> pb.structure_cost(clinic, [("Smoker", "Cancer")]) > 0.01 > pb.structure_cost(clinic, "union")
        True
    """
    pdg, solution, level = _parts(model, gamma)
    parents = read_structure(pdg, structure).parents
    return divergence(solution or solve(pdg, level), parents)


def to_solution(model: object, *, gamma: Gamma | None = None) -> Solution:
    """Return the solution that an inference class should ask.

    If it is a compromise at "0+" that rules out cases which every source allows, this warns once, and the
    solution that it returns does not warn of that again.

    Args:
        model: A solution, which is solved again only if `gamma` is not its own. Or a PDG, a revision or a library's
            model, which is solved.
        gamma: By default a solution's own, 1 for an import with `encoding="factors"`, and otherwise "0+".

    Returns:
        The solution.

    Raises:
        UnsupportedModelError: No adapter knows this kind of model.
        ModelError: The model or `gamma` is not valid.

    Example:
        >>> pb.to_solution(pb.load("examples/clinic.bif")).inconsistency
        0.0
    """
    if isinstance(model, Solution) and gamma is not None and checked_gamma(gamma) != checked_gamma(model.gamma):
        model = model.pdg
    pdg, solution, level = _parts(model, gamma)
    return (solution or solve(pdg, level))._warned_once()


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
