"""Each way of passing messages, against the full joint."""

import math

import numpy as np
import pytest
from scipy import sparse

from pdg_bridge._passes import buckets
from pdg_bridge._passes.dense import kernels
from pdg_bridge._trees.tree import clique_tree
from tests.passes.models import model

each_seed = pytest.mark.parametrize("seed", range(10))


def near(expected, tolerance=1e-12):
    return pytest.approx(expected, rel=tolerance, abs=tolerance)


def normal(m, seed=0):
    return np.random.default_rng(seed).standard_normal(m.entries)


@each_seed
def test_a_calibration_is_the_normalised_product(kind, seed):
    m = model(seed)
    mu = m.passes(kind).calibrate(normal(m))
    log_z, p = m.joint(normal(m))
    assert mu.log_z == near(log_z)
    assert mu.mass == near(p @ m.reads)
    assert mu.entropy() == near(-p @ np.log(p))
    own = [clique[-1] for clique in m.tree.cliques]
    assert mu.marginals() == near(np.concatenate([np.bincount(m.states[:, v], p, m.tree.sizes[v]) for v in own]))
    tables = mu.tables()
    assert all(table.sum(axis=-1) == near(1) for table in tables)
    factors = [table[tuple(m.states[:, clique].T)] for table, clique in zip(tables, m.tree.cliques, strict=True)]
    assert np.prod(factors, axis=0) == near(p)


@each_seed
def test_a_product_brings_back_states_whose_mass_had_underflowed(kind, seed):
    m = model(seed)
    far = 1000 * normal(m, 1)
    mu = m.passes(kind).calibrate(far).times(normal(m) - far)
    log_z, p = m.joint(normal(m))
    assert mu.log_z == near(log_z - m.joint(far)[0])
    assert mu.mass == near(p @ m.reads, 1e-10)


@each_seed
def test_rare_entries_keep_their_digits(kind, seed):
    m = model(seed)
    mass = m.joint(20 * normal(m))[1] @ m.reads
    assert m.passes(kind).calibrate(20 * normal(m)).mass == pytest.approx(mass, rel=1e-11, abs=1e-280)


@each_seed
def test_the_maximum_and_the_support(kind, seed):
    m = model(seed)
    passes = m.passes(kind)
    assert passes.maximum(normal(m)) == near((m.reads @ normal(m)).max())
    allowed = (normal(m, 1) > -1.7) | (m.reads[0] > 0)
    kept = m.reads[m.reads @ ~allowed == 0]
    live = passes.support(allowed)
    assert np.array_equal(live, kept.any(axis=0))
    restricted = passes.restricted(live)
    for _ in range(2):  # dense passes may turn to an index for the second
        mu = restricted.calibrate(np.zeros(live.sum()))
        assert mu.mass == near(kept[:, live].mean(axis=0))
        assert 0 < mu.least_mass() <= mu.mass.min() * (1 + 1e-12)


def test_nothing_is_left_if_a_whole_table_is_forbidden(kind):
    m = model(1)
    allowed = ~np.isin(np.arange(m.entries), m.entry_of_cell[-m.tree.sizes[8] :])
    assert not m.passes(kind).support(allowed).any()
    assert m.passes(kind).calibrate(np.where(allowed, 0.0, -math.inf)).log_z == -math.inf


@each_seed
@pytest.mark.parametrize("scale", [1, 30])
def test_the_covariance_as_a_product_and_as_a_matrix(kind, seed, scale):
    m = model(seed)
    covariance = m.passes(kind).calibrate(scale * normal(m)).covariance(1e-20)
    expected = m.covariance(m.joint(scale * normal(m))[1])
    assert covariance.product(normal(m, 1)) == near(expected @ normal(m, 1))
    basis = sparse.random_array((m.entries, 70), density=0.02, random_state=seed, format="csc")
    assert np.triu(covariance.matrix(basis, lambda: None)) == near(np.triu(basis.T @ expected @ basis))


@each_seed
def test_the_barrier_gives_every_possible_entry_some_variance(kind, seed):
    m = model(seed)
    passes = m.passes(kind)
    live = passes.support(np.ones(m.entries, dtype=bool))
    mu = passes.restricted(live).calibrate(30 * normal(m)[live])
    lifted = mu.covariance(1e-20, 1e-6)
    assert mu.mass.min() < 1e-20 < 1e-16 < lifted.mass.min()
    assert lifted.mass == near(mu.mass, 1e-4)
    assert lifted.product(np.ones(live.sum())) == near(0)  # every joint state reads as many entries


@each_seed
def test_the_polytope_holds_the_marginals_of_its_distributions(kind, seed):
    m = model(seed)
    passes = m.passes(kind)
    polytope = passes.restricted(passes.support(np.ones(m.entries, dtype=bool))).polytope()
    cells = polytope.into_entries.shape[1]
    mu = polytope.distribution(np.random.default_rng(seed).uniform(1, 2, cells))
    assert polytope.agreement @ mu.cell_masses() == near(polytope.totals)
    assert polytope.into_entries @ mu.cell_masses() == near(mu.mass)


@each_seed
def test_one_pass_on_whole_arrays(seed, monkeypatch):
    monkeypatch.setattr(buckets, "_WORTH_A_MATRIX_PRODUCT", 20)
    rng, m = np.random.default_rng(seed), model(seed)
    sizes, keep = m.tree.sizes, (4, 1)
    factors = [(scope, rng.random(m.tree.shape(scope))) for scope in m.scopes]
    joint = np.ones(sizes)
    for scope, table in factors:
        joint = np.einsum(joint, range(9), table, scope, range(9))
    tree = clique_tree(sizes, [keep, *m.scopes], last=keep)
    assert buckets.sum_product(tree, factors, keep) == pytest.approx(np.einsum(joint, range(9), keep), rel=1e-12, abs=0)
    constant, values, _ = buckets.log_pass(tree, factors, keep)
    assert constant + values == near(np.log(np.einsum(joint, range(9), keep)))
    assert buckets.log_pass(tree, factors, maximise=range(9)).constant == near(np.log(joint.max()))


def test_exp_and_log_are_good_to_the_last_digits():
    x = -np.concatenate([np.geomspace(1e-20, 699, 2000), [0, 701, 1e300, math.inf]])
    rows, log_totals = np.stack([np.zeros(len(x)), x], axis=1), np.empty(len(x))
    kernels.normalise_rows(rows, rows.ravel(), log_totals)
    assert rows[:, 1] == pytest.approx(np.exp(x) / (1 + np.exp(x)), rel=1e-15, abs=1e-304)
    assert log_totals == pytest.approx(np.log1p(np.exp(x)), rel=0, abs=4e-16)
