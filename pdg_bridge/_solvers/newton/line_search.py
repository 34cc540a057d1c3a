"""How far to go along a Newton step."""

import numpy as np

from pdg_bridge._model.arrays import Floats
from pdg_bridge._solvers.dual import Point, advance, room_for
from pdg_bridge._solvers.newton.settings import Settings


def line_search(point: Point, step: Floats, settings: Settings) -> tuple[Point, float, Floats]:
    """Return the next point, its step length, which is 0 if F does not fall, and the gradient at length 1."""
    trial, length, slope = advance(point, step), 1.0, float(point.gradient @ step)
    full_gradient = trial.gradient
    noise = rounding_in_f(point, settings) + settings.noise * float(point.mass @ np.abs(step))
    while not trial.mu.log_z <= settings.sufficient_decrease * length * slope + noise:
        room = room_for(point, step)
        if 0 < room < length:  # stop on the end of a range, which the next step can then hold
            length = room
        elif (length := length / (2 if length > 0.2 else 4)) < settings.shortest_step:
            return point, 0.0, full_gradient
        trial = advance(point, length * step)
    while 1 <= length < settings.longest_step and trial.gradient @ step < settings.still_falling * slope:
        longer = advance(point, settings.stretch * length * step)
        if not longer.mu.log_z < trial.mu.log_z - noise:
            break
        trial, length = longer, settings.stretch * length
    return trial, length, full_gradient


def rounding_in_f(point: Point, settings: Settings) -> float:
    """Return the change in F that rounding alone can explain."""
    return settings.noise * len(point.dual.program.tree.cliques)
