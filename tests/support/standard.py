"""The standard networks of the bnlearn repository, as pgmpy's wheel ships them."""

import functools
import gzip
import importlib.util
from pathlib import Path

FOLDER = Path(importlib.util.find_spec("pgmpy").origin).parent / "utils" / "example_models"
NAMES = sorted(path.name.removesuffix(".bif.gz") for path in FOLDER.glob("*.bif.gz"))


def path(name):
    return FOLDER / f"{name}.bif.gz"


def read(name):
    """Return a new pgmpy network, read by pgmpy alone."""
    from pgmpy.readwrite import BIFReader

    return BIFReader(string=gzip.decompress(path(name).read_bytes()).decode()).get_model()


@functools.cache
def network(name):
    """Return a pgmpy network that is shared between callers, and so must not be changed."""
    return read(name)
