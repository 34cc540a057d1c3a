"""The four laws of merging and the Markov property, on seeded networks, against their full joint tables."""

import numpy as np
import pytest

import pdg_bridge as pb
from tests.merging.models import conditional, network, random_network
from tests.support import brute
from tests.support.oracle import FullJoint

GROUPS = {"s0": "low", "s1": "high", "s2": "low", "s3": "high"}

every_gamma = pytest.mark.parametrize("gamma", ["0+", 0.1, 1, 2.5])
every_seed = pytest.mark.parametrize("seed", range(4))


def assert_agreed(pdg, gamma, names, joint):
    solution = pb.solve(pdg, gamma)
    assert solution.inconsistency == pytest.approx(0, abs=1e-6)
    np.testing.assert_allclose(solution.query(list(names)).values, joint, atol=1e-5)


def coarsening(fine, name):
    """Return the network that a team with only the GROUPS of one variable would fit, on the same graph."""
    names = list(fine.variables)
    groups = np.array([[group == coarse for coarse in ("low", "high")] for group in GROUPS.values()], dtype=float)
    axis = names.index(name)
    joint = np.moveaxis(np.moveaxis(brute.network_joint(fine), axis, -1) @ groups, -1, axis)
    coarse = pb.PDG()
    for variable in fine.variables.values():
        coarse.add_variable(variable.name, ["low", "high"] if variable.name == name else variable.states)
    for arc in fine.arcs:
        coarse.add_arc(arc.targets, conditional(joint, names, arc.targets[0], arc.given), arc.given)
    return coarse


@every_gamma
@every_seed
def test_a_model_alone_is_itself(seed, gamma):
    model = random_network(seed)
    assert_agreed(pb.merge({"only": model}), gamma, model.variables, brute.network_joint(model))


@every_gamma
@every_seed
def test_merging_a_model_with_itself_changes_nothing(seed, gamma):
    model = random_network(seed)
    twice = pb.merge({"a": model, "b": model}, beta={"b": 3.0})
    assert_agreed(twice, gamma, model.variables, brute.network_joint(model))
    assert_agreed(pb.merge({"twice": twice, "c": model}), gamma, model.variables, brute.network_joint(model))


@every_gamma
@every_seed
def test_a_belief_already_held_changes_nothing(seed, gamma):
    model = random_network(seed)
    names, joint = list(model.variables), brute.network_joint(model)
    row = int(brute.marginal(joint, names, ["E"]).argmax())
    pdg = pb.merge({"model": model})
    pdg.believe("C", brute.marginal(joint, names, ["C"]))
    pdg.believe({"B": "s1"}, conditional(joint, names, "B", ["E"])[row, 1], given={"E": f"s{row}"}, beta=2.0)
    assert_agreed(pb.merge({"with beliefs": pdg}), gamma, names, joint)


@every_gamma
@every_seed
def test_two_links_make_a_chain(seed, gamma):
    sizes = {"X": 2, "Y": 3, "Z": 4}
    chain = network(np.random.default_rng(seed), {"X": [], "Y": ["X"], "Z": ["Y"]}, sizes, zeros=0.2 * (seed % 2))
    joint = brute.network_joint(chain)
    first, second = pb.PDG(), pb.PDG()
    for pdg, (a, b) in ((first, "XY"), (second, "YZ")):
        for name in (a, b):
            pdg.add_variable(name, chain.variables[name].states)
        pdg.add_arc(a, brute.marginal(joint, "XYZ", a))
        pdg.add_arc(b, conditional(joint, "XYZ", b, [a]), a)
    assert_agreed(pb.merge({"first": first, "second": second}), gamma, "XYZ", joint)


@every_gamma
@every_seed
def test_a_fine_model_and_its_own_coarsening_agree(seed, gamma):
    fine = random_network(seed)
    names, joint = ["A", "B", "C_fine", "D", "E"], brute.network_joint(fine)
    states = {"fine": {"C": GROUPS}}
    assert_agreed(pb.merge({"fine": fine}, states=states), gamma, names, joint)
    assert_agreed(pb.merge({"fine": fine, "coarse": coarsening(fine, "C")}, states=states), gamma, names, joint)
    twice = pb.merge({"fine": fine, "again": fine}, states={**states, "again": {"C": GROUPS}})
    assert_agreed(twice, gamma, names, joint)


@every_gamma
@every_seed
def test_a_coarse_link_and_a_fine_link_make_a_chain(seed, gamma):
    rng = np.random.default_rng(seed)
    first = network(rng, {"X": [], "Y": ["X"]}, {"X": 3, "Y": 2})
    xy = brute.network_joint(first)
    split = np.array([[0.3, 0, 0.7, 0], [0, 0.6, 0, 0.4]])  # P(fine | coarse)
    z = rng.dirichlet([2, 2, 2], 4)
    second = pb.PDG()
    second.add_variable("Y", list(GROUPS))
    second.add_variable("Z", range(3))
    second.add_arc("Y", xy.sum(axis=0) @ split)
    second.add_arc("Z", z, "Y")
    states = {"first": {"Y": {"s0": "low", "s1": "high"}}, "second": {"Y": GROUPS}}
    merged = pb.merge({"first": first, "second": second}, states=states)
    assert_agreed(merged, gamma, ["X", "Y", "Y_second", "Z"], np.einsum("xy,yf,fz->xyfz", xy, split, z))


@pytest.mark.parametrize("gamma", ["0+", 0.1, 1])
def test_removing_the_fine_source_leaves_the_coarse_one_as_it_was(gamma):
    fine, coarse = random_network(0), coarsening(random_network(2), "C")
    uneven = {"s0": "low", "s1": "high", "s2": "high", "s3": "high"}
    merged = pb.merge({"coarse": coarse, "fine": fine}, states={"fine": {"C": uneven}})
    merged.remove_source("fine")
    assert [arc.alpha for arc in merged.arcs] == [1.0] * 5
    np.testing.assert_allclose(
        pb.solve(merged, gamma).query(list("ABCDE")).values, brute.network_joint(coarse), atol=1e-6
    )


@pytest.mark.parametrize("gamma", ["0+", 0.1, 1])
@every_seed
def test_the_sides_of_a_union_are_independent_given_what_they_share(seed, gamma):
    rng = np.random.default_rng(seed)
    sizes = {"L": 3, "M": 2, "S": 2, "T": 3, "R": 4}
    left = network(rng, {"L": [], "M": ["L"], "S": ["L"], "T": ["S", "M"]}, sizes)
    right = network(rng, {"T": [], "R": ["T"], "S": ["R", "T"]}, sizes)
    union = left + right
    compromise = pb.solve(union, gamma).query(list("LMSTR")).values
    assert union.oinc(compromise) > 1e-3

    joint = compromise.reshape(6, 6, 4)  # the left side, the shared variables, the right side
    markov = joint.sum(axis=2)[:, :, None] * joint.sum(axis=0) / joint.sum(axis=(0, 2))[:, None]
    np.testing.assert_allclose(joint, markov, atol=1e-9)
    sides = joint.sum(axis=1)
    assert np.abs(sides - np.outer(sides.sum(axis=1), sides.sum(axis=0))).max() > 1e-4

    # A clique tree builds the independence in, so also compare with a search over all joint tables, which does not.
    # A gamma of 1e-4 stands in for 0+, at an error of the same order.
    free = FullJoint(union).minimise(1e-4 if gamma == "0+" else gamma)
    np.testing.assert_allclose(compromise, free, atol=1e-3 if gamma == "0+" else 1e-5)
