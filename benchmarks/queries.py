"""Queries beside pgmpy, pyAgrum and pomegranate, in CPU time on one thread."""

import gzip
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

import pdg_bridge as pb
import pdg_pgmpy
from benchmarks.measuring import in_new_process, quickest, row, run_sections, table, timed, traced
from tests.support import generate, standard

POSTERIOR_NETWORKS = ["alarm", "hepar2", "hailfinder", "andes", "pigs"]
SINGLE_NETWORKS = ["asia", *POSTERIOR_NETWORKS, "pathfinder", "water", "diabetes", "munin1", "link"]
OBSERVATIONS = 5
FIRST_CALL = """
import pickle, sys, time
import pdg_bridge as pb, pdg_pgmpy
model, evidence = pickle.load(sys.stdin.buffer)
start = time.process_time()
pb.solve(pb.to_pdg(model)).marginals(evidence)
print(time.process_time() - start)
"""


def questions(name, count):
    """Return (variable, evidence) pairs. The evidence comes from the network's own samples, so it is possible."""
    rng, found = np.random.default_rng(0), []
    for case in pb.solve(pb.to_pdg(standard.network(name))).sample(count, seed=0).to_dict("records"):
        asked, *observed = rng.choice(sorted(case), 1 + OBSERVATIONS, replace=False).tolist()
        found.append((asked, {variable: case[variable] for variable in observed}))
    return found


def our_posteriors(name):
    return pb.solve(pb.to_pdg(standard.network(name))).marginals


def pgmpy_posteriors(name):
    """One pruned elimination for each variable. BeliefPropagation and joint=False both run out of time or memory."""
    from pgmpy.inference import VariableElimination

    engine = VariableElimination(standard.network(name))
    return lambda e: {v: engine.query([v], e, show_progress=False) for v in engine.variables if v not in e}


def pyagrum_posteriors(network):
    import pyagrum

    engine = pyagrum.LazyPropagation(network)
    engine.setNumberOfThreads(1)
    names = network.names()

    def answer(evidence):
        engine.setEvidence(evidence)
        engine.makeInference()
        return {name: engine.posterior(name) for name in names}

    return answer


def pyagrum_network(name):
    import pyagrum

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "network.bif"
        path.write_bytes(gzip.decompress(standard.path(name).read_bytes()))
        return pyagrum.loadBN(str(path))


def all_priors(pdg):
    return timed(lambda: pb.solve(pdg).marginals())[1]


def priors():
    header = "network", "variables", "import (ms)", "export (ms)", "largest change", "all priors (s)", "peak (MB)"
    table("Each standard network in and out, and then all its prior marginals in a new process.", *header)
    for name in standard.NAMES:
        model = standard.network(name)
        pdg, importing = timed(pb.to_pdg, model)
        back, exporting = timed(pdg_pgmpy.to_bayesian_network, pdg)
        assert set(back.edges) == set(model.edges)
        tables = {cpd.variable: cpd.values for cpd in back.cpds}
        change = max(float(abs(tables[cpd.variable] - cpd.values).max()) for cpd in model.cpds)
        row(name, len(model), 1e3 * importing, 1e3 * exporting, f"{change:.0e}", *in_new_process(all_priors, pdg))


def posteriors():
    header = "network", "ours", "pgmpy", "pyAgrum", "pgmpy / ours", "pyAgrum / ours", "largest difference"
    table("All posteriors given five observations, with each engine built: median ms over five cases.", *header)
    cold = []
    for name in POSTERIOR_NETWORKS:
        first, *cases = (evidence for _, evidence in questions(name, 6))
        builders = (our_posteriors, name), (pgmpy_posteriors, name), (pyagrum_posteriors, pyagrum_network(name))
        times, answers, starts = [], [], []
        for build, source in builders:
            engine, building = timed(build, source)
            starts.append(1e3 * (building + timed(engine, first)[1]))
            results, seconds = zip(*(timed(engine, case) for case in cases), strict=True)
            answers.append(results[-1])
            times.append(1e3 * statistics.median(seconds))
        ours, by_pgmpy, by_pyagrum = answers
        gaps = [abs(ours[v].values - peer).max() for v in by_pgmpy for peer in (by_pgmpy[v].values, by_pyagrum[v][:])]
        row(name, *times, times[1] / times[0], times[2] / times[0], f"{max(gaps):.0e}")
        cold.append((name, *starts, *first_calls(standard.network(name), first)))
    cold.append(("alarm with a rival", "", "", "", *first_calls(generate.with_rival(standard.network("alarm"), 0), {})))
    header = "network", "ours", "pgmpy", "pyAgrum", "ours, first in a process", "ours, first ever (compiles)"
    table("The same from cold: ms to build the engine and answer once.", *header)
    for cells in cold:
        row(*cells)


def first_calls(model, evidence):
    """Return the milliseconds of a new process's first answer: with its kernels on disk, and without."""
    command, given = [sys.executable, "-c", FIRST_CALL], pickle.dumps((model, evidence))
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
        compiling, cached = (float(subprocess.check_output(command, input=given, env=environment)) for _ in range(2))
    return 1e3 * cached, 1e3 * compiling


def single():
    from pgmpy import inference

    header = "network", "observations", "ours (ms)", "pgmpy (ms)", "pgmpy / ours", "least ratio", "slower than pgmpy"
    table("One variable by VariableElimination.query: medians over 40 random questions.", *header)
    for name in SINGLE_NETWORKS:
        asked = questions(name, 41)
        for observed in (0, OBSERVATIONS):
            times = []
            for kind in (pdg_pgmpy.VariableElimination, inference.VariableElimination):
                query = kind(standard.network(name)).query
                rounds = [[timed(query, [v], e if observed else None)[1] for v, e in asked] for _ in range(2)]
                times.append(1e3 * np.min(rounds, axis=0)[1:])
            ratios = times[1] / times[0]
            row(name, observed, *np.median([*times, ratios], axis=1), ratios.min(), f"{(ratios < 1).sum()} of 40")


def batch():
    import torch

    import pdg_pomegranate

    solution = pb.solve(pb.to_pdg(standard.network("alarm")))
    cases = solution.sample(10_000, seed=0)
    observed = np.random.default_rng(0).random(cases.shape) >= 1 / 3
    numbers = np.column_stack([cases[name].map(variable.index) for name, variable in solution.variables.items()])
    X = torch.masked.MaskedTensor(torch.tensor(numbers), torch.tensor(observed))
    model = pdg_pomegranate.to_bayesian_network(solution)
    theirs, their_seconds = timed(model.predict_proba, X)
    header = "call", "seconds", "pomegranate / this", "output (MB)", "peak of arrays (MB)", "largest difference"
    table("10,000 cases on alarm, with a third of the values missing. pomegranate's answers are loopy.", *header)
    exact = solution.posteriors(cases.where(observed)).to_numpy()
    row("pomegranate", their_seconds, 1.0, "", "", float(abs(np.hstack(theirs) - exact).max()))
    for title, call, given in (
        ("Predictor.predict_proba", pdg_pomegranate.Predictor(model).predict_proba, X),
        ("Solution.posteriors", solution.posteriors, cases.where(observed)),
    ):
        seconds, (result, peak) = quickest(3, call, given)[1], traced(call, given)
        values = np.hstack(result) if isinstance(result, list) else result.to_numpy()
        row(title, seconds, their_seconds / seconds, values.nbytes / 1e6, peak, f"{abs(values - exact).max():.0e}")


def chains():
    table("Chains with every tenth variable observed: seconds.", "variables", "query", "marginals", "most_probable")
    for length in (1_000, 10_000, 100_000):
        pdg = pb.PDG()
        for i in range(length):
            pdg.add_variable(i, range(2))
            pdg.add_arc([i], [[0.9, 0.1], [0.2, 0.8]] if i else [0.5, 0.5], given=[i - 1] if i else [])
        solution, evidence = pb.solve(pdg), {i: i // 10 % 2 for i in range(9, length, 10)}
        calls = (solution.query, 0, evidence), (solution.marginals, evidence), (solution.most_probable, None, evidence)
        row(f"{length:,}", *(timed(*call)[1] for call in calls))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", message=".*MaskedTensor")
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        import pgmpy.inference  # noqa: F401  (so that no peer's time includes an import)
    our_posteriors("asia")()  # loads the compiled kernels
    run_sections(__doc__, priors, posteriors, single, batch, chains)
