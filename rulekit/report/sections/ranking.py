"""Support against lift: the frontier, the winner at each cost, and the three rankings."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from rulekit.report.content import Block, Chart, Paragraph, Section, Slider, Table
from rulekit.report.findings import Outcome
from rulekit.report.phrases import Wording, counted, percent, whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_POINTS = 250
_LEADERS = 4
_TABLE_RULES = 300
# Long rules are fewer, so that the page stays small.
_CHART_BYTES = 25_000
_TABLE_BYTES = 60_000


def tradeoffs(words: Wording) -> Iterator[Section]:
    for place, outcome in enumerate(words.featured):
        blocks = [*_charts(words, outcome, f"-{place + 1}" * bool(place)), *_costs(words, outcome)]
        blocks.append(_leaders(words, outcome))
        yield Section(f"Support against lift: {outcome.text}", blocks, detail=True)


def _charts(words: Wording, outcome: Outcome, suffix: str) -> Iterator[Chart]:
    found, own = words.found, outcome.tradeoff.positions
    own = own[words.frame["extra_cases"].to_numpy()[own] > 0]
    pairs = words.dilemmas[words.dilemmas["narrow"].isin(own)]
    pair = pairs[["narrow", "broad"]].to_numpy()[:1].ravel()
    leaves = own[words.frame["source"].to_numpy()[own] != "association"]
    listed = np.intersect1d(found.shortlist.extras["rule"], own)
    spread = own[:: -(-len(own) // _POINTS)]
    shown = _within(words, [pair, listed, outcome.tradeoff.frontier, leaves, spread], _CHART_BYTES)
    points = {}
    for position in shown.tolist():
        finding = words.finding(position, words.figures(position))
        points[f"#rule-{position}"] = f"{finding.rule} ({finding.verdict}). {finding.sentence}"
    which = counted(len(own), "rule")
    if len(shown) < len(own):
        which = f"{len(shown)} of the {which}"
    yield Chart(
        f"support-lift{suffix}",
        f"{which} for {outcome.text}. No rule beats those on the frontier on both support and "
        "lift. Along a dotted curve, rules find equally many extra cases.",
        partial(_draw, "support_lift_figure", outcome, shown, pair),
        points,
    )
    yield Chart(
        f"ranks{suffix}",
        "The same rules, ranked both ways. If lift and extra cases agreed, all would lie on the "
        "line.",
        partial(_draw, "ranks_figure", outcome, shown, pair),
        points,
    )


def _draw(name: str, outcome: Outcome, shown: np.ndarray, pair: np.ndarray) -> "Figure":
    from rulekit.report import charts

    return getattr(charts, name)(outcome.tradeoff, shown, pair)


def _within(words: Wording, wishes: list[np.ndarray], budget: int, most: int = 400) -> np.ndarray:
    """Take distinct rules, in the order of the wishes, while their text fits the budget."""
    positions = np.array(list(dict.fromkeys(np.concatenate(wishes).tolist()))[:most], np.int64)
    sizes = [len(text.encode()) for text in words.found.rules[positions].texts()]
    return positions[: max(np.searchsorted(np.cumsum(sizes), budget), 2)]


def _costs(words: Wording, outcome: Outcome) -> Iterator[Block]:
    tradeoff, row = outcome.tradeoff, words.row
    winners = tradeoff.winners
    text = (
        f"Which rule earns most depends on the cost ratio: what it costs to act on a {row}, over "
        "what a case is worth."
    )
    if (last := winners["ratio_to"].iloc[-1]) < 1:
        text += f" Above {percent(last)} no rule pays."
    if tradeoff.everyone_below >= 0.001:
        text += f" Below {percent(tradeoff.everyone_below)}, acting on every {row} beats any rule."
    yield Paragraph(text)
    yield _slider(words, outcome)
    spans = [
        f"{percent(a)} to {percent(b)}" for a, b in winners[["ratio_from", "ratio_to"]].to_numpy()
    ]
    names = ["Cost ratio", "antecedent", "n_antecedent", "n_both", "lift", "profit", "verdict"]
    yield words.table(winners["rule"], names, own={"Cost ratio": spans})


def _slider(words: Wording, outcome: Outcome) -> Slider:
    found, own = words.found, outcome.tradeoff.positions
    sizes, _, hits, n_rows = found.rules[own].counts
    stops = []
    for cost in range(101):
        profits = 100 * hits - cost * sizes
        best = [i for i in np.lexsort((sizes, -profits))[:3] if profits[i] > 0]
        winners = [words.finding(own[i], f"Earns {profits[i]:,.0f}.") for i in best]
        stops.append((f"A case is worth 100, and acting on a {words.row} costs {cost}", winners))
    ratio = outcome.n_cases / n_rows
    if found.benefit is not None and found.cost is not None:
        ratio = min(found.cost / found.benefit, 1)
    return Slider("Cost ratio", stops, round(100 * ratio))


def _leaders(words: Wording, outcome: Outcome) -> Table:
    leaders = outcome.tradeoff.leaders
    spans = [f"{low:.3f} to {high:.3f}" for low, high in leaders[["a_from", "a_to"]].to_numpy()]
    return words.table(
        leaders["rule"],
        ["a", "antecedent", "support", "lift", "extra_cases", "verdict"],
        "The first rule by coverage^a x (confidence - base rate). At a = 0 that is the order of "
        "lift, and at a = 1 the order of extra cases.",
        {"a": spans},
    )


def ranks(words: Wording) -> Section | None:
    found = words.found
    groups = [(outcome.text, outcome.tradeoff.positions) for outcome in words.featured]
    if words.in_baskets and len(found.outcomes) > 1:
        groups = [("all items", np.arange(len(found.rules)))]
    blocks = []
    for text, own in groups:
        measures = ("lift", "extra_cases", "support")
        best = np.concatenate([own[found.rules[own].order(name)[:_LEADERS]] for name in measures])
        names = ["antecedent", *["consequent"] * (text == "all items"), "lift"]
        names += ["adjusted_lift"] if words.in_baskets else ["support"]
        names += ["extra_cases", "rank_lift", "rank_support", "rank_extra_cases", "verdict"]
        caption = (
            f"The leaders by lift, by extra cases and by support, each with its three ranks among "
            f"the {counted(len(own), 'rule')} for {text}."
        )
        blocks.append(words.table(dict.fromkeys(best.tolist()), names, caption))
    return Section("Rankings", blocks) if blocks else None


def all_rules(words: Wording) -> Section | None:
    found = words.found
    if not len(found.rules):
        return None
    wishes = [
        found.shortlist.extras["rule"],
        found.reversals[["narrow", "broad"]].to_numpy().ravel(),
    ]
    wishes += [outcome.tradeoff.frontier for outcome in words.featured]
    # Leaders by lift and by extra cases take turns, so that sorting either way finds them.
    best_rank = np.minimum(words.frame["rank_lift"], words.frame["rank_extra_cases"]).to_numpy()
    wishes.append(np.argsort(best_rank, kind="stable"))
    shown = np.sort(_within(words, wishes, _TABLE_BYTES, _TABLE_RULES))
    names = ["antecedent", "consequent", *["source"] * (found.tree is not None), "n_antecedent"]
    names += ["n_both", "support", "confidence", "lift"]
    names += ["adjusted_lift" if words.in_baskets else "holdout_lift", "extra_cases", "profit"]
    names += ["rank_lift", "rank_support", "rank_extra_cases", "verdict"]
    caption = f"All {counted(len(shown), 'rule')}."
    if len(shown) < len(found.rules):
        caption = (
            f"{len(shown)} of {whole(len(found.rules))} rules: those shown above, and the leaders "
            "by lift and by extra cases. To export them all, use --rules FILE."
        )
    table = replace(words.table(shown, names, caption), searchable=True)
    return Section("Rule table", [table], detail=True)
