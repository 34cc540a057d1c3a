"""How well a distribution fits an arc, and the scores of a whole joint table."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from pdg_bridge._model.arc import Arc, checked_table, entries
from pdg_bridge._model.arrays import Floats, log, marginal
from pdg_bridge._model.names import Name
from pdg_bridge._model.table import Table
from pdg_bridge._model.variable import Variable

FEASIBILITY = 1e-9  # a hard arc counts as met when no |mu(s,t) - mu(s) p(t|s)| is larger


def entry_masses(arc: Arc, family: Floats) -> tuple[Floats, Floats, Floats]:
    """Return mu(s,t), mu(s) and p(t|s) for each of the arc's entries, from mu over the arc's variables."""
    of_cell, p, row_sizes = entries(arc)
    mass = np.bincount(of_cell, family.ravel(), len(p)).astype(np.float64)
    return mass, np.repeat(np.add.reduceat(mass, np.cumsum(row_sizes) - row_sizes), row_sizes), p


def divergence_terms(mass: Floats, row_mass: Floats, log_p: Floats) -> Floats:
    """Return each entry's part of KL(mu(S,T) || p(T|S) mu(S)): mu(s,t) log(mu(t|s) / p(t|s))."""
    terms = np.zeros(len(mass))
    reached = mass > 0
    terms[reached] = mass[reached] * (np.log(mass[reached] / row_mass[reached]) - log_p[reached])
    return terms


def oinc(arcs: Sequence[Arc], names: Sequence[Name], joint: Floats) -> float:
    """Return sum_a beta_a KL(mu(S,T) || p_a(T|S) mu(S))."""
    total = 0.0
    for arc in arcs:
        mass, row_mass, p = entry_masses(arc, marginal(joint, names, arc.variables))
        if arc.is_hard:
            total += 0.0 if np.abs(mass - row_mass * p).max() <= FEASIBILITY else math.inf
        elif arc.beta > 0:
            total += arc.beta * max(float(divergence_terms(mass, row_mass, log(p)).sum()), 0.0)
    return total


def sinc(arcs: Sequence[Arc], names: Sequence[Name], joint: Floats) -> float:
    """Return sum_a alpha_a H(T|S) - H(mu)."""

    def entropy(keep: Sequence[Name]) -> float:
        mass = np.ravel(marginal(joint, names, keep))
        return float(-mass[mass > 0] @ np.log(mass[mass > 0]))

    return sum(arc.alpha * (entropy(arc.variables) - entropy(arc.given)) for arc in arcs) - entropy(names)


def checked_joint(distribution: Table | ArrayLike, variables: Mapping[Name, Variable]) -> Floats:
    """Return a joint distribution as an array, with its axes and states in the order of `variables`."""
    return checked_table(distribution, (), list(variables.values()), "The distribution")
