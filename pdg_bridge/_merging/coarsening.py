"""Joining a source's fine variable to the coarse one that a many-to-one state map defines.

The source keeps its fine variable F under a new name, and a hard deterministic arc gives the coarse C from it. That
alone would count a dependence twice: the source's P(F | S) explains C as well, but is no rival of another source's
P(C | S) when alpha is shared. So the source's tables are rewritten to mention C, in ways that change no score:

    P(F | S)  becomes  P(C | S) and P(F | S, C), by the chain rule;
    P(T | F)  becomes  P(T | F, C), which repeats each row.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pdg_bridge._merging.inputs import MergeInput
from pdg_bridge._model.arc import Arc
from pdg_bridge._model.arrays import Floats, frozen
from pdg_bridge._model.names import Name
from pdg_bridge._model.sharing import unshared_alpha
from pdg_bridge._model.variable import Variable


def coarsened(part: MergeInput, fine: Name, coarse: Name, groups: Mapping[Name, Name]) -> MergeInput:
    """Return the part with a new variable `coarse`, whose state is `groups[state of fine]`.

    Each source that mentions the fine variable owns a copy of the link, so the link leaves with the last of them.
    """
    variable = Variable(coarse, tuple(dict.fromkeys(groups.values())))
    link = frozen(np.eye(variable.size)[[variable.index(groups[state]) for state in part.variables[fine].states]])
    arcs = [new for arc in part.arcs for new in _rewritten(arc, fine, coarse, link)]
    owners = dict.fromkeys(arc.source for arc in part.arcs if fine in arc.variables)
    arcs += [Arc((coarse,), (fine,), link, 0.0, math.inf, source) for source in owners]
    latents = part.latents | {coarse} if fine in part.latents else part.latents
    return MergeInput(part.name, {**part.variables, coarse: variable}, tuple(arcs), latents)


def _rewritten(arc: Arc, fine: Name, coarse: Name, link: Floats) -> list[Arc]:
    if fine not in arc.variables or len(arc.targets) > 1 or unshared_alpha(arc) == 0:
        return [arc]
    given = (*arc.given, coarse)
    if fine in arc.given:
        return [replace(arc, given=given, table=frozen(np.repeat(arc.table[..., None, :], link.shape[1], axis=-2)))]
    joint = arc.table[..., None, :] * link.T
    totals = joint.sum(axis=-1, keepdims=True)
    even = np.broadcast_to(link.T / link.sum(axis=0)[:, None], joint.shape).copy()
    within = np.divide(joint, totals, out=even, where=totals > 0)
    return [
        replace(arc, targets=(coarse,), table=frozen(np.ascontiguousarray(totals[..., 0]))),
        replace(arc, given=given, table=frozen(np.ascontiguousarray(within))),
    ]
