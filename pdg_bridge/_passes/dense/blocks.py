"""Nodes as flat arrays for kernels, and the order in which threads take them.

One buffer holds the tables' cells and then the messages. A *block* is a run of a node's cells that differ only on its
inner axes. A *group* is the blocks that differ only on its own axes: it writes one run of the message. A *port* is
one input of one node. A block reads a port at one offset plus a pattern that all its node's blocks share.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Ints
from pdg_bridge._passes.dense.kernels import Blocks
from pdg_bridge._passes.dense.nodes import Node, Nodes
from pdg_bridge._trees.flat import starts
from pdg_bridge._trees.tree import Scope

Stages = list[list[tuple[int, int]]]  # each job is a range of tasks

# Work is counted in reads, of about half a nanosecond each.
_JOB = 400_000  # less than this does not repay handing it to a thread
_LONG_JOB = 40_000_000  # between looks at the clock and at Ctrl-C
_MOST_TASKS = 32  # for a node that could not be cut in slabs


class Schedule(NamedTuple):
    """The jobs of a pass up and of a pass down. Jobs of one stage write to different places, so need no lock."""

    up: Stages
    down: Stages
    work: int  # of one pass


def offsets(sizes: Sequence[int], over: Scope, axes: Scope, start: int = 0) -> Ints:
    """Return where each joint state of some variables lies in a flattened table, whose other axes stay at 0."""
    strides = dict(
        zip(axes[::-1], itertools.accumulate((sizes[v] for v in axes[::-1]), int.__mul__, initial=1), strict=False)
    )
    found = np.array([start])
    for variable in over[::-1]:
        found = np.add.outer(np.arange(sizes[variable]) * strides.get(variable, 0), found).ravel()
    return found


def flatten(regrouped: Nodes, sizes: Sequence[int]) -> tuple[Blocks, Schedule]:
    """Return the arrays that kernels read, and their schedule."""
    nodes, axes, lengths = regrouped
    tables, first_position = len(axes) - len(nodes), starts(np.array(lengths))
    ports, patterns, reads, messages, shapes = [], [], [], [], []
    table_cells, work_below = lengths[:tables], [0] * tables
    for k, node in enumerate(nodes):
        shapes.append([math.prod([sizes[v] for v in scope]) for scope in (node.outer, node.own, node.inner)])
        # Columns of a covariance matrix go from each port down the later ones, which this order makes cheapest.
        cells = math.prod(shapes[-1])
        inputs = sorted(node.inputs, key=lambda i: table_cells[i] / (cells + work_below[i]))
        table_cells.append(sum(table_cells[i] for i in inputs))
        work_below.append(sum(cells + work_below[i] for i in inputs))
        ports.append(inputs)
        messages.append(offsets(sizes, node.outer, axes[tables + k], first_position[tables + k]))
        columns = [offsets(sizes, node.outer + node.own, axes[i], first_position[i]) for i in inputs]
        reads.append(np.array(columns, dtype=np.uint32).T.ravel())
        for i in inputs:
            in_a_row = axes[i][len(axes[i]) - len(node.inner) :] == node.inner
            patterns.append(np.empty(0, np.int64) if in_a_row else offsets(sizes, node.inner, axes[i]))
    groups, states, run = np.array(shapes).T
    widths = np.array([len(node.inputs) for node in nodes])
    work = groups * states * (run + 16) * (widths + 1)
    tasks, schedule = _schedule(nodes, sizes, tables, groups.tolist(), work.tolist())
    own_tasks = np.zeros((len(axes), 2), dtype=np.int64)
    for t, (k, _, _) in enumerate(tasks):
        own_tasks[tables + k] = own_tasks[tables + k, 0] if tasks[t][1] else t, t + 1
    blocks = Blocks(
        tasks=np.array(tasks),
        run=run.astype(np.uint32),
        states=np.ascontiguousarray(states),
        first_cell=starts(np.array(regrouped.stored_cells(sizes))),
        first_block=starts(groups * states),
        first_group=starts(groups),
        first_port=starts(widths),
        first_read=starts(groups * states * widths),
        message=np.concatenate(messages).astype(np.uint32),
        reads=np.concatenate(reads),
        source=np.concatenate(ports).astype(np.int64),
        first_pattern=starts(np.array([len(pattern) for pattern in patterns])),
        patterns=np.concatenate(patterns).astype(np.uint32),
        repeats=np.array([np.argmax(np.append(pattern, 1) != 0) for pattern in patterns], dtype=np.uint32),
        first_position=first_position,
        own_tasks=own_tasks,
    )
    return blocks, schedule


def _schedule(
    nodes: Sequence[Node], sizes: Sequence[int], tables: int, groups: list[int], work: list[int]
) -> tuple[list[tuple[int, int, int]], Schedule]:
    """Cut the nodes into tasks, which are ranges of groups, and list them by their height above the leaves."""
    heights = [-1] * tables
    for node in nodes:
        heights.append(1 + max((heights[i] for i in node.inputs), default=-1))
    tasks: list[tuple[int, int, int]] = []
    up: list[list[tuple[int, int]]] = []  # for each height, the tasks and the work of each piece
    down: list[list[tuple[int, int]]] = []
    for k in sorted(range(len(nodes)), key=lambda k: heights[tables + k]):
        if heights[tables + k] == len(up):
            up.append([])
            down.append([])
        slabs = math.prod([sizes[v] for v in nodes[k].outer[: nodes[k].cut]])
        units = slabs if slabs > 1 else groups[k]
        count = min(units, _MOST_TASKS, 1 + work[k] // _JOB)
        bounds = [units * i // count * (groups[k] // units) for i in range(count + 1)]
        tasks += [(k, first, last) for first, last in itertools.pairwise(bounds)]
        up[-1] += [(1, work[k] // count)] * count
        down[-1] += [(1, work[k] // count)] * count if slabs > 1 else [(count, work[k])]
    return tasks, Schedule(_stages(up), _stages(down)[::-1], sum(work))


def _stages(heights: list[list[tuple[int, int]]]) -> Stages:
    """Join the pieces of each height into jobs that are worth a thread, and runs of single jobs into one."""
    stages: Stages = []
    done = alone = 0  # tasks so far, and the work of the last stage if it is a single job
    for pieces in heights:
        jobs, first, gathered = [], done, 0
        total = left = sum(work for _, work in pieces)
        for count, work in pieces:
            done, gathered, left = done + count, gathered + work, left - work
            if gathered >= _JOB / 2 <= left:
                jobs.append((first, done))
                first, gathered = done, 0
        if not jobs and 0 < alone < _LONG_JOB:
            stages[-1], alone = [(stages[-1][0][0], done)], alone + total
        else:
            stages.append([*jobs, (first, done)])
            alone = 0 if jobs else total
    return stages
