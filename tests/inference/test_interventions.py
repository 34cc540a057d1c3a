"""`do=`, against the product of the tables that an intervention leaves."""

import numpy as np
import pandas as pd
import pytest

import pdg_bridge as pb
from tests.inference.networks import margin, weighted
from tests.support import brute

FAMILIES = {0: [], 1: [0], 2: [1, 0], 3: [2], 4: [3, 1]}


def network(seed=0):
    rng, pdg = np.random.default_rng(seed), pb.PDG()
    for v in FAMILIES:
        pdg.add_variable(v, range(3))
    for v, parents in reversed(FAMILIES.items()):
        pdg.add_arc([v], rng.dirichlet(np.ones(3), [3] * len(parents)), given=parents)
    return pdg


@pytest.mark.parametrize("gamma", ["0+", 1])
def test_every_query_takes_do(route, gamma):
    pdg = network()
    solution, evidence = pb.solve(pdg, gamma), {4: 1}
    for do in {2: 0}, {2: 1}, {1: 2, 2: 0}:
        kept = [(arc.variables, arc.table) for arc in pdg.arcs if arc.targets[0] not in do]
        joint = brute.product(list(range(5)), kept + [([v], np.eye(3)[state]) for v, state in do.items()])
        seen, cases = weighted(joint, evidence), pd.DataFrame([evidence])
        posterior, best = seen / seen.sum(), np.unravel_index(seen.argmax(), seen.shape)
        assert solution.query([3, 0], evidence, do=do).values == pytest.approx(margin(posterior, [3, 0]))
        assert solution.marginals(evidence, do=do)[0].values == pytest.approx(margin(posterior, [0]))
        assert solution.posteriors(cases, do=do)[0].values[0] == pytest.approx(margin(posterior, [0]))
        assert solution.probability(evidence, do=do) == pytest.approx(seen.sum())
        assert solution.log_probabilities(cases, do=do)[0] == pytest.approx(np.log(seen.sum()))
        assert solution.peak_probability(None, evidence, do=do) == pytest.approx(posterior.max())
        assert solution.most_probable(None, evidence, do=do) == {v: best[v] for v in range(4) if v not in do}
        assert tuple(solution.predict(cases, do=do).iloc[0]) == best
        drawn = solution.sample(4000, evidence, do=do, seed=0)
        assert (drawn[2] == do[2]).all()
        assert np.bincount(drawn[0]) / 4000 == pytest.approx(margin(posterior, [0]), abs=0.03)
    assert solution.query(3, do={}).values == pytest.approx(margin(brute.network_joint(pdg), [3]))


def test_setting_a_state_that_never_occurs():
    pdg = pb.PDG()
    pdg.add_variable("Valve", ["open", "shut"])
    pdg.add_variable("Flow", ["high", "low"])
    pdg.add_arc("Valve", [1, 0])
    pdg.add_arc("Flow", [[0.9, 0.1], [0.05, 0.95]], given="Valve")
    solution = pb.solve(pdg)
    assert solution.query("Flow", do={"Valve": "shut"})["low"] == pytest.approx(0.95)
    with pytest.raises(pb.ImpossibleEvidenceError, match=r"under do\(Valve='shut'\)"):
        solution.query("Flow", {"Valve": "open"}, do={"Valve": "shut"})
    with pytest.raises(pb.UnknownStateError, match="closed"):
        solution.query("Flow", do={"Valve": "closed"})
    with pytest.raises(pb.ModelError, match="intervention must be a mapping"):
        solution.query("Flow", do="Valve")


def test_a_compromise_has_no_arrows_to_cut():
    believed = network()
    believed.believe({3: 0}, 0.5)
    factor = pb.Table((pb.Variable(2, range(2)), pb.Variable(3, range(2))), np.array([[1.0, 2], [3, 4]]))
    undirected = pb.FactorModel(kind="markov_network", variables=factor.axes, factors=(factor,), edges=((2, 3),))
    for pdg in believed, pb.merge({"a": network(0), "b": network(1)}), pb.to_pdg(undirected):
        with pytest.raises(pb.ModelError, match="revise"):
            pb.solve(pdg, 1).query(3, do={2: 0})
