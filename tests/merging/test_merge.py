"""Sources' names, confidences, shared alpha and smoothing."""

import math

import numpy as np
import pytest

import pdg_bridge as pb
from tests.merging.models import contents, examples, prior, random_network
from tests.support import standard


def coin(p, **options):
    return prior("X", ["h", "t"], [p, 1 - p], **options)


def test_two_priors_pool_geometrically_by_their_betas():
    solution = pb.solve(pb.merge({"a": coin(0.2), "b": coin(0.7, beta=1.5)}, beta={"b": 2.0}))
    pooled = np.array([0.2, 0.8]) ** 0.25 * np.array([0.7, 0.3]) ** 0.75
    assert solution.inconsistency == pytest.approx(-4 * math.log(pooled.sum()))
    np.testing.assert_allclose(solution.query("X").values, pooled / pooled.sum(), atol=1e-6)


def test_alpha_is_shared_in_the_example_networks():
    merged = pb.merge(examples())
    alphas = {(arc.source, *arc.targets): arc.alpha for arc in merged.arcs}
    assert alphas == {
        **{("clinic", "Smoker"): 0, ("clinic", "Cancer"): 0.5, ("clinic", "Xray"): 0.5, ("clinic", "Cough"): 1},
        **{("registry", "Age"): 1, ("registry", "Smoker"): 1, ("registry", "Cancer"): 0.5, ("registry", "Xray"): 0.5},
    }


def test_a_pgmpy_network_is_a_source():
    asia = standard.network("asia")
    merged = pb.merge({"a": asia, "b": pb.to_pdg(asia)})
    assert merged.sources == ("a", "b")
    assert pb.solve(merged).query("lung")["yes"] == pytest.approx(0.055, abs=1e-6)


def test_inputs_are_never_changed():
    a, b = random_network(1), random_network(3)
    before = contents(a), contents(b)
    options = {"rename": {"a": {"A": "Z"}}, "states": {"b": {"C": {"s0": "s1"}}, "a": {"C": {"s0": "s1"}}}}
    merged = pb.merge({"a": a, "b": b}, beta={"a": 2}, smoothing=0.1, **options)
    merged.remove_source("a")
    assert (contents(a), contents(b)) == before
    assert not any(arc.table.flags.writeable for arc in merged.arcs)


def test_a_nested_merge_is_the_flat_one():
    a, b, c = map(random_network, (0, 2, 4))
    nested = pb.merge({"both": pb.merge({"a": a, "b": b}), "c": c}, beta={"both": 2, "b": 5})
    assert contents(nested) == contents(pb.merge({"a": a, "b": b, "c": c}, beta={"a": 2, "b": 5}))
    nested.remove_source("b")
    assert contents(nested) == contents(pb.merge({"a": a, "c": c}, beta={"a": 2}))


def test_a_key_names_a_single_source_and_unnamed_arcs():
    model = coin(0.5)
    model.believe({"X": "h"}, 0.1, source="survey")
    assert pb.merge({"a": coin(0.5, source="old"), "b": model}).sources == ("a", "b", "survey")


def test_sources_with_one_name_are_not_pooled():
    inner = pb.merge({"a": coin(0.1), "b": coin(0.2)})
    assert pb.merge({"x": inner, "y": inner}).sources == ("x/a", "x/b", "y/a", "y/b")
    assert pb.merge({"x": inner, "a": coin(0.3)}).sources == ("x/a", "b", "a")
    with pytest.raises(pb.ModelError, match="both be called 'x/a'"):
        pb.merge({"x": inner, "a": coin(0.3), "x/a": coin(0.4)})


def test_latents_follow_their_new_names():
    model = random_network(0)
    model.latents = ["A", "C"]
    merged = pb.merge({"m": model}, rename={"m": {"A": "Z"}}, states={"m": {"C": {"s0": "s1"}}})
    assert merged.latents == {"Z", "C", "C_m"}


def test_smoothing_lifts_a_veto_and_leaves_other_rows_alone():
    sources = {"a": coin(0.0), "b": coin(1.0), "c": coin(0.3)}
    assert pb.solve(pb.merge(sources)).inconsistency == math.inf
    merged = pb.merge(sources, smoothing=0.02)
    np.testing.assert_allclose([arc.table for arc in merged.arcs], [[0.01, 0.99], [0.99, 0.01], [0.3, 0.7]])
    assert pb.solve(merged).inconsistency < math.inf
    assert [arc.table[0] for arc in pb.merge(sources, smoothing={"b": 0.02}).arcs] == [0, 0.99, 0.3]


def test_smoothing_keeps_partial_beliefs_partial_and_hard_arcs_hard():
    pdg = prior("X", range(4), [0, 0, 0.5, 0.5], beta=math.inf, source="rule")
    pdg.believe({"X": 0}, 0.0)
    pdg.believe({"X": 1}, 1.0)
    pdg.believe({"X": 2}, 0.5)
    tables = [arc.table for arc in pb.merge({"m": pdg}, smoothing=0.4).arcs]
    nan = math.nan
    np.testing.assert_allclose(
        tables, [[0, 0, 0.5, 0.5], [0.1, nan, nan, nan], [nan, 0.7, nan, nan], [nan, nan, 0.5, nan]]
    )


def test_smoothing_an_earlier_merge_respects_its_coarse_variables():
    inner = pb.merge({"m": random_network(0)}, states={"m": {"C": {"s0": "s1"}}})
    assert pb.solve(pb.merge({"m": inner}, smoothing=0.1)).inconsistency == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"beta": {"clinc": 2}}, "beta: there is no source 'clinc'. Did you mean 'clinic'"),
        ({"beta": {"clinic": -1}}, "beta for 'clinic' is -1"),
        ({"beta": 2}, "beta is 2. It must be a mapping"),
        ({"smoothing": 1}, "smoothing is 1"),
        ({"smoothing": True}, "smoothing is True"),
        ({"smoothing": {"clinc": 0.1}}, "Did you mean 'clinic'"),
        ({"rename": {"clinc": {}}}, "rename: there is no source 'clinc'"),
        ({"rename": {"clinic": {"a": "Z"}}}, "rename for 'clinic': there is no variable 'a'. Did you mean 'A'"),
        ({"rename": {"clinic": {"A": "B"}}}, "'A', 'B' would all be called 'B'"),
        ({"rename": {"clinic": {"A": []}}}, "not hashable"),
        ({"states": {"A": {"s0": "x"}}}, "states: there is no source 'A'"),
        ({"states": {"clinic": {"a": {}}}}, "there is no variable 'a'"),
        ({"states": {"clinic": {"A": {"S0": "x"}}}}, "there is no state 'S0'. Did you mean 's0'"),
        ({"states": {"clinic": {"A": ["x", "y"]}}}, "It must be a mapping"),
        ({"rename": {"clinic": {"A": "Z"}}, "states": {"clinic": {"A": {}}}}, "Use its new name, 'Z'"),
        ({"rename": {"clinic": {"A": "B_clinic"}}, "states": {"clinic": {"B": {"s0": "s1"}}}}, "that name is taken"),
    ],
)
def test_a_mistake_in_an_option_is_an_error(options, message):
    with pytest.raises(pb.ModelError, match=message):
        pb.merge({"clinic": random_network(0)}, **options)


@pytest.mark.parametrize("sources", [{}, [coin(0.5)], {None: coin(0.5)}])
def test_sources_need_names(sources):
    with pytest.raises(pb.ModelError, match="mapping from names to models"):
        pb.merge(sources)


def test_an_unsupported_model_is_named():
    with pytest.raises(pb.UnsupportedModelError, match="Source 'b'"):
        pb.merge({"a": coin(0.5), "b": 7})
