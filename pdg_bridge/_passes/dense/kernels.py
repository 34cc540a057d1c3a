"""The passes over blocks. Each kernel does a range of tasks: forwards on the way up, and backwards on the way down.

Positions are unsigned, since numba would otherwise test each for being negative, and no loop would vectorise.
"""

import math
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Bools, Floats, Ints
from pdg_bridge._passes.dense.elementary import exp, log, sum_of
from pdg_bridge._trees.compiled import bare_kernel, helper

_WORTH_A_LOOP = 12  # cells that read one position; fewer are quicker one by one


class Blocks(NamedTuple):
    """The nodes of a tree, flat. Each `first_*` array has one more element, which marks the end."""

    tasks: Ints  # rows of (node, first group, end of the groups)
    run: Ints  # for each node, the cells in a block
    states: Ints  # for each node, the blocks in a group; a node with one stores no cells
    first_cell: Ints  # for each node, as are the next four
    first_block: Ints
    first_group: Ints
    first_port: Ints
    first_read: Ints
    message: Ints  # for each group, the buffer position of its run of the message
    reads: Ints  # for each block and each port of its node, a buffer position
    source: Ints  # for each port, the table or node that it reads
    first_pattern: Ints  # for each port; its pattern is empty if it is 0, 1, 2 and so on
    patterns: Ints
    repeats: Ints  # for each port, how many neighbouring cells read the same position
    first_position: Ints  # for each table and then each node, into the buffer
    own_tasks: Ints  # for the same, the range of its tasks


class Weights(NamedTuple):
    """A distribution on the blocks."""

    conditional: Floats  # for each cell, given its separator state
    mass: Floats  # for each buffer position
    alive: Bools  # for each block, whether any of its cells has mass


@helper
def _gather(blocks: Blocks, node: int, block: int, buffer: Floats, total: Floats) -> None:
    """Write the sum of the inputs, for each cell of a block."""
    run, first, patterns = blocks.run[node], blocks.first_port[node], blocks.patterns
    width = blocks.first_port[node + 1] - first
    for j in range(width):
        at = np.uint64(blocks.reads[blocks.first_read[node] + block * width + j])
        pattern, repeats = np.uint64(blocks.first_pattern[first + j]), blocks.repeats[first + j]
        if pattern == np.uint64(blocks.first_pattern[first + j + 1]):
            for i in range(run):
                total[i] = (total[i] if j else -0.0) + buffer[at + i]
        elif repeats >= _WORTH_A_LOOP:
            for cell in range(0, run, repeats):
                start = np.uint64(cell)
                value = buffer[at + patterns[pattern + start]]
                for i in range(repeats):
                    total[start + i] = (total[start + i] if j else -0.0) + value
        else:
            for i in range(run):
                total[i] = (total[i] if j else -0.0) + buffer[at + patterns[pattern + i]]


@helper
def _scatter(blocks: Blocks, node: int, block: int, values: Floats, buffer: Floats) -> None:
    """Add the value of each cell of a block into each of its inputs."""
    run, first, patterns = blocks.run[node], blocks.first_port[node], blocks.patterns
    width = blocks.first_port[node + 1] - first
    for j in range(width):
        at = np.uint64(blocks.reads[blocks.first_read[node] + block * width + j])
        pattern, repeats = np.uint64(blocks.first_pattern[first + j]), blocks.repeats[first + j]
        if pattern == np.uint64(blocks.first_pattern[first + j + 1]):
            for i in range(run):
                buffer[at + i] += values[i]
        elif repeats > 1:  # each addition to one position would wait for the last
            for cell in range(0, run, repeats):
                start = np.uint64(cell)
                buffer[at + patterns[pattern + start]] += sum_of(values, start, repeats)
        else:
            for i in range(run):
                buffer[at + patterns[pattern + i]] += values[i]


@bare_kernel
def collect(
    blocks: Blocks,
    first: int,
    end: int,
    scratch: Floats,
    buffer: Floats,
    base: Floats,
    cells: Floats,
    peaks: Floats,
    maximise: bool,
) -> None:
    """Pass up: add each cell's inputs to its `base`, if any, and send log sum exp over the own axes, or the maximum.

    `cells` ends relative to the message. `peaks` gets each task's largest message, and a reader lowers the messages of
    a node by the largest of those, so the amounts add up to the result.
    """
    for task in range(first, end):
        node = blocks.tasks[task, 0]
        run, states, lowered = blocks.run[node], blocks.states[node], 0.0
        for port in range(blocks.first_port[node], blocks.first_port[node + 1]):
            peak = -math.inf
            for other in range(blocks.own_tasks[blocks.source[port], 0], blocks.own_tasks[blocks.source[port], 1]):
                peak = max(peak, peaks[other])
            lowered -= peak if peak > -math.inf else 0.0
        h, top, anchor, highest = scratch[0], scratch[1], scratch[2], scratch[3]
        for i in range(run):
            highest[i] = -math.inf
        for group in range(blocks.tasks[task, 1], blocks.tasks[task, 2]):
            start = blocks.first_cell[node] + group * states * run
            if states == 1:
                _gather(blocks, node, group, buffer, top)
                for i in range(run):
                    top[i] += lowered
            else:
                for state in range(states):
                    _gather(blocks, node, group * states + state, buffer, h)
                    at = np.uint64(start + state * run)
                    for i in range(run):
                        cells[at + i] = value = (h[i] + lowered) + (base[at + i] if len(base) else 0.0)
                        top[i] = value if state == 0 or value > top[i] else top[i]
                for i in range(run):
                    anchor[i], h[i] = top[i] if top[i] > -math.inf else 0.0, 0.0
                if not maximise:
                    for state in range(states):
                        at = np.uint64(start + state * run)
                        for i in range(run):
                            h[i] += exp(cells[at + i] - anchor[i])
                    for i in range(run):
                        h[i] = log(h[i] if h[i] > 1 else 1.0)
                        top[i] += h[i]
                for state in range(states):
                    at = np.uint64(start + state * run)
                    for i in range(run):
                        cells[at + i] = (cells[at + i] - anchor[i]) - h[i]
            at = np.uint64(blocks.message[blocks.first_group[node] + group])
            for i in range(run):
                buffer[at + i] = top[i]
                highest[i] = top[i] if top[i] > highest[i] else highest[i]
        peaks[task] = -math.inf
        for i in range(run):
            peaks[task] = max(peaks[task], highest[i])


@bare_kernel
def distribute(
    blocks: Blocks, first: int, end: int, scratch: Floats, cells: Floats, mass: Floats, entropies: Floats
) -> None:
    """Pass down: mass(cell) = exp(cells) mass(message), added into each input. Each task leaves its entropy."""
    for task in range(end - 1, first - 1, -1):
        node = blocks.tasks[task, 0]
        run, states = blocks.run[node], blocks.states[node]
        here, entropy = scratch[0], scratch[1]
        for i in range(run):
            entropy[i] = 0.0
        for group in range(blocks.tasks[task, 1], blocks.tasks[task, 2]):
            above = np.uint64(blocks.message[blocks.first_group[node] + group])
            for block in range(group * states, (group + 1) * states):
                at = np.uint64(blocks.first_cell[node] + block * run)
                if states == 1:
                    for i in range(run):
                        here[i] = mass[above + i]
                else:
                    for i in range(run):
                        here[i] = mass[above + i] * exp(cells[at + i])
                    for i in range(run):
                        entropy[i] -= here[i] * (cells[at + i] if here[i] > 0 else 0.0)
                _scatter(blocks, node, block, here, mass)
        entropies[task] = 0.0
        for i in range(run):
            entropies[task] += entropy[i]


@bare_kernel
def distribute_maximum(blocks: Blocks, first: int, end: int, scratch: Floats, cells: Floats, best: Floats) -> None:
    """Pass down: add to each cell the `best` of its message, and give each input the best of the cells that read it."""
    for task in range(end - 1, first - 1, -1):
        node = blocks.tasks[task, 0]
        run, states, port = blocks.run[node], blocks.states[node], blocks.first_port[node]
        here, width = scratch[0], blocks.first_port[node + 1] - port
        for block in range(blocks.tasks[task, 1] * states, blocks.tasks[task, 2] * states):
            above = np.uint64(blocks.message[blocks.first_group[node] + block // states])
            for i in range(run):
                here[i] = best[above + i]
            if states > 1:
                at = np.uint64(blocks.first_cell[node] + block * run)
                for i in range(run):
                    cells[at + i] = here[i] = here[i] + cells[at + i]
            for j in range(width):
                at = np.uint64(blocks.reads[blocks.first_read[node] + block * width + j])
                pattern = np.uint64(blocks.first_pattern[port + j])
                if pattern == np.uint64(blocks.first_pattern[port + j + 1]):
                    for i in range(run):
                        best[at + i] = here[i] if here[i] > best[at + i] else best[at + i]
                else:
                    for i in range(run):
                        to = at + blocks.patterns[pattern + i]
                        best[to] = here[i] if here[i] > best[to] else best[to]


@bare_kernel
def exponentiate(
    blocks: Blocks, first: int, end: int, scratch: Floats, cells: Floats, floor: float, out: Weights
) -> None:
    """Write exp(cells) as the conditionals, or 0 where a cell's mass is not above `floor`. Mark the blocks with any."""
    conditional, mass, alive = out
    for task in range(first, end):
        node = blocks.tasks[task, 0]
        run, states = blocks.run[node], blocks.states[node]
        for block in range(blocks.tasks[task, 1] * states, blocks.tasks[task, 2] * states):
            above = np.uint64(blocks.message[blocks.first_group[node] + block // states])
            at, count = np.uint64(blocks.first_cell[node] + block * run), 0
            if states == 1:
                for i in range(run):
                    count += mass[above + i] > floor
            else:
                for i in range(run):
                    value = exp(cells[at + i])
                    conditional[at + i] = value if value * mass[above + i] > floor else 0.0
                    count += value * mass[above + i] > floor
            alive[blocks.first_block[node] + block] = count > 0


@bare_kernel
def collect_means(blocks: Blocks, first: int, end: int, scratch: Floats, weights: Weights, value: Floats) -> None:
    """Pass up: h(cell) is the sum of its inputs, and the message is m = E[h | separator]."""
    (conditional, _, alive), h = weights, scratch[0]
    for task in range(first, end):
        node = blocks.tasks[task, 0]
        run, states = blocks.run[node], blocks.states[node]
        for group in range(blocks.tasks[task, 1], blocks.tasks[task, 2]):
            above = np.uint64(blocks.message[blocks.first_group[node] + group])
            mean = value[above:]
            for i in range(run):
                mean[i] = 0.0
            for block in range(group * states, (group + 1) * states):
                if alive[blocks.first_block[node] + block]:
                    _gather(blocks, node, block, value, mean if states == 1 else h)
                    if states > 1:
                        at = np.uint64(blocks.first_cell[node] + block * run)
                        for i in range(run):
                            mean[i] += conditional[at + i] * h[i]


@bare_kernel
def distribute_changes(
    blocks: Blocks, first: int, end: int, scratch: Floats, weights: Weights, value: Floats, change: Floats
) -> None:
    """Pass down: delta(cell) = mu(cell | separator) (mu(separator) (h - m) + delta(separator)), added to each input."""
    (conditional, mass, alive), h = weights, scratch[0]
    for task in range(end - 1, first - 1, -1):
        node = blocks.tasks[task, 0]
        run, states = blocks.run[node], blocks.states[node]
        for group in range(blocks.tasks[task, 1], blocks.tasks[task, 2]):
            above = np.uint64(blocks.message[blocks.first_group[node] + group])
            for block in range(group * states, (group + 1) * states):
                if alive[blocks.first_block[node] + block]:
                    if states > 1:
                        _gather(blocks, node, block, value, h)
                        at = np.uint64(blocks.first_cell[node] + block * run)
                        for i in range(run):
                            spread = mass[above + i] * (h[i] - value[above + i])
                            h[i] = conditional[at + i] * (spread + change[above + i])
                    _scatter(blocks, node, block, change[above:] if states == 1 else h, change)


@bare_kernel
def copy_cells(source: Floats, outer: Ints, inner: Ints, out: Floats) -> None:
    """Write source[outer[a] + inner[b]] in the order of (a, b)."""
    for a in range(len(outer)):
        for b in range(len(inner)):
            out[a * len(inner) + b] = source[np.uint64(outer[a] + inner[b])]


@bare_kernel
def normalise_rows(rows: Floats, flat: Floats, log_totals: Floats) -> None:
    """Turn rows of log weights into probabilities, and write the log of each sum. A row with no weight is uniform."""
    states = rows.shape[1]
    for a in range(len(rows)):
        top = -math.inf
        for b in range(states):
            top = max(top, rows[a, b])
        for b in range(states):
            rows[a, b] = rows[a, b] - top if top > -math.inf else 0.0
        log_totals[a] = top
    for i in range(len(flat)):
        flat[i] = exp(flat[i])
    for a in range(len(rows)):
        total = 0.0
        for b in range(states):
            total += rows[a, b]
        for b in range(states):
            rows[a, b] *= 1 / total
        log_totals[a] += log(total)
