"""A system solved exactly, by Gaussian elimination along the clique tree.

The solution of (J' Cov J + D) d = b is the posterior mean of a Gaussian model. The prior is d ~ N(b/D, 1/D). A cell's
value h is the sum of its inputs. Each cell is observed with noise of variance 1/mu(cell), and what is observed is
that the cells of a group are equal; their common value, less the noise's weighted mean, is the group's message m.

So a clique builds the covariance of its noisy cells, replaces each by its difference from the heaviest cell of its
group, and runs Cholesky elimination on the differences. What is left is the covariance of m, which goes to the
parent. The cost is cubic in a clique's cells, which is why it matters that vanished cells are dropped first.
"""

import math
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Floats, Ints
from pdg_bridge._passes.indexed.covariance import Weighted
from pdg_bridge._passes.indexed.layout import Layout
from pdg_bridge._passes.system import System
from pdg_bridge._trees.compiled import kernel


class Cholesky(NamedTuple):
    """Each clique's eliminated matrix. Its rows are the differences, and then the groups' heaviest cells."""

    first_value: Ints  # for each clique, into `values`
    values: Floats
    place: Ints  # for each cell, its row in its clique's matrix
    variance: Floats  # for each entry, 1/D; 0 if it is frozen


@kernel
def factorisation_cost(layout: Layout) -> tuple[float, float]:
    """Return the time of a factorisation, in Hessian products, and its memory in bytes."""
    work = elements = 0.0
    for k in range(len(layout.width)):
        first, last = layout.first_group[k], layout.first_group[k + 1]
        cells, groups = float(layout.first_cell[last] - layout.first_cell[first]), float(last - first)
        # Measured: relative to one read in a product, a multiply-add costs 0.08 and filling an element 0.35.
        work += 0.08 * (cells**3 - groups**3) / 6 + 0.35 * cells**2 * (layout.width[k] + 3)
        elements += cells**2
    return work / (len(layout.reads) + 2 * len(layout.position) + layout.entries), 8 * elements


def factorise(cells: Weighted, system: System) -> Cholesky:
    """Eliminate the whole tree."""
    layout = cells.layout
    first_cell = layout.first_cell[layout.first_group].astype(np.int64)
    first_value = np.zeros_like(first_cell)
    np.cumsum((first_cell[1:] - first_cell[:-1]) ** 2, out=first_value[1:])
    place = np.empty(len(layout.position), dtype=np.int64)
    cholesky = Cholesky(first_value, np.zeros(first_value[-1]), place, system.free / system.diagonal)
    _factorise(cells, system, cholesky)
    return cholesky


@kernel
def solve_factorised(layout: Layout, system: System, cholesky: Cholesky, b: Floats) -> Floats:
    """Return d with H d = b, to about 1e-16 of the condition number: d = (b - J' force) / D."""
    first_entry, r, variance = system.first_entry, system.r, cholesky.variance
    d, force = np.empty_like(b), np.zeros(layout.size)
    for row in range(len(first_entry) - 1):
        mean = 0.0
        for i in range(first_entry[row], first_entry[row + 1]):
            mean += r[i] * b[i] * variance[i]
        for i in range(first_entry[row], first_entry[row + 1]):
            d[i] = b[i] * variance[i] - mean
    _substitute(layout, cholesky, d, force)
    for row in range(len(first_entry) - 1):
        total = 0.0
        for i in range(first_entry[row], first_entry[row + 1]):
            total += force[i]
        for i in range(first_entry[row], first_entry[row + 1]):
            d[i] = (b[i] - force[i] + r[i] * total) * variance[i]
    return d


@kernel
def _factorise(cells: Weighted, system: System, cholesky: Cholesky) -> None:
    layout, place = cells.layout, cholesky.place
    first_cell, first_group = layout.first_cell, layout.first_group
    # Cov(J d)[i, j] = variance[i] [i = j] + half[i] + half[j], within a row.
    half = np.empty(layout.entries)
    for row in range(len(system.first_entry) - 1):
        shared = 0.0
        for i in range(system.first_entry[row], system.first_entry[row + 1]):
            shared += system.r[i] ** 2 * cholesky.variance[i]
        for i in range(system.first_entry[row], system.first_entry[row + 1]):
            half[i] = shared / 2 - system.r[i] * cholesky.variance[i]
    sender, sender_row = np.full(layout.size, -1), np.zeros(layout.size, np.int64)
    for k in range(len(layout.width)):
        start, groups = first_cell[first_group[k]], first_group[k + 1] - first_group[k]
        n, width = np.int64(first_cell[first_group[k + 1]]) - start, layout.width[k]
        matrix = cholesky.values[cholesky.first_value[k] : cholesky.first_value[k + 1]].reshape((n, n))
        heaviest, noise, inputs = np.empty(n - groups, np.int64), np.empty(n), np.empty((width, n), np.int64)
        differences = 0
        for g in range(first_group[k], first_group[k + 1]):
            top, last = first_cell[g], n - (first_group[k + 1] - g)
            for c in range(first_cell[g], first_cell[g + 1]):
                if cells.conditional[c] > cells.conditional[top]:
                    top = c
            for c in range(first_cell[g], first_cell[g + 1]):
                place[c] = last if c == top else differences
                if c != top:
                    heaviest[differences] = last
                    differences += 1
                noise[place[c]] = 1 / (cells.mass[layout.slot[g]] * cells.conditional[c])
                for j in range(width):
                    inputs[j, place[c]] = layout.reads[layout.first_read[k] + (np.int64(c) - start) * width + j]
            sender[layout.slot[g]], sender_row[layout.slot[g]] = k, last
        for j in range(width):
            if inputs[j, 0] < layout.entries:
                _add_table(matrix, inputs[j], system.row, half, cholesky.variance)
            else:
                _add_message(matrix, inputs[j], sender, sender_row, cholesky)
        _eliminate(matrix, heaviest, noise)
        for g in range(groups):
            matrix[differences + g, differences + g] -= 1 / cells.mass[layout.slot[first_group[k] + g]]


@kernel
def _add_table(matrix: Floats, entry: Ints, row: Ints, half: Floats, variance: Floats) -> None:
    """Add the prior covariance of the entries that the cells read from one table."""
    n = len(entry)
    rows, halves = np.empty(n, np.int64), np.empty(n)
    for a in range(n):
        rows[a], halves[a] = row[entry[a]], half[entry[a]]
    for a in range(n):
        line, own_row, own_entry, own_half, own_variance = matrix[a], rows[a], entry[a], halves[a], variance[entry[a]]
        for b in range(n):
            shared = halves[b] + own_half + (own_variance if entry[b] == own_entry else 0.0)
            line[b] += shared if rows[b] == own_row else 0.0


@kernel
def _add_message(matrix: Floats, slot: Ints, sender: Ints, sender_row: Ints, cholesky: Cholesky) -> None:
    """Add the covariance of one child's message. A separator state that the child has dropped sends nothing."""
    n, child = len(slot), -1
    rows, sent = np.empty(n, np.uint64), np.empty(n)
    for a in range(n):
        rows[a], sent[a] = sender_row[slot[a]], sender[slot[a]] >= 0
        child = max(child, sender[slot[a]])
    if child >= 0:
        first = cholesky.first_value[child]
        size = round(math.sqrt(cholesky.first_value[child + 1] - first))
        for a in range(n):
            if sent[a]:
                line, source = matrix[a], cholesky.values[first + np.int64(rows[a]) * size :]
                for b in range(n):
                    line[b] += sent[b] * source[rows[b]]


@kernel
def _eliminate(matrix: Floats, heaviest: Ints, noise: Floats) -> None:
    """Add the noise, take differences, and leave their Cholesky rows above the Schur complement."""
    n, differences = len(noise), len(heaviest)
    for a in range(n):
        matrix[a, a] += noise[a]
    for a in range(differences):
        line, other = matrix[a, a:], matrix[heaviest[a], a:]
        for b in range(n - a):
            line[b] -= other[b]
        for b in range(a, differences):
            matrix[a, b] -= matrix[a, np.uint64(heaviest[b])]
    for a in range(n):
        line, done = matrix[a, a:], min(a, differences)
        for k in range(0, done - 3, 4):
            w, x, y, z = matrix[k, a:], matrix[k + 1, a:], matrix[k + 2, a:], matrix[k + 3, a:]
            w0, x0, y0, z0 = w[0], x[0], y[0], z[0]
            for b in range(n - a):
                line[b] = line[b] - w0 * w[b] - x0 * x[b] - y0 * y[b] - z0 * z[b]
        for k in range(done - done % 4, done):
            w = matrix[k, a:]
            w0 = w[0]
            for b in range(n - a):
                line[b] -= w0 * w[b]
        if a < differences:
            line[0] = max(line[0], noise[a])  # true in exact arithmetic
            scale = 1 / math.sqrt(line[0])
            for b in range(n - a):
                line[b] *= scale
        else:
            for b in range(a + 1, n):
                matrix[b, a] = matrix[a, b]


@kernel
def _substitute(layout: Layout, cholesky: Cholesky, prior_mean: Floats, force: Floats) -> None:
    """Pass the means up the tree, and pass down the force that the observations put on each input."""
    first_cell, first_group, place, reads = layout.first_cell, layout.first_group, cholesky.place, layout.reads
    mean, rows = np.zeros(layout.size), np.empty(len(place))
    for i in range(layout.entries):
        mean[i] = prior_mean[i]
    for k in range(len(layout.width)):
        y, width, read = (
            rows[first_cell[first_group[k]] : first_cell[first_group[k + 1]]],
            layout.width[k],
            layout.first_read[k],
        )
        n = len(y)
        offset = n - first_group[k + 1]  # a group's number, plus this, is the row of its heaviest cell
        for g in range(first_group[k], first_group[k + 1]):
            for c in range(first_cell[g], first_cell[g + 1]):
                total = 0.0
                for j in range(read, read + width):
                    total += mean[reads[j]]
                y[place[c]], read = total, read + width
            for c in range(first_cell[g], first_cell[g + 1]):
                if place[c] != offset + g:
                    y[place[c]] -= y[offset + g]
        for a in range(offset + first_group[k]):
            line, rest = cholesky.values[cholesky.first_value[k] + a * (n + 1) :], y[a:]
            solved = rest[0] / line[0]
            for b in range(n - a):
                rest[b] -= solved * line[b]
            rest[0] = solved
        for g in range(first_group[k], first_group[k + 1]):
            mean[layout.slot[g]] = y[offset + g]
    for k in range(len(layout.width) - 1, -1, -1):
        y, width, read = (
            rows[first_cell[first_group[k]] : first_cell[first_group[k + 1]]],
            layout.width[k],
            layout.first_read[k],
        )
        n = len(y)
        offset = n - first_group[k + 1]
        for g in range(first_group[k], first_group[k + 1]):
            y[offset + g] = force[layout.slot[g]]
        for a in range(offset + first_group[k] - 1, -1, -1):
            line, rest = cholesky.values[cholesky.first_value[k] + a * (n + 1) :], y[a:]
            total = rest[0]
            for b in range(1, n - a):
                total -= line[b] * rest[b]
            rest[0] = total / line[0]
        for g in range(first_group[k], first_group[k + 1]):
            for c in range(first_cell[g], first_cell[g + 1]):
                if place[c] != offset + g:
                    y[offset + g] -= y[place[c]]
            for c in range(first_cell[g], first_cell[g + 1]):
                for j in range(read, read + width):
                    force[reads[j]] += y[place[c]]
                read += width
