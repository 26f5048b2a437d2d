"""Charts for matplotlib: the two of a trade-off, and that of a tree's overfitting."""

import base64
import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from rulekit.interest.tradeoff import Tradeoff, ranks_within
from rulekit.interest.validation import is_confirmed
from rulekit.models.overfitting import Diagnosis
from rulekit.report.drawings import LINEAR_LIFT, round_levels
from rulekit.report.findings import Findings
from rulekit.report.phrases import Writer, percent, whole
from rulekit.rules.ruleset import ASSOCIATION, OWN, SOURCES, TREE, RuleSet

# Colours that stay apart in colour blindness, and shapes that do in grey print.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#f0e442")
INK, FAINT = "#1c2430", "#76808c"
_SOURCES = {ASSOCIATION: ("o", 16), TREE: ("^", 42), TREE | ASSOCIATION: ("D", 30), OWN: ("s", 36)}
_OUTCOMES = 3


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
        drawn[f"support-lift{suffix}"] = _support_lift_figure(tradeoff, shown, pair)
        drawn[f"ranks{suffix}"] = _ranks_figure(tradeoff, shown, pair)
    return drawn


def overfitting_figure(diagnosis: Diagnosis) -> Figure:
    """Plot training and cross-validated accuracy by depth, against the tree as set and Bayes."""
    table, (figure, axes) = diagnosis.table, _canvas("Depth of the unpruned tree", "Accuracy")
    curves = {"training_accuracy": "training", "cv_accuracy": "cross-validated"}
    for (column, label), colour, marker in zip(curves.items(), COLOURS, "so", strict=False):
        axes.plot(table["depth"], table[column], marker=marker, ms=4, color=colour, label=label)
    as_set = f"the tree as set ({diagnosis.n_leaves:,.0f} leaves)"
    axes.axhline(diagnosis.accuracy, color=INK, linestyle="--", linewidth=1, label=as_set)
    axes.axhline(diagnosis.bayes_accuracy, color=FAINT, linestyle=":", label="naive Bayes")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _with_legend(figure, 2)


def _support_lift_figure(tradeoff: Tradeoff, shown: np.ndarray, pair: np.ndarray) -> Figure:
    """Plot the ``shown`` rules with their frontier. For an amount, the mean stands in for lift."""
    rules, front = tradeoff.rules, tradeoff.frontier
    names = ("coverage", "mean") if rules.direction else ("support", "lift")
    x, y = map(rules.measure, names)
    figure, axes = _canvas(f"{names[0].title()} (share of all rows)", names[1].title())
    axes.plot(x[front], y[front], color=INK, linewidth=1, label="frontier")
    _points(axes, rules, shown, pair, x, y)
    _log_scale(
        axes, "x", x[np.append(shown, front)], lambda share: percent(share).replace(".0%", "%")
    )
    if not rules.direction:
        if y[front].max() > LINEAR_LIFT:
            _log_scale(axes, "y", [1, y[front].max()], whole)
        _equal_extra_cases(axes, rules.n_rows)
    return _with_legend(figure, 3)


def _equal_extra_cases(axes: Axes, n_rows: float) -> None:
    """Draw the curves along which rows * support * (1 - 1 / lift) stays the same."""
    (left, right), (_, top) = axes.get_xlim(), axes.set_ylim(bottom=1)
    lifts = 1 + np.geomspace(min(top - 1, 10) / 200, top - 1, 40)
    at_top = n_rows * (1 - 1 / top)
    levels = np.array(round_levels(left * at_top, right * at_top, most=4))
    axes.plot(np.outer(1 / (1 - 1 / lifts), levels / n_rows), lifts, ":", color=FAINT, linewidth=1)
    above = axes.secondary_xaxis("top", color=FAINT, xlabel="Extra cases")
    above.set_ticks(levels / at_top, [f"{level:,.10g}" for level in levels])
    above.minorticks_off()


def _ranks_figure(tradeoff: Tradeoff, shown: np.ndarray, pair: np.ndarray) -> Figure:
    """Plot each rule's rank by lift against its rank by extra cases."""
    rules, own = tradeoff.rules, tradeoff.positions
    by_lift, by_extra = np.zeros((2, len(rules)))
    for ranks, measure in ((by_lift, "confidence"), (by_extra, "extra_cases")):
        ranks[own] = ranks_within(np.zeros(len(own)), rules[own].order(measure))
    figure, axes = _canvas("Rank by lift (1 is best)", "Rank by extra cases (1 is best)")
    axes.plot([1, len(own)], [1, len(own)], ":", color=FAINT, linewidth=1)
    _points(axes, rules, shown, pair, by_lift, by_extra)
    for name in "xy":
        _log_scale(axes, name, [1, len(own)], whole)
    axes.invert_yaxis()
    return _with_legend(figure, 3)


def _canvas(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = NotebookFigure(figsize=(5.2, 4.6), layout="constrained")
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _with_legend(figure: Figure, n_columns: int) -> Figure:
    figure.legend(loc="outside lower center", ncols=n_columns, frameon=False, fontsize=9)
    return figure


def _log_scale(axes: Axes, name: str, values: ArrayLike, write: Writer) -> None:
    """Make the axis "x" or "y" logarithmic, with room around the values and round ticks."""
    limits = np.min(values) / 1.3, np.max(values) * 1.6
    axes.set(**{f"{name}scale": "log", f"{name}lim": limits})
    axis, levels = getattr(axes, f"{name}axis"), round_levels(*limits, most=7)
    axis.set_ticks(levels, list(map(write, levels)))
    axis.minorticks_off()


def _points(
    axes: Axes, rules: RuleSet, shown: np.ndarray, pair: np.ndarray, x: np.ndarray, y: np.ndarray
) -> None:
    """Mark rules by their source, hollow if unconfirmed, and label a reversal's two rules."""
    confirmed = is_confirmed(rules)
    for (source, (marker, size)), colour in zip(_SOURCES.items(), COLOURS, strict=False):
        if len(own := shown[np.minimum(rules.source[shown], OWN) == source]):
            faces = [colour + "b0" if real else "#ffffff00" for real in confirmed[own]]
            axes.scatter(x[own], y[own], size, faces, marker=marker, edgecolors=colour, lw=0.8)
            axes.plot([], [], marker, color=colour, markersize=5, label=SOURCES[source])
    if not confirmed[shown].all():
        axes.plot([], [], "o", color=FAINT, fillstyle="none", markersize=5, label="unconfirmed")
    line = {"arrowstyle": "-", "color": INK, "linewidth": 0.8}
    for at, text in zip(pair, ("narrow", "broad"), strict=False):
        axes.annotate(text, (x[at], y[at]), (14, 14), textcoords="offset points", arrowprops=line)
