"""Merge two small networks that disagree, print the report, and write the compromise. Their numbers are made up."""

from pathlib import Path

import pdg_bridge as pb

here = Path(__file__).parent
merged = pb.merge({"clinic": pb.load(here / "clinic.bif"), "registry": pb.load(here / "registry.bif")})
solution = pb.solve(merged)
print(solution.report())

print("\nCancer, given a positive X-ray:")
print(solution.query(["Cancer"], evidence={"Xray": "pos"}))

output = Path("build/merged.bif")
output.parent.mkdir(exist_ok=True)
pb.save(solution, output)
print(f"\nWrote the merged network to {output}")
