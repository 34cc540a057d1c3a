"""Loss functions as inconsistency.

Write down a model and the data as beliefs, and the inconsistency is the loss that one would have chosen for them.
Each part checks this against the usual formula. The last trains a small discrete variational autoencoder on nothing
but the gradients of its inconsistency. The numbers are made up.
"""

import math

import numpy as np
from scipy.special import rel_entr, softmax
from scipy.stats import entropy

import pdg_bridge as pb

HARD = math.inf


def model(**sizes):
    pdg = pb.PDG()
    for name, size in sizes.items():
        pdg.add_variable(name, range(size))
    return pdg


def check(name, pdg, formula):
    inconsistency = pb.solve(pdg).inconsistency
    print(f"{name:<48}{inconsistency:13.6f}{formula:10.6f}")
    assert abs(inconsistency - formula) < 1e-6


print(f"{'loss':<48}{'inconsistency':>13}{'formula':>10}")

# Two opinions about one variable. Making one of them certain turns the distance into a divergence.
p, q = np.array([0.5, 0.3, 0.2]), np.array([0.1, 0.3, 0.6])
rivals = model(X=3)
rivals.add_arc("X", p, source="model")
rivals.add_arc("X", q, source="data")
check("twice the Bhattacharyya distance", rivals, -2 * math.log(np.sqrt(p * q).sum()))
rivals.reweight_source("data", beta=HARD)
check("cross entropy, less the data's entropy", rivals, -q @ np.log(p) - entropy(q))

# A latent variable. Insisting on a guess at it can only add inconsistency, which is why the ELBO is a bound.
joint, guess = np.array([[0.1, 0.3], [0.25, 0.05], [0.2, 0.1]]), np.array([0.6, 0.4])
latent = model(X=3, Z=2)
latent.add_arc(["X", "Z"], joint)
latent.believe({"X": 0}, 1.0, beta=HARD)
check("negative log-likelihood", latent, -math.log(joint[0].sum()))
latent.add_arc("Z", guess, beta=HARD)
check("negative ELBO", latent, -guess @ np.log(joint[0] / guess))

# An autoencoder for pictures of three pixels, which are mostly all dark or all light.
PIXELS = ["left", "middle", "right"]
DATA = np.array([34, 5, 4, 3, 5, 2, 6, 41]).reshape(2, 2, 2) / 100
PRIOR = np.array([0.5, 0.5])


def autoencoder(encoder, *decoders, data=DATA, beta=1.0):
    pdg = model(left=2, middle=2, right=2, code=2)
    pdg.add_arc("code", encoder, given=PIXELS, beta=HARD)
    pdg.add_arc(PIXELS, np.einsum("za,zb,zc->zabc", *decoders), given="code")
    pdg.add_arc("code", PRIOR, beta=beta)
    pdg.add_arc(PIXELS, data, beta=HARD)
    return pdg


def vae_loss(encoder, *decoders, data=DATA, beta=1.0):
    """Return the mean of reconstruction error + beta KL(encoder || prior), less the data's entropy."""
    likelihood = np.einsum("za,zb,zc->abcz", *decoders)
    each = (-encoder * np.log(likelihood) + beta * rel_entr(encoder, PRIOR)).sum(axis=-1)
    return (data * each).sum() - entropy(data.ravel())


def tables(logits):
    return [softmax(values, axis=-1) for values in logits]


rng = np.random.default_rng(0)
logits = [rng.normal(size=(2, 2, 2, 2)), *rng.normal(size=(3, 2, 2))]
check("VAE loss", autoencoder(*tables(logits)), vae_loss(*tables(logits)))
one = {"data": np.eye(8)[0].reshape(2, 2, 2), "beta": 4}
check("beta-VAE loss, for one picture", autoencoder(*tables(logits), **one), vae_loss(*tables(logits), **one))

for _ in range(60):
    encoding, decoding, *_ = pb.solve(autoencoder(*tables(logits))).gradients()
    # A picture's logit is the sum of its pixels' logits, so a pixel's slope is a sum over the other pixels.
    slopes = [encoding.logits, *(np.einsum(f"zabc->z{pixel}", decoding.logits) for pixel in "abc")]
    logits = [values - 3 * slope for values, slope in zip(logits, slopes, strict=True)]
check("VAE loss, after 60 steps down the gradient", autoencoder(*tables(logits)), vae_loss(*tables(logits)))

encoder = tables(logits)[0]
print(f"P(code = 1) is {encoder[0, 0, 0, 1]:.3f} for a dark picture, and {encoder[1, 1, 1, 1]:.3f} for a light one.")
assert vae_loss(*tables(logits)) < 0.05
assert abs(encoder[0, 0, 0, 1] - encoder[1, 1, 1, 1]) > 0.9
