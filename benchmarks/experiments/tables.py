"""The tables of one experiment's contests."""

from collections import Counter

import numpy as np

from benchmarks.experiments.baselines import RATES
from benchmarks.experiments.contest import METHODS, RESOLUTION
from benchmarks.experiments.problems import GAMMAS, gamma_label
from benchmarks.measuring import row, table

ROUGH = 1e-2  # a gap in nats that is enough for a first look
LOWER = 1e-9  # a difference in score that counts as a win


def print_tables(title, contests):
    by_gamma = {gamma: [contest for contest in contests if contest.gamma == gamma] for gamma in GAMMAS}
    _print_scores(title, by_gamma)
    doubt = max(RESOLUTION, *(contest.doubt for contest in contests))
    print(f"\nThe proven lower bounds put each best score within about {doubt:.0e} of the optimum.")
    _print_marginals(title, by_gamma)


def _print_scores(title, by_gamma):
    header = ("Failed", "Median seconds", "Median gap", "Worst gap", "Sooner", "Lower")
    table(f"{title}: the score, on {len(by_gamma[0])} PDGs", "gamma", "Method", *header)
    for gamma, held in by_gamma.items():
        for method in METHODS:
            runs = [contest.runs[method] for contest in held]
            row(
                gamma_label(gamma),
                method,
                _failures(runs),
                f"{np.median([run.seconds[-1] for run in runs]):.2g}",
                *_median_and_worst([contest.gaps(method)[-1] for contest in held]),
                *(("", "") if method == "auto" else _wins(held, method)),
            )


def _print_marginals(title, by_gamma):
    limits = by_gamma[0]
    columns = {method: [limit.marginal_errors(method)[-1] for limit in limits] for method in METHODS}
    for method in RATES:
        errors = [
            [limit.marginal_errors_of(other.runs[method])[-1] for limit, other in zip(limits, held, strict=True)]
            for held in by_gamma.values()
        ]
        columns[f"{method}, best gamma"] = np.min(errors, axis=0)
    table(f"{title}: the marginals at 0+", "Error", "auto, by its own estimate", *list(columns)[1:])
    for label, *cells in zip(("Median", "Worst"), *map(_median_and_worst, columns.values()), strict=True):
        row(label, *cells)


def _failures(runs):
    counts = Counter(run.failure for run in runs if run.failure)
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items())) or 0


def _median_and_worst(errors):
    return [
        f"<{RESOLUTION:.0e}" if error < RESOLUTION else f"{error:.0e}" for error in (np.median(errors), max(errors))
    ]


def _wins(contests, method):
    """Count the PDGs on which a method had a rough answer before auto ended, and those on which it ended lower."""
    sooner = lower = 0
    for contest in contests:
        run, auto = contest.runs[method], contest.runs["auto"]
        sooner += bool(np.any((contest.gaps(method) <= ROUGH) & (run.seconds < auto.seconds[-1])))
        lower += bool(run.scores[-1] < auto.scores[-1] - LOWER)
    return sooner, lower
