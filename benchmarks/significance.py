"""The cost of `significance` on alarm, beside one batch pass over the same cases."""

import numpy as np

import pdg_bridge as pb
from benchmarks.measuring import quickest, row, run_sections, table
from tests.support import standard
from tests.support.populations import blanked, draw, edited, graph_of, learned, network_of, tables_of

CASES = 5_000


def alarm():
    rng, tables = np.random.default_rng(0), tables_of(pb.load(standard.path("alarm")))
    network, complete = network_of(tables), draw(tables, CASES, rng)
    solution = pb.solve(network)
    table(f"alarm against {CASES:,} cases: seconds.", "Cases", "Simulations", "posteriors", "significance", "Ratio")
    for name, cases, repeats in ("complete", complete, 3), ("30% missing", blanked(complete, 0.3, rng), 1):
        pb.significance(network, cases[:500], simulations=19, progress=False)  # loads the kernels
        _, one_pass = quickest(5, lambda cases: solution.posteriors(cases, progress=False), cases)
        result, testing = quickest(repeats, lambda cases: pb.significance(network, cases, progress=False), cases)
        row(name, result.simulations, one_pass, testing, testing / one_pass)

    table(f"Two networks learned from {CASES:,} cases each: seconds.", "Graphs", "Simulations", "significance")
    graph = graph_of(tables)
    for name, other in ("the same", graph), ("a fifth of the arrows changed", edited(graph, 0.2, rng)):
        sites = {k: learned(own, draw(tables, CASES, rng), tables) for k, own in enumerate([graph, other])}
        merged = pb.merge(sites, cases=dict.fromkeys(sites, CASES))
        result, testing = quickest(1, lambda pdg: pb.significance(pdg, progress=False), merged)
        row(name, result.simulations, testing)


if __name__ == "__main__":
    run_sections(__doc__, alarm)
