"""The compromise over the variables of each arc that the solver had to weigh."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arc import Arc, rows
from pdg_bridge._model.arrays import Floats, log
from pdg_bridge._model.names import Name
from pdg_bridge._model.pdg import PDG
from pdg_bridge._reports.contents import States
from pdg_bridge._solution import Solution


class Family(NamedTuple):
    """An arc, and the compromise over its variables, as a matrix with a row for each row of its table."""

    arc: Arc
    joint: Floats
    row_probability: Floats  # 0 where the row's mass vanishes on the way to 0+, though `joint` keeps a trace of it

    def conditional(self) -> Floats:
        """Return mu(T | S), with NaN in the rows that the compromise does not reach."""
        return self.joint / np.where(self.row_probability > 0, self.row_probability, np.nan)[:, None]


def core_families(solution: Solution) -> dict[int, Family]:
    """Return the families of the believed arcs that were not peeled, by position. All others are met exactly."""
    arcs = solution.pdg.arcs
    positions = [i for i in sorted(solution._core) if arcs[i].beta > 0]
    scopes = [arcs[i].variables for i in positions]
    joints = solution._joints(scopes)
    trend = solution._trend
    earlier = joints if trend is None else solution._joints(scopes, earlier=True)
    families = {}
    for i, joint, before in zip(positions, joints, earlier, strict=True):
        shape = rows(arcs[i]).shape
        mass, mass_before = joint.reshape(shape).sum(axis=1), before.reshape(shape).sum(axis=1)
        if trend:
            mass[trend.falling(log(mass), log(mass_before))] = 0.0
        families[i] = Family(arcs[i], joint.reshape(shape), mass)
    return families


def joint_states(pdg: PDG, names: Iterable[Name]) -> list[States]:
    """List the joint states of some variables, in the order of a table's rows or columns."""
    axes = [pdg.variables[name] for name in names]
    return [
        {axis.name: state for axis, state in zip(axes, states, strict=True)}
        for states in itertools.product(*(axis.states for axis in axes))
    ]
