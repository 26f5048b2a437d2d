"""The findings in plain sentences, the shortlist behind them, and the reversals."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rulekit.interest.validation import UNCONFIRMED
from rulekit.report.content import Block, Finding, Paragraph, Reversal, Section
from rulekit.report.phrases import Wording, against, counted, number, percent, times, whole

_FINDINGS = 3
_REVERSALS = 5


def findings(words: Wording) -> Section:
    """The first screen: whether anything held up, the few best rules, the sharpest reversal."""
    blocks: list[Block] = [*_lede(words), *_giveaways(words)]
    blocks += [_finding(words, place) for place in _leading(words)]
    blocks += [_reversal(words, pair) for _, pair in _sharpest(words).iterrows()]
    return Section("Findings", blocks)


def _sharpest(words: Wording) -> pd.DataFrame:
    """Pick at most one reversal to lead with. It must not recommend a rule that failed its test."""
    pairs = words.dilemmas
    if words.found.method is not None:
        pairs = pairs[words.confirmed[pairs["broad"]] & bool(len(words.found.shortlist))]
    return _by_sharpness(pairs).iloc[:1]


def _leading(words: Wording) -> list[int]:
    """Pick places on the shortlist: the first few, or the best for each of several classes."""
    found = words.found
    positions = found.shortlist.extras["rule"]
    if words.in_baskets or len(found.outcomes) == 1:
        return list(range(len(positions)))[:_FINDINGS]
    own = (np.flatnonzero(np.isin(positions, o.tradeoff.positions)) for o in found.outcomes)
    return [int(places[0]) for places in own if len(places)][: _FINDINGS + 2]


def _lede(words: Wording) -> Iterator[Paragraph]:
    found, method, row = words.found, words.found.method, words.row
    if method is None:
        yield Paragraph(
            "These rules came without their data, so none could be tested. They are ranked by "
            "their counts alone.",
            warning=True,
        )
        return
    single = len(found.outcomes) == 1
    base = ""
    if single:
        outcome, n_rows = found.outcomes[0], found.rules.n_rows
        base = (
            f"{whole(outcome.n_cases)} of {counted(n_rows, row)} "
            f"({percent(outcome.n_cases / n_rows)}) {words.has} {outcome.text}. "
        )
    test = f"on {counted(method.n_held, row)} that the search never saw"
    if not method.n_held:
        test = "against the best that such a search finds by chance"
    if words.in_baskets:
        test += ", with basket size allowed for"
    shortlist = found.shortlist
    if not len(shortlist):
        if base:
            yield Paragraph(base.strip())
        tested = f" Rules were tested {test}. The rankings below are unconfirmed, and may be noise."
        yield Paragraph(f"{shortlist.reason}{tested * (not words.confirmed.any())}", warning=True)
        return
    text = f"{base}The shortlist has {counted(len(shortlist), 'rule')} that held up {test}."
    if single:
        last = {name: values[-1] for name, values in shortlist.extras.items()}
        one = len(shortlist) == 1
        text += (
            f" {'It flags' if one else 'Together they flag'} "
            f"{percent(last['cumulative_coverage'])} of the {row}s and "
            f"{'finds' if one else 'find'} {percent(last['cumulative_recall'])} of the cases; "
            f"{percent(last['cumulative_precision'])} of flagged {row}s are cases."
        )
    elif not words.in_baskets:
        served = len(np.unique(shortlist.consequents.groups()))
        which = "all" if served == len(found.outcomes) else f"{served} of the"
        text += f" It has rules for {which} {len(found.outcomes)} classes."
    if found.benefit is not None:
        text += (
            f" At {found.benefit:,.12g} a case and a cost of {found.cost:,.12g} a {row}, that "
            f"earns {whole(shortlist.extras['added_profit'].sum())}."
        )
    yield Paragraph(text)
    if single and found.benefit is not None and found.cost is not None:
        blanket = found.benefit * outcome.n_cases - found.cost * n_rows
        if blanket > shortlist.extras["added_profit"].sum():
            yield Paragraph(
                f"At so low a cost, acting on every {row} earns more: {whole(blanket)}.",
                warning=True,
            )


def _giveaways(words: Wording) -> Iterator[Paragraph]:
    giveaways = sorted(words.found.giveaways.items(), key=lambda entry: -entry[1])
    if giveaways:
        (name, share), others = giveaways[0], [str(name) for name, _ in giveaways[1:6]]
        more = f"The same goes for {', '.join(others)}. " if others else ""
        yield Paragraph(
            f"The column {name} all but gives the outcome away: alone, it removes {share:.0%} of "
            f"the uncertainty. {more}If it is known only after the outcome, leave it out "
            "(--ignore).",
            warning=True,
        )


def _finding(words: Wording, place: int) -> Finding:
    extras = words.found.shortlist.extras
    rule = words.rule(extras["rule"][place])
    sentence = (
        f"Of the {counted(rule['n_antecedent'], words.row)} that match, "
        f"{percent(rule['confidence'])} {words.has} {rule['consequent']}: {times(rule['lift'])} "
        f"times the overall rate"
    )
    if "adjusted_lift" in rule:
        sentence += f" ({times(rule['adjusted_lift'])} times among baskets of like size)"
    sentence += f", or {whole(rule['extra_cases'])} more cases than chance would give."
    if extras["added_rows"][place] < rule["n_antecedent"]:
        sentence += f" It adds {counted(extras['added_cases'][place], 'case')} to the rules above."
    return words.finding(extras["rule"][place], sentence)


def _by_sharpness(pairs: pd.DataFrame) -> pd.DataFrame:
    """Put each outcome's first reversal before any second; among those, the widest gap first."""
    turn = pairs.groupby("consequent", sort=False).cumcount()
    return pairs.iloc[np.lexsort((pairs["narrow_extra_cases"] - pairs["broad_extra_cases"], turn))]


def _reversal(words: Wording, pair: Any) -> Reversal:
    row, found = words.row, words.found
    sentence = (
        "The first of these two rules has the higher lift "
        f"({against(pair['narrow_lift'], pair['broad_lift'])}), but the second finds "
        f"{whole(pair['broad_n_both'])} cases "
        f"to its {whole(pair['narrow_n_both'])}. The second earns more whenever acting on a {row} "
        f"costs less than {percent(pair['break_even'])} of what a case is worth (the break-even)."
    )
    if found.benefit is not None and found.cost is not None:
        profits = (words.rule(pair[side])["profit"] for side in ("narrow", "broad"))
        sentence += " At your figures they earn {} and {}.".format(*map(whole, profits))
    narrow, broad = (_side(words, pair[side]) for side in ("narrow", "broad"))
    return Reversal(narrow, broad, sentence)


def _side(words: Wording, position: int) -> Finding:
    rule, sentence = words.rule(position), words.figures(position)
    if "adjusted_lift" in rule:
        sentence += f" Lift among baskets of like size: {times(rule['adjusted_lift'])}."
    elif rule["verdict"] == UNCONFIRMED and rule.get("holdout_n_antecedent"):
        sentence += (
            f" On held-out rows: {counted(rule['holdout_n_both'], 'case')} in "
            f"{whole(rule['holdout_n_antecedent'])}, not enough to rule out chance."
        )
    return words.finding(position, sentence)


def shortlist(words: Wording) -> Section | None:
    found = words.found
    if not len(found.shortlist):
        return None
    extras = found.shortlist.extras
    gain, heading = ("added_extra_cases", "Adds extra")
    if found.benefit is not None:
        gain, heading = ("added_profit", "Adds profit")
    own = {
        heading: map(number, extras[gain]),
        "Recall": (number(share, percent) for share in extras["cumulative_recall"]),
        "Precision": (number(share, percent) for share in extras["cumulative_precision"]),
    }
    then = ["consequent"] * (len(found.outcomes) > 1)
    lift = "adjusted_lift" if words.in_baskets else "holdout_lift"
    names = ["antecedent", *then, "n_antecedent", "lift", lift, *own, "verdict"]
    intro = Paragraph(
        f"Each rule was chosen for what it adds on {words.row}s that those above it miss. Recall "
        f"and precision are of all rules so far{' with the same THEN' * bool(then)}."
    )
    return Section("Shortlist", [intro, words.table(extras["rule"], names, own=own)])


def reversals(words: Wording) -> Section | None:
    pairs = words.found.reversals
    if not words.featured:
        return None
    intro = (
        "In a reversal, a rule with lower lift has higher support and finds more extra cases. Each "
        "pair sets a leader by lift against a wider rule that beats it."
    )
    if not len(pairs):
        intro = (
            "There is no reversal: no rule with lower lift finds more extra cases than the leaders."
        )
    shown = _by_sharpness(pairs).iloc[:_REVERSALS]
    if len(sharpest := _sharpest(words)) and len(shown) > 1:
        shown = shown.drop(sharpest.index, errors="ignore")
        intro += " The sharpest is among the findings."
    return Section(
        "Reversals", [Paragraph(intro), *(_reversal(words, p) for _, p in shown.iterrows())]
    )
