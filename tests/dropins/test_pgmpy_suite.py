"""pgmpy's own tests of its exact inference, run from its installed wheel with our classes in place of its own."""

import importlib.util
import inspect
import unittest
from pathlib import Path

import pgmpy.inference
import pytest

from pdg_pgmpy import BeliefPropagation, VariableElimination
from tests.support import standard

FILES = ("test_inference/test_ExactInference.py", "test_utils/test_state_name.py")
LEFT_OUT = {
    "TestBeliefPropagationWithMessagePassing",  # another class, which we do not replace
    "TestVariableEliminationLinearGaussianAndFunctionalBayesian",  # needs pyro
    "TestStateNameInit",  # runs no inference
}


def shipped_tests():
    for file in FILES:
        path = Path(pgmpy.__file__).parent / "tests" / file
        if not path.exists():  # older releases ship only the first
            continue
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        module.VariableElimination, module.BeliefPropagation = VariableElimination, BeliefPropagation
        module.load_model = lambda name: standard.read(name.removeprefix("bnlearn/"))
        for name, case in vars(module).items():
            if isinstance(case, type) and issubclass(case, unittest.TestCase) and name not in LEFT_OUT:
                for method in unittest.defaultTestLoader.getTestCaseNames(case):
                    yield pytest.param(case, method, id=f"{name}.{method}")


SHIPPED = list(shipped_tests())


@pytest.mark.parametrize(("case", "method"), SHIPPED)
def test_shipped(case, method):
    case(method).debug()


def test_the_shipped_tests_were_found():
    assert len(SHIPPED) >= (50 if pgmpy.__version__ >= "1.1" else 40)


@pytest.mark.parametrize("ours", [VariableElimination, BeliefPropagation])
def test_every_public_method_is_ours_and_has_the_same_parameters(ours):
    def parameters(function):
        return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]

    for name, theirs in inspect.getmembers(getattr(pgmpy.inference, ours.__name__), inspect.isfunction):
        if not name.startswith("_"):
            assert parameters(vars(ours)[name]) == parameters(theirs)
