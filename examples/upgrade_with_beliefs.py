"""Add made-up beliefs that conflict with pgmpy's alarm network, see what moves, and get a pgmpy network back."""

import gzip
from importlib.resources import files

from pgmpy.readwrite import BIFReader

import pdg_bridge as pb
import pdg_pgmpy

text = gzip.decompress((files("pgmpy") / "utils/example_models/alarm.bif.gz").read_bytes()).decode()
alarm = BIFReader(string=text).get_model()

pdg = pb.to_pdg(alarm, source="alarm")
before = pb.solve(pdg).marginals()

pdg.believe({"HYPOVOLEMIA": "TRUE"}, 0.35, source="audit")
pdg.believe("BP", {"LOW": 0.25, "NORMAL": 0.45, "HIGH": 0.3}, beta=2.0, source="audit")
pdg.believe({"HISTORY": "TRUE"}, 0.6, given={"LVFAILURE": "TRUE"}, source="survey")
solution = pb.solve(pdg)
after = solution.marginals()
print(f"Inconsistency: {solution.inconsistency:.4f} nats\n\nThe marginals that moved most:")

change = {name: abs(after[name].values - before[name].values) for name in pdg.variables}
for name in sorted(change, key=lambda name: -change[name].max())[:8]:
    state = pdg.variables[name].states[change[name].argmax()]
    print(f"  {f'P({name} = {state})':28} {before[name][state]:.3f} -> {after[name][state]:.3f}")

upgraded = pdg_pgmpy.to_bayesian_network(solution)
print(f"\nThe upgraded network has {len(upgraded.edges)} edges, where alarm has {len(alarm.edges)}.")
