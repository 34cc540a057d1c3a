"""Error against time, for one experiment."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from benchmarks.experiments.contest import METHODS, RESOLUTION, Contest
from benchmarks.experiments.problems import GAMMAS, gamma_label

_STYLES = {
    method: {"color": colour, "marker": marker}
    for method, colour, marker in zip(METHODS, ("#0072b2", "#009e73", "#e69f00", "#cc79a7"), "osv^", strict=True)
}
_FAILED = {"marker": "x", "markersize": 7, "markeredgewidth": 1.5}
_TOP = 1e2  # where a run with no result is drawn


def draw(title, contests, path):
    """Save a panel of gaps for each gamma, and one of the errors in the marginals at 0+."""
    figure = Figure(figsize=(10, 6), layout="constrained")
    figure.suptitle(title)
    axes = figure.subplots(2, 3, sharex=True, sharey=True)
    panels = [(gamma, Contest.gaps, "Gap in the score, nats") for gamma in GAMMAS]
    panels.append((0.0, Contest.marginal_errors, "Error in the marginals"))
    for ax, (gamma, errors, label) in zip((*axes[:, :2].flat, axes[0, 2]), panels, strict=True):
        for contest in (contest for contest in contests if contest.gamma == gamma):
            for method, run in contest.runs.items():
                _draw_run(ax, run, np.clip(errors(contest, method), RESOLUTION, _TOP), _STYLES[method])
        ax.set(title=f"gamma = {gamma_label(gamma)}", xscale="log", yscale="log", xlabel="CPU seconds", ylabel=label)
        ax.tick_params(labelbottom=True, labelleft=True, labelsize=8)
        ax.grid(color="#e3e3e3")

    handles = [Line2D([], [], linestyle="", label=method, **style) for method, style in _STYLES.items()]
    handles.append(Line2D([], [], color="grey", linewidth=0.8, label="a baseline on its way"))
    handles.append(Line2D([], [], linestyle="", color="black", label="failed; at the top if no result", **_FAILED))
    axes[1, 2].legend(handles=handles, loc="center", frameon=False)
    axes[1, 2].set_axis_off()
    figure.savefig(path, dpi=85)


def _draw_run(ax, run, errors, style):
    ax.plot(run.seconds, errors, color=style["color"], linewidth=0.7, alpha=0.45)
    ax.plot(run.seconds[-1], errors[-1], **{"markersize": 4.5, **style, **(_FAILED if run.failure else {})}, zorder=3)
