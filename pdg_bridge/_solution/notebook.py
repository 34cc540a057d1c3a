"""A solution as a notebook shows it."""

import contextlib
import math

from pdg_bridge._errors import LimitError
from pdg_bridge._model import wording
from pdg_bridge._model.display import Block, Grid, html_display
from pdg_bridge._solution.explaining import ExplainedCompromise

_VARIABLES_SHOWN, _STATES_SHOWN = 12, 6
_QUICK_CELLS = 200_000  # showing a value must not start a long computation


def solution_html(solution: ExplainedCompromise) -> str:
    """Write the inconsistency and, if that is quick, the first variables' marginals."""
    pdg = solution._pdg
    size = f"{wording.counted(len(pdg.variables), 'variable')} from {wording.counted(len(pdg.sources), 'source')}"
    if solution.inconsistency == math.inf:
        sentences = [f"There is no compromise over these {size}. report() names the zeros and hard beliefs that clash."]
    else:
        sentences = [f"A compromise over {size}. report() says where they disagree."]
    if not solution.convex:
        sentences.append("The score is not convex at this gamma: this may not be the global optimum.")
    blocks = []
    network = solution._compromise
    if network is not None and sum(table.size for _, _, table in network.conditionals) <= _QUICK_CELLS:
        with contextlib.suppress(LimitError):
            marginals = solution.marginals(variables=list(pdg.variables)[:_VARIABLES_SHOWN])
            rows = [[name, _states_text(table.to_dict())] for name, table in marginals.items()]
            grid = Grid(["variable", "probabilities"], rows, omitted=len(pdg.variables) - len(rows))
            blocks.append(Block("Marginals", grid))
    return html_display(headline(solution), sentences, blocks)


def headline(solution: ExplainedCompromise) -> str:
    """State the inconsistency."""
    amount = "infinite" if solution.inconsistency == math.inf else f"{wording.nats(solution.inconsistency)} nats"
    return f"Inconsistency: {amount} at gamma = {wording.gamma(solution.gamma)}"


def _states_text(probabilities: dict[object, float]) -> str:
    shown = [f"{state}: {wording.probability(p)}" for state, p in list(probabilities.items())[:_STATES_SHOWN]]
    more = len(probabilities) - len(shown)
    return ", ".join(shown) + (f", and {wording.counted(more, 'more state')}" if more else "")
