"""Laying a graph out by the positions that its variables have in their own files."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from pdg_bridge._model.arrays import Floats

Point = tuple[float, float]

_GAP = 0.16  # inches between boxes, which leaves room for an arrow's head
_CLEARANCE = 0.02  # inches between a box and an arrow
_POINTS = 400  # along an arrow; even the longest then ends within a hair of its box
_SPAN = (4.5, 12.0)  # the least and the most inches for the longer side of the drawing
_TURN = math.pi * (3 - math.sqrt(5))  # the golden angle, by which a spiral covers the plane evenly


def place(
    positions: Sequence[Point | None], widths: Sequence[float], height: float, edges: Sequence[tuple[int, int]]
) -> Floats | None:
    """Return each box's centre in inches, with y upwards, or None if too few have positions of their own.

    The drawing is scaled until its boxes clear each other. One that has no position goes by its neighbours, and one
    that would still cover another, as when two files' drawings meet, moves to the nearest free place.
    """
    known = [i for i, position in enumerate(positions) if position is not None]
    if len({positions[i] for i in known}) < max(2, len(positions) / 2):
        return None
    centres = np.full((len(positions), 2), np.nan)
    centres[known] = np.array([positions[i] for i in known]) * (1, -1)
    centres /= np.abs(centres[known]).max()  # so that no difference overflows
    centres -= centres[known].min(axis=0)
    centres /= centres[known].max()
    sizes = np.column_stack([widths, np.full(len(widths), height)]) + _GAP
    with np.errstate(divide="ignore"):
        needed = [
            ((sizes[a] + sizes[b]) / 2 / np.abs(centres[a] - centres[b])).min()
            for a, b in itertools.combinations(known, 2)
        ]
    centres *= max([_SPAN[0], *(scale for scale in needed if scale <= _SPAN[1])])
    placed: list[int] = []
    for box in sorted(range(len(positions)), key=lambda i: positions[i] is None):
        if positions[box] is None:
            near = [other for ends in edges if box in ends for other in ends if other in placed]
            centres[box] = centres[near or placed].mean(axis=0)
        start, lines = centres[box].copy(), [ends for ends in edges if set(ends) <= set(placed)]
        on_arrows = np.reshape(
            [np.linspace(centres[tail], centres[head], _POINTS // 8) for tail, head in lines], (-1, 2)
        )
        for step in itertools.count(1):
            on_box = (
                (np.abs(centres[placed] - centres[box]) < (sizes[placed] + sizes[box]) / 2 - 1e-9).all(axis=1).any()
            )
            moved = step > 1 or positions[box] is None
            if not on_box and not (moved and (np.abs(on_arrows - centres[box]) < sizes[box] / 2).all(axis=1).any()):
                break
            centres[box] = start + _GAP * math.sqrt(step) * np.array([math.cos(step * _TURN), math.sin(step * _TURN)])
        placed.append(box)
    return centres


def route(centres: Floats, widths: Sequence[float], height: float, tail: int, head: int, *, paired: bool) -> Floats:
    """Return points from one box's edge to another's, on the gentlest curve that passes behind fewest other boxes.

    An arrow that is `paired` with its reverse always bends, so that both show.
    """
    reach = np.column_stack([widths, np.full(len(widths), height)]) / 2 + _CLEARANCE
    start, end, t = centres[tail], centres[head], np.linspace(0, 1, _POINTS)[:, None]

    def curve(bend: float) -> tuple[int, Floats]:
        control = (start + end) / 2 + bend * (end - start)[::-1] * (1, -1)
        points = (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end
        inside = (np.abs(points[:, None] - centres) < reach).all(axis=2)
        return int(inside.any(axis=0).sum()), points[~inside[:, tail] & ~inside[:, head]]

    bends = (0.12, 0.25, 0.4) if paired else (0.0, 0.15, -0.15, 0.3, -0.3)
    return min(map(curve, bends), key=lambda found: found[0])[1]
