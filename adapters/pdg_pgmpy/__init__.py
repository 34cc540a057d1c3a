"""pgmpy models in and out of pdg-bridge, and drop-in inference classes."""

from pgmpy.readwrite import BIFReader, NETReader, XMLBIFReader

import pdg_bridge as pb
from pdg_pgmpy.importing import describe


def _format(reader: type) -> pb.FileFormat:
    return pb.FileFormat(lambda content: describe(reader(string=content.decode("utf-8-sig")).get_model()))


FORMATS = {
    ".bif": _format(BIFReader),
    ".net": _format(NETReader),
    ".xml": _format(XMLBIFReader),
    ".xmlbif": _format(XMLBIFReader),
}

__all__ = ["FORMATS", "describe"]
