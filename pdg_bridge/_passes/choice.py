"""Choosing how to pass messages over a tree."""

from collections.abc import Callable, Sequence

from pdg_bridge._model.arrays import Ints
from pdg_bridge._passes.indexed.layout import lay_out
from pdg_bridge._passes.indexed.passes import IndexedPasses
from pdg_bridge._passes.interface import Passes
from pdg_bridge._trees.tree import CliqueTree, Scope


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
    return IndexedPasses(tree, lay_out(tree, scopes, entry_of_cell, entries))
