"""New tables for one source's own graph, from beliefs, other networks and cases."""

from pdg_bridge._revision.report import RevisionReport
from pdg_bridge._revision.revise import revise
from pdg_bridge._revision.revision import Revision

__all__ = ["Revision", "RevisionReport", "revise"]
