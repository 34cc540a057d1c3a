"""Loading files, by their suffix."""

from pathlib import Path

from pdg_bridge._exchange import adapters, files
from pdg_bridge._exchange.importing import to_pdg
from pdg_bridge._model.names import Name
from pdg_bridge._model.pdg import PDG


def load(path: files.PathLike, *, source: Name = None, beta: float = 1.0) -> PDG:
    """Read a network file."""
    suffix = Path(Path(path).name.lower().removesuffix(".gz")).suffix
    return to_pdg(adapters.file_format(suffix).read(files.read_bytes(path)), source=source, beta=beta)
