"""A system solved exactly, by Gaussian elimination along the clique tree.

The solution of (J' Cov J + D) d = b is the posterior mean of a Gaussian model. The prior is d ~ N(b/D, 1/D). A cell's
value h is the sum of its inputs. Each cell is observed with noise of variance 1/mu(cell), and what is observed is
that the cells of a group are equal; their common value, less the noise's weighted mean, is the group's message m.

So a clique builds the covariance of its noisy cells, replaces each by its difference from the heaviest cell of its
group, and runs Cholesky elimination on the differences. What is left is the covariance of m, which goes to the
parent. The cost is cubic in a clique's cells, which is why it matters that vanished cells are dropped first.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Floats, Ints
from pdg_bridge._passes.indexed.covariance import Weighted
from pdg_bridge._passes.indexed.layout import Layout
from pdg_bridge._passes.system import System
from pdg_bridge._trees.compiled import bare_kernel, helper
from pdg_bridge._trees.flat import starts, stretches

_MOST_CELLS = 2_500  # in one clique, whose elimination then takes about a second and cannot be interrupted
_CUBES_AT_ONCE = 10**9  # of the cliques' cells; about a tenth of a second


class Cholesky(NamedTuple):
    """Each clique's eliminated matrix. Its rows are the differences, and then the groups' heaviest cells."""

    first_value: Ints  # for each clique, into `values`
    values: Floats
    place: Ints  # for each cell, its row in its clique's matrix
    variance: Floats  # for each entry, 1/D; 0 if it is frozen


@bare_kernel
def factorisation_cost(layout: Layout) -> tuple[float, float]:
    """Return the time of a factorisation, in Hessian products, and its memory in bytes."""
    work = elements = 0.0
    for k in range(len(layout.width)):
        first, last = layout.first_group[k], layout.first_group[k + 1]
        cells, groups = float(layout.first_cell[last] - layout.first_cell[first]), float(last - first)
        # Measured: relative to one read in a product, a multiply-add costs 0.08 and filling an element 0.35.
        work += 0.08 * (cells**3 - groups**3) / 6 + 0.35 * cells**2 * (layout.width[k] + 3)
        work += math.inf if cells > _MOST_CELLS else 0.0
        elements += cells**2
    return work / (len(layout.reads) + 2 * len(layout.position) + layout.entries), 8 * elements


class _Room(NamedTuple):
    """Working arrays of the elimination."""

    half: Floats  # for each entry. Within a row, Cov(J d)[i, j] = variance[i] [i = j] + half[i] + half[j].
    senders: Ints  # for each buffer position, the clique that sends it or -1, and its row in that clique's matrix
    cell: Ints  # for each row of the present matrix, as are the rest
    heaviest: Ints  # the row that it is a difference from
    noise: Floats
    keys: Ints  # two rows, for whatever the present input is read by
    amounts: Floats


def factorise(cells: Weighted, system: System, check_time: Callable[[], None]) -> Cholesky:
    """Eliminate the whole tree."""
    layout = cells.layout
    first_cell = layout.first_cell[layout.first_group].astype(np.int64)
    counts = first_cell[1:] - first_cell[:-1]
    first_value, place, most = starts(counts * counts), np.empty(len(layout.position), np.int64), counts.max()
    cholesky = Cholesky(first_value, np.zeros(first_value[-1]), place, system.free / system.diagonal)
    whole, real = np.empty((4, most), np.int64), np.empty((2, most))
    senders = np.full((layout.size, 2), -1)
    room = _Room(np.empty(layout.entries), senders, whole[0], whole[1], real[0], whole[2:], real[1])
    for first, end in stretches(counts**3, _CUBES_AT_ONCE):
        check_time()
        _factorise(cells, system, cholesky, room, first, end)
    return cholesky


def solve_factorised(layout: Layout, system: System, cholesky: Cholesky, b: Floats) -> Floats:
    """Return d with H d = b, to about 1e-16 of the condition number."""
    d = np.empty(len(b))
    _solve(layout, system, cholesky, b, d, np.zeros(layout.size), np.zeros(layout.size), np.empty(len(cholesky.place)))
    return d


@bare_kernel
def _solve(
    layout: Layout, system: System, cholesky: Cholesky, b: Floats, d: Floats, means: Floats, force: Floats, rows: Floats
) -> None:
    """Write d = (b - J' force) / D."""
    first_entry, r, variance = system.first_entry, system.r, cholesky.variance
    for row in range(len(first_entry) - 1):
        mean = 0.0
        for i in range(first_entry[row], first_entry[row + 1]):
            mean += r[i] * b[i] * variance[i]
        for i in range(first_entry[row], first_entry[row + 1]):
            means[i] = b[i] * variance[i] - mean
    _substitute(layout, cholesky, means, force, rows)
    for row in range(len(first_entry) - 1):
        total = 0.0
        for i in range(first_entry[row], first_entry[row + 1]):
            total += force[i]
        for i in range(first_entry[row], first_entry[row + 1]):
            d[i] = (b[i] - force[i] + r[i] * total) * variance[i]


@bare_kernel
def _factorise(cells: Weighted, system: System, cholesky: Cholesky, room: _Room, first: int, end: int) -> None:
    layout, place = cells.layout, cholesky.place
    first_cell, first_group = layout.first_cell, layout.first_group
    half, senders, cell, heaviest, noise, _, _ = room
    for row in range(len(system.first_entry) - 1 if first == 0 else 0):
        shared = 0.0
        for i in range(system.first_entry[row], system.first_entry[row + 1]):
            shared += system.r[i] ** 2 * cholesky.variance[i]
        for i in range(system.first_entry[row], system.first_entry[row + 1]):
            half[i] = shared / 2 - system.r[i] * cholesky.variance[i]
    for k in range(first, end):
        start, groups = first_cell[first_group[k]], first_group[k + 1] - first_group[k]
        n, width = np.int64(first_cell[first_group[k + 1]]) - start, layout.width[k]
        matrix = cholesky.values[cholesky.first_value[k] : cholesky.first_value[k + 1]]
        differences = np.int64(0)  # with a plain 0, numba would compile _eliminate for that constant too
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
                cell[place[c]] = np.int64(c) - start
            senders[layout.slot[g], 0], senders[layout.slot[g], 1] = k, last
        for j in range(width):
            for a in range(n):
                room.keys[0, a] = layout.reads[layout.first_read[k] + cell[a] * width + j]
            if room.keys[0, 0] < layout.entries:
                _add_table(matrix, n, system.row, cholesky.variance, room)
            else:
                _add_message(matrix, n, cholesky, room)
        _eliminate(matrix, n, differences, heaviest, noise)
        for g in range(groups):
            matrix[(differences + g) * (n + 1)] -= 1 / cells.mass[layout.slot[first_group[k] + g]]


@helper
def _add_table(matrix: Floats, n: int, row: Ints, variance: Floats, room: _Room) -> None:
    """Add the prior covariance of the entries that the cells read from one table, which are the first `keys`."""
    entry, rows, halves = room.keys[0], room.keys[1], room.amounts
    for a in range(n):
        rows[a], halves[a] = row[entry[a]], room.half[entry[a]]
    for a in range(n):
        line, own_row, own_entry, own_half, own_variance = (
            matrix[a * n :],
            rows[a],
            entry[a],
            halves[a],
            variance[entry[a]],
        )
        for b in range(n):
            shared = halves[b] + own_half + (own_variance if entry[b] == own_entry else 0.0)
            line[b] += shared if rows[b] == own_row else 0.0


@helper
def _add_message(matrix: Floats, n: int, cholesky: Cholesky, room: _Room) -> None:
    """Add the covariance of one child's message. A separator state that the child has dropped sends nothing."""
    slot, rows, sent, child = room.keys[0], room.keys[1], room.amounts, -1
    for a in range(n):
        sender = room.senders[slot[a], 0]
        rows[a], sent[a], child = max(room.senders[slot[a], 1], 0), sender >= 0, max(child, sender)
    if child >= 0:
        first = cholesky.first_value[child]
        size = np.int64(math.sqrt(cholesky.first_value[child + 1] - first) + 0.5)
        for a in range(n):
            if sent[a]:
                line, source = matrix[a * n :], cholesky.values[first + rows[a] * size :]
                for b in range(n):
                    line[b] += sent[b] * source[np.uint64(rows[b])]


@helper
def _eliminate(matrix: Floats, n: int, differences: np.int64, heaviest: Ints, noise: Floats) -> None:
    """Add the noise, take differences, and leave their Cholesky rows above the Schur complement."""
    for a in range(n):
        matrix[a * n + a] += noise[a]
    for a in range(differences):
        line, other = matrix[a * n + a :], matrix[heaviest[a] * n + a :]
        for b in range(n - a):
            line[b] -= other[b]
        for b in range(differences - a):
            line[b] -= line[np.uint64(heaviest[a + b] - a)]
    for a in range(n):
        line, done = matrix[a * n + a :], min(a, int(differences))
        for k in range(0, done - 3, 4):
            at = k * n + a
            w, x, y, z = matrix[at:], matrix[at + n :], matrix[at + 2 * n :], matrix[at + 3 * n :]
            w0, x0, y0, z0 = w[0], x[0], y[0], z[0]
            for b in range(n - a):
                line[b] = line[b] - w0 * w[b] - x0 * x[b] - y0 * y[b] - z0 * z[b]
        for k in range(done - done % 4, done):
            w = matrix[k * n + a :]
            w0 = w[0]
            for b in range(n - a):
                line[b] -= w0 * w[b]
        if a < differences:
            line[0] = max(line[0], noise[a])  # true in exact arithmetic
            scale = 1 / math.sqrt(line[0])
            for b in range(n - a):
                line[b] *= scale
        else:
            for b in range(1, n - a):
                line[np.uint64(b * n)] = line[b]


@helper
def _substitute(layout: Layout, cholesky: Cholesky, mean: Floats, force: Floats, rows: Floats) -> None:
    """Pass the means up the tree, and pass down the force that the observations put on each input."""
    first_cell, first_group, place, reads = layout.first_cell, layout.first_group, cholesky.place, layout.reads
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
