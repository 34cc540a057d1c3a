"""A clique tree laid out flat, so that a kernel needs only to follow indices.

One buffer holds the tables' entries and then the messages. A *cell* is a joint state of one clique that no zero
forbids. It reads one buffer position for each table and each child of its clique. A *group* is the cells that
share a separator state; it writes one message.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Bools, Floats, Ints
from pdg_bridge._trees.compiled import bare_kernel
from pdg_bridge._trees.flat import ragged, starts, stretches
from pdg_bridge._trees.tree import CliqueTree

MAX_CELLS = 2**31 - 1  # positions are stored in 32 bits
_CELLS_AT_ONCE = 5_000_000  # about a tenth of a second


class Layout(NamedTuple):
    """Cells in order of clique and group. Each `first_*` array has one more element, which marks the end."""

    entries: int  # the buffer positions below this are table entries
    size: int  # the length of the buffer
    parent: Ints  # for each clique; -1 for a root
    width: Ints  # for each clique, the reads of each of its cells: the tables in their given order, then the children
    first_read: Ints  # for each clique
    first_group: Ints  # for each clique
    first_cell: Ints  # for each group
    slot: Ints  # for each group, the buffer position of its message
    position: Ints  # for each cell, its index in the clique's flattened table
    reads: Ints


def layout_bytes(tree: CliqueTree, scopes: Sequence[Sequence[int]], floats_per_cell: int) -> int:
    """Return the most memory that a layout and its user's working arrays can need, before any zero is removed."""
    if not tree.complete:
        return tree.cells * 8 * floats_per_cell
    reads = sum(cells * width for cells, width in zip(tree.clique_cells, widths(tree, scopes), strict=True))
    return 4 * reads + tree.cells * (12 + 8 * floats_per_cell)


def widths(tree: CliqueTree, scopes: Sequence[Sequence[int]]) -> list[int]:
    """Return the tables and children of each clique, counted."""
    rank, counts = {clique[-1]: k for k, clique in enumerate(tree.cliques)}, [0] * len(tree.cliques)
    for scope in itertools.chain(scopes, (clique[:-1] for clique in tree.cliques if len(clique) > 1)):
        counts[min(map(rank.__getitem__, scope))] += 1
    return counts


def lay_out(
    tree: CliqueTree,
    scopes: Sequence[Sequence[int]],
    entry_of_cell: Ints,
    entries: int,
    check_time: Callable[[], None] = lambda: None,
) -> Layout:
    """Lay out a tree whose tables have the given scopes, none of them empty.

    `entry_of_cell` runs through the flattened tables one after another, and gives each table cell's buffer position,
    or -1 if that cell is forbidden. This is the pass up the tree: cells that nothing above can reach are still here.
    A root with no group means that everything is forbidden.
    """
    sizes = np.asarray(tree.sizes, dtype=np.int64)
    count = len(tree.cliques)
    rank = np.zeros(len(sizes), dtype=np.int64)
    rank[[clique[-1] for clique in tree.cliques]] = np.arange(count)
    first_axis, axes = ragged(tree.cliques)
    parent = np.where(np.diff(first_axis) > 1, rank[axes[first_axis[1:] - 2]], -1)

    # An input is a table or a clique's message. Each has a scope, a home clique and a stretch of `lookup`.
    first_member, members = ragged([*scopes, *(clique[:-1] for clique in tree.cliques)])
    tables = first_member[: len(scopes)]
    in_tables = members[: first_member[len(scopes)]]
    home = np.concatenate([np.minimum.reduceat(rank[in_tables], tables), parent])
    cells = np.array(tree.clique_cells, dtype=np.int64)
    lengths = np.concatenate([np.multiply.reduceat(sizes[in_tables], tables), cells // sizes[axes[first_axis[1:] - 1]]])
    first_lookup = starts(lengths)
    lookup = np.full(first_lookup[-1], -1, dtype=np.int32)
    lookup[: len(entry_of_cell)] = entry_of_cell
    inputs = np.argsort(home, kind="stable")[np.count_nonzero(home < 0) :]
    width = np.bincount(home[home >= 0], minlength=count)

    # Pages of these that zeros leave unwritten never take memory.
    most_groups = int(lengths[len(scopes) :].sum())
    layout = Layout(
        entries,
        0,
        parent,
        width,
        np.zeros(count + 1, dtype=np.int64),
        np.zeros(count + 1, dtype=np.int64),
        np.zeros(most_groups + 1, dtype=np.uint32),
        np.empty(0, dtype=np.uint32),
        np.empty(tree.cells, dtype=np.uint32),
        np.empty(int(cells @ width) + int(width.max()), dtype=np.uint32),
    )
    wiring = _Wiring(sizes, first_axis, axes, starts(width), inputs, first_member, members, first_lookup, lookup)
    longest, widest = int(np.diff(first_axis).max()), int(width.max())
    odometer = _Odometer(*(np.zeros(n, np.int64) for n in (len(sizes), longest, widest, (longest, widest))))
    for first, end in stretches(cells, _CELLS_AT_ONCE):
        check_time()
        _enumerate_cells(layout, wiring, odometer, len(scopes), first, end)
    groups = int(layout.first_group[-1])
    return _trimmed(layout._replace(size=entries + groups, slot=np.arange(entries, entries + groups, dtype=np.uint32)))


def restrict(layout: Layout, keep: Bools) -> Layout:
    """Return the layout with only the cells in `keep`. Buffer positions stay as they are."""
    out = Layout(*layout[:4], *map(np.empty_like, layout[4:]))
    _copy_cells(layout, keep, out)
    return _trimmed(out)


def conditional_tables(tree: CliqueTree, layout: Layout, conditional: Floats) -> list[Floats]:
    """Spread P(cell | group) into one full table for each clique. Forbidden separator states get uniform rows."""
    first = starts(np.array(tree.clique_cells))
    own_sizes = np.array([tree.sizes[clique[-1]] for clique in tree.cliques])
    flat = np.repeat(1.0 / own_sizes, tree.clique_cells)
    _spread(layout, conditional, first, own_sizes, flat)
    bounds = itertools.pairwise(first.tolist())
    return [flat[a:b].reshape(tree.shape(clique)) for (a, b), clique in zip(bounds, tree.cliques, strict=True)]


class _Wiring(NamedTuple):
    sizes: Ints  # for each variable
    first_axis: Ints  # for each clique, into `axes`
    axes: Ints
    first_input: Ints  # for each clique, into `inputs`
    inputs: Ints
    first_member: Ints  # for each input, into `members`
    members: Ints
    first_lookup: Ints  # for each input, into `lookup`
    lookup: Ints  # for each joint state of each input's scope, a buffer position or -1


class _Odometer(NamedTuple):
    axis_of: Ints  # for each variable, its axis in the present clique
    digits: Ints  # for each axis, its present state
    at: Ints  # for each input, the present position in `lookup`
    strides: Ints  # for each axis and input


def _trimmed(layout: Layout) -> Layout:
    groups = int(layout.first_group[-1])
    cells, reads = layout.position[: int(layout.first_cell[groups])], layout.reads[: int(layout.first_read[-1])]
    return Layout(*layout[:6], layout.first_cell[: groups + 1], layout.slot[:groups], cells, reads)


@bare_kernel
def _enumerate_cells(out: Layout, wiring: _Wiring, odometer: _Odometer, tables: int, first: int, end: int) -> None:
    """Count through each clique's states like an odometer, keeping the cells whose inputs are all allowed."""
    sizes, lookup, reads = wiring.sizes, wiring.lookup, out.reads
    axis_of, digits, at, strides = odometer
    group, read = out.first_group[first], out.first_read[first]
    cell = np.int64(out.first_cell[group])
    for k in range(first, end):
        axes = wiring.axes[wiring.first_axis[k] : wiring.first_axis[k + 1]]
        own, width = len(axes) - 1, out.width[k]
        for axis in range(own + 1):
            axis_of[axes[axis]], digits[axis] = axis, 0
            for j in range(width):
                strides[axis, j] = 0
        for j in range(width):
            source, stride = wiring.inputs[wiring.first_input[k] + j], 1
            at[j] = wiring.first_lookup[source]
            for m in range(wiring.first_member[source + 1] - 1, wiring.first_member[source] - 1, -1):
                strides[axis_of[wiring.members[m]], j] = stride
                stride *= sizes[wiring.members[m]]
        message, states = wiring.first_lookup[tables + k], sizes[axes[own]]
        for separator in range(wiring.first_lookup[tables + k + 1] - message):
            for state in range(states):
                j = 0
                while j < width and lookup[at[j] + state * strides[own, j]] >= 0:
                    reads[read + j] = lookup[at[j] + state * strides[own, j]]
                    j += 1
                if j == width:
                    out.position[cell] = separator * states + state
                    cell += 1
                    read += width
            if cell > out.first_cell[group]:
                lookup[message + separator] = out.entries + group
                group += 1
                out.first_cell[group] = cell
            for axis in range(own - 1, -1, -1):
                step = 1 if digits[axis] + 1 < sizes[axes[axis]] else -digits[axis]
                digits[axis] += step
                for j in range(width):
                    at[j] += step * strides[axis, j]
                if step == 1:
                    break
        out.first_group[k + 1], out.first_read[k + 1] = group, read


@bare_kernel
def _copy_cells(layout: Layout, keep: Bools, out: Layout) -> None:
    _, _, _, _, first_read, first_group, first_cell, slot, position, reads = out
    first_read[0] = first_group[0] = first_cell[0] = 0
    group = cell = read = source = 0
    for k in range(len(layout.width)):
        width = layout.width[k]
        for g in range(layout.first_group[k], layout.first_group[k + 1]):
            for c in range(layout.first_cell[g], layout.first_cell[g + 1]):
                if keep[c]:
                    for j in range(width):
                        reads[read + j] = layout.reads[source + j]
                    position[cell] = layout.position[c]
                    cell += 1
                    read += width
                source += width
            if cell > first_cell[group]:
                slot[group] = layout.slot[g]
                group += 1
                first_cell[group] = cell
        first_group[k + 1], first_read[k + 1] = group, read


@bare_kernel
def _spread(layout: Layout, conditional: Floats, first: Ints, own_sizes: Ints, flat: Floats) -> None:
    for k in range(len(layout.width)):
        for g in range(layout.first_group[k], layout.first_group[k + 1]):
            row = first[k] + layout.position[layout.first_cell[g]] // own_sizes[k] * own_sizes[k]
            for i in range(row, row + own_sizes[k]):
                flat[i] = 0.0
            for c in range(layout.first_cell[g], layout.first_cell[g + 1]):
                flat[first[k] + layout.position[c]] = conditional[c]
