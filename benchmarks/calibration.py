"""How often `significance` raises a false alarm, and how large a drift it finds: python -m benchmarks.calibration

Sample number k of every experiment is drawn from the seed k, and tested with that seed.
"""

import functools
import itertools

import numpy as np

import pdg_bridge as pb
from benchmarks.measuring import row, run_sections, table
from tests.support import standard
from tests.support.populations import blanked, draw, drifted, edited, graph_of, learned, network_of, tables_of

NETWORKS = ("asia", "child", "alarm")
SAMPLES, MORE_SAMPLES, TRIALS, LEVEL = 200, 1_000, 20, 0.05
# Fewer simulations than the default, to save time. A test at the 5% level is valid with any number from 19.
SIMULATIONS, FEW_SIMULATIONS, FEWEST_SIMULATIONS = 99, 39, 19
CASES, MORE_CASES, MISSING = 1_000, 3_000, 0.3
POWER_CASES, DRIFTS = 2_000, (0.05, 0.1, 0.15)
LATENTS = {"asia": "smoke", "child": "BirthAsphyxia", "alarm": "HYPOVOLEMIA"}


@functools.cache
def truth(name):
    return tables_of(pb.load(standard.path(name)))


def complete(tables, rng):
    return {"model": network_of(tables), "data": draw(tables, CASES, rng)}


def missing(tables, rng):
    return {"model": network_of(tables), "data": blanked(draw(tables, CASES, rng), MISSING, rng)}


def same_graph(tables, rng):
    return _two_networks(tables, [graph_of(tables)] * 2, 0, rng)


def same_graph_smoothed(tables, rng):
    return _two_networks(tables, [graph_of(tables)] * 2, 1, rng)


def different_graphs(tables, rng):
    return _two_networks(tables, [edited(graph_of(tables), 0.2, rng) for _ in "ab"], 0, rng)


def counted_against_complete(tables, rng):
    network = learned(graph_of(tables), draw(tables, CASES, rng), tables, 1)
    return {"model": network, "cases": {None: CASES}, "data": draw(tables, MORE_CASES, rng)}


def counted_against_missing(tables, rng):
    network = learned(graph_of(tables), draw(tables, CASES, rng), tables)
    return {"model": network, "cases": {None: CASES}, "data": blanked(draw(tables, CASES, rng), MISSING, rng)}


def missing_at_random(tables, rng):
    """Half of the columns are missing in 90% of the cases where one other column has its commonest value."""
    cases = draw(tables, CASES, rng)
    names = rng.permutation(list(tables)).tolist()
    for name, cause in zip(names[::2], names[1::2], strict=False):
        cases[name] = cases[name].mask((cases[cause] == cases[cause].mode()[0]) & (rng.random(CASES) < 0.9))
    return {"model": network_of(tables), "data": cases}


def survey(tables, rng):
    """A quarter of the cases with one column's commonest value are kept, and weighted up."""
    cases = draw(tables, 2 * CASES, rng)
    stratum = cases[rng.choice(list(tables))]
    chance = np.where(stratum == stratum.mode()[0], 0.25, 1.0)
    kept = rng.random(len(cases)) < chance
    return {"model": network_of(tables), "data": cases[kept], "weights": 1 / chance[kept], "sampling_weights": True}


def beliefs(tables, rng):
    """A learned network, and five studies that each report one probability, given another variable."""
    pdg = pb.merge({"network": learned(graph_of(tables), draw(tables, CASES, rng), tables)})
    for study in range(5):
        cases = draw(tables, 400, rng)
        about, given = rng.choice(list(tables), 2, replace=False).tolist()
        state = int(rng.choice(cases[given]))
        group = cases[about][cases[given] == state]
        pdg.believe({about: 0}, (group == 0).mean(), given={given: state}, cases=len(group), source=study)
    return {"model": pdg, "cases": {"network": CASES}}


def _two_networks(tables, graphs, prior, rng):
    sizes = {"a": CASES, "b": MORE_CASES}
    sources = {s: learned(g, draw(tables, sizes[s], rng), tables, prior) for s, g in zip(sizes, graphs, strict=True)}
    return {"model": pb.merge(sources), "cases": sizes}


def false_alarms(setting, name, simulations, seeds=range(SAMPLES)):
    """Return how many samples of one population get a p-value at or below the level."""
    options = {"simulations": simulations, "progress": False}
    tests = (pb.significance(**setting(truth(name), np.random.default_rng(k)), seed=k, **options) for k in seeds)
    return sum(result.p_value <= LEVEL for result in tests)


def _false_alarm_table(settings, names, simulations):
    table(
        f"False alarms in {SAMPLES} samples, at the level {LEVEL}, with {simulations} simulations",
        "Setting",
        "Network",
        "Alarms",
    )
    for setting, name in itertools.product(settings, names):
        row(setting.__name__.replace("_", " "), name, false_alarms(setting, name, simulations))


def against_data():
    _false_alarm_table([complete, missing], NETWORKS, SIMULATIONS)


def more_samples():
    """A count in 200 samples has a standard error of 3, so measure the cheapest setting more closely."""
    seeds = range(SAMPLES, SAMPLES + MORE_SAMPLES)
    table(f"False alarms in {MORE_SAMPLES:,} further samples", "Setting", "Network", "Alarms")
    row("complete", "asia", false_alarms(complete, "asia", SIMULATIONS, seeds))


def one_graph():
    _false_alarm_table([same_graph, same_graph_smoothed], NETWORKS, SIMULATIONS)


def two_graphs():
    _false_alarm_table([different_graphs], NETWORKS, FEWEST_SIMULATIONS)


def other_settings():
    settings = [counted_against_complete, counted_against_missing, missing_at_random, survey, beliefs]
    _false_alarm_table(settings, ["child"], FEW_SIMULATIONS)


def _found(tables, name, cases, seed):
    result = pb.significance(network_of(tables), cases, simulations=SIMULATIONS, seed=seed, progress=False)
    return result.p_value <= LEVEL and result.tables.variable[0] == name


def one_table(tables, _, size, rng):
    """Pick a table that is not logical, and draw cases with its commonest row drifted."""
    name = rng.choice([name for name, (_, values) in tables.items() if not np.isin(values, (0, 1)).all()])
    parents = list(tables[name][0])
    commonest = draw(tables, POWER_CASES, rng).value_counts(parents).index[0] if parents else ()
    return name, draw(drifted(tables, name, commonest, size), POWER_CASES, rng)


def one_table_with_missing_values(tables, latent, size, rng):
    name, cases = one_table(tables, latent, size, rng)
    return name, blanked(cases, MISSING, rng)


def latent_prior(tables, latent, size, rng):
    return latent, draw(drifted(tables, latent, (), size), POWER_CASES, rng).drop(columns=latent)


def power():
    table(
        f"Found and ranked first, in {TRIALS} trials of {POWER_CASES:,} cases", "Drift in", "Network", *map(str, DRIFTS)
    )
    for setting in (one_table, one_table_with_missing_values, latent_prior):
        for name in NETWORKS:
            tables, counts = truth(name), []
            for size in DRIFTS:
                trials = (setting(tables, LATENTS[name], size, np.random.default_rng(k)) for k in range(TRIALS))
                counts.append(sum(_found(tables, *trial, k) for k, trial in enumerate(trials)))
            row(setting.__name__.replace("_", " "), name, *counts)


if __name__ == "__main__":
    run_sections(__doc__, against_data, more_samples, one_graph, power, other_settings, two_graphs)
