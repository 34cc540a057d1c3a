"""Laying a directed graph out in layers, after Sugiyama: parents above children, with few crossings."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Floats

_SWEEPS = 12  # of reordering and of straightening; small graphs settle sooner
_GAP = 0.14  # inches between neighbours in a layer
_ROW_WIDTH = 9.0  # inches of boxes in one layer, past which further ones move down


class Placement(NamedTuple):
    """Where each node goes, and the nodes that each edge passes through. Those past the real ones are bends."""

    x: list[float]  # in inches
    layer: list[int]
    routes: list[list[int]]  # for each edge, from its tail to its head


def lay_out(widths: Sequence[float], edges: Sequence[tuple[int, int]]) -> Placement:
    """Place nodes of the given widths. Edges that close a cycle point upwards."""
    layer = _layers(widths, edges)
    routes = []
    for tail, head in edges:
        step = 1 if layer[head] > layer[tail] else -1
        between = range(layer[tail] + step, layer[head], step)
        routes.append([tail, *range(len(layer), len(layer) + len(between)), head])
        layer += between
    links = [sorted(pair, key=layer.__getitem__) for route in routes for pair in itertools.pairwise(route)]
    above: list[list[int]] = [[] for _ in layer]
    below: list[list[int]] = [[] for _ in layer]
    for upper, lower in links:
        above[lower].append(upper)
        below[upper].append(lower)
    rows = [[node for node, depth in enumerate(layer) if depth == row] for row in range(max(layer) + 1)]
    all_widths = np.array([*widths, *[0.0] * (len(layer) - len(widths))])
    rows = _untangled(rows, above, below)
    x = _positions(rows, all_widths, above, below)
    for route in sorted(routes, key=len, reverse=True):
        _straighten(route[1:-1], x, [rows[layer[bend]] for bend in route[1:-1]], all_widths)
    return Placement(x, layer, routes)


def _layers(widths: Sequence[float], edges: Sequence[tuple[int, int]]) -> list[int]:
    """Put each node below its parents, in the first layer with room, and then move it down towards its children."""
    import networkx as nx

    graph = nx.DiGraph()
    graph.add_nodes_from(range(len(widths)))
    for tail, head in edges:
        graph.add_edge(*((head, tail) if nx.has_path(graph, head, tail) else (tail, head)))
    order = sorted(nx.topological_sort(graph), key=lambda node: graph.degree(node) == 0)
    layer = [0] * len(widths)
    filled: dict[int, float] = defaultdict(float)

    def place(node: int, choices: Sequence[int]) -> None:
        layer[node] = next(row for row in choices if not filled[row] or filled[row] + widths[node] <= _ROW_WIDTH)
        filled[layer[node]] += widths[node]

    for node in order:
        top = max((layer[parent] + 1 for parent in graph.predecessors(node)), default=0)
        place(node, range(top, top + len(widths) + 1))
    for node in reversed(order):
        if graph.out_degree(node) > graph.in_degree(node):
            lowest = min(layer[child] for child in graph.successors(node)) - 1
            roomy = [row for row in range(lowest, layer[node], -1) if filled[row] + widths[node] <= _ROW_WIDTH]
            if roomy:
                filled[layer[node]] -= widths[node]
                place(node, roomy)
    used = sorted(set(layer))
    return [used.index(row) for row in layer]


def _untangled(rows: list[list[int]], above: list[list[int]], below: list[list[int]]) -> list[list[int]]:
    """Sort each layer by the mean place of its nodes' neighbours, down and up in turn, and keep the best order."""
    place = np.zeros(len(above))

    def settle(row: list[int]) -> None:
        place[row] = (np.arange(len(row)) + 0.5) / len(row)

    def crossings() -> int:
        count = 0
        for row in rows:
            ends = place[np.array([(node, lower) for node in row for lower in below[node]], dtype=int).reshape(-1, 2)]
            count += int(((ends[:, None, 0] < ends[:, 0]) & (ends[:, None, 1] > ends[:, 1])).sum())
        return count

    for row in rows:
        settle(row)
    tried = []
    for sweep in range(_SWEEPS):
        neighbours = below if sweep % 2 else above
        for row in reversed(rows) if sweep % 2 else rows:
            row.sort(key=lambda node: place[neighbours[node] or [node]].mean())
            settle(row)
        tried.append((crossings(), [list(row) for row in rows]))
    return min(tried)[1]


def _positions(rows: list[list[int]], widths: Floats, above: list[list[int]], below: list[list[int]]) -> list[float]:
    """Pull each node towards its neighbours, keeping the order and the gaps, within the widest layer's span."""
    from scipy.optimize import isotonic_regression

    packed = [np.cumsum(widths[row] + _GAP) - (widths[row] + _GAP) / 2 for row in rows]
    spans = [float((widths[row] + _GAP).sum()) for row in rows]
    room = 1.15 * max(spans)
    x = np.zeros(len(widths))
    for row, offsets, span in zip(rows, packed, spans, strict=True):
        x[row] = offsets + (room - span) / 2
    for _ in range(_SWEEPS):
        for row, offsets, span in zip(rows, packed, spans, strict=True):
            wanted = np.array([x[above[node] + below[node] or [node]].mean() for node in row])
            x[row] = offsets + np.clip(isotonic_regression(wanted - offsets).x, 0, room - span)
    return x.tolist()


def _straighten(bends: list[int], x: list[float], rows: list[list[int]], widths: Floats) -> None:
    """Line up the bends of one edge, in runs that are as long as the neighbours in their layers allow."""
    run: list[int] = []
    low, high = -math.inf, math.inf
    for bend, row in zip(bends, rows, strict=True):
        at = row.index(bend)
        left = max((x[node] + widths[node] / 2 + _GAP / 2 for node in row[:at]), default=-math.inf)
        right = min((x[node] - widths[node] / 2 - _GAP / 2 for node in row[at + 1 :]), default=math.inf)
        if max(low, left) > min(high, right):
            run, low, high = [], left, right
        run, low, high = [*run, bend], max(low, left), min(high, right)
        common = min(max(x[run[0]], low), high)
        for member in run:
            x[member] = common
