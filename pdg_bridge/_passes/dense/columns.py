"""Many columns of the matrix of second moments at once, with the columns side by side in memory.

Take a function f of one table's cell. A buffer position holds E[f * its indicator]. Given one port of a node, f is
independent of the node's other ports, so a cell's share of that is in proportion to its mass. The ports of each node
are in a fixed order, and a column goes only up and into later ports. That reaches each pair of tables once.
"""

import numpy as np

from pdg_bridge._model.arrays import Bools, Floats
from pdg_bridge._passes.dense.elementary import LANES, add_lanes
from pdg_bridge._passes.dense.kernels import Blocks, Weights
from pdg_bridge._trees.compiled import bare_kernel, helper


@bare_kernel
def second_moments(blocks: Blocks, weights: Weights, lanes: Floats, filled: Bools) -> None:
    """Replace each table's lanes by what reaches it from the tables before it.

    `filled` tells, for each table and node, whether its lanes hold anything. Those of the others are never read.
    """
    nodes = len(blocks.run)
    tables = len(filled) - nodes
    for node in range(nodes):
        first, end = blocks.first_port[node], blocks.first_port[node + 1]
        for port in range(end - 1, first - 1, -1):
            if filled[blocks.source[port]]:
                for other in range(port + 1, end + 1):
                    target = blocks.source[other] if other < end else tables + node
                    _fill(blocks, target, lanes, filled)
                    _transfer(blocks, node, port, other, weights, lanes)
                filled[blocks.source[port]] = False
    for node in range(nodes - 2, -1, -1):
        if filled[tables + node]:
            first, end = blocks.first_port[node], blocks.first_port[node + 1]
            for port in range(first, end):
                _fill(blocks, blocks.source[port], lanes, filled)
                _transfer(blocks, node, end, port, weights, lanes)


@helper
def _fill(blocks: Blocks, source: int, lanes: Floats, filled: Bools) -> None:
    if not filled[source]:
        filled[source] = True
        for position in range(blocks.first_position[source], blocks.first_position[source + 1]):
            for lane in range(LANES):
                lanes[np.uint64(position), lane] = 0.0


@helper
def _transfer(blocks: Blocks, node: int, origin: int, target: int, weights: Weights, lanes: Floats) -> None:
    """Add mass(cell) / mass(origin) times the origin's lanes into the target's. The end of the ports is the message."""
    run, states, patterns = blocks.run[node], blocks.states[node], blocks.patterns
    (conditional, mass, alive), first, end = weights, blocks.first_port[node], blocks.first_port[node + 1]
    from_pattern, to_pattern = np.uint64(blocks.first_pattern[origin]), np.uint64(blocks.first_pattern[target])
    from_row = origin == end or blocks.first_pattern[origin] == blocks.first_pattern[origin + 1]
    to_row = target == end or blocks.first_pattern[target] == blocks.first_pattern[target + 1]
    for block in range(blocks.first_block[node + 1] - blocks.first_block[node]):
        if not alive[blocks.first_block[node] + block]:
            continue
        above = np.uint64(blocks.message[blocks.first_group[node] + block // states])
        at, read = np.uint64(blocks.first_cell[node] + block * run), blocks.first_read[node] + block * (end - first)
        from_at = above if origin == end else np.uint64(blocks.reads[read + origin - first])
        to_at = above if target == end else np.uint64(blocks.reads[read + target - first])
        for i in range(run):
            weight = mass[above + i] * conditional[at + i] if states > 1 else mass[above + i]
            if weight > 0:
                a = from_at + (i if from_row else patterns[from_pattern + i])
                b = to_at + (i if to_row else patterns[to_pattern + i])
                add_lanes(lanes, np.uint64(b), weight / mass[a], np.uint64(a))
