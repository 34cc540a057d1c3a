"""The conic solver's process does not outlive an interrupted solve."""

import os
import subprocess
import time

import pytest

import pdg_bridge as pb
from pdg_bridge._solvers.conic import worker
from tests.support import generate


@pytest.fixture
def taken(monkeypatch):
    processes, take = [], worker._take
    monkeypatch.setattr(worker, "_take", lambda: processes.append(take()) or processes[-1])
    return processes


@pytest.mark.parametrize("interruption", [KeyboardInterrupt, pb.LimitError])
def test_an_interrupted_job_leaves_no_process_at_work(taken, interruption):
    def interrupt():
        raise interruption

    with pytest.raises(interruption):
        worker.in_worker(time.sleep, 600, check_time=interrupt)
    assert taken[0].poll() is not None
    assert taken[0] not in worker._idle


def test_the_time_limit_ends_the_solvers_process(taken):
    pb.solve(generate.small(2), 0.5, "conic")
    with pytest.raises(pb.LimitError, match="time limit"):
        pb.solve(generate.k_tree(0, 300, 4, 500), method="conic", time_limit=2)
    assert taken[-1].poll() is not None


def test_a_process_is_used_again_and_ends_when_its_parent_is_gone(taken):
    first, second = (worker.in_worker(os.getpid, check_time=lambda: None) for _ in range(2))
    assert first == second != os.getpid()
    taken[-1].stdin.close()
    assert taken[-1].wait(60) == 0
    worker._idle.remove(taken[-1])
    taken[-1].stdout.close()


def test_a_process_that_dies_gives_a_clear_error():
    with pytest.raises(pb.ConvergenceError, match="ended early"):
        worker.in_worker(os._exit, 1, check_time=lambda: None)


def test_an_error_in_the_job_comes_back():
    with pytest.raises(subprocess.CalledProcessError):
        worker.in_worker(subprocess.check_call, ["false"], check_time=lambda: None)


@pytest.mark.parametrize("solver", ["OSQP", "SCIPY", "nothing"])
def test_only_solvers_with_exponential_cones_are_offered(solver):
    with pytest.raises(pb.ModelError, match="exponential cones") as caught:
        pb.solve(generate.small(2), method="conic", solver=solver)
    offered = str(caught.value).partition("Choose from")[2]
    assert "CLARABEL" in offered
    assert "OSQP" not in offered
