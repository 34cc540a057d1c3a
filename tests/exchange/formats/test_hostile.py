"""Mutated, huge and deeply nested files get a quick refusal, and never a crash."""

import gzip
import random
import re

import numpy as np
import pytest

import pdg_bridge as pb
from pdg_bridge import _files
from pdg_bridge._exchange.formats.common import markup, scanner
from tests.exchange.formats.garden import NAMED, TEXTS, load
from tests.exchange.formats.test_writing import decorated

SCRAPS = [*'(){}[];:,="\\|<>/*%#&-.e0 \n\0é', "nan", "1e999", "1e308", "-1", "9" * 25, "/*", "//", "default", "table"]


def mutated(text, rng):
    pieces = re.findall(r"[\w.]+|\s+|.", text, re.DOTALL)
    for _ in range(rng.choice([1, 1, 2, 4])):
        i, j = rng.randrange(len(pieces)), rng.randrange(len(pieces))
        choices = [], [rng.choice(SCRAPS)], [pieces[j]], pieces[i : i + 1] * 2, pieces[j : j + 12]
        pieces[i : i + rng.choice([0, 1, 1, 1, 8])] = rng.choice(choices)
    return "".join(pieces)


def fuzz(suffix, count, seed):
    rng, file_format, loaded = random.Random(seed), pb.FileFormat.for_suffix(f".{suffix}"), 0
    texts = TEXTS[suffix], file_format.write(decorated())
    for _ in range(count):
        text = mutated(rng.choice(texts), rng)
        try:
            model = file_format.read(text.encode())
        except (pb.FormatError, pb.LimitError) as error:
            assert re.fullmatch(r"line [1-9][0-9]*: (?!line).{10,600}", str(error)), text
            continue
        loaded += 1
        for arc in pb.to_pdg(model).arcs:
            assert np.allclose(arc.table.sum(axis=-1), 1)
    return loaded


@pytest.mark.filterwarnings("ignore::pdg_bridge.PDGWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("suffix", TEXTS)
def test_a_mutated_file_loads_or_is_refused_with_a_line(suffix):
    assert 10 < fuzz(suffix, 600, seed=0) < 400


@pytest.mark.parametrize("suffix", ["bif", "net", "dne", "dsc", "xml", "xdsl"])
def test_nesting(suffix, tmp_path):
    with pytest.raises(pb.LimitError, match="nested"):
        load(tmp_path, suffix, ("<a>" if suffix.startswith("x") else "a {") * 100_000)


def wide(suffix, count):
    """Return a short file in which v0 has all the other variables as parents."""
    names = [f"v{i}" for i in range(count)]
    parents, states = " ".join(names[1:]), '<state id="a"/><state id="b"/>'
    return {
        "bif": "".join(f"variable {name} {{ type discrete [2] {{a, b}}; }}" for name in names)
        + f"probability (v0 {parents}) {{ default 1 0; }}",
        "dsc": "".join(f'node {name} {{ type : discrete [2] = {{"a", "b"}}; }}' for name in names)
        + f"probability (v0 | {parents}) {{ default : 1 0; }}",
        "net": "".join(f'node {name} {{ states = ("a" "b"); }}' for name in names) + f"potential (v0 | {parents}) {{}}",
        "dne": f"bnet n {{ node v0 {{ numstates = 2; parents = ({parents}); }};"
        + "".join(f"node {name} {{ numstates = 2; }};" for name in names[1:])
        + "};",
        "xdsl": f'<smile><nodes><noisymax id="v0">{states}<parents>{parents}</parents>'
        + f"<parameters>{'0 1 ' * (2 * count - 1)}</parameters></noisymax>"
        + "".join(f'<cpt id="{name}">{states}</cpt>' for name in names[1:])
        + "</nodes></smile>",
    }[suffix]


@pytest.mark.parametrize("count", [24, 40, 2000])
@pytest.mark.parametrize("suffix", ["bif", "dsc", "net", "dne", "xdsl"])
def test_a_short_file_does_not_expand_to_a_huge_table(suffix, count, tmp_path):
    with pytest.raises(pb.LimitError, match=r"line 1: .*'v0'.*entries"):
        load(tmp_path, suffix, wide(suffix, count))


@pytest.mark.parametrize(
    ("suffix", "text"), [("uai", "MARKOV 1 999999999999 0"), ("dne", "bnet n { node A { numstates = 999999999; }; };")]
)
def test_states_that_are_only_counted(suffix, text, tmp_path):
    with pytest.raises(pb.LimitError, match="states"):
        load(tmp_path, suffix, text)


@pytest.mark.parametrize("suffix", NAMED)
def test_the_number_of_statements(suffix, tmp_path, monkeypatch):
    for module in markup, scanner:
        monkeypatch.setattr(module, "PARTS_LIMIT", 5)
    with pytest.raises(pb.LimitError, match=r"more than 5 (statements|elements)"):
        load(tmp_path, suffix, TEXTS[suffix])


def test_file_size(tmp_path, monkeypatch):
    monkeypatch.setattr(_files, "FILE_LIMIT", 1000)
    with pytest.raises(pb.LimitError, match="1 kB"):
        load(tmp_path, "dne.gz", gzip.compress(b" " * 100_000))
