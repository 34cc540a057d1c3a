"""The memory that passes will take, from above. The counts of floats follow what each implementation allocates."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Bools
from pdg_bridge._passes.choice import is_dense
from pdg_bridge._passes.dense.arranged import Arranged
from pdg_bridge._passes.dense.covariance import matrix_bytes
from pdg_bridge._passes.dense.nodes import regroup
from pdg_bridge._passes.dense.passes import DensePasses
from pdg_bridge._passes.indexed.layout import MAX_CELLS, layout_bytes, widths
from pdg_bridge._trees.tree import CliqueTree, Scope

__all__ = ["MAX_CELLS", "Footprint", "counted_footprint", "footprint", "layout_bytes", "polytope_footprint"]

_KERNEL_BYTES = 30_000_000  # for loading the dense kernels, and for what the allocator holds back
_POLYTOPE_FLOATS = 600  # for each cell, as measured with Clarabel


class Footprint(NamedTuple):
    """Memory in bytes."""

    peak: int
    last: int  # once only two calibrations are left, to be turned into tables
    matrix: int = 0  # more, while a covariance matrix is being built
    counting: int = 0  # what `counted_footprint` takes; 0 if it would say nothing new


def footprint(tree: CliqueTree, scopes: Sequence[Scope], calibrations: int, *, zeros: bool) -> Footprint:
    """Return the memory of the passes with so many calibrations at once. With more than one, a covariance is too.

    It holds however many cells the tables' `zeros` forbid, if they have any.
    """
    if tree.cells > MAX_CELLS or not is_dense(tree, scopes):
        peak = layout_bytes(tree, scopes, 4 + 3 * calibrations)
        return Footprint(peak, peak)
    dense, support = _dense(tree, scopes, calibrations)
    if not zeros:
        return dense
    indexed = _indexed(tree, scopes, calibrations, tree.clique_cells, tree.clique_cells)
    return Footprint(max(dense.peak, indexed.peak), max(dense.last, indexed.last), dense.matrix, support)


def counted_footprint(
    tree: CliqueTree, scopes: Sequence[Scope], calibrations: int, allowed: Bools, check_time: Callable[[], None]
) -> Footprint:
    """Return a closer footprint, after one pass that counts the cells which the `allowed` table cells leave."""
    dense, support = _dense(tree, scopes, calibrations)
    counts = DensePasses(Arranged(tree, scopes, check_time), np.where(allowed, 0, -1), 1).sparse_cells()
    if counts is None:
        return dense
    indexed = _indexed(tree, scopes, calibrations, *counts)
    return Footprint(max(indexed.peak, support), indexed.last)


def polytope_footprint(tree: CliqueTree, scopes: Sequence[Scope]) -> Footprint:
    """Return the memory of a polytope, and of a general solver's work on it."""
    peak = layout_bytes(tree, scopes, _POLYTOPE_FLOATS)
    return Footprint(peak, peak)


def _dense(tree: CliqueTree, scopes: Sequence[Scope], calibrations: int) -> tuple[Footprint, int]:
    """Return the footprint of dense passes, and the peak of finding their support."""
    regrouped = regroup(tree, scopes)
    cells, positions = sum(regrouped.stored_cells(tree.sizes)), sum(regrouped.lengths)
    fixed, calibration = tree.cells + _KERNEL_BYTES, 8 * (cells + positions)
    covariance = 8 * (cells + 2 * positions) if calibrations > 1 else 0
    peak, last = fixed + calibrations * calibration + covariance, fixed + min(calibrations, 2) * calibration
    return Footprint(peak, last, matrix_bytes(positions)), fixed + calibration


def _indexed(
    tree: CliqueTree, scopes: Sequence[Scope], calibrations: int, laid_out: Sequence[int], live: Sequence[int]
) -> Footprint:
    """Return the footprint of an index that dense passes turn to, given each clique's cells at first and in the end."""
    width = widths(tree, scopes)
    separators = [math.prod(tree.shape(clique[:-1])) for clique in tree.cliques]

    def sizes(counts: Sequence[int]) -> tuple[int, int, int]:
        cells, groups = sum(counts), sum(map(min, counts, separators))
        return 4 * sum(map(math.prod, zip(counts, width, strict=True))) + 4 * cells + 8 * groups, cells, groups

    (first_layout, first_cells, positions), (layout, cells, _) = sizes(laid_out), sizes(live)
    fixed, calibration = tree.cells + _KERNEL_BYTES + layout, 16 * cells + 8 * positions
    laying_out = first_layout + max(4 * sum(separators), 19 * first_cells + 16 * positions)
    covariance = layout + 16 * cells + 16 * positions if calibrations > 1 else 0
    peak = fixed + max(laying_out, calibrations * calibration + covariance)
    return Footprint(peak, fixed + min(calibrations, 2) * calibration)
