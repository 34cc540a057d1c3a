"""The logger of a solve: each part, point and change of strategy at INFO, and each Newton step at DEBUG."""

import logging

TRACE = logging.getLogger("pdg_bridge.solve")
