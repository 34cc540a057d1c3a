"""The Hessian as a dense matrix, for trees whose cliques are too large to eliminate but whose tables are small.

Adding a constant t to a row of d changes nothing in J d. So d = z + t, where z is 0 at the row's heaviest entry, and t
is eliminated by hand. An entry whose variance is slight beside its diagonal needs no column either.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Bools, Floats, Ints
from pdg_bridge._passes.interface import Inverse
from pdg_bridge._solvers.newton.curvature import Curvature

_SLIGHT = 1e-3  # a variance over its diagonal. The diagonal falls along the path, so this leaves a margin.
_JITTERS = (1e-13, 1e-10, 1e-6, 1.0)  # parts of the diagonal to add in turn, if rounding makes the matrix indefinite


class Unknowns(NamedTuple):
    """The entries that have a column in the matrix."""

    columns: Ints
    shifted: Bools  # for each entry, whether it moves with its row's t


def unknowns_of(hessian: Curvature) -> Unknowns:
    """Choose the columns. A row with a frozen entry has no t."""
    mass, (first_entry, row, r, free, diagonal) = hessian.covariance.mass, hessian.system
    starts = first_entry[:-1].astype(np.int64)
    matters = (free > 0) & (mass + r**2 * np.add.reduceat(mass, starts)[row] > _SLIGHT * diagonal)
    is_top = mass == np.maximum.reduceat(mass, starts)[row]
    heaviest = np.maximum.reduceat(is_top * np.arange(len(mass)), starts)
    whole = np.minimum.reduceat(free, starts) > 0
    matters[heaviest[whole]] = False
    shifted = matters & whole[row]
    shifted[heaviest[whole]] = True
    return Unknowns(np.flatnonzero(matters), shifted)


def factorise(hessian: Curvature, unknowns: Unknowns, check_time: Callable[[], None]) -> Inverse:
    """Build the matrix, and return its inverse."""
    from scipy import sparse
    from scipy.linalg.blas import dtrsv

    (_, row, r, _, diagonal), (columns, shifted) = hessian.system, unknowns
    in_row = sparse.csc_array((np.ones(len(row)), (np.arange(len(row)), row)))
    basis = sparse.eye_array(len(row), format="csc")[:, columns] - in_row[:, row[columns]] * r[columns]
    matrix = hessian.covariance.matrix(basis, check_time)
    # Each t is the mean of (b / diagonal - z) over its row, weighted by the diagonal.
    share = np.divide(diagonal, np.bincount(row, diagonal * shifted)[row], out=np.zeros(len(row)), where=shifted)
    same_row = (in_row[columns] @ in_row[columns].T).tocoo()
    matrix[same_row.row, same_row.col] -= share[columns[same_row.row]] * diagonal[columns[same_row.col]]
    factor = _cholesky(matrix, diagonal[columns], check_time)

    def inverse(b: Floats) -> Floats:
        pull, z = share * np.bincount(row, b * shifted)[row], np.zeros(len(b))
        if len(columns):
            z[columns] = dtrsv(factor, dtrsv(factor, (b - pull)[columns], lower=1), lower=1, trans=1)
        d = np.where(shifted, pull / diagonal - np.bincount(row, share * z)[row], b / diagonal)
        d[columns] = d[columns] * shifted[columns] + z[columns]
        return d

    return inverse


def _cholesky(matrix: Floats, added: Floats, check_time: Callable[[], None]) -> Floats:
    """Return the lower factor of a matrix, given its upper triangle, with more on its diagonal."""
    from scipy.linalg.lapack import dpotrf

    diagonal = matrix.diagonal() + added
    for jitter in _JITTERS:
        check_time()
        np.fill_diagonal(matrix, diagonal * (1 + jitter))
        factor, failed = dpotrf(matrix.T, lower=1, clean=0)
        if not failed:
            return factor
        del factor
    return np.diag(np.sqrt(np.maximum(diagonal, added))).T
