"""pomegranate's models as plain tables."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pomegranate.bayesian_network import BayesianNetwork
from pomegranate.distributions import JointCategorical
from pomegranate.factor_graph import FactorGraph

import pdg_bridge as pb

States = Mapping[Any, Sequence[Hashable]] | Sequence[Sequence[Hashable]]


def describe(
    model: Any, *, names: Sequence[Hashable] | None = None, states: States | None = None, **options: Any
) -> pb.FactorModel:
    """Return a pomegranate model as plain tables. `pdg_bridge.to_pdg` calls this.

    Args:
        model: A BayesianNetwork or a FactorGraph.
        names: A name for each variable, in order. By default they are numbered from 0.
        states: A list of states for each variable, or a mapping from some of the names to theirs. By default they are
            numbered from 0.
        **options: There are no others.

    Returns:
        The model's variables and tables. A factor graph's marginals follow its factors, as unary ones.

    Raises:
        UnsupportedModelError: The model is of another class, or a distribution covers several features.
        ModelError: The model is not fitted, one distribution object serves two variables, the edges do not suit a
            table's shape, or `names` or `states` has the wrong length.

    Example:
        >>> import pdg_pomegranate
        >>> model = pdg_pomegranate.to_bayesian_network(pb.load("examples/clinic.bif"))
        >>> pdg_pomegranate.describe(model, names=list("SCXK"), states={"S": ["yes", "no"]}).variables[0].states
        ('yes', 'no')
    """
    if options:
        raise pb.ModelError(f"A pomegranate model takes `names` and `states`, and no option {next(iter(options))!r}.")
    # The private lists below are what pomegranate itself indexes each table by; a FactorGraph has no public one.
    if isinstance(model, BayesianNetwork):
        children = [i for i, parents in enumerate(model._parents) if parents]
        _check_unshared(model.distributions, "Distributions", [*model._parents, children])
        tables = own = [_values(each, f"Distribution {i}") for i, each in enumerate(model.distributions)]
        scopes = [(*parents, i) for i, parents in enumerate(model._parents)]
    elif isinstance(model, FactorGraph):
        _check_unshared(model.marginals, "Marginals", model._factor_edges)
        _check_unshared(model.factors, "Factors", model._marginal_edges)
        own = [_values(each, f"Marginal {i}") for i, each in enumerate(model.marginals)]
        tables = [_values(each, f"Factor {i}") for i, each in enumerate(model.factors)] + own
        scopes = [*map(tuple, model._factor_edges), *((i,) for i in range(len(own)))]
    else:
        raise pb.UnsupportedModelError(
            f"A pomegranate {type(model).__name__} cannot be converted. Give a BayesianNetwork or a FactorGraph."
        )
    if not own:
        raise pb.ModelError("The model has no distributions yet. Add them, or fit it to data.")
    variables = _variables([table.shape[-1] for table in own], names, states)
    factors = tuple(_table([variables[i] for i in scope], table) for scope, table in zip(scopes, tables, strict=True))
    if isinstance(model, BayesianNetwork):
        return pb.FactorModel(kind="bayesian_network", variables=variables, factors=factors)
    return pb.FactorModel(kind="factor_graph", variables=variables, factors=factors)


def _check_unshared(distributions: Sequence[Any], what: str, ends: Iterable[Iterable[int]]) -> None:
    """pomegranate finds the end of an edge by its object, so one that is listed twice takes the edges of both."""
    joined = {id(distributions[i]) for each in ends for i in each}
    first: dict[int, int] = {}
    for i, distribution in enumerate(distributions):
        if id(distribution) in joined and first.setdefault(id(distribution), i) != i:
            raise pb.ModelError(
                f"{what} {first[id(distribution)]} and {i} are the same object, so pomegranate cannot tell which of "
                "the two an edge belongs to. Give each its own, for example with copy.deepcopy."
            )


def _table(axes: Sequence[pb.Variable], values: NDArray[np.float64]) -> pb.Table:
    names = [axis.name for axis in axes]
    if len({id(axis) for axis in axes}) < len(axes):
        raise pb.ModelError(f"The table over {names} has two edges to one variable. Add each edge once.")
    if values.shape != (shape := tuple(axis.size for axis in axes)):
        raise pb.ModelError(
            f"The table over {names} has shape {values.shape}, and its edges call for {shape}. Add one edge for each "
            "axis, in the order of the axes."
        )
    return pb.Table(tuple(axes), values)


def _values(distribution: Any, what: str) -> NDArray[np.float64]:
    if distribution.probs is None:
        raise pb.ModelError(f"{what} has no probabilities yet. Give them, or fit the model to data.")
    probs = distribution.probs
    if not isinstance(distribution, JointCategorical):
        if len(probs) != 1:
            raise pb.UnsupportedModelError(f"{what} covers {len(probs)} features. Give each its own distribution.")
        probs = probs[0]
    return probs.detach().cpu().double().numpy()


def _variables(sizes: list[int], names: Sequence[Hashable] | None, states: States | None) -> tuple[pb.Variable, ...]:
    labels = list(range(len(sizes)) if names is None else names)
    if isinstance(names, str | set) or len(labels) != len(sizes):
        raise pb.ModelError(f"`names` is {names!r}. List one name for each of the {len(sizes)} variables, in order.")
    if states is not None and not isinstance(states, Mapping):
        if len(states) != len(sizes):
            raise pb.ModelError(f"`states` has {len(states)} lists. Give one for each of the {len(sizes)} variables.")
        states = dict(zip(labels, states, strict=True))
    given = states or {}
    variables = tuple(pb.Variable(name, range(size)) for name, size in zip(labels, sizes, strict=True))  # type: ignore[arg-type]
    if unknown := [name for name in given if name not in labels]:
        raise pb.UnknownVariableError(f"`states` names {unknown[0]!r}, which is not among the variables {labels}.")
    named = tuple(pb.Variable(each.name, given.get(each.name, each.states)) for each in variables)  # type: ignore[arg-type]
    for variable, size in zip(named, sizes, strict=True):
        if variable.size != size:
            raise pb.ModelError(f"`states` gives {variable.name!r} {variable.size} states. Give it {size}.")
    return named
