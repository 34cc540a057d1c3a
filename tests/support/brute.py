"""Independent answers, from the full joint table. Nothing here uses the library's trees or solvers."""

import numpy as np


def product(names, tables):
    """Multiply (variables, array) pairs into one array with the axes in `names`."""
    operands = [x for scope, table in tables for x in (np.asarray(table), [names.index(name) for name in scope])]
    return np.einsum(*operands, list(range(len(names))))


def network_joint(pdg):
    """Return the product of a PDG's tables, with axes in the order of its variables."""
    return product(list(pdg.variables), [(arc.variables, arc.table) for arc in pdg.arcs])


def marginal(joint, names, keep):
    return np.einsum(joint, list(range(len(names))), [list(names).index(name) for name in keep])
