"""A report's time against the number of sources, and the size of exports that keep the sources' arrows.

Run `python -m benchmarks.reports [sources] [exports]`.
"""

import logging
import warnings

import numpy as np

import pdg_bridge as pb
from benchmarks.measuring import row, run_sections, table, timed
from benchmarks.released import in_fresh_process
from tests.support import standard


def rivals(name, count):
    """Merge copies of a standard network, each with its rows redrawn as if from 50 cases."""
    original, rng, copies = pb.load(standard.path(name)), np.random.default_rng(0), {}
    for source in range(count):
        copy = copies[source] = pb.PDG()
        for variable in original.variables.values():
            copy.add_variable(variable.name, variable.states)
        for arc in original.arcs:
            drawn = rng.gamma(50 * arc.table + 0.5)
            copy.add_arc(arc.targets, drawn / drawn.sum(axis=-1, keepdims=True), arc.given)
    return pb.merge(copies)


def report_seconds(counts):
    str(pb.solve(rivals("alarm", 2), 1).report())  # compiles the kernels
    return [timed(lambda solution: str(solution.report()), pb.solve(rivals("alarm", n), 1))[1] for n in counts]


def sources():
    counts = (10, 25, 50, 100, 200)
    now, before = report_seconds(counts), in_fresh_process(report_seconds, counts[:-1], released=True)
    table("A report on copies of alarm at gamma = 1", "Sources", "Seconds", "ms a source", "7c45e06, seconds", "Ratio")
    for count, ours, theirs in zip(counts, now, [*before, None], strict=True):
        row(count, ours, 1000 * ours / count, theirs or "-", theirs / ours if theirs else "-")


def exports():
    logging.getLogger("pdg_bridge.export").setLevel(logging.ERROR)
    header = "Network", "Arrows", "Not kept", "Added", "Cells", "Clique tree's cells", "Seconds", "Solve, seconds"
    table("The exact export of a network merged with a rival at gamma = 1", *header)
    for name in ("asia", "child", "alarm", "insurance", "hailfinder", "hepar2", "win95pts", "andes", "pigs"):
        pdg = rivals(name, 2)
        solution, solving = timed(pb.solve, pdg, 1)
        with warnings.catch_warnings(action="ignore", category=pb.PDGWarning):
            network, seconds = timed(pb.to_factor_model, solution)
        arrows = {(parent, arc.targets[0]) for arc in pdg.arcs for parent in arc.given}
        cells = [sum(t.values.size for t in m.factors) for m in (network, pb.to_factor_model(solution, "factor_graph"))]
        lost = len(arrows - set(network.edges))
        row(name, len(arrows), lost, len(network.added_edges), *(f"{n:,}" for n in cells), seconds, solving)


if __name__ == "__main__":
    run_sections(__doc__, sources, exports)
