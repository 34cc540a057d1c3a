"""The damped Hessian of F, as a product with a vector, and the rounds of conjugate gradients that repeat it.

H d = J' Cov_mu J d + diagonal * d,    where J d = d - E_r[d | s]
"""

from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Floats, Ints
from pdg_bridge._solvers.dual import Point
from pdg_bridge._solvers.newton.damping import RELATIVE_FLOOR
from pdg_bridge._trees.compiled import kernel
from pdg_bridge._trees.layout import Layout, restrict
from pdg_bridge._trees.passes import cell_masses, depths, masses

VANISHED = 1e-20  # cells with less mass are left out of the Hessian; the damping's floor outweighs them
_SHALLOW = 10.0  # added to each depth, so that the barrier stays finite on cells that have mass


class Curvature(NamedTuple):
    """Everything that a product reads. The layout has only the cells whose mass has not vanished."""

    layout: Layout
    conditional: Floats  # for each cell
    mass: Floats  # for each buffer position
    first_entry: Ints  # for each row
    row: Ints  # for each entry, as are the rest
    r: Floats
    free: Floats  # 1, or 0 if the entry is frozen
    diagonal: Floats


def curvature_at(point: Point, damping: Floats, barrier: float) -> Curvature:
    """Return the Hessian at a point, with `damping` added to its diagonal.

    A cell of mass exp(-depth) has no curvature to speak of, so a step can lift it by more than its depth and be
    spoilt. A positive `barrier` adds barrier / depth**2 to each cell's mass, as a logarithmic barrier would.
    """
    program, conditional, mass = point.dual.program, point.mu.conditional, point.mu.mass
    layout, row_mass = program.layout, point.row_mass
    weight = cell_masses(layout, point.mu)
    if barrier:
        conditional = _normalised(
            layout.first_cell, weight + barrier / (_SHALLOW + depths(layout, point.mu.log_conditional)) ** 2
        )
        mass = masses(layout, conditional)
        row_mass = program.row_sums(mass[: layout.entries])
        weight = cell_masses(layout, point.mu._replace(conditional=conditional, mass=mass))
        damping = damping + RELATIVE_FLOOR * (row_mass * point.r + mass[: layout.entries])
    keep = weight > VANISHED
    if not keep.all():
        layout = restrict(layout, keep)
        conditional = _normalised(layout.first_cell, conditional[keep])
    free = np.isfinite(point.dual.eps)
    diagonal = np.where(free, point.dual.eps, 1.0) * row_mass * point.r + damping
    return Curvature(layout, conditional, mass, program.first_entry, program.row, point.r, free * 1.0, diagonal)


@kernel
def _normalised(first_cell: Ints, weight: Floats) -> Floats:
    """Return the cells' weights, scaled to sum to 1 in each group."""
    conditional = np.empty_like(weight)
    for g in range(len(first_cell) - 1):
        total = 0.0
        for c in range(first_cell[g], first_cell[g + 1]):
            total += weight[c]
        for c in range(first_cell[g], first_cell[g + 1]):
            conditional[c] = weight[c] / total
    return conditional


class Search(NamedTuple):
    """The vectors of conjugate gradients on H d = b, which rounds change in place."""

    d: Floats
    residual: Floats
    preconditioned: Floats  # the residual, after the preconditioner
    direction: Floats
    last_norm: Floats  # one number: the squared norm of the last round's residual
    scratch: Floats


def scratch_for(layout: Layout) -> Floats:
    """Return room for one product after another. On large trees, fresh memory for each would cost page faults."""
    return np.empty(2 * layout.size + layout.entries + len(layout.position))


@kernel
def conjugate_rounds(hessian: Curvature, search: Search, goal: float, rounds: int) -> tuple[int, bool]:
    """Return how many rounds ran, and whether they broke down. They stop once the squared norm is below `goal`.

    The first round takes `preconditioned` as it comes. Each leaves it as the diagonal preconditioner would.
    """
    d, residual, preconditioned, direction, last_norm, scratch = search
    for done in range(rounds):
        norm = _dot(residual, preconditioned)
        if norm < goal:
            return done, False
        for i in range(len(d)):
            direction[i] = preconditioned[i] + norm / last_norm[0] * direction[i]
        image = product(hessian, direction, scratch)
        curvature = _dot(direction, image)
        if not (curvature > 0 and norm > 0):
            return done + 1, True
        length, last_norm[0] = norm / curvature, norm
        for i in range(len(d)):
            d[i] += length * direction[i]
            residual[i] -= length * image[i]
            preconditioned[i] = residual[i] / (hessian.mass[i] + hessian.diagonal[i])
    return rounds, False


@kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def product(hessian: Curvature, d: Floats, scratch: Floats) -> Floats:
    """Return H d, as a part of `scratch`."""
    first_entry, r, free, size = hessian.first_entry, hessian.r, hessian.free, hessian.layout.size
    value, change, out = scratch[:size], scratch[size : 2 * size], scratch[2 * size : 2 * size + len(d)]
    for i in range(size):
        value[i] = change[i] = 0.0
    for row in range(len(first_entry) - 1):
        mean = 0.0
        for i in range(first_entry[row], first_entry[row + 1]):
            mean += r[i] * d[i]
        for i in range(first_entry[row], first_entry[row + 1]):
            value[i] = (d[i] - mean) * free[i]
    _covariance(hessian.layout, hessian.conditional, hessian.mass, value, change, scratch[2 * size + len(d) :])
    for row in range(len(first_entry) - 1):
        total = 0.0
        for i in range(first_entry[row], first_entry[row + 1]):
            total += change[i]
        for i in range(first_entry[row], first_entry[row + 1]):
            out[i] = (change[i] - r[i] * total) * free[i] + hessian.diagonal[i] * d[i]
    return out


@kernel
def _covariance(layout: Layout, conditional: Floats, mass: Floats, value: Floats, change: Floats, h: Floats) -> None:
    """Write the covariance of each entry's indicator with the sum of `value` into `change`.

    Up: h(cell) is the sum of its inputs, and the message is m = E[h | group].
    Down: delta(cell) = mu(cell | group) (mu(group) (h - m) + delta(group)), added into each of the cell's inputs.
    """
    first_cell, reads, slot = layout.first_cell, layout.reads, layout.slot
    read = 0
    for k in range(len(layout.width)):
        width = layout.width[k]
        for g in range(layout.first_group[k], layout.first_group[k + 1]):
            mean = 0.0
            for c in range(first_cell[g], first_cell[g + 1]):
                total = 0.0
                for j in range(read, read + width):
                    total += value[reads[np.uint64(j)]]
                read += width
                h[c] = total
                mean += conditional[c] * total
            value[slot[g]] = mean
    for k in range(len(layout.width) - 1, -1, -1):
        width, read = layout.width[k], layout.first_read[k]
        for g in range(layout.first_group[k], layout.first_group[k + 1]):
            weight, mean, above = mass[slot[g]], value[slot[g]], change[slot[g]]
            for c in range(first_cell[g], first_cell[g + 1]):
                delta = conditional[c] * (weight * (h[c] - mean) + above)
                for j in range(read, read + width):
                    change[reads[np.uint64(j)]] += delta
                read += width
