"""Measurements beside peers, and the stress command. Each module runs as `python -m benchmarks.<name>`."""

import os

# Every library gets one thread. They read these as they load.
for _pool in ("OMP", "OPENBLAS", "MKL", "RAYON"):
    os.environ[f"{_pool}_NUM_THREADS"] = "1"
