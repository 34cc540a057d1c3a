"""Loading the standard networks beside pgmpy and pyAgrum, round trips through every format, and growth with size."""

import contextlib
import gzip
import tempfile
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import pdg_bridge as pb
from benchmarks.measuring import quickest, row, run_sections, table, timed, traced
from tests.support import standard

SUFFIXES = "bif", "xml", "net", "xdsl", "dne", "dsc", "uai"


def unpacked(folder):
    """Yield each standard network's name and plain BIF file, smallest first."""
    contents = {name: gzip.decompress(standard.path(name).read_bytes()) for name in standard.NAMES}
    for name in sorted(contents, key=lambda name: len(contents[name])):
        path = Path(folder, f"{name}.bif")
        path.write_bytes(contents[name])
        yield name, path


def loading():
    import pyagrum
    from pgmpy.readwrite import BIFReader

    table("Loading BIF, in CPU milliseconds", "Network", "kB", "Ours", "pyAgrum", "pgmpy")
    ratios = {"pyAgrum": [], "pgmpy": []}
    with tempfile.TemporaryDirectory() as folder:
        for name, path in unpacked(folder):
            size = path.stat().st_size
            repeats = 20 if size < 100_000 else 2
            ours = quickest(repeats, pb.load, path)[1]
            times = {"pgmpy": timed(lambda path: BIFReader(path).get_model(), str(path))[1]}
            with contextlib.suppress(pyagrum.GumException):
                times["pyAgrum"] = quickest(repeats, pyagrum.loadBN, str(path))[1]
            for peer, seconds in times.items():
                ratios[peer].append(seconds / ours)
            row(name, size / 1e3, ours * 1e3, *(times[peer] * 1e3 if peer in times else "refused" for peer in ratios))
    table("Times as fast as each peer", "Peer", "Networks", "Geometric mean", "Least")
    for peer, each in ratios.items():
        row(peer, len(each), geometric_mean(each), min(each))


def round_trips():
    table("All the standard networks, saved and loaded", "Format", "Same to the bit", "MB", "Save (s)", "Load (s)")
    networks = [pb.load(standard.path(name)) for name in standard.NAMES]
    with tempfile.TemporaryDirectory() as folder:
        for suffix in SUFFIXES:
            path, same, totals = Path(folder, f"network.{suffix}"), 0, np.zeros(3)
            for pdg in networks:
                saving = timed(pb.save, pdg, path)[1]
                back, seconds = timed(pb.load, path)
                same += tables(back, named=suffix != "uai") == tables(pdg, named=suffix != "uai")
                totals += path.stat().st_size / 1e6, saving, seconds
            row(suffix, f"{same} of {len(networks)}", *totals)


def tables(pdg, *, named):
    keys = (
        dict(pdg.variables) if named else {name: (i, each.size) for i, (name, each) in enumerate(pdg.variables.items())}
    )
    return {tuple(keys[name] for name in arc.variables): arc.table.tobytes() for arc in pdg.arcs}


def growth():
    sizes = 250, 2500
    header = [f"{what}, {count:,} variables" for what in ("CPU s per MB", "Peak MB per MB") for count in sizes]
    table("Loading a ladder of four-state variables", "Format", *header)
    networks = [ladder(count) for count in sizes]
    with tempfile.TemporaryDirectory() as folder:
        for suffix in SUFFIXES:
            path, seconds, peaks = Path(folder, f"ladder.{suffix}"), [], []
            for network in networks:
                pb.save(network, path)
                megabytes = path.stat().st_size / 1e6
                seconds.append(quickest(2, pb.load, path)[1] / megabytes)
                peaks.append(traced(pb.load, path)[1] / megabytes)
            row(suffix, *seconds, *peaks)


def ladder(count):
    """Return a network in which each variable has the two before it as parents."""
    rng = np.random.default_rng(0)
    variables = tuple(pb.Variable(f"v{i}", ["a", "b", "c", "d"]) for i in range(count))
    families = [variables[max(i - 2, 0) : i + 1] for i in range(count)]
    factors = tuple(pb.Table(axes, rng.dirichlet([1] * 4, [4] * (len(axes) - 1))) for axes in families)
    return pb.to_pdg(pb.FactorModel(kind="bayesian_network", variables=variables, factors=factors))


if __name__ == "__main__":
    run_sections(__doc__, loading, round_trips, growth)
