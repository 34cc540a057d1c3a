"""A product of factors, as a Bayesian network with the same distribution."""

import math
from collections.abc import Sequence

import numpy as np

from pdg_bridge._errors import ModelError
from pdg_bridge._inference.network import Conditional, Network
from pdg_bridge._inference.sizing import can_lay_out, layout_need, too_large
from pdg_bridge._model.arrays import log
from pdg_bridge._model.variable import Variable
from pdg_bridge._passes.choice import passes_for
from pdg_bridge._trees.tree import Factor, clique_tree


def normalise(variables: Sequence[Variable], factors: Sequence[Factor], memory_limit: int) -> tuple[Network, float]:
    """Return the network proportional to the product of nonnegative factors, and the log of that product's sum."""
    sizes = [variable.size for variable in variables]
    covered = {variable for scope, _ in factors for variable in scope}
    constant = sum(float(log(table)) for scope, table in factors if not scope)
    factors = [factor for factor in factors if factor[0]]
    factors += [((variable,), np.ones(size)) for variable, size in enumerate(sizes) if variable not in covered]
    if not factors:
        return Network((), ()), constant
    scopes = [scope for scope, _ in factors]
    tree = clique_tree(sizes, scopes)
    if not can_lay_out(tree, scopes, memory_limit):
        held = [variables[variable] for variable in tree.largest]
        raise too_large(layout_need(tree, scopes), memory_limit, held, "Remove factors that join those variables")
    entries = np.concatenate([np.ravel(table) for _, table in factors])
    passes = passes_for(tree, scopes, np.where(entries > 0, np.arange(len(entries)), -1), len(entries))
    mu = passes.calibrate(log(entries))
    if mu.log_z + constant == -math.inf:
        raise ModelError("The factors multiply to zero in every joint state. Replace a zero by a positive number.")
    tables = mu.tables()
    conditionals = [Conditional(c[:-1], c[-1:], table) for c, table in zip(tree.cliques, tables, strict=True)]
    return Network(tuple(variables), tuple(reversed(conditionals))), mu.log_z + constant
