"""`plan`, `solve` and the solution that they lead to."""

from pdg_bridge._solution.bounds import bounds
from pdg_bridge._solution.gradients import Gradient
from pdg_bridge._solution.plan import Plan, plan
from pdg_bridge._solution.solution import Iterations, Solution
from pdg_bridge._solution.solve import reconcilable, solve

__all__ = ["Gradient", "Iterations", "Plan", "Solution", "bounds", "plan", "reconcilable", "solve"]
