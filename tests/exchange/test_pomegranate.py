"""pomegranate's models, in and out."""

import itertools
import sys

import networkx as nx
import numpy as np
import pytest
import torch
from pomegranate.bayesian_network import BayesianNetwork
from pomegranate.distributions import Categorical, ConditionalCategorical, JointCategorical, Normal
from pomegranate.factor_graph import FactorGraph

import pdg_bridge as pb
import pdg_pomegranate
from tests.exchange.models import NAMES, cases, loop, product, rivals

SHAPE = (2, 4, 3)


def bayesian_network():
    """The child comes first, and its parents' edges are added in reverse order."""
    child = ConditionalCategorical([np.random.default_rng(0).dirichlet([1, 1], (3, 4)).tolist()])
    four, three = Categorical([[0.1, 0.2, 0.3, 0.4]]), Categorical([[0.6, 0.3, 0.1]])
    return BayesianNetwork([child, four, three], [(three, child), (four, child)])


def factor_graph():
    rng = np.random.default_rng(1)
    marginals = [Categorical(rng.dirichlet(np.ones(size), 1)) for size in SHAPE]
    pair = JointCategorical(rng.dirichlet(np.ones(6)).reshape(3, 2))
    single = Categorical(rng.dirichlet(np.ones(4), 1))
    return FactorGraph([pair, single], marginals, [(marginals[2], pair), (marginals[0], pair), (marginals[1], single)])


def probabilities(model, shape):
    return model.probability(torch.tensor(cases(shape))).numpy().reshape(shape)


@pytest.mark.parametrize(
    ("build", "export"), [(bayesian_network, "to_bayesian_network"), (factor_graph, "to_factor_graph")]
)
def test_models_come_in_and_go_back(build, export):
    model = build()
    theirs = probabilities(model, SHAPE)
    pdg = pb.to_pdg(model)
    np.testing.assert_allclose(pb.solve(pdg).query([0, 1, 2]).values, theirs / theirs.sum(), rtol=1e-5)
    back = getattr(pdg_pomegranate, export)(pdg)
    np.testing.assert_allclose(probabilities(back, SHAPE), theirs, rtol=1e-5)
    assert [table.variables for table in pb.to_pdg(back).origin.factors] == [t.variables for t in pdg.origin.factors]


def test_a_fitted_network():
    data = np.random.default_rng(0).integers(0, SHAPE, (200, 3))
    model = BayesianNetwork(structure=[(), (0,), (1, 0)]).fit(data)
    np.testing.assert_allclose(pb.solve(pb.to_pdg(model)).query([0, 1, 2]).values, probabilities(model, SHAPE), 1e-5)


def test_names_and_states():
    pdg = pb.to_pdg(bayesian_network(), names=["y", "f", "t"], states={"t": ["lo", "mid", "hi"]})
    assert pdg.arcs[0].given == ("t", "f")
    assert pb.solve(pdg).query(["t"])["hi"] == pytest.approx(0.1)
    assert pb.to_pdg(bayesian_network(), states=[["n", "y"], range(4), range(3)]).variables[0].states == ("n", "y")


def test_a_compromise_exports_exactly():
    solution = pb.solve(rivals(), 0.4)
    joint = solution.query(NAMES).values
    model = pdg_pomegranate.to_bayesian_network(solution)
    np.testing.assert_allclose(probabilities(model, joint.shape), joint, rtol=1e-5)
    graph = pdg_pomegranate.to_factor_graph(solution)
    scaled = probabilities(graph, joint.shape)
    np.testing.assert_allclose(scaled / scaled.sum(), joint, rtol=1e-5)


@pytest.mark.filterwarnings("ignore:.*MaskedTensor")
def test_their_inference_runs_on_an_exported_chain():
    solution = pb.solve(rivals(), 0.4)
    model = pdg_pomegranate.to_bayesian_network(solution, structure="left")
    unseen = torch.masked.MaskedTensor(torch.zeros(1, 4, dtype=torch.int64), torch.zeros(1, 4, dtype=torch.bool))
    for name, marginal in zip(NAMES, model.predict_proba(unseen), strict=True):
        np.testing.assert_allclose(marginal[0], solution.query([name]).values, atol=1e-5)


def test_columns_follow_the_pdg_whatever_the_order_of_the_structure():
    solution = pb.solve(rivals(), 0.4)
    complete = nx.DiGraph(itertools.combinations(reversed(NAMES), 2))
    joint = solution.query(NAMES).values
    model = pdg_pomegranate.to_bayesian_network(solution, structure=complete)
    np.testing.assert_allclose(probabilities(model, joint.shape), joint, rtol=1e-5)


def test_an_export_can_be_fitted_again():
    data = torch.tensor(np.random.default_rng(0).integers(0, SHAPE, (200, 3)))
    ours = pdg_pomegranate.to_bayesian_network(bayesian_network()).fit(data)
    np.testing.assert_allclose(probabilities(ours, SHAPE), probabilities(bayesian_network().fit(data), SHAPE), 1e-5)


def test_a_probability_too_small_for_single_precision_does_not_become_a_veto():
    pdg = pb.PDG()
    pdg.add_variable("X", range(3))
    pdg.add_arc("X", [1, 1e-60, 0])
    assert (pdg_pomegranate.to_bayesian_network(pdg).distributions[0].probs > 0).tolist() == [[True, True, False]]


def test_from_one_library_to_the_other():
    joint = product(loop())
    np.testing.assert_allclose(
        probabilities(pdg_pomegranate.to_bayesian_network(loop()), joint.shape), joint / joint.sum(), rtol=1e-5
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"names": ["a"]}, "one name for each"),
        ({"names": ["a", "a", "b"]}, "'a'"),
        ({"states": {0: ["only"]}}, "Give it 2"),
        ({"states": {"z": [0]}}, "'z'"),
        ({"name": []}, "no option 'name'"),
    ],
)
def test_bad_names_are_refused(options, message):
    with pytest.raises(pb.ModelError, match=message):
        pb.to_pdg(bayesian_network(), **options)


def test_bad_models_are_refused():
    with pytest.raises(pb.UnsupportedModelError, match="Normal"):
        pb.to_pdg(Normal())
    with pytest.raises(pb.ModelError, match="no distributions"):
        pb.to_pdg(BayesianNetwork())
    child, four, three = bayesian_network().distributions
    with pytest.raises(pb.ModelError, match="order of the axes"):
        pb.to_pdg(BayesianNetwork([child, four, three], [(four, child), (three, child)]))


def test_without_pomegranate_the_error_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pomegranate", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[pomegranate\]"'):
        from pdg_pomegranate import Predictor  # noqa: F401


def test_one_distribution_object_for_two_variables_is_named():
    root, other, child = (
        Categorical([[0.3, 0.7]]),
        Categorical([[0.5, 0.5]]),
        ConditionalCategorical([[[1, 0], [0, 1.0]]]),
    )
    with pytest.raises(pb.ModelError, match="Distributions 2 and 3 are the same object"):
        pb.to_pdg(BayesianNetwork([root, other, child, child], [(root, child), (other, child)]))
    with pytest.raises(pb.ModelError, match="Distributions 0 and 1 are the same object"):
        pb.to_pdg(BayesianNetwork([root, root, child], [(root, child)]))
    with pytest.raises(pb.ModelError, match="two edges to one variable"):
        pb.to_pdg(BayesianNetwork([root, child], [(root, child)] * 2))
    assert len(pb.to_pdg(BayesianNetwork([root, root])).arcs) == 2
