"""One made-up network in every format, typed by the rules of each."""

import pdg_bridge as pb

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
    "xdsl": """<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="garden"><nodes>
<cpt id="Rain"><state id="yes"/><state id="no"/><probabilities>0.4 0.6</probabilities></cpt>
<cpt id="Soil"><state id="dry"/><state id="damp"/><state id="wet"/><parents>Rain</parents>
<probabilities>0.1 0.2 0.7 0.5 0.25 0.25</probabilities></cpt>
</nodes></smile>
""",
    "dne": """bnet garden {
node Rain { kind = NATURE; discrete = TRUE; states = (yes, no); parents = (); probs = (0.4, 0.6); };
node Soil { states = (dry, damp, wet); parents = (Rain);
  probs = ((0.1, 0.2, 0.7), (0.5, 0.25, 0.25)); };
}
""",
    "dsc": """belief network "garden"
node Rain { type : discrete [ 2 ] = { "yes", "no" }; }
node Soil { type : discrete [ 3 ] = { "dry", "damp", "wet" }; }
probability ( Rain ) { 0.4, 0.6; }
probability ( Soil | Rain ) {
  (0) : 0.1, 0.2, 0.7;
  (1) : 0.5, 0.25, 0.25;
}
""",
    "uai": "BAYES\n2\n2 3\n2\n1 0\n2 0 1\n\n2\n0.4 0.6\n\n6\n0.1 0.2 0.7\n0.5 0.25 0.25\n",
}
NAMED = [suffix for suffix in TEXTS if suffix != "uai"]
TABLES = [[0.4, 0.6], [[0.1, 0.2, 0.7], [0.5, 0.25, 0.25]]]


def load(folder, suffix, content):
    path = folder / f"garden.{suffix}"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return pb.load(path)


def edited(folder, suffix, *changes):
    """Load the garden with each (old, new) replaced."""
    text = TEXTS[suffix]
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    return load(folder, suffix, text)


def assert_garden(pdg):
    assert {name: each.states for name, each in pdg.variables.items()} in (
        {"Rain": ("yes", "no"), "Soil": ("dry", "damp", "wet")},
        {"0": ("0", "1"), "1": ("0", "1", "2")},
    )
    assert [arc.table.tolist() for arc in pdg.arcs] == TABLES
