"""The file formats that pgmpy users know. The core reads and writes them, and several more, with no use of pgmpy."""

import pdg_bridge as pb

FORMATS = {suffix: pb.FileFormat.for_suffix(suffix) for suffix in (".bif", ".net", ".xml", ".xmlbif", ".bifxml")}
