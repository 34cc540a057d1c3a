"""Shares and slopes, against the compromise's full joint table."""

import math

import numpy as np
import pytest
from scipy.special import rel_entr

import pdg_bridge as pb
from tests.reports import models
from tests.support import brute


@pytest.fixture(scope="module", params=[(0, "0+"), (1, "0+"), (2, 0.3), (3, 1.0)], ids=str)
def solution(request):
    seed, gamma = request.param
    return pb.solve(models.assorted(seed), gamma)


def row_of(solution, record):
    """Return a record's stated row, and the compromise's mass over it."""
    arc = solution.pdg.arcs[record.arc]
    row = tuple(record.given[name] for name in arc.given)
    return arc.table[row], brute.marginal(models.joint(solution), list(solution.variables), arc.variables)[row]


def test_shares_add_up_to_oinc_at_every_level(solution):
    report, pdg = solution.report(), solution.pdg
    soft = pdg.copy()
    soft.remove_source("rule")
    oinc = soft.oinc(models.joint(solution))
    assert oinc > 0.1
    for table in (report.sources, report.arcs, report.rows):
        assert table.share.sum() == pytest.approx(oinc, abs=1e-9)
        assert table.share.min() >= 0
        assert np.diff(table.share).max() < 1e-5
    assert sorted(report.arcs.arc) == list(range(len(pdg.arcs)))
    assert set(report.sources.source) == {"network", "rival", None, "rule", "survey"}
    gamma = 0 if solution.gamma == "0+" else solution.gamma
    assert report.to_dict()["gamma_sinc"] == pytest.approx(gamma * pdg.sinc(models.joint(solution)), abs=1e-6)
    assert ("gamma * SInc" in str(report)) == (gamma > 0)


def test_each_row_has_its_own_divergence_and_its_furthest_entry(solution):
    for record in solution.report().rows.itertuples():
        arc = solution.pdg.arcs[record.arc]
        stated, mass = row_of(solution, record)
        known = ~np.isnan(stated)
        divergence = rel_entr(mass[known], stated[known] * mass.sum()).sum()
        if not known.all():
            divergence += rel_entr(mass[~known].sum(), (1 - stated[known].sum()) * mass.sum())
        assert record.share == pytest.approx(0 if arc.is_hard else arc.beta * divergence, abs=1e-9)
        assert record.row_probability == pytest.approx(mass.sum(), abs=1e-6)
        assert record.stated == stated[tuple(record.event.values())]
        if record.row_probability:
            furthest = np.nanmax(np.abs(mass / mass.sum() - stated))
            assert abs(record.compromise - record.stated) == pytest.approx(furthest, abs=2e-6)


def test_a_partial_belief_lists_only_what_it_states(solution):
    entries = solution.report().entries
    listed = {(*e.event.items(), *e.given.items(), e.stated) for e in entries[entries.source == "survey"].itertuples()}
    assert listed == {(("C", 1), ("B", 2), 0.6), (("B", 0), 0.1)}


def test_entries_are_ranked_by_the_slope_of_the_inconsistency(solution):
    entries = solution.report().entries
    assert np.diff(entries.slope.abs()).max() < 1e-5
    for entry in entries[entries.source != "rule"].itertuples():
        _, mass = row_of(solution, entry)
        beta = solution.pdg.arcs[entry.arc].beta
        expected = -beta * (mass[tuple(entry.event.values())] - mass.sum() * entry.stated)
        assert entry.slope == pytest.approx(expected, abs=1e-6)


def test_following_the_first_advice_lowers_the_inconsistency():
    before = pb.solve(models.rival_priors(0.2, 0.7))
    assert "raise P(X=no)" in str(before.report()).split("Revise first")[1].splitlines()[2]
    assert before.report().entries.source[0] == "b"
    assert pb.solve(models.rival_priors(0.2, 0.65)).inconsistency < before.inconsistency


@pytest.mark.parametrize("beta", [1.0, 500.0])
def test_the_reading_aid_gives_back_two_symmetric_rivals(beta):
    text = str(pb.solve(models.rival_priors(0.3, 0.7, beta)).report())
    assert f"beta = {beta:g} that put one event at 0.300 and 0.700" in text


def test_a_vanishing_row_has_no_compromise_conditional():
    rows = pb.solve(models.rival_rows()).report().rows
    for row in rows.itertuples():
        vanished = row.given == {"X": "yes"}
        assert row.row_probability == (0 if vanished else pytest.approx(1))
        assert math.isnan(row.compromise) == vanished


def test_a_row_that_is_rare_but_settled_keeps_its_conditional():
    pdg = models.rival_rows()
    pdg.add_arc("X", [1 - 1e-5, 1e-5], source="a")
    rare = next(row for row in pb.solve(pdg).report().rows.itertuples() if row.given == {"X": "yes"})
    assert rare.row_probability == pytest.approx(0.36e-5, rel=1e-2)
    assert rare.compromise == pytest.approx(0.5, abs=1e-3)
