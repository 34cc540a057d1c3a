"""Whether a pgmpy network came back as it went in."""

import numpy as np


def assert_same_network(before, after):
    assert after.check_model()
    assert list(after.nodes) == list(before.nodes)
    assert list(after.edges) == list(before.edges)
    assert after.latents == before.latents
    returned = {cpd.variable: cpd for cpd in after.cpds}
    for cpd in before.cpds:
        twin = returned[cpd.variable]
        assert after.get_parents(cpd.variable) == before.get_parents(cpd.variable)
        assert twin.variables == cpd.variables
        assert all(repr(twin.state_names[name]) == repr(list(cpd.state_names[name])) for name in cpd.variables)
        np.testing.assert_allclose(twin.values, cpd.values / cpd.values.sum(axis=0), rtol=1e-14, atol=0)
