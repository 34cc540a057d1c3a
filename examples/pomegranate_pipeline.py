"""Exact predictions for a pomegranate network, and then for a compromise. The numbers are made up."""

import torch
from pomegranate.bayesian_network import BayesianNetwork
from pomegranate.distributions import Categorical, ConditionalCategorical

import pdg_bridge as pb
from pdg_pomegranate import Predictor

cloudy = Categorical([[0.5, 0.5]])
sprinkler = ConditionalCategorical([[[0.5, 0.5], [0.9, 0.1]]])
rain = ConditionalCategorical([[[0.8, 0.2], [0.2, 0.8]]])
wet = ConditionalCategorical([[[[1.0, 0.0], [0.1, 0.9]], [[0.1, 0.9], [0.01, 0.99]]]])
edges = [(cloudy, sprinkler), (cloudy, rain), (sprinkler, wet), (rain, wet)]
model = BayesianNetwork([cloudy, sprinkler, rain, wet], edges)

cases = torch.tensor([[-1, -1, -1, -1], [-1, -1, -1, 1], [0, -1, -1, 1]])
X = torch.masked.MaskedTensor(cases, mask=cases >= 0)

print("P(rain) in each case")
print("  pomegranate, loopy:", model.predict_proba(X)[2][:, 1])
print("  exact:             ", Predictor(model).predict_proba(X)[2][:, 1])

# Variables are positions and states are integers, as in pomegranate.
pdg = pb.to_pdg(model, source="garden")
pdg.believe({2: 1}, 0.3, source="forecast")
print("  with the forecast: ", Predictor(pdg, gamma=1.0).predict_proba(X)[2][:, 1])
