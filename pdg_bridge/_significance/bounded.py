"""Claims that bound one number: the probability in a range, or the ratio in a comparison."""

import math

import numpy as np

from pdg_bridge._model.arrays import Floats
from pdg_bridge._model.comparison import Comparison
from pdg_bridge._model.pairs import log_probabilities, nearest_pair
from pdg_bridge._significance.claims import Claim

_EDGE = 1e-12  # probabilities are kept this far from 0 and 1, so that their log odds are finite


def bounded_value(claim: Claim, p: Floats) -> float:
    """Return the number that the claim bounds, when its entries have the probabilities `p`."""
    if not isinstance(claim.statement, Comparison):
        return float(p[0])
    first, second = np.clip(p[::2], _EDGE, 1 - _EDGE)
    return float(first / second * ((1 - second) / (1 - first) if claim.statement.kind == "odds_ratio" else 1))


def bounded_cost(claim: Claim, limits: Floats, p: Floats) -> tuple[float, Floats]:
    """Return what the nearest allowed value costs in nats, and the slope of that in the log of each entry's mass."""
    value = bounded_value(claim, p)
    nearest = min(max(value, limits[0]), limits[1])
    if nearest == value or not (p[::2] + p[1::2]).all():
        return 0.0, np.zeros(len(p))
    statement, about = claim.statement, np.clip(p[::2], _EDGE, 1 - _EDGE)
    if isinstance(statement, Comparison) and (error := _standard_error(claim)):
        miss = math.log(value / nearest) / error
        cost, slopes = (
            miss**2 / 2,
            miss / error * np.array([1, -1]) * (1 if statement.kind == "odds_ratio" else 1 - about),
        )
    else:
        allowed = _nearest_pair(statement, nearest, about) if isinstance(statement, Comparison) else np.array([nearest])
        cost, slopes = float(claim.cases @ _divergence(allowed, about)), claim.cases * (about - allowed)
    return cost, np.column_stack([slopes, -slopes]).ravel()


def drawn_value(claim: Claim, p: Floats, rng: np.random.Generator) -> float:
    """Return what a study of the claim's size might find, in a population where its entries have probabilities `p`."""
    if error := _standard_error(claim):
        return bounded_value(claim, p) * math.exp(error * rng.standard_normal())
    size = np.maximum(np.rint(claim.cases), 1)
    found = rng.binomial(size.astype(np.int64), np.minimum(p[::2], 1.0))
    about = (found + 0.5) / (size + 1) if isinstance(claim.statement, Comparison) else found / size  # a finite ratio
    return bounded_value(claim, np.column_stack([about, 1 - about]).ravel())


def _standard_error(claim: Claim) -> float | None:
    statement = claim.statement
    return statement.standard_error if isinstance(statement, Comparison) and not statement.is_hard else None


def _nearest_pair(comparison: Comparison, ratio: float, about: Floats) -> Floats:
    log_odds = nearest_pair(comparison.kind, math.log(ratio), *np.log(about / (1 - about)))
    return np.exp(log_probabilities(np.array(log_odds))[:, 0])


def _divergence(p: Floats, q: Floats) -> Floats:
    from scipy.special import rel_entr

    return rel_entr(p, q) + rel_entr(1 - p, 1 - q)
