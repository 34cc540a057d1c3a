"""BIF, XMLBIF and NET files.

pgmpy's readers search for what they expect and skip the rest, so they misread some valid files and accept damaged
ones. Each module here checks every statement first, and hands its reader the one layout that it reads correctly.
pgmpy's writers round numbers and rewrite names, so the writers are our own.
"""

import pdg_bridge as pb
from pdg_pgmpy.formats import bif, net, xmlbif

FORMATS = {
    ".bif": pb.FileFormat(bif.read, bif.write),
    ".net": pb.FileFormat(net.read, net.write),
    ".xml": pb.FileFormat(xmlbif.read, xmlbif.write),
    ".xmlbif": pb.FileFormat(xmlbif.read, xmlbif.write),
    ".bifxml": pb.FileFormat(xmlbif.read, xmlbif.write),
}
