"""The cost of a large merge beside that of reading its files, and of a sweep beside that of cold solves."""

import numpy as np

import pdg_bridge as pb
from benchmarks.measuring import row, run_sections, table, timed
from tests.support import generate, standard

FACTORS = np.geomspace(0.5, 2, 20)  # each is 7.6% above the last
SWEPT = ["child", "alarm", "hepar2", "win95pts", "hailfinder"]
REPEATS = {0.1: 9, "0+": 1}


def large():
    models, reading = timed(lambda: {name: standard.read(name) for name in ("munin2", "munin3")})
    pdg, merging = timed(pb.merge, models)
    solution, solving = timed(lambda: pb.solve(pdg, progress=False))
    _, reporting = timed(lambda: str(solution.report()))
    header = "pgmpy reads both", "merge", "solve", "report", "all three / reading"
    table("munin2 with munin3, at 0+: seconds.", *header)
    row(reading, merging, solving, reporting, (merging + solving + reporting) / reading)


def sweep_against_cold_solves(pdg, gamma):
    """Return the least CPU seconds of each, and the largest difference between their inconsistencies."""

    def cold(factor):
        scaled = pdg.copy()
        scaled.scale_source("rival", factor)
        return pb.solve(scaled, gamma, progress=False).inconsistency

    colds, sweeps = [], []
    for _ in range(REPEATS[gamma]):
        expected, seconds = timed(lambda: [cold(factor) for factor in FACTORS])
        colds.append(seconds)
        swept, seconds = timed(lambda: pb.sweep(pdg, source="rival", beta=FACTORS, gamma=gamma, progress=False))
        sweeps.append(seconds)
    return min(colds), min(sweeps), np.abs(swept.inconsistency - expected).max()


def sweeps():
    header = "gamma", "merge", "cold solves (s)", "sweep (s)", "sweep / cold", "largest difference"
    table(f"{len(FACTORS)} values of the rival's beta, from 0.5 to 2.", *header)
    for gamma in REPEATS:
        for name in SWEPT:
            cold, warm, difference = sweep_against_cold_solves(generate.with_rival(standard.network(name), 0), gamma)
            row(gamma, name, cold, warm, f"{warm / cold:.2f}", f"{difference:.0e}")


if __name__ == "__main__":
    pb.solve(generate.with_rival(standard.network("asia"), 0)).report()  # loads the libraries and the compiled kernels
    run_sections(__doc__, large, sweeps)
