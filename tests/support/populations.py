"""Networks as plain tables, to draw cases from and to learn, with none of the library's own sampling or counting."""

from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd

import pdg_bridge as pb


def tables_of(pdg):
    """Return {variable: (parents, table)} for a network."""
    return {arc.targets[0]: (arc.given, arc.table) for arc in pdg.arcs}


def network_of(tables):
    """Return a PDG whose states are 0, 1, 2..."""
    pdg = pb.PDG()
    for name, (_, table) in tables.items():
        pdg.add_variable(name, range(np.shape(table)[-1]))
    for name, (parents, table) in tables.items():
        pdg.add_arc([name], table, list(parents))
    return pdg


def graph_of(tables):
    return {name: tuple(parents) for name, (parents, _) in tables.items()}


def draw(tables, size, rng):
    """Return independent cases."""
    columns = {}
    for name in TopologicalSorter(graph_of(tables)).static_order():
        parents, table = tables[name]
        cumulative = np.cumsum(table, axis=-1)[tuple(columns[parent] for parent in parents)]
        columns[name] = (rng.random((size, 1)) * cumulative[..., -1:] >= cumulative).sum(axis=1)
    return pd.DataFrame(columns)[list(tables)]


def blanked(cases, share, rng):
    """Return the cases with a share of their values missing, completely at random."""
    return cases.mask(rng.random(cases.shape) < share)


def learned(graph, cases, like, prior=0.0):
    """Count a graph's tables, adding `prior` cases to each entry. A row with no cases is uniform."""
    tables = {}
    for name, parents in graph.items():
        family = [*parents, name]
        counts = np.full([np.shape(like[member][1])[-1] for member in family], float(prior))
        np.add.at(counts, tuple(cases[member].to_numpy() for member in family), 1)
        counts[counts.sum(axis=-1) == 0] = 1
        tables[name] = parents, counts / counts.sum(axis=-1, keepdims=True)
    return network_of(tables)


def edited(graph, share, rng):
    """Return a graph in which a share of the arrows are dropped or reversed, and a third as many are added."""
    graph, names = dict(graph), list(graph)
    arrows = [(parent, child) for child, parents in graph.items() for parent in parents]
    count = max(2, round(share * len(arrows)))
    chosen = [arrows[k] for k in rng.choice(len(arrows), count, replace=False)]
    for parent, child in chosen:
        graph[child] = tuple(other for other in graph[child] if other != parent)
    added = [[names[k] for k in rng.choice(len(names), 2, replace=False)] for _ in range(max(1, count // 3))]
    for child, parent in [*chosen[::2], *added]:
        wider = {**graph, child: tuple(dict.fromkeys([*graph[child], parent]))}
        try:
            TopologicalSorter(wider).prepare()
        except CycleError:
            continue
        graph = wider
    return graph


def drifted(tables, name, row, size):
    """Return the tables with some probability moved, in one row, from the likeliest state to the next."""
    parents, table = tables[name]
    table = np.array(table, dtype=float)
    second, first = np.argsort(table[row], kind="stable")[-2:]
    table[row][[first, second]] += -size, size
    return {**tables, name: (parents, table)}
