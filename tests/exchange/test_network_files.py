"""BIF, XMLBIF and NET files: read rightly or refused, and written to read back the same."""

import gzip
import os
import random

import numpy as np
import pytest
from pgmpy.readwrite import BIFWriter, NETReader, NETWriter, XMLBIFReader, XMLBIFWriter

import pdg_bridge as pb
from pdg_bridge._exchange import files, storage
from pdg_pgmpy.formats.readers import QuickBIFReader
from tests.exchange.models import NAMES, assert_same, network, rivals
from tests.support import standard

READERS = {"bif": QuickBIFReader, "net": NETReader, "xml": XMLBIFReader}
ROWS = "  (yes) 0.1, 0.2, 0.7;\n  (no) 0.5, 0.25, 0.25;\n"
TEXTS = {
    "bif": f"""network garden {{
}}
variable Rain {{
  type discrete [ 2 ] {{ yes, no }};
}}
variable Soil {{
  type discrete [ 3 ] {{ dry, damp, wet }};
}}
probability ( Rain ) {{
  table 0.4, 0.6;
}}
probability ( Soil | Rain ) {{
{ROWS}}}
""",
    "net": """net { name = "garden"; }
node Rain { states = ("yes" "no"); }
node Soil { states = ("dry" "damp" "wet"); }
potential (Rain) { data = (0.4 0.6); }
potential (Soil | Rain) { data = ((0.1 0.2 0.7) (0.5 0.25 0.25)); }
""",
    "xml": """<?xml version="1.0"?>
<BIF VERSION="0.3"><NETWORK><NAME>garden</NAME>
<VARIABLE TYPE="nature"><NAME>Rain</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<VARIABLE><NAME>Soil</NAME><OUTCOME>dry</OUTCOME><OUTCOME>damp</OUTCOME><OUTCOME>wet</OUTCOME></VARIABLE>
<DEFINITION><FOR>Rain</FOR><TABLE>0.4 0.6</TABLE></DEFINITION>
<DEFINITION><FOR>Soil</FOR><GIVEN>Rain</GIVEN><TABLE>0.1 0.2 0.7 0.5 0.25 0.25</TABLE></DEFINITION>
</NETWORK></BIF>
""",
}


def load(folder, suffix, content):
    path = folder / f"garden.{suffix}"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return pb.load(path)


def assert_garden(pdg):
    assert {name: each.states for name, each in pdg.variables.items()} == {
        "Rain": ("yes", "no"),
        "Soil": ("dry", "damp", "wet"),
    }
    assert [arc.table.tolist() for arc in pdg.arcs] == [[0.4, 0.6], [[0.1, 0.2, 0.7], [0.5, 0.25, 0.25]]]


EVERYWHERE = [("\n", "\r\n"), ("\n", "\r"), ("\n", " "), ("0.4", "4E-1"), ("0.7", "+.70"), ("\n", "\n\n\t")]
SAME = [(suffix, old, new) for suffix in TEXTS for old, new in EVERYWHERE] + [
    ("bif", ROWS, "(no) 0.5 0.25 0.25; (yes) 0.1 0.2 0.7;"),
    ("bif", ROWS, "default 0.5, 0.25, 0.25; (yes) 0.1, 0.2, 0.7;"),
    ("bif", ROWS, "table 0.1 0.5 0.2 0.25 0.7 0.25;"),
    ("bif", ROWS, f'// a 5" pipe\n{ROWS} /* (no) 1, 0, 0; */ property note = (no) 1 0 0 at http://x;\n'),
    ("bif", "( Soil | Rain )", '(\n"Soil" "Rain"\n)'),
    ("bif", "Soil | Rain", "soil|RAIN"),
    ("bif", "{ yes, no }", '{ "yes""no" }'),
    ("bif", "variable", "VARIABLE"),
    ("bif", "garden {", "variable_probability { property x = {1};"),
    ("net", "0.7) (", "0.7) % Rain=yes; data = (1 0 0)\n ("),
    ("net", "((0.1 0.2 0.7) (0.5 0.25 0.25))", "(0.1 0.2 0.7 0.5 0.25 0.25)"),
    ("net", "node Soil {", 'discrete node Soil { label = "a node x, 5% \\"wet\\"; data = 1"; position = (1 2);'),
    ("net", "(Rain) {", "(Rain |) { experience = (10);"),
    ("xml", "<NAME>Rain<", "<NAME>\n Rain\n<"),
    ("xml", "0.7 ", "0.7 <!-- 1 0 0 -->\n"),
    ("xml", "OUTCOME", "outcome"),
    ("xml", "<BIF ", "<!DOCTYPE BIF [<!ELEMENT BIF (NETWORK)*>]><BIF "),
    ("xml", "</VARIABLE>", "<PROPERTY>a = b = c</PROPERTY><PROPERTY/></VARIABLE>"),
]


@pytest.mark.parametrize(("suffix", "old", "new"), SAME)
def test_other_spellings_give_the_same_network(suffix, old, new, tmp_path):
    assert old in TEXTS[suffix]
    assert_garden(load(tmp_path, suffix, TEXTS[suffix].replace(old, new)))


@pytest.mark.parametrize("suffix", TEXTS)
def test_byte_order_mark_gzip_and_upper_case(suffix, tmp_path):
    assert_garden(load(tmp_path, f"{suffix.upper()}.gz", gzip.compress(TEXTS[suffix].encode("utf-8-sig"))))


@pytest.mark.parametrize("suffix", ["bif", "net"])
def test_text_that_is_not_utf_8_is_located(suffix, tmp_path):
    text = TEXTS[suffix].replace("damp", "\xe9")
    with pytest.raises(pb.FormatError, match=f"line {text[: text.index('dry')].count(chr(10)) + 1} is not UTF-8"):
        load(tmp_path, suffix, text.encode("latin-1"))


WRONG_EVERYWHERE = [("0.4", "0,4"), ("0.4", "nan"), ("0.4", "2/5"), ("0.4", "-0.4"), ("0.4", "0.9"), ("damp", "dry")]
WRONG = [(suffix, old, new, "Rain|Soil") for suffix in TEXTS for old, new in WRONG_EVERYWHERE] + [
    ("bif", "(no)", "(yes)", "line 14.*twice"),
    ("bif", "(no)", "(maybe)", "'maybe'"),
    ("bif", "  (no) 0.5, 0.25, 0.25;\n", "", r"lacks the row \(no\)"),
    ("bif", "0.7;", "0.7", "line 13"),
    ("bif", "[ 3 ]", "[ 4 ]", "4 states"),
    ("bif", "0.6;", "0.6; table 0.5, 0.5;", "Keep one"),
    ("bif", "probability ( Rain )", "probabilty ( Rain )", "probabilty"),
    ("bif", "( Rain ) {\n  table 0.4, 0.6", "( Rain | Soil ) { default 0.4, 0.6", "cycle"),
    ("bif", "variable Soil", "/* variable Soil", "never closed"),
    ("bif", "variable Soil", "variable Rain", "twice"),
    ("bif", "0.4", "40%", "'Rain' holds '40%'"),
    ("xml", "0.4", "40%", "'Rain' holds '40%'"),
    ("net", "0.4", "40%", "line 4"),  # where % opens a comment
    ("net", "node Rain", "decision Rain", "chance nodes"),
    ("net", "data = (0.4 0.6);", "", "no `data`"),
    ("net", "(0.1 0.2 0.7) (0.5 0.25 0.25)", "(0.1 0.2) (0.7 0.5) (0.25 0.25)", "a row of 'Soil'"),
    ("net", "0.25))", "0.25)", "parentheses"),
    ("net", "potential (Rain)", "potential (Soil)", "Soil"),
    ("xml", "nature", "utility", "'utility'"),
    ("xml", "<GIVEN>Rain", "<GIVEN>Snow", "'Snow'"),
    ("xml", "</TABLE>", "</TABLE><TABLE>1 0</TABLE>", "2 <TABLE>"),
    ("xml", "<BIF ", '<!DOCTYPE BIF [<!ENTITY a "b">]><BIF ', "entity 'a'"),
    ("xml", "<BIF ", '<!DOCTYPE BIF [<!ENTITY a SYSTEM "garden.txt">]><BIF ', "entity 'a'"),
    ("xml", '<BIF VERSION="0.3">', '<!DOCTYPE BIF SYSTEM "garden.dtd"><BIF>&a;', "entity 'a'"),
    ("xml", '"1.0"', '"1.0" encoding="none"', "well-formed"),
]


@pytest.mark.parametrize(("suffix", "old", "new", "message"), WRONG)
def test_damage_is_refused(suffix, old, new, message, tmp_path):
    with pytest.raises(pb.FormatError, match=f"garden.{suffix}.*({message})"):
        load(tmp_path, suffix, TEXTS[suffix].replace(old, new))


@pytest.mark.parametrize("suffix", TEXTS)
def test_every_truncation_is_refused(suffix, tmp_path):
    text = TEXTS[suffix].rstrip()
    for end in range(len(text)):
        with pytest.raises(pb.FormatError):
            load(tmp_path, suffix, text[:end])
    with pytest.raises(pb.FormatError, match="damaged"):
        load(tmp_path, f"{suffix}.gz", gzip.compress(text.encode())[:-4])


def test_names_that_differ_in_case_or_hold_keywords_stay_apart(tmp_path):
    text = TEXTS["bif"].replace("Soil", "table1").replace("Rain", "Table1").replace("yes", "a little")
    pdg = load(tmp_path, "bif", text)
    assert pdg.arcs[1].variables == ("Table1", "table1")
    assert pdg.variables["Table1"].states == ("a little", "no")


def test_limits(tmp_path, monkeypatch):
    with pytest.raises(pb.LimitError, match="nested"):
        load(tmp_path, "xml", "<a>" * 100_000)
    variables = "".join(f"variable v{i} {{ type discrete [2] {{a, b}}; }}" for i in range(40))
    with pytest.raises(pb.LimitError, match="entries"):
        load(tmp_path, "bif", f"{variables} probability ({' '.join(f'v{i}' for i in range(40))}) {{ default 1 0; }}")
    monkeypatch.setattr(files, "FILE_LIMIT", 1000)
    with pytest.raises(pb.LimitError, match="1 kB"):
        load(tmp_path, "bif.gz", gzip.compress(b" " * 100_000))
    monkeypatch.setattr(storage, "FILE_LIMIT", 100)
    with pytest.raises(pb.LimitError, match="could not be loaded"):
        pb.save(rivals(), tmp_path / "large.json.gz")


@pytest.mark.parametrize("suffix", ["xdsl", "uai", "txt"])
def test_other_formats_are_refused(suffix, tmp_path):
    with pytest.raises(pb.FormatError, match=f"'.{suffix}' is not supported.*'.bif'"):
        load(tmp_path, suffix, "")
    with pytest.raises(pb.FormatError, match="not supported"):
        pb.save(rivals(), tmp_path / f"out.{suffix}")


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(pb.FormatError, match="No such file"):
        pb.load(tmp_path / "absent.bif")
    with pytest.raises(pb.FormatError, match="No such file"):
        pb.save(rivals(), tmp_path / "absent" / "out.json")


@pytest.mark.parametrize(("suffix", "writer"), [("bif", BIFWriter), ("net", NETWriter), ("xml", XMLBIFWriter)])
def test_files_that_pgmpy_writes(suffix, writer, tmp_path):
    ours = {arc.variables: arc.table for arc in pb.load(standard.path("survey")).arcs}
    theirs = load(tmp_path, suffix, str(writer(standard.network("survey").copy())))
    assert {arc.variables for arc in theirs.arcs} == set(ours)
    for arc in theirs.arcs:
        np.testing.assert_allclose(arc.table, ours[arc.variables], atol=1e-15)


@pytest.mark.parametrize("suffix", TEXTS)
def test_a_compromise_reads_back_to_the_bit(suffix, tmp_path):
    pdg = rivals()
    pdg.latents = ["B"]
    pdg.believe({"A": "a0"}, 1e-40)
    solution = pb.solve(pdg, 0.4)
    path = tmp_path / f"out.{suffix}"
    pb.save(solution, str(path))
    assert_same(pb.load(path), pb.to_pdg(solution))
    theirs = pb.to_pdg(READERS[suffix](str(path)).get_model())
    np.testing.assert_allclose(pb.solve(theirs).query(NAMES).values, solution.query(NAMES).values, rtol=1e-12)


PIECES = [
    *"aA1e._-+<>=&%#|[](){},;\"'\\/* \n\xe9",
    "node",
    "table",
    "default",
    "data=",
    "variable",
    "probability",
    "net",
]


@pytest.mark.parametrize("suffix", TEXTS)
def test_awkward_names_read_back_or_are_refused(suffix, tmp_path):
    rng, path, written = random.Random(0), tmp_path / f"out.{suffix}", 0
    for trial in range(160):
        word = "".join(rng.choices(PIECES, k=rng.randint(1, 2)))
        name, state = (word, "s") if trial % 2 else ("x", word)
        pdg = network({name: [], "p": [name], "c": [name, "p"]}, 0, {name: [state, "t"], "p": [state], "c": ["u", "v"]})
        try:
            pb.save(pdg, path)
        except pb.FormatError as error:
            assert repr(word) in str(error)
            continue
        written += 1
        assert_same(pb.load(path), pdg)
        assert_same(pb.to_pdg(READERS[suffix](string=path.read_text("utf-8")).get_model()), pdg)
    assert written > 30


def test_names_that_are_not_text(tmp_path):
    pdg = network({0: []}, 0, {0: [1, 2]})
    with pytest.raises(pb.FormatError, match=r"variable 0.*names_as_text"):
        pb.save(pdg, tmp_path / "out.bif")
    pb.save(pdg, tmp_path / "out.bif", names_as_text=True)
    assert pb.load(tmp_path / "out.bif").variables["0"].states == ("1", "2")
    with pytest.raises(pb.FormatError, match="two variables called '0'"):
        pb.save(network({0: [], "0": []}, 0, {0: [1], "0": [1]}), tmp_path / "out.bif", names_as_text=True)


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "out.json"
    path.write_text("old")
    path.chmod(0o600)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", disk_full)
        with pytest.raises(pb.FormatError, match="No space"):
            pb.save(rivals(), path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out.json", "old")]
    pb.save(rivals(), path)
    assert path.stat().st_mode & 0o777 == 0o600
