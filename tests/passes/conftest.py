import pytest

from pdg_bridge._passes import choice
from pdg_bridge._passes.dense import arranged, blocks, covariance, nodes


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a tree of a thousand cells dense, with all the merging, packing, slabs and threads of a large one."""
    monkeypatch.setattr(choice, "is_dense", lambda tree, scopes: True)
    for module, name, value in [
        *((nodes, "RUN", 3), (nodes, "_SHRINK", 2), (nodes, "_SLAB_CELLS", 32), (nodes, "_SLABS", 2)),
        *((blocks, "_JOB", 200), (blocks, "_LONG_JOB", 500), (arranged, "_WORTH_THREADS", 0)),
        *((arranged, "thread_count", lambda: 3), (covariance, "thread_count", lambda: 3)),
    ]:
        monkeypatch.setattr(module, name, value)


@pytest.fixture(params=["indexed", "dense", "dense in small blocks"])
def kind(request):
    if request.param == "dense in small blocks":
        request.getfixturevalue("small_blocks")
    return request.param
