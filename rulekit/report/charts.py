"""The two charts of a trade-off, for matplotlib."""

import base64
import io
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

from rulekit.interest.tradeoff import Tradeoff, ranks_within
from rulekit.interest.validation import is_confirmed
from rulekit.report.drawings import round_levels
from rulekit.report.findings import Findings
from rulekit.report.phrases import percent
from rulekit.rules.ruleset import ASSOCIATION, OWN, TREE, RuleSet

# Colours that stay apart in colour blindness, and shapes that do in grey print.
_SOURCES = {
    ASSOCIATION: ("association", "o", "#0072b2", 16),
    TREE: ("tree", "^", "#d55e00", 42),
    TREE | ASSOCIATION: ("both", "D", "#009e73", 30),
    OWN: ("own", "s", "#cc79a7", 36),
}
_OUTCOMES = 3
_INK, _FAINT = "#1c2430", "#76808c"
_LINEAR_LIFT = 15  # above this, a few rules would press all others flat on a linear axis
_LABEL = np.array([0.27, 0.06])  # a label's width and height, as shares of the axes'


class NotebookFigure(Figure):
    """A figure that a notebook shows as a picture, even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return _png(self)


class Figures(dict[str, Figure]):
    """Figures by name, which a notebook shows side by side."""

    def _repr_html_(self) -> str:
        pictures = {name: base64.b64encode(_png(figure)).decode() for name, figure in self.items()}
        return "".join(
            f'<img alt="{name}" src="data:image/png;base64,{png}">'
            for name, png in pictures.items()
        )


def _png(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def figures(found: Findings) -> dict[str, Figure]:
    """Draw both charts for each of the leading outcomes."""
    drawn = Figures()
    tradeoffs = [each.tradeoff for each in found.outcomes if len(each.tradeoff.frontier)]
    for k, tradeoff in enumerate(tradeoffs[:_OUTCOMES]):
        own, suffix = tradeoff.positions, f"-{k + 1}" * bool(k)
        shown = own[(found.rules.direction or 1) * found.rules.counts.excess[own] > 0]
        pairs = found.reversals[["narrow", "broad"]].to_numpy()
        pair = pairs[np.isin(pairs, shown).all(axis=1)][:1].ravel()
        plot = _mean_figure if found.rules.direction else _support_lift_figure
        drawn[f"support-lift{suffix}"] = plot(tradeoff, shown, pair)
        drawn[f"ranks{suffix}"] = _ranks_figure(tradeoff, shown, pair)
    return drawn


def _mean_figure(tradeoff: Tradeoff, shown: np.ndarray, pair: np.ndarray) -> Figure:
    """Plot the rules for an amount, whose mean stands in for lift."""
    rules, front = tradeoff.rules, tradeoff.frontier
    coverage, mean = rules.measure("coverage"), rules.measure("mean")
    figure, axes = _canvas("Coverage (share of all rows)", "Mean")
    axes.plot(coverage[front], mean[front], color=_INK, linewidth=1, label="frontier", zorder=2)
    _points(figure, axes, rules, shown, coverage, mean)
    axes.autoscale_view()
    _label_pair(axes, pair, shown, np.c_[coverage, mean])
    return figure


def _support_lift_figure(tradeoff: Tradeoff, shown: np.ndarray, pair: np.ndarray) -> Figure:
    """Plot the ``shown`` rules with their frontier, and label a reversal's two rules."""
    rules = tradeoff.rules
    support, lift = rules.measure("support"), rules.measure("lift")
    figure, axes = _canvas("Support (share of all rows)", "Lift")
    front = tradeoff.frontier
    drawn = np.append(shown, front)
    left, right = support[drawn].min() / 1.3, support[drawn].max() * 2
    top = 1 + (lift[drawn].max() - 1) * 1.2
    if top > _LINEAR_LIFT:
        top = lift[drawn].max() ** 1.15
        axes.set_yscale("log")
        _round_ticks(axes.yaxis, 1, top, "{:,.0f}".format)
    axes.set_xscale("log")
    _round_ticks(axes.xaxis, left, min(right, 1), lambda share: percent(share).replace(".0%", "%"))
    axes.set(xlim=(left, right), ylim=(1, top))

    # extra cases = rows * support * (1 - 1 / lift)
    lifts = 1 + np.geomspace(min(top - 1, 10) / 200, top - 1, 40)
    at_top = rules.n_rows * (1 - 1 / top)
    for level in round_levels(left * at_top * 1.3, right * at_top / 1.3, most=4):
        axes.plot(level / rules.n_rows / (1 - 1 / lifts), lifts, ":", color=_FAINT, linewidth=1)
        axes.text(
            level / at_top, top, f"{level:,.10g}", color=_FAINT, size=9, ha="center", va="bottom"
        )
    axes.text(
        0.5, 1.055, "Extra cases", transform=axes.transAxes, color=_FAINT, size=9, ha="center"
    )

    axes.plot(support[front], lift[front], color=_INK, linewidth=1, label="frontier", zorder=2)
    _points(figure, axes, rules, shown, support, lift)
    _label_pair(axes, pair, drawn, np.c_[support, lift])
    return figure


def _ranks_figure(tradeoff: Tradeoff, shown: np.ndarray, pair: np.ndarray) -> Figure:
    """Plot each rule's rank by lift against its rank by extra cases."""
    rules, own = tradeoff.rules, tradeoff.positions
    by_lift, by_extra = np.zeros((2, len(rules)))
    for ranks, measure in ((by_lift, "confidence"), (by_extra, "extra_cases")):
        ranks[own] = ranks_within(np.zeros(len(own)), rules[own].order(measure))
    figure, axes = _canvas("Rank by lift (1 is best)", "Rank by extra cases (1 is best)")
    last = len(own) * 1.4
    axes.set(xscale="log", yscale="log")
    for axis in (axes.xaxis, axes.yaxis):
        _round_ticks(axis, 1, last, "{:,.0f}".format)
    axes.set(xlim=(0.75, last), ylim=(last, 0.75))
    axes.plot([1, len(own)], [1, len(own)], ":", color=_FAINT, linewidth=1)
    _points(figure, axes, rules, shown, by_lift, by_extra)
    _label_pair(axes, pair, shown, np.c_[by_lift, by_extra])
    return figure


def _canvas(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = NotebookFigure(figsize=(5.2, 4.4))
    axes = figure.add_axes((0.135, 0.19, 0.835, 0.72), xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _round_ticks(axis: Axis, low: float, high: float, write: Callable) -> None:
    axis.set_major_locator(FixedLocator(round_levels(low, high, most=7)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: write(value)))
    axis.set_minor_locator(NullLocator())


def _points(
    figure: Figure, axes: Axes, rules: RuleSet, shown: np.ndarray, x: np.ndarray, y: np.ndarray
) -> None:
    confirmed = is_confirmed(rules)
    for source, (label, marker, colour, size) in _SOURCES.items():
        own = shown[np.minimum(rules.source[shown], OWN) == source]
        if len(own):
            dots = axes.scatter(x[own], y[own], size, marker=marker, linewidths=0.8, zorder=3)
            dots.set_facecolor([colour + "b0" if real else "#ffffff00" for real in confirmed[own]])
            dots.set_edgecolor(colour)
            axes.plot([], [], marker, color=colour, markersize=5, label=label)
    if not confirmed[shown].all():
        axes.plot([], [], "o", color=_FAINT, fillstyle="none", markersize=5, label="unconfirmed")
    spacing = {"columnspacing": 1.0, "handletextpad": 0.3, "handlelength": 1.4}
    figure.legend(loc="lower center", ncols=5, frameon=False, fontsize=9, **spacing)


def _label_pair(axes: Axes, pair: np.ndarray, drawn: np.ndarray, points: np.ndarray) -> None:
    """Put each label at the nearest spot that hides no point and not the other label."""
    to_shares = (axes.transData - axes.transAxes).transform
    steps = np.linspace(_LABEL / 2, 1 - _LABEL / 2, 30)
    spots = np.stack(np.meshgrid(*steps.T), axis=-1).reshape(-1, 2)
    gaps = np.abs(spots[:, None] - to_shares(points[drawn]))
    hidden = (gaps < _LABEL / 2 + 0.02).all(axis=2).sum(axis=1)
    for position, text in zip(pair, ("higher lift", "matters more"), strict=False):
        # Up and to the right of a leading rule is where there is room.
        distances = np.hypot(*(spots - to_shares(points[position]) - 0.06).T)
        spot = spots[np.argmin(hidden + distances.round(6))]
        hidden += len(drawn) * (np.abs(spots - spot) < _LABEL * 1.2).all(axis=1)
        axes.annotate(
            text,
            tuple(points[position]),
            tuple(spot),
            textcoords="axes fraction",
            ha="center",
            va="center",
            color=_INK,
            size=9.5,
            weight="bold",
            bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1},
            arrowprops={"arrowstyle": "-", "color": _INK, "linewidth": 0.8},
        )
