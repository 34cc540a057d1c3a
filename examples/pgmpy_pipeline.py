"""A pgmpy pipeline with one import changed, and then the same pipeline on a compromise. The numbers are made up."""

import pandas as pd
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import CausalInference
from pgmpy.models import DiscreteBayesianNetwork

import pdg_bridge as pb
from pdg_pgmpy import VariableElimination  # in place of: from pgmpy.inference import VariableElimination

STATES = {"Smoker": ["yes", "no"], "Cancer": ["yes", "no"], "Xray": ["pos", "neg"]}


def cpd(child, values, *parents):
    states = {name: STATES[name] for name in (child, *parents)}
    return TabularCPD(child, 2, values, list(parents), [2] * len(parents), state_names=states)


model = DiscreteBayesianNetwork([("Smoker", "Cancer"), ("Cancer", "Xray")])
model.add_cpds(
    cpd("Smoker", [[0.3], [0.7]]),
    cpd("Cancer", [[0.05, 0.01], [0.95, 0.99]], "Smoker"),
    cpd("Xray", [[0.9, 0.2], [0.1, 0.8]], "Cancer"),
)


def pipeline(engine):
    print(engine.query(["Cancer"], evidence={"Xray": "pos"}))
    print("The likeliest explanation:", engine.map_query(evidence={"Cancer": "yes"}))
    effect = CausalInference(model).query(["Cancer"], do={"Smoker": "yes"}, inference_algo=engine)
    print(f"P(Cancer | do(Smoker)) = {effect.get_value(Cancer='yes'):.3f}")


print("The network alone")
pipeline(VariableElimination(model))
print(model.predict(pd.DataFrame({"Smoker": ["yes", "no"], "Cancer": ["yes", "no"]}), algo=VariableElimination))

print("\nThe network and a survey that disagrees with it")
pdg = pb.to_pdg(model, source="clinic")
pdg.believe({"Cancer": "yes"}, 0.12, given={"Smoker": "yes"}, source="survey")
engine = VariableElimination(pdg)
print(f"Inconsistency: {engine.solution.inconsistency:.4f} nats")
pipeline(engine)
