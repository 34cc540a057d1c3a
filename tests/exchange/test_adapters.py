"""A third party's adapter, found through its entry point, and the checks on what it describes."""

import subprocess
import sys

import numpy as np
import pytest

import pdg_bridge as pb

ADAPTER = """
import pdg_bridge as pb

def describe(model, *, name="Coin"):
    coin = pb.Variable(name, ["heads", "tails"])
    table = pb.Table((coin,), [model.bias, 1 - model.bias])
    return pb.FactorModel(kind="bayesian_network", variables=(coin,), factors=(table,))

def read(content):
    import coins
    return describe(coins.Coin(float(content)))

FORMATS = {".coin": pb.FileFormat(read, lambda network: str(network.factors[0].values[0]))}
"""

SCRIPT = """
import sys
import coins
import pdg_bridge as pb

class Bent(coins.Coin):
    pass

pdg = pb.to_pdg(Bent(0.25), name="Penny")
assert pdg.arcs[0].targets == ("Penny",)
assert not {"pdg_pgmpy", "pdg_pomegranate"} & set(sys.modules)
pb.save(pdg, "penny.coin.gz")
assert pb.load("penny.coin.gz").arcs[0].table.tolist() == [0.25, 0.75]
assert not {"pgmpy", "torch"} & set(sys.modules)
"""


def test_a_third_party_adds_a_model_and_a_format_and_no_other_library_loads(tmp_path):
    (tmp_path / "coins.py").write_text("class Coin:\n    def __init__(self, bias):\n        self.bias = bias\n")
    (tmp_path / "pdg_coins.py").write_text(ADAPTER)
    record = tmp_path / "pdg_coins-1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: pdg-coins\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[pdg_bridge.adapters]\nabsent = pdg_absent\ncoins = pdg_coins\n")
    run = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize(
    ("kind", "graph", "message"),
    [
        ("tree", {}, "Choose from 'bayesian_network'"),
        ("bayesian_network", {}, "no table for 'A'"),
        ("markov_network", {}, "needs the edge"),
        ("markov_network", {"edges": [("A", "B"), ("A", "Z")]}, "no variable 'Z'"),
        ("junction_tree", {"cliques": [("A",), ("B",)]}, "matches no clique"),
        ("junction_tree", {"cliques": [("A", "B")], "edges": [(("A", "B"), ("B",))]}, "one of its cliques"),
    ],
)
def test_a_graph_that_does_not_fit_its_tables_is_refused(kind, graph, message):
    axes = (pb.Variable("A", [0, 1]), pb.Variable("B", [0, 1]))
    model = pb.FactorModel(kind=kind, variables=axes, factors=(pb.Table(axes, np.full((2, 2), 0.5)),), **graph)
    with pytest.raises(pb.ModelError, match=message):
        pb.to_pdg(model)
