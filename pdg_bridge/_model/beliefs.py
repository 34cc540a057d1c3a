"""Turning a stated probability, marginal or row into a partial table."""

import itertools
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from pdg_bridge._errors import ModelError
from pdg_bridge._model.arrays import Floats
from pdg_bridge._model.labels import by_label, is_labelled
from pdg_bridge._model.names import Name
from pdg_bridge._model.variable import Variable


def event_row(targets: Sequence[Variable], event: Mapping[Name, Name], probability: Any, where: str) -> Floats:
    """Return a row that states the probability of one joint state of the targets, and nothing else."""
    row = np.full([target.size for target in targets], np.nan)
    row[tuple(target.index(event[target.name]) for target in targets)] = _probability(probability, where)
    return row


def distribution_row(targets: Sequence[Variable], probabilities: Any, where: str) -> Floats:
    """Return a row from probabilities in state order, or from a mapping or Series of some states to theirs."""
    row = np.full([target.size for target in targets], np.nan)
    if is_labelled(probabilities):
        cells = zip(
            itertools.product(*(target.states for target in targets)),
            by_label(probabilities, targets, where).flat,
            strict=True,
        )
        probabilities = {states if len(targets) > 1 else states[0]: value for states, value in cells if value == value}
    if hasattr(probabilities, "items"):
        for key, value in probabilities.items():
            states = (key,) if len(targets) == 1 else key
            if not isinstance(states, tuple) or len(states) != len(targets):
                raise ModelError(f"{where}: the key {key!r} must be a tuple with one state for each variable.")
            row[tuple(map(Variable.index, targets, states))] = _probability(value, where)
        if np.isnan(row).all():
            raise ModelError(f"{where}: no probability is stated. Give at least one.")
        return row
    listed = np.asarray(probabilities, dtype=object)
    if listed.shape != row.shape:
        example = {target.name: target.states[0] for target in targets}
        raise ModelError(
            f"{where}: the probabilities have shape {listed.shape}, and need {row.shape}. For a single probability, "
            f"name the state: believe({example!r}, 0.1)."
        )
    return np.reshape([_probability(value, where) for value in listed.flat], row.shape)


def partial_table(given: Sequence[Variable], condition: Mapping[Name, Name], row: Floats) -> Floats:
    """Return a table that holds `row` where the condition is met, and says nothing elsewhere."""
    table = np.full([variable.size for variable in given] + list(row.shape), np.nan)
    table[tuple(variable.index(condition[variable.name]) for variable in given)] = row
    return table


def _probability(value: Any, where: str) -> float:
    if isinstance(value, Real) and 0 <= float(value) <= 1 + 1e-12:
        return min(float(value), 1.0)
    raise ModelError(f"{where}: the probability is {value!r}. It must be a number from 0 to 1.")
