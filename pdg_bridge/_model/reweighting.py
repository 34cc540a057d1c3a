"""Arcs and comparisons with new weights."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from pdg_bridge._errors import ModelError
from pdg_bridge._model.arc import Arc
from pdg_bridge._model.arrays import frozen
from pdg_bridge._model.blanks import completed
from pdg_bridge._model.comparison import Comparison
from pdg_bridge._model.sharing import unshared_alpha
from pdg_bridge._model.weights import checked_cases, checked_weight

Statement = TypeVar("Statement", Arc, Comparison)


def reweighted(
    statement: Statement, alpha: float | None, beta: float | None, cases: float | None, count_scale: float = 1.0
) -> Statement:
    """Return a copy with the weights that are not None. A comparison has no alpha, and an interval outranks cases."""
    where = f"{type(statement).__name__} {statement}"
    if beta is not None:
        statement = replace(statement, beta=checked_weight(beta, f"{where}: beta", infinite=True))
        if isinstance(statement, Arc):
            statement = replace(statement, case_weight=None)
    if cases is not None and not (isinstance(statement, Comparison) and statement.interval):
        statement = replace(statement, cases=checked_cases(cases, f"{where}: cases"))
    if isinstance(statement, Arc) and statement.counts is not None and count_scale != 1:
        statement = replace(statement, counts=frozen(np.asarray(statement.counts * count_scale)))
    if alpha is not None and isinstance(statement, Arc):
        alpha = checked_weight(alpha, f"{where}: alpha")
        if alpha > 0 and statement.is_partial and unshared_alpha(statement) > 0:
            statement = completed(statement)
        if alpha > 0 and statement.is_partial:
            raise ModelError(f"{where} is a partial belief, so its alpha must stay 0. Use add_arc for a full table.")
        statement = replace(statement, alpha=alpha, own_alpha=None)
    return statement


def count_factor(arcs: Iterable[Arc], cases: float | None) -> float:
    """Return the factor that makes the largest total of some arcs' counts `cases`, or 1 if either is lacking."""
    most = max((float(arc.counts.sum()) for arc in arcs if arc.counts is not None), default=0.0)
    return (checked_cases(cases, "cases") or most) / most if most else 1.0


def scaled(statement: Statement, factor: float) -> Statement:
    """Return a copy with its beta multiplied, where 0 times infinity is 0."""
    return replace(statement, beta=statement.beta * factor if statement.beta and factor else 0.0)
