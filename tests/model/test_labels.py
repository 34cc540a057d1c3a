"""Tables that carry labels are read by them, and never by position."""

import numpy as np
import pandas as pd
import pytest

import pdg_bridge as pb

JOINT = np.array([[0.1, 0.2, 0.05], [0.3, 0.15, 0.2]])
SHUFFLED = pb.Table((pb.Variable("C", (2, 0, 1)), pb.Variable("S", ("no", "yes"))), JOINT[::-1, [2, 0, 1]].T)


@pytest.fixture
def pdg():
    pdg = pb.PDG()
    pdg.add_variable("S", ["yes", "no"])
    pdg.add_variable("C", range(3))
    return pdg


@pytest.mark.parametrize(
    "table",
    [
        SHUFFLED,
        SHUFFLED.to_series(),
        SHUFFLED.to_series().unstack(),
        pd.DataFrame(JOINT[::-1], index=["no", "yes"]),
    ],
)
def test_axes_and_states_match_by_name(pdg, table):
    assert pdg.add_arc(["S", "C"], table).table == pytest.approx(JOINT)
    assert pdg.believe(["S", "C"], table).table == pytest.approx(JOINT)
    assert pdg.oinc(table) == pytest.approx(0, abs=1e-15)


def test_a_belief_may_list_only_some_states(pdg):
    assert pdg.believe("C", pd.Series({2: 0.25})).table == pytest.approx([np.nan, np.nan, 0.25], nan_ok=True)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.Series([0.9, 0.1]), r"no state 0.*`.values`"),
        (pd.Series({"no": 1.0}), "S='yes' is nan"),
        (pd.Series([0.5, 0.2, 0.3], index=["no", "yes", "yes"]), "twice"),
        (SHUFFLED, "need to be over 'S'"),
    ],
)
def test_labels_that_do_not_fit_are_refused(pdg, table, message):
    with pytest.raises(pb.ModelError, match=message):
        pdg.add_arc("S", table)
