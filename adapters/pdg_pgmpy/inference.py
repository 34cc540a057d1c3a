"""The inference classes under the module name that stored pickles use."""

from pdg_pgmpy.belief_propagation import BeliefPropagation
from pdg_pgmpy.variable_elimination import VariableElimination, _UnknownHeuristicError

__all__ = ["BeliefPropagation", "VariableElimination", "_UnknownHeuristicError"]
