"""`bounds` at 0+ to 1% on each standard network with a rival, beside the first release's solve at gamma = 1.

Times are by the wall clock, so the machine must be idle, with two cores or more.
"""

import argparse
import math
import time
import warnings

import pdg_bridge as pb
from benchmarks.large_models import rival_merge
from benchmarks.measuring import row, table
from benchmarks.released import RELEASE, in_fresh_process
from tests.support import standard

ENVIRONMENT = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "2")
ALLOWED = 20  # times the release's solve, or one second if that is more


def released_job(names):
    """Return the seconds of each solve at gamma = 1, with the memory limit lifted."""
    warnings.simplefilter("ignore")
    pb.solve(rival_merge("child"))
    seconds = {}
    for name in names:
        pdg, start = rival_merge(name), time.perf_counter()
        pb.solve(pdg, 1, memory_limit=math.inf, progress=False)
        seconds[name] = time.perf_counter() - start
    return seconds


def bounds_job(name, time_limit):
    """Return the seconds and the bounds, or None if the default memory limit refuses."""
    pdg, start = rival_merge(name), time.perf_counter()
    try:
        lower, upper = pb.bounds(pdg, "0+", tolerance=0.01, time_limit=time_limit, progress=False)
    except pb.LimitError:
        return None
    return time.perf_counter() - start, lower, upper


def all_bounds_job(limits):
    for name in "child", "andes":  # these load the kernels for small cliques and for large ones
        pb.bounds(rival_merge(name), progress=False)
    return {name: bounds_job(name, limit) for name, limit in limits.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    # munin1 is refused under the default limit, and takes the release 10 GB and minutes.
    parser.add_argument("names", nargs="*", default=[name for name in standard.NAMES if name != "munin1"])
    names = parser.parse_args().names
    released = in_fresh_process(released_job, names, released=True, environment=ENVIRONMENT)
    limits = {name: max(ALLOWED * released[name], 1.0) for name in names}
    found = in_fresh_process(all_bounds_job, limits, environment=ENVIRONMENT)
    table(
        "Bounds at 0+.", "network", f"{RELEASE} at gamma = 1 (s)", "bounds (s)", "ratio", "lower", "upper", "within 1%"
    )
    for name in names:
        if found[name] is None:
            row(name, released[name], "refused", "", "", "", "no")
            continue
        seconds, lower, upper = found[name]
        tight = upper - lower <= 0.01 * lower + 1e-6
        row(
            name,
            released[name],
            seconds,
            seconds / released[name],
            f"{lower:.4g}",
            f"{upper:.4g}",
            "yes" if tight else "no",
        )


if __name__ == "__main__":
    main()
