"""Running a benchmark's job under the first release, to compare with today's code in the same run."""

import functools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

RELEASE = "7c45e06"
ROOT = Path(__file__).parent.parent
_PACKAGES = ("pdg_bridge", "adapters")


@functools.cache
def released_code() -> Path:
    """Return a folder with the release's packages. It is kept between runs, and so are its compiled kernels."""
    folder = ROOT / "build" / RELEASE
    if not folder.exists():
        folder.parent.mkdir(exist_ok=True)
        unpacked = tempfile.mkdtemp(dir=folder.parent)
        archive = subprocess.check_output(["git", "archive", RELEASE, *_PACKAGES], cwd=ROOT)
        subprocess.run(["tar", "-xC", unpacked], input=archive, check=True)
        os.rename(unpacked, folder)
    return folder


def in_fresh_process(
    job: Callable[..., Any],
    *arguments: Any,
    released: bool = False,
    environment: Mapping[str, str] | None = None,
) -> Any:
    """Return `job(*arguments)` from a process of its own. Arguments and result are JSON values.

    The job is a module's function, and that module may import only what the release has too.
    """
    code = released_code() if released else ROOT
    module = sys.modules[job.__module__].__spec__
    assert module is not None, "run benchmarks with python -m"
    call = f"import json; from {module.name} import {job.__name__} as job; print(json.dumps(job(*{list(arguments)!r})))"
    path = os.pathsep.join(map(str, (code, code / "adapters", ROOT)))
    variables = {**os.environ, "PYTHONPATH": path, **(environment or {})}
    output = subprocess.check_output([sys.executable, "-P", "-c", call], env=variables, text=True)
    return json.loads(output.splitlines()[-1])
