"""The cost of a large merge beside that of reading its files, and of a sweep beside that of cold solves."""

import time

import numpy as np

import pdg_bridge as pb
from tests.support import standard

FACTORS = np.geomspace(0.5, 2, 20)  # each is 7.6% above the last
SWEPT = ["child", "alarm", "hepar2", "win95pts"]
REPEATS = 3


def timed(work):
    """Return the result and the CPU seconds."""
    start = time.process_time()
    return work(), time.process_time() - start


def with_rival(name):
    """Merge a standard network with a copy whose tables are perturbed, and which lacks a fifth of the edges."""
    rng = np.random.default_rng(0)
    original, rival = pb.to_pdg(standard.network(name)), pb.PDG()
    for variable in original.variables.values():
        rival.add_variable(variable.name, variable.states)
    for arc in original.arcs:
        dropped = tuple(np.flatnonzero(rng.random(len(arc.given)) < 0.2))
        table = arc.table.mean(axis=dropped)
        table = table * rng.lognormal(sigma=0.3, size=table.shape)
        given = [parent for axis, parent in enumerate(arc.given) if axis not in dropped]
        rival.add_arc(arc.targets, table / table.sum(axis=-1, keepdims=True), given=given)
    return pb.merge({"original": original, "rival": rival})


def large_merge():
    models, reading = timed(lambda: {name: standard.read(name) for name in ("munin2", "munin3")})
    pdg, merging = timed(lambda: pb.merge(models))
    solution, solving = timed(lambda: pb.solve(pdg, progress=False))
    _, reporting = timed(lambda: str(solution.report()))
    total = merging + solving + reporting
    print("| munin2 with munin3 | pgmpy reads both | merge | solve | report | all three | all three / reading |")
    print("|---|---|---|---|---|---|---|")
    seconds = " | ".join(f"{value:.2f}" for value in (reading, merging, solving, reporting, total))
    print(f"| CPU seconds | {seconds} | {total / reading:.2f} |")


def sweep_against_cold_solves(pdg, gamma):
    """Return the least CPU seconds of each, and the largest difference between their inconsistencies."""

    def cold(factor):
        scaled = pdg.copy()
        scaled.scale_source("rival", factor)
        return pb.solve(scaled, gamma, progress=False).inconsistency

    colds, sweeps = [], []
    for _ in range(REPEATS):
        expected, seconds = timed(lambda: [cold(factor) for factor in FACTORS])
        colds.append(seconds)
        swept, seconds = timed(lambda: pb.sweep(pdg, source="rival", beta=FACTORS, gamma=gamma, progress=False))
        sweeps.append(seconds)
    return min(colds), min(sweeps), np.abs(swept.inconsistency - expected).max()


def sweeps():
    print(f"| Merge | gamma | {len(FACTORS)} cold solves, CPU seconds | Sweep | Sweep / cold | Largest difference |")
    print("|---|---|---|---|---|---|")
    for name in SWEPT:
        pdg = with_rival(name)
        for gamma in (0.1, "0+"):
            cold, warm, difference = sweep_against_cold_solves(pdg, gamma)
            print(f"| {name} | {gamma} | {cold:.2f} | {warm:.2f} | {warm / cold:.2f} | {difference:.0e} |", flush=True)


if __name__ == "__main__":
    pb.solve(with_rival("asia")).report()  # loads the libraries and the compiled kernels
    large_merge()
    print()
    sweeps()
