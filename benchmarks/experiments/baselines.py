"""Adam and L-BFGS on the score, from uniform tables, for a fixed CPU time."""

import contextlib
import math
import time

import torch

RATES = {"Adam": (0.1, 0.2, 0.4), "L-BFGS": (0.3, 1.0)}
SMALL_GAMMA = 1e-6  # stands in for 0+
_HISTORY = 10
_SPACING = 1.25  # the ratio between the times of one snapshot and the next
_ENDLESS = 10**9


class _StoppedError(Exception):
    """The time is up, or the score is no longer a number."""


def descend(objective, gamma, method, rate, budget):
    """Return snapshots of the best logits so far, each with the CPU seconds at which they were reached."""
    logits = torch.zeros(objective.size, dtype=torch.float64, requires_grad=True)
    optimiser = _optimiser(method, logits, rate)
    snapshots, least, due = [], math.inf, 0.0
    start = time.process_time()

    def closure():
        nonlocal least, due
        logits.grad = None
        score = objective.score(logits, gamma or SMALL_GAMMA)
        value, seconds = score.item(), time.process_time() - start
        if value < least:
            least = value
            if snapshots and snapshots[-1][0] < due:
                snapshots.pop()
            else:
                due = _SPACING * seconds
            snapshots.append((seconds, logits.detach().clone()))
        if seconds > budget or not math.isfinite(value):
            raise _StoppedError
        score.backward()
        return score

    with contextlib.suppress(_StoppedError):
        # One step of L-BFGS runs until its line search stalls. The next then gets another try, if that one gained.
        before = math.nan
        while method == "Adam" or least != before:
            before = least
            optimiser.step(closure)
    return snapshots


def _optimiser(method, logits, rate):
    if method == "Adam":
        return torch.optim.Adam([logits], lr=rate, fused=True)
    return torch.optim.LBFGS(
        [logits],
        lr=rate,
        max_iter=_ENDLESS,
        tolerance_grad=1e-14,
        tolerance_change=1e-16,
        history_size=_HISTORY,
        line_search_fn="strong_wolfe",
    )
