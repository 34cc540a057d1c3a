"""Divergences and loss functions that are inconsistencies, each against its closed form."""

import itertools
import math

import numpy as np
import pytest
from scipy.special import rel_entr
from scipy.stats import entropy

import pdg_bridge as pb
from tests.support import brute

SIZES = {"X": 4, "Y": 2, "Z": 3, "W": 5}
HARD = math.inf


@pytest.fixture(params=range(4))
def rng(request):
    return np.random.default_rng(request.param)


def table(rng, targets, given=""):
    shape = [SIZES[name] for name in given + targets]
    cells = math.prod(shape[len(given) :])
    return rng.dirichlet(np.ones(cells), size=shape[: len(given)]).reshape(shape)


def build(*arcs):
    """Make a PDG from (targets, given, table, beta), with one letter for each variable."""
    pdg = pb.PDG()
    for targets, given, values, beta in arcs:
        for name in given + targets:
            pdg.add_variable(name, range(SIZES[name]))
        pdg.add_arc(list(targets), values, given=list(given), beta=beta)
    return pdg


def observed(x):
    return "X", "", np.eye(SIZES["X"])[x], HARD


def tangle(rng):
    """Return arcs with a cycle, two rival priors and a joint table."""
    ends = [("X", ""), ("X", ""), ("Y", "X"), ("Z", "Y"), ("X", "Z"), ("YZ", ""), ("W", "XY"), ("W", "Z")]
    return [(targets, given, table(rng, targets, given), rng.uniform(1, 3)) for targets, given in ends]


def assert_inconsistency(pdg, expected, gamma="0+"):
    solution = pb.solve(pdg, gamma)
    assert solution.inconsistency == pytest.approx(expected, abs=1e-6)
    assert solution.bounds[0] - 1e-9 <= expected <= solution.bounds[1] + 1e-9


@pytest.mark.parametrize(("r", "s"), [(0.3, 2.0), (5.0, 1.5)])
def test_two_priors_give_a_renyi_divergence(rng, r, s):
    p, q = table(rng, "X"), table(rng, "X")
    order = r / (r + s)
    renyi = math.log(np.sum(p**order * q ** (1 - order))) / (order - 1)
    assert_inconsistency(build(("X", "", p, r), ("X", "", q, s)), s * renyi)


def test_two_priors_of_equal_confidence_give_twice_the_bhattacharyya_distance(rng):
    p, q = table(rng, "X"), table(rng, "X")
    assert_inconsistency(build(("X", "", p, 1), ("X", "", q, 1)), -2 * math.log(np.sqrt(p * q).sum()))


def test_a_hard_rival_gives_the_kl_divergence(rng):
    p, q = table(rng, "X"), table(rng, "X")
    assert_inconsistency(build(("X", "", p, 1), ("X", "", q, HARD)), rel_entr(q, p).sum())


def test_hard_data_give_the_cross_entropy_less_their_own_entropy(rng):
    p, cases = table(rng, "X"), rng.integers(SIZES["X"], size=7)
    data = np.bincount(cases, minlength=SIZES["X"]) / len(cases)
    assert_inconsistency(build(("X", "", p, 1), ("X", "", data, HARD)), -np.log(p[cases]).mean() - entropy(data))


def test_an_observation_gives_its_surprisal(rng):
    p, x = table(rng, "XZ"), rng.integers(SIZES["X"])
    assert_inconsistency(build(("XZ", "", p, 1), observed(x)), -math.log(p[x].sum()))


def test_a_hard_guess_at_the_latent_gives_the_negative_elbo(rng):
    p, q, x = table(rng, "XZ"), table(rng, "Z"), rng.integers(SIZES["X"])
    elbo = q @ np.log(p[x] / q)
    assert_inconsistency(build(("XZ", "", p, 1), observed(x), ("Z", "", q, HARD)), -elbo)


@pytest.mark.parametrize("beta", [1.0, 0.25, 4.0])
def test_an_autoencoder_gives_the_vae_loss_and_with_beta_on_the_prior_the_beta_vae_loss(rng, beta):
    prior, decoder, encoder = table(rng, "Z"), table(rng, "X", "Z"), table(rng, "Z", "X")
    x = rng.integers(SIZES["X"])
    loss = -encoder[x] @ np.log(decoder[:, x]) + beta * rel_entr(encoder[x], prior).sum()
    pdg = build(("Z", "", prior, beta), ("X", "Z", decoder, 1), ("Z", "X", encoder, HARD), observed(x))
    assert_inconsistency(pdg, loss)


def test_one_arc_for_each_factor_gives_the_free_energy_at_gamma_one(rng):
    factors = [(scope, table(rng, scope)) for scope in ("XY", "YZ", "ZX", "ZW", "W")]
    z = brute.product(list(SIZES), factors).sum()
    assert_inconsistency(build(*((scope, "", values, 1) for scope, values in factors)), -math.log(z), gamma=1)


def test_adding_an_arc_never_lowers_the_inconsistency(rng):
    arcs = tangle(rng)
    arcs = [arcs[i] for i in rng.permutation(len(arcs))]
    bounds = [pb.solve(build(*arcs[:count])).bounds for count in range(1, len(arcs) + 1)]
    assert all(after[1] >= before[0] - 1e-12 for before, after in itertools.pairwise(bounds))
    assert all(upper - lower < 1e-6 for lower, upper in bounds)
    assert bounds[-1][0] > bounds[0][1] + 0.1


def test_raising_a_beta_never_lowers_the_inconsistency(rng):
    pdg = build(*tangle(rng))
    values = [pb.solve(pdg).inconsistency]
    for position in range(len(pdg.arcs)):
        pdg.reweight_arc(pdg.arcs[position], beta=HARD if position == 2 else 2 * pdg.arcs[position].beta)
        values.append(pb.solve(pdg).inconsistency)
    assert np.diff(values).min() >= -1e-6
    assert values[-1] >= 2 * values[0] - 1e-6


@pytest.mark.parametrize("gamma", [0.1, 1.0])
def test_the_only_belief_that_adds_nothing_is_the_marginal(rng, gamma):
    pdg = build(*tangle(rng))
    solution = pb.solve(pdg, gamma)
    marginal = solution.query("Z").values

    def added(belief):
        asked = pdg.copy()
        asked.believe("Z", belief)
        return pb.solve(asked, gamma).inconsistency - solution.inconsistency

    assert added(marginal) == pytest.approx(0, abs=1e-8)
    for other in (0.8 * marginal + 0.2 * corner for corner in np.eye(SIZES["Z"])):
        # Moving mu from the optimum costs at least gamma KL, and the two KL terms are least at a geometric mean.
        weight = gamma / (1 + gamma)
        least = -(1 + gamma) * math.log(np.sum(marginal**weight * other ** (1 - weight)))
        assert 1e-5 < least <= added(other) + 1e-8
        assert added(other) <= rel_entr(marginal, other).sum() + 1e-8


@pytest.mark.parametrize("gamma", ["0+", 0.5])
def test_the_sides_of_a_union_are_independent_given_what_they_share(rng, gamma):
    def side(own):
        ends = [(own, ""), ("Y", own), ("Z", own + "Y"), (own, "Z")]
        return build(*((targets, given, table(rng, targets, given), 1) for targets, given in ends))

    mu = pb.solve(side("X") + side("W"), gamma).query(list("XYZW")).values
    left, shared, right = (mu.sum(axis=axes, keepdims=True) for axes in (3, (0, 3), 0))
    assert mu * shared == pytest.approx(left * right, abs=1e-9)
    ends = mu.sum(axis=(1, 2))
    assert np.abs(ends - np.outer(ends.sum(axis=1), ends.sum(axis=0))).max() > 1e-4, "they do depend on each other"
