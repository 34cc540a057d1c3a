"""Tables with blank cells: rows that a file left empty, and states that a source never had.

Such an arc takes one of two forms. *Silenced*, its blank cells are NaN, and it states no more than its source did.
*Completed*, they hold stand-ins, so that the table can carry alpha, or be a table of a network.
"""

from dataclasses import replace

import numpy as np

from pdg_bridge._model.arc import Arc, rows
from pdg_bridge._model.arrays import Floats, frozen


def silenced(arc: Arc) -> Arc:
    """Return the arc with no stand-ins. That makes it partial, so its alpha is 0."""
    if arc.blank is None or arc.is_partial:
        return arc
    blank = arc.blank.reshape(rows(arc).shape)
    table = np.where(blank, np.nan, rows(arc))
    cut = blank.any(axis=1) & ~blank.all(axis=1)
    table[cut] /= np.nansum(table[cut], axis=1, keepdims=True)
    own_alpha = arc.alpha if arc.own_alpha is None and arc.alpha else arc.own_alpha
    return replace(arc, table=frozen(table.reshape(arc.table.shape)), alpha=0.0, own_alpha=own_alpha)


def completed(arc: Arc, stand_in: Floats | None = None) -> Arc:
    """Return the arc with each blank cell taken from `stand_in`, or else uniform. The rest keep their proportions."""
    if arc.blank is None:
        return arc
    own = rows(silenced(arc))
    blank = arc.blank.reshape(own.shape)
    borrowed = np.where(blank, 1 / own.shape[1] if stand_in is None else stand_in.reshape(own.shape), 0.0)
    table = np.where(blank, borrowed, own * (1 - borrowed.sum(axis=1, keepdims=True)))
    return replace(arc, table=frozen(table.reshape(arc.table.shape)))
