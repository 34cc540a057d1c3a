"""Revise pgmpy's alarm network by made-up beliefs, see what moves, and get a pgmpy network back on the same graph."""

import gzip
import math
from importlib.resources import files

from pgmpy.readwrite import BIFReader

import pdg_bridge as pb
import pdg_pgmpy

text = gzip.decompress((files("pgmpy") / "utils/example_models/alarm.bif.gz").read_bytes()).decode()
alarm = BIFReader(string=text).get_model()

pdg = pb.to_pdg(alarm, source="alarm")
pdg.believe({"HYPOVOLEMIA": "TRUE"}, 0.35, cases=400, source="audit")
pdg.believe("BP", {"LOW": 0.25, "NORMAL": 0.45, "HIGH": 0.3}, cases=400, source="audit")
pdg.believe({"HISTORY": "TRUE"}, between=(0.5, 0.7), given={"LVFAILURE": "TRUE"}, cases=50, source="survey")
pdg.compare(
    {"BP": "LOW"},
    {"HYPOVOLEMIA": "TRUE"},
    {"HYPOVOLEMIA": "FALSE"},
    odds_ratio=(3, 6),
    beta=math.inf,
    source="textbook",
)

revision = pb.revise(pdg, "alarm", cases=1000, freeze=["ANAPHYLAXIS"])
print(revision.report())

upgraded = pdg_pgmpy.to_bayesian_network(revision)
print(f"\nThe upgraded network has alarm's own arrows: {set(upgraded.edges) == set(alarm.edges)}")
print(f"P(BP = LOW) if the stroke volume is set high: {revision.query('BP', do={'STROKEVOLUME': 'HIGH'})['LOW']:.3f}")
