"""Iterative scaling, which moves every entry by the log of its ratio to r.

Newton's method weighs entries by their mass, so rare ones lag, and then swell at the next point of the path. Scaling
treats all alike. It converges only slowly, so it serves a rough path, before each centring.
"""

import numpy as np

from pdg_bridge._solvers.budget import Budget
from pdg_bridge._solvers.dual import Point, advance
from pdg_bridge._solvers.newton.settings import Settings


def scaled(point: Point, budget: Budget, settings: Settings) -> Point:
    """Return the point after some rounds, each of one calibration. A round that raises F is undone."""
    length, step, floor = settings.scaling_length, np.zeros(len(point.u)), settings.scaling_mass
    for _ in range(settings.scaling_rounds):
        budget.check_time()
        ratio = np.log((point.row_mass * point.r + floor) / (point.mass + floor))
        step = settings.scaling_momentum * step + length * ratio / (1 + point.dual.eps)
        trial = advance(point, step)
        if trial.mu.log_z < settings.scaling_slack:
            point = trial
        else:
            length, step = length * settings.scaling_retreat, 0 * step
    return point
