"""Recover a marginal from inconsistency values alone, with no query.

At a positive gamma the compromise is unique. A new belief about a variable then raises the inconsistency unless the
compromise already holds it, so the belief that adds nothing is that variable's marginal. The numbers are made up.
"""

from scipy.optimize import minimize_scalar

import pdg_bridge as pb

GAMMA = 0.5

pdg = pb.PDG()
pdg.add_variable("Smoker", ["yes", "no"])
pdg.add_variable("Cough", ["yes", "no"])
pdg.add_arc("Smoker", [0.3, 0.7], source="clinic")
pdg.add_arc("Cough", [[0.6, 0.4], [0.1, 0.9]], given="Smoker", source="clinic")
pdg.believe({"Cough": "yes"}, 0.5, source="survey")
baseline = pb.solve(pdg, GAMMA).inconsistency


def added_by(probability):
    """Return what the belief P(Smoker = yes) = probability adds to the inconsistency."""
    asked = pdg.copy()
    asked.believe({"Smoker": "yes"}, probability)
    return pb.solve(asked, GAMMA).inconsistency - baseline


print("P(Smoker = yes)   adds")
for guess in (0.1, 0.3, 0.5, 0.7):
    cost = added_by(guess)
    print(f"{guess:15}   {cost:.5f}")
    assert cost > 1e-4

best = minimize_scalar(added_by, bounds=(0, 1), method="bounded")
queried = pb.solve(pdg, GAMMA).query("Smoker")["yes"]
print(f"The belief that adds nothing is {best.x:.4f}, and a query gives {queried:.4f}.")
assert abs(best.fun) < 1e-8
assert abs(best.x - queried) < 1e-4
