import math

import numpy as np
import pytest

import pdg_bridge as pb
from tests.support import generate
from tests.support.oracle import FullJoint


@pytest.fixture
def pdg():
    pdg = pb.PDG()
    pdg.add_variable("Smoker", ["yes", "no"])
    pdg.add_variable("Stage", [0, 1, 2])
    pdg.add_arc(["Smoker"], [0.3, 0.7], source="clinic")
    return pdg


ROWS = [[0.2, 0.3, 0.5], [0.1, 0.1, 0.8]]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda g: g.add_arc(["Stage"], np.transpose(ROWS), ["Smoker"]), ["P(Stage | Smoker)", "(3, 2)", "(2, 3)"]),
        (lambda g: g.add_arc(["Stage"], [[1.1, -0.1, 0], ROWS[1]], ["Smoker"]), ["Smoker='yes', Stage=1", "-0.1"]),
        (lambda g: g.add_arc(["Smoker"], [math.nan, 1], source="lab"), ["'lab'", "Smoker='yes'", "nan"]),
        (lambda g: g.add_arc(["Smoker"], [math.inf, 1]), ["Smoker='yes'", "inf"]),
        (lambda g: g.add_arc(["Stage"], [ROWS[0], [0.5, 0.2, 0.2]], ["Smoker"]), ["Smoker='no'", "0.9", "Normalise"]),
        (lambda g: g.add_arc(["Stage"], [ROWS[0], [1]], ["Smoker"]), ["rectangular"]),
        (lambda g: g.add_arc(["Smoker"], ["a", "b"]), ["real numbers"]),
        (lambda g: g.add_arc(["Smoker"], [0.5 + 1j, 0.5]), ["real numbers"]),
        (lambda g: g.add_arc(["smoker"], [0.5, 0.5]), ["Did you mean 'Smoker'?"]),
        (lambda g: g.add_arc(["Smoker"], np.eye(2), ["Smoker"]), ["'Smoker' is on both ends"]),
        (lambda g: g.add_arc(["Smoker", "Smoker"], np.eye(2) / 2), ["listed twice"]),
        (lambda g: g.add_arc([], 1.0), ["at least one target"]),
        (lambda g: g.add_arc(["Smoker"], [0.5, 0.5], beta=-1), ["P(Smoker)", "beta is -1"]),
        (lambda g: g.add_arc(["Smoker"], [0.5, 0.5], alpha=math.inf), ["alpha is inf"]),
        (lambda g: g.add_arc(["Smoker"], [0.5, 0.5], source=["a"]), ["not hashable"]),
        (lambda g: g.add_variable("Smoker", ["no", "yes"]), ["already has the states"]),
        (lambda g: g.add_variable("New", ["a", "a"]), ["'a' twice"]),
        (lambda g: g.add_variable("New", "ab"), ["ordered list"]),
        (lambda g: g.add_variable("New", []), ["no states"]),
        (lambda g: g.believe({"Stage": "0"}, 0.1), ["0 (int), not '0' (str)"]),
        (lambda g: g.believe({"Smoker": "Yes"}, 0.1), ["Did you mean 'yes'?"]),
        (lambda g: g.believe({"Smoker": "yes"}, 12), ["probability is 12"]),
        (lambda g: g.believe("Smoker", 0.1), ["believe({'Smoker': 'yes'}, 0.1)"]),
        (lambda g: g.believe("Stage", {0: 0.7, 1: 0.6}), ["sum to 1.3"]),
        (lambda g: g.believe("Stage", [0.1, 0.1, 0.1]), ["sum to 0.3"]),
        (lambda g: g.believe({"Stage": 0}, 0.1, given=["Smoker"]), ["must map variables to states"]),
        (lambda g: g.remove_source("clinik"), ["Did you mean 'clinic'?"]),
        (lambda g: g.reweight_source("clinic", alpha=2, beta=-1), ["beta is -1"]),
        (lambda g: pb.solve(g, gamma=-0.1), ["gamma is -0.1"]),
        (lambda g: pb.solve(g, gamma=math.nan), ["gamma is nan"]),
        (lambda g: pb.solve(g, method="newtno"), ["Did you mean 'newton'?"]),
        (lambda g: pb.solve(g, solver="SCS"), ["method='conic'"]),
        (lambda g: pb.solve(g, method="conic", solver="nope"), ["not installed", "CLARABEL"]),
        (lambda g: pb.solve(g.arcs), ["to_pdg"]),
    ],
)
def test_bad_input_is_named_and_changes_nothing(pdg, change, words):
    before = dict(pdg.variables), pdg.arcs
    with pytest.raises(pb.ModelError) as caught:
        change(pdg)
    assert all(word in str(caught.value) for word in words), caught.value
    assert (dict(pdg.variables), pdg.arcs) == before


def test_a_table_is_copied_renormalised_and_read_only(pdg):
    table = np.array([0.5, 0.495])
    arc = pdg.add_arc("Smoker", table)
    table[0] = 9
    assert arc.table == pytest.approx(np.array([0.5, 0.495]) / 0.995)
    with pytest.raises(ValueError, match="read-only"):
        arc.table[0] = 1


def test_names_may_be_any_hashable_values():
    pdg = pb.PDG()
    pdg.add_variable(("t", 0), [None, (1, 2)])
    pdg.add_variable(7, [True, False])
    pdg.add_arc(("t", 0), [0.25, 0.75])
    pdg.add_arc(7, [[0.2, 0.8], [0.6, 0.4]], given=[("t", 0)])
    assert pb.solve(pdg).query([("t", 0)], {7: True})[(1, 2)] == pytest.approx(0.9)


def test_arcs_and_sources_can_be_reweighted_and_removed(pdg):
    rival = pdg.add_arc("Smoker", [0.6, 0.4], source="survey")
    rival = pdg.reweight_arc(rival, beta=3)
    pdg.scale_source("survey", 2)
    pdg.reweight_source("clinic", alpha=0.5)
    assert [(arc.alpha, arc.beta) for arc in pdg.arcs] == [(0.5, 1), (1, 6)]
    with pytest.raises(pb.ModelError, match="reweighted since"):
        pdg.remove_arc(rival)
    pdg.remove_source("clinic")
    assert pdg.sources == ("survey",)
    pdg.remove_arc(pdg.arcs[0])
    assert (pdg.arcs, list(pdg.variables)) == ((), ["Smoker", "Stage"])


def test_a_union_matches_states_by_name_and_changes_no_weight(pdg):
    other = pb.PDG()
    other.add_variable("Smoker", ["no", "yes"])
    other.add_arc("Smoker", [0.9, 0.1], beta=2)
    union = pdg + other
    assert [(arc.table.tolist(), arc.alpha, arc.beta) for arc in union.arcs] == [([0.3, 0.7], 1, 1), ([0.1, 0.9], 1, 2)]
    assert len(pdg.arcs) == len(other.arcs) == 1
    other.add_variable("Stage", [0, 1])
    with pytest.raises(pb.AlignmentError, match="Stage"):
        pdg + other


@pytest.mark.parametrize("seed", [2, 4, 7, 8])
def test_scores_match_enumeration(seed):
    pdg = generate.small(seed)
    full = FullJoint(pdg)
    joint = np.random.default_rng(seed).random(full.allowed.shape) * full.allowed
    joint = (joint / joint.sum()).reshape(full.shape)
    assert pdg.oinc(joint) == pytest.approx(full.score(joint, 0)[0])
    assert pdg.score(joint, 0.7) == pytest.approx(full.score(joint, 0.7)[0])
    reversed_axes = pb.Table(tuple(pdg.variables.values())[::-1], joint.T)
    assert pdg.sinc(reversed_axes) == pytest.approx(full.score(joint, 1)[0] - full.score(joint, 0)[0])


def test_a_broken_hard_arc_or_zero_scores_infinity(pdg):
    uniform = np.full((2, 3), 1 / 6)
    pdg.believe({"Stage": 0}, 1 / 3, beta=math.inf)
    assert pdg.oinc(uniform) == pytest.approx(0.5 * math.log(0.25 / 0.21))
    for belief in [{"probability": 0.5, "beta": math.inf}, {"probability": 0}]:
        broken = pdg.copy()
        broken.believe({"Stage": 1}, **belief)
        assert broken.oinc(uniform) == math.inf


def test_a_table_is_indexed_by_state(pdg):
    pdg.add_arc("Stage", ROWS, "Smoker")
    table = pb.solve(pdg).query(["Stage", "Smoker"])
    assert table[2, "no"] == table.to_dict()[2, "no"] == table.to_series()[2, "no"] == pytest.approx(0.56)
    assert str(table).splitlines()[:2] == ["Stage  Smoker  probability", "0      yes     0.06"]
    with pytest.raises(pb.ModelError, match="one state for each"):
        table[2]


def test_numpy_scalars_find_plain_names_beside_tuples():
    pdg = pb.PDG()
    pdg.add_variable((0, 1), [(0,), (0, 1), 0])
    pdg.add_variable(1, range(2))
    arc = pdg.believe({(0, 1): np.int64(0)}, 0.25, {np.int64(1): np.int64(1)})
    assert type(arc.given[0]) is int
    assert arc.table[1, 2] == 0.25
