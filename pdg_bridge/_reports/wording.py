"""The old home of `_model.wording`."""

from pdg_bridge._model.display import printable as name_text  # noqa: F401
from pdg_bridge._model.display import shortened  # noqa: F401
from pdg_bridge._model.wording import *  # noqa: F403
