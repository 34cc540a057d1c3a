"""Everyday jobs beside the first release, to show that none has become slower. It uses only what both have."""

import functools
import statistics
import warnings

import numpy as np

import pdg_bridge as pb
from benchmarks.large_models import rival_merge
from benchmarks.measuring import quickest, row, table
from benchmarks.released import RELEASE, in_fresh_process
from tests.support import generate, standard

TURNS = 2  # the two take turns, so that a slow spell of the machine falls on both


def jobs():
    """Yield each job's title and work, with its inputs made."""
    for name in "alarm", "hepar2", "andes":
        solution = pb.solve(pb.load(standard.path(name)))
        cases = solution.sample(40, seed=0)
        evidence = [case.sample(6, random_state=i).to_dict() for i, case in cases.iterrows()]
        questions = [(each.popitem()[0], each) for each in evidence]
        yield f"40 queries on {name}", lambda s=solution, qs=questions: [s.query([v], e) for v, e in qs]
        yield f"all posteriors on {name}, 10 times", lambda s=solution, es=evidence: [s.marginals(e) for e in es[:10]]
    solution = pb.solve(pb.load(standard.path("alarm")))
    cases = solution.sample(10_000, seed=0)
    yield (
        "10,000 cases on alarm",
        functools.partial(solution.posteriors, cases.mask(np.random.default_rng(0).random(cases.shape) < 1 / 3)),
    )
    for name in "child", "alarm", "hepar2", "win95pts", "hailfinder", "insurance":
        for gamma in "0+", 1:
            yield f"{name} with a rival, at {gamma}", functools.partial(pb.solve, rival_merge(name), gamma)
    yield "a chain of 1,000, at 0+", functools.partial(pb.solve, generate.chain(0, 1000))
    yield "a 3-tree of 300, at 0+", functools.partial(pb.solve, generate.k_tree(0, 300, 3, 450))
    merged = rival_merge("alarm")
    betas = np.geomspace(0.5, 2, 20)
    yield "a sweep of 20 on alarm, at 0.1", functools.partial(pb.sweep, merged, source="rival", beta=betas, gamma=0.1)
    yield "a report on alarm", lambda s=pb.solve(merged): str(s.report())  # noqa: B008


def seconds_job():
    warnings.simplefilter("ignore")
    return {title: quickest(3, work)[1] for title, work in jobs()}


def main():
    runs = [in_fresh_process(seconds_job, released=released) for _ in range(TURNS) for released in (True, False)]
    table("Milliseconds.", "job", RELEASE, "now", "now / then")
    ratios = []
    for title in runs[0]:
        then, now = (min(run[title] for run in runs[side::2]) for side in (0, 1))
        ratios.append(now / then)
        row(title, 1e3 * then, 1e3 * now, f"{now / then:.2f}")
    row("geometric mean", "", "", f"{statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
