"""Passes over a layout for many cases at once.

The buffer begins with *indicators*: table entries that each case sets for itself. A case is one row of `indicators`,
and its answer replaces that row.
"""

import math

import numpy as np

from pdg_bridge._model.arrays import Bools, Floats, Ints
from pdg_bridge._passes.indexed.layout import Layout
from pdg_bridge._trees.compiled import kernel

# In a Bayesian network whose indicators are at most 1, no message and no derivative by a message is above 1. So all
# that underflow can lose is 1e-308 for each cell, which is nothing beside a total above this.
SAFE_TOTAL = 1e-250


@kernel
def sum_product(
    layout: Layout, scratch: Floats, starts: Ints, indicators: Floats, log_totals: Floats, distribute: bool
) -> int:
    """Find each case's log total and, with `distribute`, the probability of each indicator. Return the NaNs' number.

    `scratch` holds the buffer, with the tables' entries in place, and then room for its masses and for the cells.
    `starts` divides the indicators into tables, each of which is normalised so that a certain state gets exactly 1.

    Up, a group's message is the sum over its cells of the product of their reads. Down, a cell's mass is that product
    times its group's mass over its group's message. A case that underflow may have spoilt gets NaN and keeps its row.
    """
    first_group, first_cell, reads, slot = layout.first_group, layout.first_cell, layout.reads, layout.slot
    buffer, mass, cells = scratch[: layout.size], scratch[layout.size : 2 * layout.size], scratch[2 * layout.size :]
    spoilt = 0
    for case in range(len(indicators)):
        for i in range(indicators.shape[1]):
            buffer[i] = indicators[case, i]
        log_total, read = 0.0, np.uint64(0)
        for k in range(len(layout.width)):
            width, message = np.uint64(layout.width[k]), 0.0
            for g in range(np.uint64(first_group[k]), np.uint64(first_group[k + 1])):
                message = 0.0
                for c in range(first_cell[g], first_cell[g + np.uint64(1)]):
                    value = 1.0
                    for j in range(read, read + width):
                        value *= buffer[reads[j]]
                    read += width
                    cells[c] = value
                    message += value
                buffer[slot[g]] = message
            if layout.parent[k] < 0:
                log_total += math.log(message) if message > SAFE_TOTAL else math.nan
        log_totals[case] = log_total
        spoilt += math.isnan(log_total)
        if not distribute or math.isnan(log_total):
            continue
        for i in range(len(mass)):
            mass[i] = 0.0
        for k in range(len(layout.width) - 1, -1, -1):
            width, read = np.uint64(layout.width[k]), np.uint64(layout.first_read[k])
            if layout.parent[k] < 0:
                mass[slot[first_group[k]]] = 1.0
            for g in range(np.uint64(first_group[k]), np.uint64(first_group[k + 1])):
                start, stop = first_cell[g], first_cell[g + np.uint64(1)]
                if mass[slot[g]] == 0:
                    read += width * (stop - start)
                    continue
                scale = mass[slot[g]] / buffer[slot[g]]
                for c in range(start, stop):
                    here = scale * cells[c]
                    for j in range(read, read + width):
                        mass[reads[j]] += here
                    read += width
        for table in range(len(starts) - 1):
            total = 0.0
            for i in range(starts[table], starts[table + 1]):
                total += mass[i]
            for i in range(starts[table], starts[table + 1]):
                indicators[case, i] = mass[i] / total
    return spoilt


@kernel
def max_product(layout: Layout, buffer: Floats, indicators: Floats, log_totals: Floats, maximise: Bools) -> None:
    """Pass up in logarithms, with the maximum at the cliques in `maximise` and log sum exp at the others.

    Then trace the best cells back from the roots. The indicators that they read become 1, and the others 0. The trace
    means something down to the first clique that was summed.
    """
    first_group, first_cell, reads, slot = layout.first_group, layout.first_cell, layout.reads, layout.slot
    best_read, picked = np.empty(len(slot), np.int64), np.empty(len(buffer))
    for case in range(len(indicators)):
        for i in range(indicators.shape[1]):
            buffer[i] = indicators[case, i]
        log_total, read = 0.0, 0
        for k in range(len(layout.width)):
            width, top = layout.width[k], -math.inf
            for g in range(first_group[k], first_group[k + 1]):
                top, weight, best_read[g] = -math.inf, 1.0, read
                for _ in range(first_cell[g], first_cell[g + 1]):
                    value = 0.0
                    for j in range(read, read + width):
                        value += buffer[reads[np.uint64(j)]]
                    if not maximise[k] and value > -math.inf:
                        ratio = math.exp(-abs(value - top))
                        weight = weight * ratio + 1 if value > top else weight + ratio
                    if value > top:
                        top, best_read[g] = value, read
                    read += width
                if weight > 1:
                    top += math.log(weight)
                buffer[slot[g]] = top
            if layout.parent[k] < 0:
                log_total += top
        log_totals[case] = log_total
        for i in range(len(picked)):
            picked[i] = 0.0
        for k in range(len(layout.width) - 1, -1, -1):
            for g in range(first_group[k], first_group[k + 1]):
                if layout.parent[k] < 0 or picked[slot[g]]:
                    for j in range(best_read[g], best_read[g] + layout.width[k]):
                        picked[reads[j]] = 1.0
                    break
        for i in range(indicators.shape[1]):
            indicators[case, i] = picked[i]
