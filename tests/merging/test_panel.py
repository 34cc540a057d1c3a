"""A panel's answers from a spreadsheet. All the answers here are made up."""

import datetime
import math

import numpy as np
import pandas as pd
import pytest

import pdg_bridge as pb
from pdg_bridge._model.overview import statement_text
from tests.model.test_beliefs import GROUPS, STATES, empty

SHEET = """Round two
Expert;About;Given;Against;Probability;Odds ratio;Risk ratio;Cases;Beta;Note
A;Stage=II or III;Age=middle or old, Smoker=yes;;40%;;;30;;
A;Stage=I;;;0,1 to 0,3;;;;hard;sure

B;Stage=I;Smoker=yes;Smoker=no;;at least 1;;;;
B;Stage=I;Smoker=yes;Smoker=no;;;2-4;15;2;
trial;Stage=I;Smoker=yes;Smoker=no;;2,5 (95% CI 1,6\u20133,9);;;;
B;Age;;;young=20%, old=30%;;;;;
"""


def stated(pdg):
    statements = (*pdg.arcs, *pdg.comparisons)
    return [(statement_text(each, pdg.variables), each.source, each.beta, each.cases) for each in statements]


def one(model=None, **cells):
    panel = pb.from_panel(pd.DataFrame([{"about": "Stage=I", **cells}], index=["q7"]), model or empty())
    return stated(panel)[0][0]


@pytest.mark.parametrize("form", ["csv", "frame", "xlsx"])
def test_a_sheet_states_what_the_calls_state(form, tmp_path):
    data = tmp_path / "panel.csv"
    data.write_text(SHEET, encoding="cp1252")
    if form != "csv":
        data = pd.read_csv(data, sep=";", skiprows=1, encoding="cp1252")
    if form == "xlsx":
        data.to_excel(data := tmp_path / "panel.xlsx", index=False)
    want = empty()
    want.believe({"Stage": ["II", "III"]}, 0.4, {"Age": ["middle", "old"], "Smoker": "yes"}, cases=30, source="A")
    want.believe({"Stage": "I"}, between=(0.1, 0.3), beta=math.inf, source="A")
    want.believe("Age", {"young": 0.2, "old": 0.3}, cases=10, source="B")
    want.compare({"Stage": "I"}, **GROUPS, cases=10, source="B")
    want.compare({"Stage": "I"}, **GROUPS, risk_ratio=(2, 4), cases=15, beta=2, source="B")
    want.compare({"Stage": "I"}, **GROUPS, odds_ratio=2.5, interval=(1.6, 3.9), source="trial")
    assert stated(pb.from_panel(data, empty(), cases=10)) == stated(want)


@pytest.mark.parametrize(
    ("cells", "text"),
    [
        *(({"probability": cell}, "= 0.125") for cell in (0.125, ".125", "0,125", "12,5 %", "12.5%", "1.25E-1")),
        *(
            ({"probability": cell}, "between 0.1 and 0.3")
            for cell in ("10-30%", "10% \u2013 30%", "Between 0,1 and 0,3", "[0.1, 0.3]", "0.1..0.3", (0.1, 0.3))
        ),
        ({"low": "10%", "high": 0.3}, "between 0.1 and 0.3"),
        ({"low": np.nan, "high": 0.3}, "between 0 and 0.3"),
        ({"probability": "at least 80%"}, "between 0.8 and 1"),
        ({"probability": "<5%"}, "between 0 and 0.05"),
    ],
)
def test_ways_to_write_a_probability(cells, text):
    assert one(**cells) == f"P(Stage=I) {text}"


@pytest.mark.parametrize(
    "given",
    [
        "Age=middle or old, Smoker=yes",
        "age = Middle | Old AND smoker = YES",
        "Age in {middle, old}; Smoker is yes;",
        "Age=middle or Age=old & Smoker==yes",
        "Age != young, Smoker: yes",
        {"Age": ["middle", "old"], "Smoker": "yes"},
    ],
)
def test_ways_to_write_an_event(given):
    assert one(given=given, probability=0.5) == "P(Stage=I | Age in {middle, old}, Smoker=yes) = 0.5"


def test_names_may_hold_the_marks_that_separate_them():
    model = empty({**STATES, "a=b, c": ["(0,500]", ">=500", "this or that", "this"], 7: [0, 1]})
    for given, text in [
        ("a=b, c=(0,500] or >=500, 7=1.0", "a=b, c in {(0,500], >=500}, 7=1"),
        ("a=b, c=this or that", "a=b, c=this or that"),
    ]:
        assert one(model, given=given, probability=0.5) == f"P(Stage=I | {text}) = 0.5"


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ({"probability": 12}, "write 12%"),
        ({"probability": "-0.1"}, "not a probability"),
        ({"probability": "30% to 10%"}, "upside down"),
        ({"probability": "likely"}, "under 'probability', 'likely' is not a number or a range"),
        ({"probability": datetime.datetime(2024, 2, 4)}, "for a date"),
        ({"probability": 0.2, "low": 0.1}, "Keep the probability, or else the range"),
        ({"probability": 0.2, "cases": "1,000"}, "decimals or thousands"),
        ({"probability": 0.2, "cases": "1.200"}, "decimals or thousands"),
        ({"probability": 0.2, "cases": -3}, "cases is -3"),
        ({"probability": 0.2, "expert": None}, "'expert' is empty"),
        ({"probability": 0.2, "about": None}, "'about' is empty"),
        ({"probability": 0.2, "about": "Stage"}, "name one state"),
        ({"probability": 0.2, "given": "Smokr=yes"}, "Did you mean 'Smoker'"),
        ({"probability": 0.2, "given": "Age=middle or olde"}, "Did you mean 'old'"),
        ({"probability": 0.2, "given": "Age=middle or olde, Smoker=yes"}, "olde"),
        ({"probability": 0.2, "given": "Age=old or Smoker=yes"}, "between two variables"),
        ({"probability": 0.2, "given": "Age=old and Age=young"}, "twice"),
        ({"probability": 0.2, "given": "smokers"}, "not an event"),
        ({"probability": 0.2, "given": "Age="}, "no state ''"),
        ({"probability": 0.2, "against": "Smoker=no"}, "takes nothing under 'probability'"),
        ({"odds_ratio": 2, "given": "Smoker=yes"}, "second group under"),
    ],
)
def test_an_error_gives_the_row(cells, words):
    with pytest.raises(pb.ModelError, match=f"The data, row 'q7': .*{words}"):
        one(**cells)


def test_an_empty_ratio_is_no_answer_and_a_sheet_with_no_ratios_ranks_the_groups():
    groups = {"given": "Smoker=yes", "against": "Smoker=no"}
    assert one(**groups) == "P(Stage=I | Smoker=yes) >= P(Stage=I | Smoker=no)"
    answers = pd.DataFrame({"about": "Stage=I", **groups, "odds ratio": [None, 2], "cases": "1\xa0200"})
    with pytest.warns(pb.PDGWarning, match="no answer: row 0"):
        assert [each.cases for each in pb.from_panel(answers, empty()).comparisons] == [1200]


def test_every_faulty_line_is_listed(tmp_path):
    (tmp_path / "panel.csv").write_text("about,probability\nStage=I,2\n\nStage=II,0.1\nStage=V,0.1\n")
    with pytest.raises(pb.ModelError, match=r"line 2: .*\n.*line 5: "):
        pb.from_panel(tmp_path / "panel.csv", empty())


def test_nothing_is_dropped_quietly():
    for heading in ("Givn", "Cases (n)"):
        with pytest.raises(pb.ModelError, match="looks like"):
            one(probability=0.2, **{heading: "Age=old"})
    with pytest.warns(pb.PDGWarning, match="'population' are ignored"):
        one(probability=0.2, population="Age=old")
    answers = pd.DataFrame({"Who": ["Ann", "ann", "Bo"], "about": "Stage=I", "probability": [0.1, 0.2, None]})
    with pytest.warns(pb.PDGWarning) as caught:
        pb.from_panel(answers, empty(), rename={"Who": "expert"})
    assert ["no answer: row 2" in str(caught[0].message), "look alike" in str(caught[1].message)] == [True, True]
