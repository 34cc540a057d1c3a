"""Beliefs about events, ranges and comparisons: what they cost, what is refused, and what carries them."""

import copy
import itertools
import math
import pickle

import numpy as np
import pytest
from scipy.special import rel_entr

import pdg_bridge as pb
from pdg_bridge._model.arc import entries

STATES = {"Stage": ["I", "II", "III"], "Age": ["young", "middle", "old"], "Smoker": ["yes", "no"]}
GROUPS = {"given": {"Smoker": "yes"}, "against": {"Smoker": "no"}}


def empty(states=STATES):
    pdg = pb.PDG()
    for name, values in states.items():
        pdg.add_variable(name, values)
    return pdg


def joint(seed):
    return np.random.default_rng(seed).dirichlet(np.ones(18)).reshape(3, 3, 2)


def mass(mu, *events):
    """Add up the joint states in which all the events hold, one state at a time."""
    total = 0.0
    for states, p in zip(itertools.product(*STATES.values()), mu.flat, strict=True):
        case = dict(zip(STATES, states, strict=True))
        total += p * all(case[k] == v if isinstance(v, str) else case[k] in v for e in events for k, v in e.items())
    return total


def cost(mu, about, given, p):
    weight = mass(mu, given)
    q = mass(mu, about, given) / weight
    return weight * (rel_entr(q, p) + rel_entr(1 - q, 1 - p))


def of_every_kind():
    pdg = empty()
    pdg.believe({"Stage": ["II", "III"]}, 0.4, {"Age": {"middle", "old"}}, cases=30, source="a")
    pdg.believe({"Stage": "I"}, between=(0.8, 0.9), given={"Smoker": "no"}, beta=2, source="a")
    pdg.believe("Stage", {"I": 0.7}, {"Age": ["young", "old"]}, source="b")
    pdg.compare({"Stage": "III"}, **GROUPS, risk_ratio=(3, 4), cases=20, source="b")
    pdg.compare({"Age": "old"}, **GROUPS, odds_ratio=2.5, interval=(1.6, 3.9), source="c")
    return pdg


EVENTS = [
    ({"Stage": ["II", "III"]}, {}),
    ({"Stage": "I"}, {"Age": ("middle", "old")}),
    ({"Stage": {"I", "III"}, "Smoker": "yes"}, {"Age": "old"}),
    ({"Stage": "III"}, {"Stage": ["II", "III"], "Smoker": "no"}),
]


@pytest.mark.parametrize(("about", "given"), EVENTS)
@pytest.mark.parametrize("seed", range(3))
def test_an_event_costs_its_divergence_and_a_range_its_nearest_member(about, given, seed):
    point, ranged, mu = empty(), empty(), joint(seed)
    point.believe(about, 0.4, given, beta=3)
    ranged.believe(about, given=given, between=(0.35, 0.6), beta=3)
    assert point.oinc(mu) == pytest.approx(3 * cost(mu, about, given, 0.4))
    assert ranged.oinc(mu) == pytest.approx(3 * cost(mu, about, given, np.linspace(0.35, 0.6, 5001)).min(), abs=1e-7)


def test_a_distribution_under_a_set_of_states_is_one_row():
    pdg, mu, given = empty(), joint(0), {"Age": ["young", "old"]}
    pdg.believe("Stage", [0.5, 0.3, 0.2], given)
    masses = np.array([mass(mu, {"Stage": state}, given) for state in STATES["Stage"]])
    assert pdg.oinc(mu) == pytest.approx(rel_entr(masses, masses.sum() * np.array([0.5, 0.3, 0.2])).sum())


@pytest.mark.parametrize("kind", ["odds_ratio", "risk_ratio"])
@pytest.mark.parametrize("ratio", [0.3, 2.0, (0, 0.5), (0.5, 2), (3, math.inf)])
@pytest.mark.parametrize("seed", range(2))
def test_a_comparison_costs_its_nearest_pair(kind, ratio, seed):
    pdg, mu, about = empty(), joint(seed), {"Stage": ["II", "III"]}
    pdg.compare(about, **GROUPS, **{kind: ratio}, beta=2)
    low, high = np.clip(np.broadcast_to(ratio, 2), 1e-3, 1e3)
    q, r = np.linspace(1e-6, 1 - 1e-6, 2001)[:, None], np.geomspace(low, high, 201)
    p = np.minimum(r * q, 1) if kind == "risk_ratio" else r * q / (1 - q + r * q)
    least = (cost(mu, about, GROUPS["given"], p) + cost(mu, about, GROUPS["against"], q)).min()
    assert pdg.oinc(mu) == pytest.approx(2 * least, abs=1e-5)


def test_hard_ranges_and_comparisons_cost_nothing_or_everything():
    mu = joint(0)
    first, second = (mass(mu, {"Stage": "I"}, group) / mass(mu, group) for group in GROUPS.values())
    for between, want in [((first - 0.01, 1), 0), ((first + 0.01, 1), math.inf)]:
        pdg = empty()
        pdg.believe({"Stage": "I"}, given=GROUPS["given"], between=between, beta=math.inf)
        assert pdg.oinc(mu) == want
    for ratio, want in [(first / second, 0), (1.01 * first / second, math.inf)]:
        pdg = empty()
        pdg.compare({"Stage": "I"}, **GROUPS, risk_ratio=ratio, beta=math.inf)
        assert pdg.oinc(mu) == want


def test_a_published_interval_gives_the_standard_error():
    """Woolf's interval for a table with the counts 30, 70, 15 and 85."""
    ratio, error = 30 * 85 / (70 * 15), math.sqrt(1 / 30 + 1 / 70 + 1 / 15 + 1 / 85)
    interval = (ratio * math.exp(-1.96 * error), ratio * math.exp(1.96 * error))
    study = empty().compare({"Stage": "I"}, **GROUPS, odds_ratio=ratio, interval=interval)
    assert study.standard_error == pytest.approx(error, rel=1e-4)


def test_a_tuple_that_is_a_state_means_that_state():
    pdg = empty({"Cell": [(0, 1), 0, 1]})
    assert entries(pdg.believe({"Cell": (0, 1)}, 0.3)).of_cell.tolist() == [0, 1, 1]
    assert entries(pdg.believe({"Cell": [0, 1]}, 0.3)).of_cell.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"between": (0.3, 0.1)}, r"P\(Stage=I\) from 'ann'.*upside down"),
        ({"between": (10, 30)}, "each from 0 to 1"),
        ({"between": (0.1, math.nan)}, "two numbers"),
        ({"between": 0.3}, "two numbers"),
        ({"probability": (0.1, 0.3)}, "use `between="),
        ({"probability": 0.2, "between": (0.1, 0.3)}, "either a probability or a range"),
        ({}, "either a probability or a range"),
        ({"about": "Stage", "between": (0.1, 0.3)}, "name the state"),
        ({"about": {"Stage": []}, "probability": 0.2}, "'ann'.*event is empty"),
        ({"about": {}, "probability": 0.2}, "event is empty"),
        ({"given": {"Age": set()}, "probability": 0.2}, "event is empty"),
        ({"given": {"Stage": ["II", "III"]}, "probability": 0.2}, "event is empty"),
        ({"about": {"Smoker": ["yes", "no"]}, "probability": 0.2}, "certain"),
        ({"about": {"Stage": ["I", "IV"]}, "probability": 0.2}, "'ann'.*no state 'IV'"),
        ({"probability": 0.2, "cases": -5}, "cases is -5"),
        ({"probability": 0.2, "cases": math.inf}, "make beta infinite"),
        ({"probability": 0.2, "beta": -1}, "beta is -1"),
    ],
)
def test_a_bad_belief_is_named_and_changes_nothing(options, words):
    pdg = empty()
    with pytest.raises(pb.ModelError, match=words):
        pdg.believe(**{"about": {"Stage": "I"}, "source": "ann", **options})
    assert not pdg.arcs


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"against": {"Smoker": "yes"}}, "same group"),
        ({"against": "no"}, "`against` must map"),
        ({"about": {"Smoker": "yes"}}, "certain"),
        ({"odds_ratio": (4, 2)}, "upside down"),
        ({"odds_ratio": 0}, "above 0"),
        ({"risk_ratio": -2}, "above 0"),
        ({"risk_ratio": math.nan}, "above 0"),
        ({"odds_ratio": 2, "risk_ratio": 2}, "not both"),
        ({"interval": (1, 3)}, "needs its estimate"),
        ({"odds_ratio": 5, "interval": (1, 3)}, "outside its interval"),
        ({"odds_ratio": 2, "interval": (0, 3)}, "above 0"),
        ({"odds_ratio": 2, "interval": (1, 3), "cases": 10}, "leave out `cases`"),
        ({"cases": 0}, "cases is 0"),
    ],
)
def test_a_bad_comparison_is_named_and_changes_nothing(options, words):
    pdg = empty()
    with pytest.raises(pb.ModelError, match=f"'ann'.*{words}"):
        pdg.compare(**{"about": {"Stage": "I"}, **GROUPS, "source": "ann", **options})
    assert not pdg.comparisons


def test_a_statement_over_too_many_variables_is_refused():
    pdg, case = empty(dict.fromkeys(range(80), (0, 1))), dict.fromkeys(range(1, 80), 0)
    with pytest.raises(pb.LimitError, match="79 variables"):
        pdg.believe(case, 0.1)
    with pytest.raises(pb.LimitError, match="80 variables"):
        pdg.believe(0, [0.5, 0.5], case)
    with pytest.raises(pb.LimitError, match="80 variables"):
        pdg.compare(case, {0: 0}, {0: 1})


@pytest.mark.parametrize("twin", [pb.PDG.copy, copy.deepcopy, lambda pdg: pickle.loads(pickle.dumps(pdg))])
def test_copies_hold_every_kind(twin):
    pdg = of_every_kind()
    pdg.add_variable("Age", STATES["Age"], label="Age band", position=(3, 4))
    other = twin(pdg)
    assert (repr(other.arcs), repr(other.comparisons)) == (repr(pdg.arcs), repr(pdg.comparisons))
    assert other.oinc(joint(0)) == pdg.oinc(joint(0))
    assert (other.variables["Age"].label, other.variables["Age"].position) == ("Age band", (3, 4))
    assert not any(arc.table.flags.writeable for arc in other.arcs)


def test_a_union_matches_events_by_the_names_of_states():
    pdg, backwards = of_every_kind(), empty({name: states[::-1] for name, states in STATES.items()})
    assert (backwards + pdg).oinc(joint(1)[::-1, ::-1, ::-1]) == pytest.approx(pdg.oinc(joint(1)))


def test_sources_cover_their_comparisons():
    pdg = of_every_kind()
    assert pdg.sources == ("a", "b", "c")
    pdg.scale_source("b", 3)
    pdg.reweight_source("b", cases=7)
    assert [(each.beta, each.cases) for each in (pdg.arcs[2], pdg.comparisons[0])] == [(3, 7)] * 2
    pdg.remove_source("b")
    pdg.remove_comparison(pdg.comparisons[0])
    assert pdg.sources == ("a",)


def test_a_notebook_shows_the_statements_as_text():
    pdg = of_every_kind()
    pdg.believe({"Smoker": "yes"}, 0.2, source="<script>")
    page = pdg._repr_html_()
    assert "P(Stage=I | Smoker=no) between 0.8 and 0.9" in page
    assert "odds ratio 2.5 (95% interval 1.6 to 3.9)" in page
    assert "<script>" not in page


@pytest.mark.parametrize("options", [{"label": 3}, {"position": (1, math.nan)}, {"state_labels": ["one"]}])
def test_display_fields_are_checked(options):
    with pytest.raises(pb.ModelError, match=next(iter(options))):
        pb.Variable("X", [0, 1], **options)
