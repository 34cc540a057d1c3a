"""Eliminating the variables of a graph one by one, in an order that keeps the cliques small."""

import heapq
import itertools
import math
from collections.abc import Callable, Container, Iterable, Iterator, Sequence

Step = tuple[int, set[int]]  # an eliminated variable, and its neighbours at that moment


def in_order(scopes: Iterable[Sequence[int]], order: Iterable[int]) -> Iterator[Step]:
    """Eliminate in a given order. Variables that occur in no scope are skipped."""
    neighbours: dict[int, set[int]] = {}
    for scope in scopes:
        for variable in scope:
            neighbours.setdefault(variable, set()).update(scope)
    for variable in order:
        if variable in neighbours:
            around = neighbours.pop(variable) - {variable}
            for other in around:
                neighbours[other] |= around
                neighbours[other].discard(variable)
            yield variable, around


def min_fill(
    scopes: Iterable[Sequence[int]],
    sizes: Sequence[int],
    weights: Sequence[int],
    last: Container[int] = (),
    check_time: Callable[[], None] = lambda: None,
) -> Iterator[Step]:
    """Eliminate the variable whose fill-in is lightest, with ties going to the smaller clique. `last` waits to the end.

    A missing edge between a and b weighs weights[a] * weights[b]. Each variable's fill-in is updated edge by edge
    and never recounted, which keeps the work near linear when some variables have hundreds of neighbours.
    """
    scopes = list(scopes)
    neighbours: dict[int, set[int]] = {variable: set() for scope in scopes for variable in scope}
    fill = dict.fromkeys(neighbours, 0)
    around_weight = dict.fromkeys(neighbours, 0)
    bits = {variable: round(1024 * math.log2(sizes[variable])) for variable in neighbours}
    clique_bits = dict(bits)
    changed: set[int] = set()

    def join(a: int, b: int) -> None:
        common = neighbours[a] & neighbours[b]
        changed.update(common)
        common_weight = 0
        for c in common:
            fill[c] -= weights[a] * weights[b]
            common_weight += weights[c]
        for end, other in ((a, b), (b, a)):
            fill[end] += weights[other] * (around_weight[end] - common_weight)
            around_weight[end] += weights[other]
            clique_bits[end] += bits[other]
            neighbours[end].add(other)

    def complete(variables: Iterable[int]) -> None:
        for a, b in itertools.combinations(variables, 2):
            if b not in neighbours[a]:
                join(a, b)

    for scope in scopes:
        check_time()
        complete(scope)
    queue = [(variable in last, fill[variable], clique_bits[variable], variable) for variable in neighbours]
    heapq.heapify(queue)
    while queue:
        _, cost, size, variable = heapq.heappop(queue)
        if variable not in neighbours or cost != fill[variable] or size != clique_bits[variable]:
            continue
        check_time()
        around = neighbours[variable]
        yield variable, around
        changed.clear()
        if cost:
            complete(around)
        del neighbours[variable]
        for other in around:
            neighbours[other].remove(variable)
            around_weight[other] -= weights[variable]
            clique_bits[other] -= bits[variable]
            fill[other] -= weights[variable] * (around_weight[other] - around_weight[variable] + weights[other])
        for other in (changed | around) - {variable}:
            heapq.heappush(queue, (other in last, fill[other], clique_bits[other], other))
