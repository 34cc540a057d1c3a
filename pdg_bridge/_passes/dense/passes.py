"""The interface of the passes, over blocks."""

import math

import numpy as np

from pdg_bridge._model.arrays import Bools, Floats, Ints, log
from pdg_bridge._passes.dense import kernels
from pdg_bridge._passes.dense.arranged import Arranged
from pdg_bridge._passes.dense.covariance import DenseCovariance
from pdg_bridge._passes.indexed.layout import lay_out
from pdg_bridge._passes.indexed.passes import IndexedPasses
from pdg_bridge._passes.interface import SHALLOW, Calibration, Covariance, Passes, Polytope

_SPARSE = 0.3  # where zeros leave a smaller share of the cells, an index for each is faster and allows elimination
_LARGE_TABLES = 50_000  # table cells, too many for the dense Hessian, which is what dense passes are best at
_SPARSE_WITH_LARGE_TABLES = 0.5
_BELOW_FLOOR = 1e-10  # cells are dropped only this far below the floor, so that even a sum of them is below it
_NO_BASE = np.empty(0)


class DensePasses(Passes):
    """Each cell of a node has a number, forbidden or not, and finds its inputs by where it lies."""

    def __init__(self, arranged: Arranged, entry_of_cell: Ints, entries: int) -> None:
        self.arranged, self.entry_of_cell, self.entries = arranged, entry_of_cell, entries
        self._sparse_support: Bools | None = None  # the last result of `support`, if it left few cells

    def calibrate(self, log_entries: Floats) -> Calibration:
        return _DenseCalibration(self, log_entries, _NO_BASE)

    def maximum(self, log_entries: Floats) -> float:
        return self.collect(log_entries, _NO_BASE, maximise=True)[0]

    def support(self, allowed: Bools) -> Bools:
        if allowed.all() and self.entry_of_cell.min() >= 0:
            return self.summed(np.ones(len(self.entry_of_cell))) > 0
        top, cells, best = self.collect(np.where(allowed, 0.0, -math.inf), _NO_BASE, maximise=True)
        if top < 0:
            return np.zeros_like(allowed)
        self.arranged.distribute_maximum(cells, best)
        live = self.summed(best[: len(self.entry_of_cell)] == 0) > 0
        self._sparse_support = live if self._is_sparse(cells) else None
        return live

    def restricted(self, live: Bools) -> Passes:
        number = np.append(np.where(live, np.cumsum(live) - 1, -1), -1)
        passes = DensePasses(self.arranged, number[self.entry_of_cell], int(live.sum()))
        return passes._indexed() if live is self._sparse_support else passes

    def polytope(self) -> Polytope:
        return self._indexed().polytope()

    def sparse_cells(self) -> tuple[list[int], list[int]] | None:
        """If zeros leave few enough cells for an index, bound each clique's: after the pass up, and in the end."""
        arranged = self.arranged

        def counts() -> list[int]:
            bounds = list(arranged.tree.clique_cells)
            for k, node in arranged.eliminating():
                stored = arranged.of_node(k, cells)
                most = stored.size - int(np.count_nonzero(stored))
                for clique in node.cliques:
                    bounds[clique] = min(bounds[clique], most)
            return bounds

        _, cells, best = self.collect(np.zeros(self.entries), _NO_BASE, maximise=True)
        upward = counts()
        arranged.distribute_maximum(cells, best)
        return (upward, counts()) if self._is_sparse(cells) else None

    def _is_sparse(self, cells: Floats) -> bool:
        """Tell whether few cells are left, given 0 for those and -inf for the others."""
        share = _SPARSE_WITH_LARGE_TABLES if len(self.entry_of_cell) > _LARGE_TABLES else _SPARSE
        return bool(np.count_nonzero(cells) > (1 - share) * len(cells))

    def _indexed(self) -> Passes:
        tree, scopes = self.arranged.tree, self.arranged.scopes
        layout = lay_out(tree, scopes, self.entry_of_cell, self.entries, self.arranged.check_time)
        self.arranged.check_time()
        return IndexedPasses(tree, layout).restricted(np.ones(self.entries, dtype=bool))

    def summed(self, buffer: Floats | Bools) -> Floats:
        """Return, for each entry, the sum of a buffer over the table cells that read it."""
        cells = self.entry_of_cell
        return np.bincount(cells + 1, buffer[: len(cells)], self.entries + 1)[1:].astype(np.float64, copy=False)

    def collect(self, log_entries: Floats, base: Floats, *, maximise: bool) -> tuple[float, Floats, Floats]:
        """Pass up. Return the total, each cell relative to its message, and the buffer, for the pass down to reuse."""
        arranged, blocks = self.arranged, self.arranged.blocks
        buffer, cells, peaks = np.empty(arranged.positions), np.empty(arranged.cells), np.empty(len(blocks.tasks))
        buffer[: len(self.entry_of_cell)] = np.append(log_entries, -math.inf)[self.entry_of_cell]
        arranged.up(kernels.collect, buffer, base, cells, peaks, maximise)
        total = math.fsum(np.maximum.reduceat(peaks, np.flatnonzero(blocks.tasks[:, 1] == 0)).tolist())
        return total if (log_entries < math.inf).all() else math.nan, cells, buffer


class _DenseCalibration(Calibration):
    def __init__(self, passes: DensePasses, log_entries: Floats, base: Floats) -> None:
        self._passes, self._arranged = passes, passes.arranged
        self.log_z, self._log_conditional, self._mass = passes.collect(log_entries, base, maximise=False)
        self._entropy = self._arranged.distribute(self._log_conditional, self._mass)
        self.mass = passes.summed(self._mass)

    def times(self, log_entries: Floats) -> Calibration:
        return _DenseCalibration(self._passes, log_entries, self._log_conditional)

    def entropy(self) -> float:
        return self._entropy

    def least_mass(self) -> float:
        cells = self._log_cell_masses()
        return math.exp(np.min(cells, where=cells > -math.inf, initial=0.0))

    def marginals(self) -> Floats:
        arranged = self._arranged
        conditional = arranged.weights(self._log_conditional, self._mass, 0.0).conditional
        marginals = [np.ones(1)] * len(arranged.tree.cliques)
        for k, node in arranged.eliminating():
            joint = np.einsum("gsi,gi->s", arranged.of_node(k, conditional), arranged.message(k, self._mass))
            for clique, size in zip(node.cliques, arranged.tree.shape(node.own), strict=True):
                joint = joint.reshape(size, -1)
                marginals[clique], joint = joint.sum(axis=1), joint.sum(axis=0)
        return np.concatenate(marginals)

    def tables(self) -> list[Floats]:
        arranged, tree = self._arranged, self._arranged.tree
        tables = {}
        for k, node in arranged.eliminating():
            weights = arranged.in_order_of_clique(k, self._log_conditional)
            for clique, size in zip(node.cliques, tree.shape(node.own), strict=True):
                arranged.check_time()
                rows, weights = weights.reshape(-1, size), np.empty(len(weights) // size)
                kernels.normalise_rows(rows, rows.ravel(), weights)
                tables[clique] = rows.reshape(tree.shape(tree.cliques[clique]))
        return [tables[k] if k in tables else np.ones(tree.shape(clique)) for k, clique in enumerate(tree.cliques)]

    def covariance(self, floor: float = 0.0, barrier: float = 0.0) -> Covariance:
        log_conditional, mass = self._lifted(barrier) if barrier else (self._log_conditional, self._mass)
        weights = self._arranged.weights(log_conditional, mass, _BELOW_FLOOR * floor)
        return DenseCovariance(self._arranged, self._passes.entry_of_cell, weights, self._passes.summed)

    def _log_cell_masses(self) -> Floats:
        """Return a lower bound on the log of each cell's mass, which is close to it beside its size."""
        cells = self._log_conditional.copy()
        self._arranged.distribute_maximum(cells, np.empty(self._arranged.positions))
        return cells

    def _lifted(self, barrier: float) -> tuple[Floats, Floats]:
        """Return the log conditionals and the buffer of masses, after the barrier has been added to each cell."""
        arranged, cells = self._arranged, self._log_cell_masses()
        conditional = arranged.weights(self._log_conditional, self._mass, 0.0).conditional
        for k, _ in arranged.eliminating():
            weight = barrier / (SHALLOW - arranged.of_node(k, cells)) ** 2
            weight += arranged.of_node(k, conditional) * arranged.message(k, self._mass)[:, None]
            total = weight.sum(axis=1, keepdims=True)
            arranged.of_node(k, cells)[:] = log(weight / np.where(total > 0, total, 1.0))
        mass = np.empty(arranged.positions)
        arranged.distribute(cells, mass)
        return cells, mass
