"""Measure how much two networks and some cases conflict, and find which source is the odd one out.

The networks' numbers are made up, and the cases are drawn from the registry's network.
"""

from pathlib import Path

import pdg_bridge as pb

here = Path(__file__).parent
clinic, registry = pb.load(here / "clinic.bif"), pb.load(here / "registry.bif")

cases = pb.solve(registry).sample(2000, seed=0)
data = pb.from_data(cases, registry, cases_per_beta=1000)  # 2,000 cases weigh twice as much as either network
merged = pb.merge({"clinic": clinic, "registry": registry, "cases": data})

solution = pb.solve(merged)
lower, upper = solution.bounds
print(f"Inconsistency: {solution.inconsistency:.4f}, proven to within {upper - lower:.0e}")

print("\nLeaving out one source at a time:")
print(pb.leave_one_out(merged))
