"""From the deviances of the real and the simulated samples to a ranked list of tables."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdg_bridge._model.arc import Arc
from pdg_bridge._model.arrays import Floats
from pdg_bridge._model.comparison import comparison_text
from pdg_bridge._model.event import probability_text
from pdg_bridge._model.variable import Variable
from pdg_bridge._significance.bounded import bounded_value
from pdg_bridge._significance.claims import Claim
from pdg_bridge._significance.null import NullModel, Observation
from pdg_bridge._significance.pairing import Pairing
from pdg_bridge._significance.result import Suspect
from pdg_bridge._significance.scores import adjusted_p_values, claim_scores

_TRACE = 0.01  # of a case: a zero that holds less is not what rules anything out


class Outcome(NamedTuple):
    """One null model's samples."""

    pairing: Pairing
    model: NullModel
    real: Observation
    deviances: NDArray[np.float32]  # a row for the real sample, and then one for each simulation


def ranked_suspects(outcomes: Sequence[Outcome], variables: Sequence[Variable]) -> list[Suspect]:
    """Return each tested table once, the most suspect first, with a p-value that allows for all of them."""
    measured = [found for outcome in outcomes for found in _measured(outcome, variables)]
    p_values = adjusted_p_values(np.column_stack([scores for _, _, scores in measured]))
    suspects = [
        (subject, suspect._replace(p_value=0.0 if suspect.ruled_out else float(p)))
        for (subject, suspect, _), p in zip(measured, p_values, strict=True)
    ]
    worst: dict[Claim, Suspect] = {}
    for subject, suspect in sorted(suspects, key=lambda pair: (-pair[1].ruled_out, -round(pair[1].score, 9))):
        worst.setdefault(subject, suspect)
    return list(worst.values())


def _measured(outcome: Outcome, variables: Sequence[Variable]) -> Iterator[tuple[Claim, Suspect, Floats]]:
    ledger, real = outcome.model.ledger, outcome.real
    cases = ledger.own_row_totals(real.counts)
    together: dict[object, Floats] = defaultdict(lambda: np.zeros(1))
    for claim, span in zip(ledger.claims, ledger.entry_spans, strict=True):
        together[claim.question] = together[claim.question] + real.counts[span]
    for claim, subject, span in zip(outcome.pairing.claims, outcome.pairing.subjects, ledger.entry_spans, strict=True):
        if subject is None:
            continue
        own, fitted = real.counts[span], real.fitted[span]
        deviances = outcome.deviances[:, span].astype(np.float64)
        scores, row = claim_scores(deviances, fitted, fitted * cases[span], claim.row_sizes)
        zeros = np.where(real.ruled_out[span] > _TRACE, real.ruled_out[span], 0.0)
        if subject.limits:
            entry, others, count = 0, bounded_value(subject, fitted), claim.cases[0]
            stated = min(max(others, subject.limits[0]), subject.limits[1])
        else:
            rows = np.repeat(np.arange(len(claim.row_sizes)), claim.row_sizes)
            within = np.flatnonzero(rows == (rows[zeros.argmax()] if zeros.any() else row))
            rest = own if subject is not claim else fitted if outcome.model.exact else together[claim.question] - own
            told = subject.p if subject is not claim else own
            k, stated, others = _worst_entry(told[within], rest[within], fitted[within], zeros[within])
            entry, count = int(within[k]), cases[span][within[0]]
        statement = subject.statement
        targets = statement.targets if isinstance(statement, Arc) else tuple(statement.about)
        suspect = Suspect(
            source="data" if subject.basis == "data" else statement.source,
            variable=targets[0] if len(targets) == 1 else targets,
            given=tuple(name for name in statement.variables if name not in targets),
            p_value=math.nan,
            score=float(scores[0]),
            entry=_entry_text(subject, entry, variables),
            stated=stated,
            others=others,
            cases=float(count),
            ruled_out=float(zeros.sum()),
        )
        yield subject, suspect, scores


def _worst_entry(stated: Floats, rest: Floats, fitted: Floats, zeros: Floats) -> tuple[int, float, float]:
    """Return the entry of a row to show, with its stated probability and what the other sources make it.

    Their counts for this very row say that, unless their other tables have pulled the fit further still.
    """
    stated = stated / stated.sum() if stated.any() else fitted
    rivals = [rest / rest.sum(), fitted] if rest.sum() > 1e-9 else [fitted]
    others = max(rivals, key=lambda row: np.abs(row - stated).sum())
    k = int(zeros.argmax() if zeros.any() else np.abs(others - stated).round(9).argmax())
    return k, float(stated[k]), float(others[k])


def _entry_text(claim: Claim, entry: int, variables: Sequence[Variable]) -> str:
    statement = claim.statement
    if not isinstance(statement, Arc):
        event = f"not ({statement.about})" if entry % 2 else statement.about
        group = statement.against if entry // 2 else statement.given
        return comparison_text(statement) if claim.limits else probability_text(event, group)
    axes = [variables[v] for v in claim.scope]
    cells = np.unravel_index(claim.link_cell[claim.link_entry == entry], [axis.size for axis in axes])
    words = {}
    for axis, positions in zip(axes, cells, strict=True):
        states = [str(axis.states[i]) for i in np.unique(positions)]
        words[axis.name] = f"{axis.name}={states[0]}" if len(states) == 1 else f"{axis.name} in {{{', '.join(states)}}}"
    about = ", ".join(words[name] for name in statement.targets)
    if statement.about is not None:
        about = f"not ({statement.about})" if entry else str(statement.about)
    elif len(statement.targets) > 1 and len(cells[0]) > 1 and statement.condition is None:
        about = "the rest"
    if statement.condition is not None:
        return probability_text(about, statement.condition)
    return f"P({about} | {', '.join(words[name] for name in statement.given)})" if statement.given else f"P({about})"
