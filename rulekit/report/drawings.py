"""The report's pictures, written as SVG. ``templates/chart.css`` gives them their colours."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

from rulekit.core.markup import printable
from rulekit.interest.validation import is_confirmed
from rulekit.report.content import Rule
from rulekit.report.phrases import amount
from rulekit.report.plans import StepSums, Terms
from rulekit.rules.ruleset import TREE, RuleSet

_WIDTH, _LEFT, _RIGHT, _TOP = 400, 48, 382, 26
LINEAR_LIFT = 15  # above this, a few rules would press all others flat on a linear axis
_ITEMS, _ITEM_LETTERS, _LINE = 22, 32, 21


class _Axis(NamedTuple):
    low: float
    high: float
    start: float  # in the picture
    end: float
    is_log: bool = False

    def __call__(self, values: Any) -> Any:
        low, high, values = (
            np.log(v) if self.is_log else np.asarray(v) for v in (self.low, self.high, values)
        )
        return self.start + (values - low) / ((high - low) or 1) * (self.end - self.start)

    def ticks(self) -> list[float]:
        if self.is_log:
            return round_levels(self.low, self.high, most=6)
        rough = ((self.high - self.low) or 1) / 6
        step = round_levels(rough, rough * 10, most=9, choices=[(1, 2, 5)])[0]
        return [
            k * step for k in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        ]


def round_levels(
    low: float,
    high: float,
    most: int,
    choices: Iterable[Sequence[int]] = ((1, 2, 3, 5), (1, 2, 5), (1, 3), (1,)),
) -> list[float]:
    """List round numbers between two bounds, as finely as ``most`` of them allow.

    >>> round_levels(8, 400, most=4)
    [10.0, 30.0, 100.0, 300.0]
    """
    powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    for digits in choices:
        levels = [float(f"{digit}e{power}") for power in powers for digit in digits]
        if len(levels := [level for level in levels if low <= level <= high]) <= most:
            break
    return levels


def gains_svg(
    ladder: StepSums, is_broad: np.ndarray, terms: Terms, name: str, labels: tuple[str, str]
) -> str:
    """Draw what the steps find as more rows are acted on, and mark where the plan stops."""
    rows, found = (np.r_[0, np.cumsum(own[:-1]), own[-1]] for own in (ladder.rows, ladder.found))
    key = "extra" if ladder.direction else "found"
    if ladder.direction:
        found = ladder.direction * (found - rows * found[-1] / rows[-1])
    # A short list would be a sliver on an axis of all the rows.
    last = min(rows[-1], 2.5 * max(rows[-2], terms.budget or 0))
    chance = found[-1] * last / rows[-1]
    rows[-1], found[-1] = last, np.interp(last, rows, found)
    x, y = _Axis(0, last, _LEFT, _RIGHT), _Axis(0, found.max() * 1.12, 226, _TOP)
    xs, ys, plan = x(rows), y(found), ladder.plan(terms)
    parts = [_axes(x, y, labels), _path("random", xs[[0, -1]], [y.start, y(chance)])]
    parts.append(_path("rest", xs[-2:], ys[-2:]))
    below = -6 if ladder.direction else 12
    parts.append(_text(x(last * 0.8), y(chance * 0.8) + below, "at random", "soft"))
    for step, broad in enumerate(is_broad):
        ends, kind = slice(step, step + 2), "broad" if broad else "sure"
        parts.append(
            _path(
                f"area {kind}", xs[[step, step, step + 1, step + 1]], [y.start, *ys[ends], y.start]
            )
        )
        parts.append(_path(f"line {kind}", xs[ends], ys[ends]))
        if np.ptp(xs[ends]) > 9 and y.start - ys[ends].mean() > 16:
            parts.append(_text(xs[ends].mean(), y.start - 5, str(step + 1), "middle"))
    budget = (
        "" if terms.budget is None or terms.budget > last else f"translate({x(terms.budget):.1f})"
    )
    scale = f"{x.start} {x(1) - x.start} {y.start} {y(1) - y.start} {last}"
    parts.append(
        f'<g data-ladder="{name}" data-height="{key}" data-scale="{scale}">'
        f'<g class="budget" transform="{budget or "scale(0)"}">'
        f"{_path('mark', [0, 0], [y.start, y.end + 4])}{_text(0, y.end, 'budget', 'middle')}</g>"
        f'<g class="plan" transform="translate({x(plan["rows"]):.1f} {y(plan[key]):.1f})">'
        f'<circle r="5"/>{_text(8, 15, "the plan", "strong")}</g></g>'
    )
    return _svg(262, parts, f"{labels[1]}, against {labels[0].lower()}")


def rules_svg(
    rules: RuleSet,
    shown: np.ndarray,
    frontier: np.ndarray,
    listed: np.ndarray,
    pair: list[int],
    labels: tuple[str, str],
) -> str:
    """Plot each rule's lift or mean against its rows, and name a reversal's two rules."""
    sizes, heights = rules.n_antecedent, rules.measure("mean" if rules.direction else "lift")
    shown = shown[np.argsort(sizes[shown], kind="stable")]
    low, high = heights[shown].min(), heights[shown].max()
    if not rules.direction and high > LINEAR_LIFT and low > 0:
        y = _Axis(min(low, 1), high * 1.3, 270, _TOP, is_log=True)
    else:
        low = low - (high - low) * 0.05 if rules.direction else min(low, 1)
        y = _Axis(low, high + ((high - low) or abs(high)) * 0.1, 270, _TOP)
    x = _Axis(sizes[shown[0]] / 1.3, sizes[shown[-1]] * 1.5, _LEFT, _RIGHT, is_log=True)
    parts = [_axes(x, y, labels), _path("rest", x(sizes[frontier]), y(heights[frontier]))]
    kinds = np.where(rules.source & TREE, "tree", "mined").astype(object)
    kinds[listed] = "listed"
    kinds[~is_confirmed(rules)] += " hollow"
    points = dict(
        zip(shown.tolist(), zip(x(sizes[shown]), y(heights[shown]), strict=True), strict=True)
    )
    for at in sorted(points, key=lambda at: kinds[at] == "listed"):
        left, top = points[at]
        parts.append(_point(left, top, kinds[at], at))
    for at, text in zip(pair, ("narrow", "broad"), strict=False):
        if at in points:
            left, top = points[at]
            end = min(left + 14, _RIGHT - 34), max(top - 22, _TOP + 2)
            line = _path("mark", [left, end[0]], [top, end[1] + 3])
            parts.append(f'<g data-rule="{at}">{line}{_text(*end, text, "strong")}</g>')
    legend = {
        "listed": "shortlist",
        "tree": "tree",
        "mined": "other",
        "mined hollow": "unconfirmed",
    }
    present = {kind.split()[-1] for kind in kinds[shown]}
    for k, kind in enumerate(kind for kind in legend if kind.split()[-1] in present):
        parts += [_point(_LEFT + 80 * k, 318, kind), _text(_LEFT + 8 + 80 * k, 322, legend[kind])]
    return _svg(330, parts, f"{labels[1]} of each rule, against {labels[0].lower()}")


def pairs_svg(links: Sequence[tuple[Rule, float]]) -> str:
    """List items, with an arc for each pair. Items that are linked stand together."""
    clusters: list[list[str]] = []
    drawn: dict[frozenset[str], tuple[Rule, float]] = {}
    for rule, weight in links:
        ends = [rule.conditions[0], rule.then]
        joined = [cluster for cluster in clusters if set(ends) & set(cluster)] or [[]]
        merged = list(dict.fromkeys([*(item for own in joined for item in own), *ends]))
        others = [cluster for cluster in clusters if cluster not in joined]
        if len(merged) + sum(map(len, others)) <= _ITEMS:
            clusters = sorted([*others, merged], key=len, reverse=True)
            drawn.setdefault(frozenset(ends), (rule, weight))
    items = [item for cluster in clusters for item in cluster]
    heights = {item: 14 + _LINE * line for line, item in enumerate(items)}
    left = min(7.6 * max(map(len, items)), 7.6 * _ITEM_LETTERS) + 16
    heaviest, parts, dots = max(weight for _, weight in drawn.values()), [], []
    for pair, (rule, weight) in drawn.items():
        top, bottom = sorted(heights[item] for item in pair)
        reach = (_RIGHT - left) * ((bottom - top) / (_LINE * len(items))) ** 0.7
        arc = f"M{left:.0f} {top}A{reach:.1f} {(bottom - top) / 2} 0 0 1 {left:.0f} {bottom}"
        parts.append(
            f'<path class="arc" d="{arc}" stroke-width="{0.6 + 4 * weight / heaviest:.1f}"/>'
        )
        dots.append(_point(left + reach, (top + bottom) / 2, "listed", rule.position))
    for item, height in heights.items():
        short = item if len(item) <= _ITEM_LETTERS else f"{item[:18]}…{item[-13:]}"
        label = _text(left - 6, height + 4, short, "end")
        parts.append(f'<g data-item="{escape(printable(item))}">{label}</g>')
    return _svg(_LINE * len(items) + 8, [*parts, *dots], "Items that are bought together")


def _svg(height: float, parts: list[str], label: str) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="chart" viewBox="0 0 {_WIDTH} {height}" '
        f'role="img" aria-label="{escape(printable(label))}">\n' + "\n".join(parts) + "\n</svg>"
    )


def _axes(x: _Axis, y: _Axis, labels: tuple[str, str]) -> str:
    parts = [_text(2, 12, labels[1][:60], "soft"), _path("axis", [x.start, x.end], [y.start] * 2)]
    parts.append(_text((x.start + x.end) / 2, y.start + 32, labels[0][:60], "middle soft"))
    parts += [_text(x(tick), y.start + 15, _short(tick, x), "middle soft") for tick in x.ticks()]
    for tick in y.ticks():
        parts.append(_path("grid", [x.start, x.end], [y(tick)] * 2))
        parts.append(_text(x.start - 5, y(tick) + 4, _short(tick, y), "end soft"))
    return "".join(parts)


def _short(tick: float, axis: _Axis) -> str:
    for size, letter in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if abs(tick) >= size and max(axis.high, -axis.low) >= 2e4:
            return f"{tick / size:.6g}{letter}"
    return amount(tick)


def _path(kind: str, xs: Iterable[float], ys: Iterable[float]) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
    return f'<polyline class="{kind}" points="{points}"/>'


def _point(x: float, y: float, kind: str, position: int | None = None) -> str:
    rule = "" if position is None else f' data-rule="{position}"'
    radius = 2.4 if kind.startswith("mined") else 3.4
    return f'<circle class="{kind}" cx="{x:.1f}" cy="{y:.1f}" r="{radius}"{rule}/>'


def _text(x: float, y: float, text: str, kind: str = "") -> str:
    return f'<text class="{kind}" x="{x:.1f}" y="{y:.1f}">{escape(printable(text))}</text>'
