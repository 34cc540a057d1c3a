"""Explaining the cases that a compromise rules out, by the sources and rows that cause it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pdg_bridge._cases import query_cases
from pdg_bridge._inference.batches import case_findings
from pdg_bridge._model.names import Name
from pdg_bridge._model.wording import States
from pdg_bridge._solution import Solution
from pdg_bridge._solution.explaining import Reason

_UNTRACED = "No zero or single row explains it: the tables can be met together only by ruling it out"


class Explanation(NamedTuple):
    """One of the statements that together make a case impossible."""

    case: Name
    kind: str
    arc: Any  # None if the kind is "other"
    source: Name
    event: States
    given: States
    stated: float
    rival_source: Name
    rival_stated: float
    explanation: str


def explanations(solution: Solution, cases: Any) -> list[Explanation]:
    """Return the reasons for each impossible case, in the order of the cases. A mapping is one case, labelled 0."""
    if isinstance(cases, Mapping):
        if solution.log_probability(cases) > -math.inf:
            return []
        return _explained(0, solution._reasons(solution._given(cases, None).observed))
    read = query_cases(cases, solution.variables)
    columns, codes, labels = read.columns(solution._numbers), read.codes, read.index.tolist()
    impossible = np.flatnonzero(solution._log_probabilities(columns, codes, None, False) == -math.inf)
    arcs, reasons = solution._pdg.arcs, {}
    waiting = impossible
    while len(waiting):
        case = codes[waiting[0]]
        found = solution._reasons(case_findings(columns, case).observed)
        # The same reasons hold wherever their variables are the same, unless a zero might give a plainer one there.
        general = found and (all(reason.kind == "zero" for reason in found) or not solution._zero_bans)
        involved = {
            solution._numbers[name] for reason in found for name in (*arcs[reason.arc].variables, *reason.given)
        }
        deciding = [j for j, number in enumerate(columns) if number in involved or not general]
        alike = (codes[waiting][:, deciding] == case[deciding]).all(axis=1)
        reasons.update(dict.fromkeys(waiting[alike].tolist(), _explained(None, found)))
        waiting = waiting[~alike]
    return [each._replace(case=labels[row]) for row in impossible.tolist() for each in reasons[row]]


def _explained(case: Name, reasons: list[Reason]) -> list[Explanation]:
    if not reasons:
        return [Explanation(case, "other", None, None, {}, {}, math.nan, None, math.nan, _UNTRACED)]
    return [Explanation(case, *reason, str(reason)) for reason in reasons]
