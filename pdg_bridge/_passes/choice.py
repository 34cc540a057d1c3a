"""Choosing how to pass messages over a tree, and the memory that it will take."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pdg_bridge._model.arrays import Ints
from pdg_bridge._passes.dense.arranged import Arranged
from pdg_bridge._passes.dense.covariance import matrix_bytes
from pdg_bridge._passes.dense.nodes import regroup
from pdg_bridge._passes.dense.passes import DensePasses
from pdg_bridge._passes.indexed.layout import MAX_CELLS, lay_out, layout_bytes
from pdg_bridge._passes.indexed.passes import IndexedPasses
from pdg_bridge._passes.interface import Passes
from pdg_bridge._trees.tree import CliqueTree, Scope

__all__ = ["MAX_CELLS", "Footprint", "footprint", "passes_for", "polytope_bytes"]

_DENSE_CELLS = 100_000  # a smaller tree is quick either way, and should not wait for a second set of kernels
_CELLS_FOR_EACH_CLIQUE = 500  # more, to repay arranging each in Python
_CELLS_FOR_EACH_TABLE_CELL = 4  # with fewer, reading the tables is most of a pass
_KERNEL_BYTES = 30_000_000  # for loading the dense kernels, and for what the allocator holds back
_POLYTOPE_FLOATS = 600  # for each cell, as measured with Clarabel


class Footprint(NamedTuple):
    """Memory in bytes, from above: as if no zero forbade any cell."""

    passes: int
    matrix: int  # more, while a covariance matrix is being built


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
    if _is_dense(tree, scopes):
        return DensePasses(Arranged(tree, scopes, check_time), entry_of_cell, entries)
    return IndexedPasses(tree, lay_out(tree, scopes, entry_of_cell, entries, check_time))


def footprint(tree: CliqueTree, scopes: Sequence[Scope], calibrations: int) -> Footprint:
    """Return the memory of the passes and of so many calibrations at once; with more than one, of a covariance too."""
    if tree.cells > MAX_CELLS or not _is_dense(tree, scopes):
        return Footprint(layout_bytes(tree, scopes, 4 + 3 * calibrations), 0)
    regrouped = regroup(tree, scopes)
    cells, positions = sum(regrouped.stored_cells(tree.sizes)), sum(regrouped.lengths)
    floats = calibrations * (cells + positions) + (cells + 2 * positions if calibrations > 1 else 0)
    return Footprint(8 * floats + 2 * tree.cells + _KERNEL_BYTES, matrix_bytes(positions))


def polytope_bytes(tree: CliqueTree, scopes: Sequence[Scope]) -> int:
    """Return the memory of a polytope, and of a general solver's work on it."""
    return layout_bytes(tree, scopes, _POLYTOPE_FLOATS)


def _is_dense(tree: CliqueTree, scopes: Sequence[Scope]) -> bool:
    if tree.cells < _DENSE_CELLS + _CELLS_FOR_EACH_CLIQUE * len(tree.cliques):
        return False
    return tree.cells >= _CELLS_FOR_EACH_TABLE_CELL * sum(math.prod(tree.shape(scope)) for scope in scopes)
