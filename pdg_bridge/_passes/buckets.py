"""One pass up a clique tree on whole arrays, for a question that is asked once and would not repay a layout."""

import math
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Floats, Ints, log, spread
from pdg_bridge._trees.tree import CliqueTree, Factor, Scope

RELATIVE_COST = 1 / 8  # the time of `sum_product`, beside that of laying out and calibrating the same tree
_WORTH_A_MATRIX_PRODUCT = 2_000  # cells in a clique; below this, arranging the axes costs more than it saves


class LogPass(NamedTuple):
    """What is left after eliminating variables in logarithms."""

    constant: float
    values: Floats  # over the variables that were kept; the result is constant + values
    buckets: dict[int, list[Factor]]  # for each eliminated variable in order, the tables and messages that held it


def bucket_bytes(tree: CliqueTree) -> int:
    """Return the most memory that a pass can need: every message, and three working copies of the largest clique."""
    messages = sum(n // tree.sizes[clique[-1]] for clique, n in zip(tree.cliques, tree.clique_cells, strict=True))
    return 8 * (messages + 3 * max(tree.clique_cells, default=0))


def sum_product(tree: CliqueTree, factors: Sequence[Factor], keep: Scope) -> Floats:
    """Sum the factors' product down to `keep`, which the tree must eliminate last. Nothing guards against underflow."""
    buckets = _Buckets(tree, factors, keep)
    for clique, cells, inputs in zip(tree.cliques, tree.clique_cells, buckets.inputs, strict=False):
        if cells < _WORTH_A_MATRIX_PRODUCT or len(inputs) == 1:
            buckets.add((clique[:-1], _product(inputs, clique[-1:] + clique[:-1]).sum(axis=0)))
        else:
            buckets.add(_contract(inputs, clique[-1]))
        inputs.clear()
    return _product(buckets.rest, keep)


def log_pass(tree: CliqueTree, factors: Sequence[Factor], keep: Scope = (), maximise: Container[int] = ()) -> LogPass:
    """Eliminate all but `keep` in logarithms: by the maximum for variables in `maximise`, and else by the sum."""
    buckets = _Buckets(tree, [(scope, log(table)) for scope, table in factors], keep)
    peaks = []
    for clique, inputs in zip(tree.cliques, buckets.inputs, strict=False):
        values = _log_product(inputs, clique[-1:] + clique[:-1], tree)
        message = values.max(axis=0)
        if clique[-1] not in maximise:
            values -= np.where(message > -math.inf, message, 0.0)
            message = message + log(np.exp(values, out=values).sum(axis=0))
        peaks.append(float(message.max()))
        buckets.add((clique[:-1], message - peaks[-1] if peaks[-1] > -math.inf else message))
    held = {clique[-1]: inputs for clique, inputs in zip(tree.cliques, buckets.inputs, strict=False)}
    return LogPass(math.fsum(peaks), _log_product(buckets.rest, keep, tree), held)


def scores(variable: int, bucket: Sequence[Factor], chosen: Mapping[int, Ints]) -> Floats:
    """Return the log weight of each of a variable's states, on the last axis, given those eliminated after it."""
    total = np.zeros(1)
    for scope, table in bucket:
        own_last = np.moveaxis(table, scope.index(variable), -1)
        total = total + own_last[tuple(chosen[other] for other in scope if other != variable)]
    return total


class _Buckets:
    """Each factor, filed under the first of its variables to be eliminated, or under `rest` if it has none."""

    def __init__(self, tree: CliqueTree, factors: Sequence[Factor], keep: Scope) -> None:
        self.rank = {clique[-1]: k for k, clique in enumerate(tree.cliques)}
        self.inputs: list[list[Factor]] = [[] for _ in range(len(tree.cliques) - len(keep))]
        self.rest: list[Factor] = []
        for factor in factors:
            self.add(factor)

    def add(self, factor: Factor) -> None:
        first = min(map(self.rank.__getitem__, factor[0]), default=len(self.inputs))
        (self.inputs[first] if first < len(self.inputs) else self.rest).append(factor)


def _product(factors: Sequence[Factor], axes: Scope) -> Floats:
    if not factors:
        return np.ones(())
    product = spread(*factors[0], axes)
    for factor in factors[1:]:
        product = product * spread(*factor, axes)
    return product


def _log_product(factors: Sequence[Factor], axes: Scope, tree: CliqueTree) -> Floats:
    total = np.zeros(tree.shape(axes))
    for factor in factors:
        total += spread(*factor, axes)
    return total


def _contract(inputs: list[Factor], variable: int) -> Factor:
    """Sum a variable out of two or more factors. The last step is a matrix product, which never builds the clique."""
    inputs.sort(key=lambda factor: factor[1].size)
    small, large = inputs[0], inputs[-1]
    for factor in inputs[1:-1]:
        if _union_size(small, factor) <= _union_size(large, factor):
            small = _times(factor, small)
        else:
            large = _times(large, factor)
    (scope_a, a), (scope_b, b) = large, small
    shared = tuple(v for v in scope_a if v in scope_b and v != variable)
    only_a = tuple(v for v in scope_a if v not in scope_b)
    only_b = tuple(v for v in scope_b if v not in scope_a)
    size = dict(zip(scope_a + scope_b, a.shape + b.shape, strict=True))
    batches = math.prod(size[v] for v in shared)
    a = spread(*large, (*shared, variable, *only_a)).reshape(batches, size[variable], -1)
    b = spread(*small, (*shared, *only_b, variable)).reshape(batches, -1, size[variable])
    scope = shared + only_b + only_a
    return scope, (b @ a).reshape([size[v] for v in scope])


def _union_size(a: Factor, b: Factor) -> int:
    return a[1].size * math.prod(n for v, n in zip(b[0], b[1].shape, strict=True) if v not in a[0])


def _times(a: Factor, b: Factor) -> Factor:
    scope = tuple(v for v in b[0] if v not in a[0]) + a[0]
    return scope, _product([a, b], scope)
