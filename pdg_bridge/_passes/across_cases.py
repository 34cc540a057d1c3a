"""Expected counts on a small clique tree, for a block of cases at once.

Every case walks the same cells, so the innermost loop runs across the cases of a block, and the compiler turns it into
vector instructions.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Floats, Ints, spread
from pdg_bridge._trees.compiled import kernel
from pdg_bridge._trees.tree import CliqueTree, Scope

BLOCK = 64  # cases in one block: enough to repay each loop's set-up, and few enough to stay in the cache
_SMALLEST_TOTAL = 1e-250  # no message is above 1, so underflow loses nothing beside a total above this


class BlockTree(NamedTuple):
    """A tree's cells, clique after clique, with a clique's own variable varying fastest.

    Each `first_*` array has an element for each clique, and one more to mark the end.
    """

    own: Ints  # for each clique, its own variable
    states: Ints  # and that variable's number of states
    is_root: Ints
    first_cell: Ints
    first_message: Ints  # a clique sends one message for each state of its separator
    first_entry: Ints  # into `entries`
    entries: Ints  # for each cell, the entry that it reads from each table of its clique
    first_child: Ints  # into `children`
    children: Ints  # for each cell, the message that it reads from each child of its clique


def block_tree(tree: CliqueTree, families: Sequence[Scope]) -> BlockTree:
    """Work out what each cell reads. The entries are those of the families' flattened tables, end to end."""
    rank = {clique[-1]: k for k, clique in enumerate(tree.cliques)}

    def reads(scopes: Sequence[Scope]) -> tuple[Ints, Ints, Ints]:
        starts = np.cumsum([0, *(math.prod(tree.shape(scope)) for scope in scopes)])
        held: list[list[int]] = [[] for _ in tree.cliques]
        for i, scope in enumerate(scopes):
            if scope:
                held[min(rank[variable] for variable in scope)].append(i)
        blocks = []
        for clique, inputs in zip(tree.cliques, held, strict=True):
            block = np.empty((*tree.shape(clique), len(inputs)), dtype=np.int64)
            for j, i in enumerate(inputs):
                positions = np.arange(starts[i], starts[i + 1]).reshape(tree.shape(scopes[i]))
                block[..., j] = spread(scopes[i], positions, clique)
            blocks.append(block.ravel())
        return starts, np.cumsum([0, *map(len, blocks)]), np.concatenate(blocks)

    first_message, first_child, children = reads([clique[:-1] for clique in tree.cliques])
    own = np.array(list(rank))
    return BlockTree(
        own,
        np.array(tree.sizes)[own],
        np.array([len(clique) == 1 for clique in tree.cliques], dtype=np.int64),
        np.cumsum([0, *tree.clique_cells]),
        first_message,
        *reads(families)[1:],
        first_child,
        children,
    )


@kernel
def count_blocks(
    tree: BlockTree, table: Floats, column_of: Ints, codes: Ints, weights: Floats, log_totals: Floats, counts: Floats
) -> None:
    """Find each case's log probability and, unless `counts` is empty, add weight * P(entry | case) to it.

    Up, a cell is the product of its entries, its children's messages and whether the case allows its own state, and a
    message is the sum of its cells. Down, a cell's mass is its share of its message's mass. A case that is impossible,
    or that underflow may have spoilt, gets NaN and is not counted. `column_of` is -1 for a variable with no column.
    """
    cliques, total_cells = len(tree.own), tree.first_cell[-1]
    factor = np.ones(total_cells)
    for k in range(cliques):
        width = (tree.first_entry[k + 1] - tree.first_entry[k]) // (tree.first_cell[k + 1] - tree.first_cell[k])
        for i in range(tree.first_entry[k + 1] - tree.first_entry[k]):
            factor[tree.first_cell[k] + i // width] *= table[tree.entries[tree.first_entry[k] + i]]
    cells, messages = np.zeros((total_cells, BLOCK)), np.empty((tree.first_message[-1], BLOCK))
    mass, cell_mass = np.empty_like(messages), np.zeros((total_cells if len(counts) else 0, BLOCK))
    allowed, seen = np.empty((tree.states.max(), BLOCK)), np.empty(BLOCK, np.int64)
    total, scale = np.empty(BLOCK), np.empty(BLOCK)

    for start in range(0, len(codes), BLOCK):
        used = min(BLOCK, len(codes) - start)
        total[:] = 0.0
        for k in range(cliques):
            states, column = tree.states[k], column_of[tree.own[k]]
            seen[:] = -1
            if column >= 0:
                for n in range(used):
                    seen[n] = codes[start + n, column]
            for state in range(states):
                for n in range(BLOCK):
                    allowed[state, n] = 1.0 if (seen[n] < 0) | (seen[n] == state) else 0.0
            c, read = tree.first_cell[k], tree.first_child[k]
            width = (tree.first_child[k + 1] - read) // (tree.first_cell[k + 1] - c)
            for m in range(tree.first_message[k], tree.first_message[k + 1]):
                for n in range(BLOCK):
                    messages[m, n] = 0.0
                for state in range(states):
                    value = factor[c]
                    if value > 0:
                        for n in range(BLOCK):
                            cells[c, n] = value * allowed[state, n]
                        for j in range(read, read + width):
                            child = np.uint64(tree.children[j])
                            for n in range(BLOCK):
                                cells[c, n] *= messages[child, n]
                        for n in range(BLOCK):
                            messages[m, n] += cells[c, n]
                    c += 1
                    read += width
            if tree.is_root[k]:
                for n in range(used):
                    value = messages[tree.first_message[k], n]
                    total[n] += math.log(value) if value > _SMALLEST_TOTAL else math.nan
        for n in range(used):
            log_totals[start + n] = total[n]
        if not len(counts):
            continue

        mass[:] = 0.0
        for k in range(cliques - 1, -1, -1):
            if tree.is_root[k]:
                for n in range(used):
                    mass[tree.first_message[k], n] = 0.0 if math.isnan(total[n]) else weights[start + n]
            c, read = tree.first_cell[k], tree.first_child[k]
            width = (tree.first_child[k + 1] - read) // (tree.first_cell[k + 1] - c)
            for m in range(tree.first_message[k], tree.first_message[k + 1]):
                for n in range(BLOCK):
                    scale[n] = mass[m, n] / max(messages[m, n], 1e-290)
                for _ in range(tree.states[k]):
                    if factor[c] > 0:
                        for n in range(BLOCK):
                            cell_mass[c, n] += scale[n] * cells[c, n]
                        for j in range(read, read + width):
                            child = np.uint64(tree.children[j])
                            for n in range(BLOCK):
                                mass[child, n] += scale[n] * cells[c, n]
                    c += 1
                    read += width

    for k in range(cliques if len(counts) else 0):
        read = tree.first_entry[k]
        width = (tree.first_entry[k + 1] - read) // (tree.first_cell[k + 1] - tree.first_cell[k])
        for c in range(tree.first_cell[k], tree.first_cell[k + 1]):
            value = 0.0
            for n in range(BLOCK):
                value += cell_mass[c, n]
            for j in range(read, read + width):
                counts[tree.entries[j]] += value
            read += width
