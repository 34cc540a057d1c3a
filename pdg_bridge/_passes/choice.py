"""Choosing how to pass messages over a tree."""

import math
from collections.abc import Callable, Sequence

from pdg_bridge._model.arrays import Ints
from pdg_bridge._passes.dense.arranged import Arranged
from pdg_bridge._passes.dense.passes import DensePasses
from pdg_bridge._passes.indexed.layout import lay_out
from pdg_bridge._passes.indexed.passes import IndexedPasses
from pdg_bridge._passes.interface import Passes
from pdg_bridge._trees.tree import CliqueTree, Scope

_DENSE_CELLS = 100_000  # a smaller tree is quick either way, and should not wait for a second set of kernels
_CELLS_FOR_EACH_CLIQUE = 500  # more, to repay arranging each in Python
_CELLS_FOR_EACH_TABLE_CELL = 4  # with fewer, reading the tables is most of a pass


def passes_for(
    tree: CliqueTree,
    scopes: Sequence[Scope],
    entry_of_cell: Ints,
    entries: int,
    check_time: Callable[[], None] = lambda: None,
) -> Passes:
    """Place tables with the given scopes, none of them empty, on a tree.

    `entry_of_cell` runs through the flattened tables one after another, and gives the entry that each cell reads, or
    -1 if the cell is forbidden. Long passes call `check_time` now and then, which may raise.
    """
    check_time()
    if is_dense(tree, scopes):
        return DensePasses(Arranged(tree, scopes, check_time), entry_of_cell, entries)
    return IndexedPasses(tree, lay_out(tree, scopes, entry_of_cell, entries, check_time))


def is_dense(tree: CliqueTree, scopes: Sequence[Scope]) -> bool:
    """Tell whether most of a tree's cells are in cliques that are large, also beside their tables."""
    if tree.cells < _DENSE_CELLS + _CELLS_FOR_EACH_CLIQUE * len(tree.cliques):
        return False
    return tree.cells >= _CELLS_FOR_EACH_TABLE_CELL * sum(math.prod(tree.shape(scope)) for scope in scopes)
