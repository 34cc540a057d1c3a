"""Random tables on a clique tree, with the full joint to check passes against."""

import math
from typing import NamedTuple

import numpy as np

from pdg_bridge._passes.dense.arranged import Arranged
from pdg_bridge._passes.dense.passes import DensePasses
from pdg_bridge._passes.indexed.layout import lay_out
from pdg_bridge._passes.indexed.passes import IndexedPasses
from pdg_bridge._trees.tree import CliqueTree, clique_tree


class Model(NamedTuple):
    tree: CliqueTree
    scopes: list
    entry_of_cell: np.ndarray
    entries: int
    states: np.ndarray  # one row for each joint state that no zero forbids
    reads: np.ndarray  # for each of those and each entry, 1 if it reads the entry

    def passes(self, kind):
        if kind == "indexed":
            return IndexedPasses(self.tree, lay_out(self.tree, self.scopes, self.entry_of_cell, self.entries))
        return DensePasses(Arranged(self.tree, self.scopes, lambda: None), self.entry_of_cell, self.entries)

    def joint(self, log_entries):
        """Return log Z, and the probability of each of `states`."""
        logs = self.reads @ log_entries
        log_z = np.logaddexp.reduce(logs)
        return log_z, np.exp(logs - log_z)

    def covariance(self, p):
        centred = self.reads - p @ self.reads
        return centred.T @ (p[:, None] * centred)


def model(seed, zeros=0.04):
    """Return tables over nine variables, one of which has one state. Some cells share an entry."""
    rng = np.random.default_rng(seed)
    sizes = rng.permutation([1, 2, 2, 2, 2, 2, 3, 3, 4]).tolist()
    joined = 9 if seed % 3 else 7
    scopes = [tuple(rng.permutation(joined)[: rng.integers(1, 4)].tolist()) for _ in range(rng.integers(6, 22))]
    scopes += [(variable,) for variable in range(9)]
    states = np.indices(sizes).reshape(9, -1).T
    entry_of_cell, read, entries = [], [], 0
    for scope in scopes:
        shape = [sizes[variable] for variable in scope]
        cells = math.prod(shape)
        own = entries + (np.arange(cells) if rng.random() < 0.8 else rng.integers(2, size=cells))
        entries = own.max() + 1
        own[1:][rng.random(cells - 1) < zeros] = -1
        entry_of_cell.append(own)
        read.append(own[np.ravel_multi_index(states[:, scope].T, shape)])
    read = np.array(read).T
    allowed = (read >= 0).all(axis=1)
    reads = np.zeros((allowed.sum(), entries))
    np.put_along_axis(reads, read[allowed], 1.0, axis=1)
    return Model(
        clique_tree(sizes, scopes), scopes, np.concatenate(entry_of_cell), int(entries), states[allowed], reads
    )
