"""The bundled adapters use only what an outsider's could, and their classes pickle as a small versioned state."""

import ast
import pickle
from pathlib import Path

import numpy as np
import pytest

import pdg_bridge as pb
import pdg_pgmpy
import pdg_pomegranate
import pdg_pyagrum

ROOT = Path(__file__).parents[2]
FILES = sorted((ROOT / "adapters").rglob("*.py"))
POMEGRANATE_OWN = {"_parents", "_factor_edges", "_marginal_edges"}
CLASSES = [pdg_pgmpy.VariableElimination, pdg_pgmpy.BeliefPropagation, pdg_pomegranate.Predictor]


def trespasses(code, package):
    """List each import of the core's insides or of another adapter, and each private name of another's object."""
    tree = ast.parse(code)
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (prefix + alias.name for alias in node.names):
                top, _, rest = name.partition(".")
                if top.startswith("pdg_") and top != package and (top != "pdg_bridge" or rest not in ["", *pb.__all__]):
                    found.append(name)
        elif isinstance(node, ast.Attribute):
            owner = ast.unparse(node.value)
            private = node.attr.startswith("_") and not node.attr.endswith("__") and node.attr not in POMEGRANATE_OWN
            if (private and owner not in ("self", "engine")) or (owner == "pb" and node.attr not in pb.__all__):
                found.append(ast.unparse(node))
    return found


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(ROOT)))
def test_an_adapter_uses_only_the_public_core(path):
    assert not trespasses(path.read_text(encoding="utf-8"), path.relative_to(ROOT).parts[1])


@pytest.mark.parametrize(
    "code", ["import pdg_bridge._model", "from pdg_bridge import _limits", "import pdg_pgmpy", "self.solution._network"]
)
def test_each_kind_of_trespass_is_noticed(code):
    assert trespasses(code, "pdg_coins")


@pytest.mark.parametrize("kind", CLASSES)
def test_a_pickle_is_versioned_and_keeps_what_the_user_added(kind):
    made = kind(pb.load(ROOT / "examples" / "clinic.bif"))
    made.owner = "triage"
    opened = pickle.loads(pickle.dumps(made))
    assert opened.owner == "triage"
    assert opened.solution.probability({"Smoker": "yes"}) == pytest.approx(0.3)
    assert not [key for key in made.__getstate__() if key.startswith("_")]
    with pytest.raises(pb.FormatError, match="later release"):
        opened.__setstate__(made.__getstate__() | {"version": 2})


@pytest.fixture(scope="module")
def revision():
    """Of 100 cases, 30 smoke. 100 more, of whom 50 smoke, make that 0.4."""
    pdg = pb.merge({"clinic": pb.load(ROOT / "examples" / "clinic.bif")}, cases={"clinic": 100})
    pdg.believe({"Smoker": "yes"}, 0.5, cases=100, source="survey")
    return pb.revise(pdg, "clinic")


@pytest.mark.parametrize("kind", CLASSES)
def test_every_drop_in_takes_a_revision(kind, revision):
    for made in (kind(revision), pickle.loads(pickle.dumps(kind(revision)))):
        if kind is pdg_pomegranate.Predictor:
            assert made.predict_proba(np.ma.masked_all((1, 4)))[0][0, 0].item() == pytest.approx(0.4, abs=1e-5)
        else:
            assert made.query(["Smoker"]).values[0] == pytest.approx(0.4, abs=1e-5)
            assert set(made.model.edges) == set(pb.to_factor_model(revision).edges)


@pytest.mark.parametrize("package", [pdg_pgmpy, pdg_pomegranate, pdg_pyagrum], ids=lambda package: package.__name__)
def test_every_export_takes_a_revision(package, revision):
    for name in package.__all__:
        if name.startswith("to_"):
            back = pb.to_solution(getattr(package, name)(revision))
            assert back.query([0 if package is pdg_pomegranate else "Smoker"]).values[0] == pytest.approx(0.4, abs=1e-5)
