"""The rest of the report, for the analyst: the evidence, the other rules, and the method."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from rulekit.core.notices import counted
from rulekit.interest.validation import ALPHA, BROAD_RECALL, HISTORY, UNCONFIRMED, is_confirmed
from rulekit.report.content import (
    SUMMARY,
    WHOLE,
    Block,
    Bullets,
    Chart,
    Paragraph,
    Rule,
    Section,
    Span,
    Table,
)
from rulekit.report.drawings import pairs_svg, rules_svg
from rulekit.report.findings import Outcome, Procedure
from rulekit.report.first_screen import baseline, is_caveat
from rulekit.report.phrases import (
    Wording,
    amount,
    capital,
    number,
    percent,
    step_names,
    times,
    whole,
)
from rulekit.report.plans import StepSums
from rulekit.report.rule_table import MOST_RULES
from rulekit.rules.ruleset import TREE, RuleSet
from rulekit.rules.text import entry_text
from rulekit.trees.shape import depths_of

_CHARTS = 3
_ROWS = 10
_PAIRS = 40
_NAMES = 30


def own_rules(words: Wording) -> Iterator[Section]:
    found = words.found
    if found.own is None or found.with_own is None:
        return
    positions, statuses, whys = (found.own[name].tolist() for name in ("rule", "status", "why"))
    rows = [
        {"Status": status, **row, **({"Why": why} if any(whys) else {})}
        for status, row, why in zip(statuses, words.rule_rows(positions), whys, strict=True)
    ]
    blocks: list[Block] = [Table.of(rows)]
    for outcome in found.outcomes if words.has_ladders else ():
        blocks += _beyond_own(words, outcome, found.with_own, len(found.own))
    yield Section("Your own rules", [*blocks, *baseline(words)], SUMMARY, "Your rules")


def _beyond_own(words: Wording, outcome: Outcome, both: RuleSet, n_own: int) -> Iterator[Block]:
    """Total the user's rules as one list, and say what each step of the shortlist adds to them."""
    places = np.flatnonzero(np.isin(both.extras["rule"], outcome.tradeoff.positions))
    if not (n_own := int(np.sum(places < n_own))):
        return
    ladder = StepSums.of(words.found, outcome, both[places])
    sums = np.array([ladder.rows, ladder.found, ladder.worth])[:, :-1]
    parts: list[tuple[str, Span, np.ndarray]] = [
        ("Your rules together", "", sums[:, :n_own].sum(1))
    ]
    for step, at in enumerate(both.extras["rule"][places[n_own:]]):
        parts.append(
            (f"Step {step + 1} adds", words.rule(at, is_brief=True), sums[:, n_own + step])
        )
    rows = []
    for name, rule, (size, total, worth) in parts[:1] + [p for p in parts[1:] if p[2][0]]:
        row: dict[str, Span] = {"Part": name, "Rule": rule, capital(words.units): number(size)}
        row[words.rate_of(outcome)] = number(total / (size or np.nan), words.rate)
        extra = (ladder.direction or 1) * (total - size * ladder.found[-1] / ladder.rows[-1])
        row[words.extra] = number(extra, words.total, bar=True)
        rows.append(row | {"Added profit": words.profit(worth, size)} if words.can_earn else row)
    caption = (
        f"What the steps{words.for_which(outcome)} would add to your rules, whatever the budget."
    )
    caption = caption if len(rows) > 1 else "The shortlist adds nothing to your rules."
    yield Table.of(rows, caption)


def periods(words: Wording) -> Iterator[Section]:
    blocks = [block for outcome in words.found.outcomes for block in _periods(words, outcome)]
    if blocks:
        yield Section("Period by period", blocks, SUMMARY, "Time")


def _periods(words: Wording, outcome: Outcome) -> Iterator[Block]:
    found, frame = words.found, words.found.periods
    if frame is None or found.method is None:
        return
    steps = np.arange(len(found.shortlist))
    if words.has_ladders:
        steps = steps[np.isin(found.shortlist.extras["rule"], outcome.tradeoff.positions)]
    if not len(steps) or (not words.has_ladders and outcome is not found.outcomes[0]):
        return
    measure, write = ("mean", amount) if found.rules.has_negatives else ("lift", times)
    frame = frame.assign(
        gain=frame["excess"] * found.rules.direction if words.is_amount else frame["extra_cases"]
    )
    grid = frame.pivot(index="period", columns="step", values=measure)[steps]
    header = [str(found.method.time), *(step_names([step]) for step in range(len(steps)))]
    if measure == "mean":  # unlike a lift, it says nothing until it is compared
        grid["all"] = frame.groupby("period")["overall_mean"].first()
        header.append(f"All {words.units}")
    rows: list[list[Span]] = [
        [f"{period}{' *' * bool(share)}", *(number(v, write, bar=True) for v in grid.loc[period])]
        for period, share in frame.groupby("period", sort=False)["held_out"].first().items()
    ]
    failed = np.flatnonzero(np.isin(steps, frame["step"][frame["gain"] < 0]))
    who = step_names(failed) if len(failed) else "No step"
    of = words.for_which(outcome) * words.has_ladders
    yield Paragraph(
        f"{who}{of} did worse than average in {'some' if len(failed) else 'any'} period."
    )
    caption = (
        f"The {measure} of each shortlisted rule within each period. A star marks periods with "
        f"{words.units} that the search never saw."
    )
    yield Table(header, rows, caption, "grid")


def products(words: Wording) -> Iterator[Section]:
    found = words.found
    if not words.in_baskets:
        return
    if found.companions is not None:
        title = f"What sells with {found.outcomes[0].text}"
        yield Section(title, list(_companions(words, found.companions)), SUMMARY, "Sells with")
    if found.substitutes is not None:
        blocks = list(_substitutes(words, found.substitutes))
        yield Section("Substitutes: seldom bought together", blocks, SUMMARY, "Substitutes")
    if charts := list(_pairs_chart(words)):
        yield Section("The strongest pairs", charts, WHOLE, "Pairs")


def _pairs_chart(words: Wording) -> Iterator[Chart]:
    """Draw which items go together: the best confirmed rules of one item on each side."""
    rules = words.found.rules
    are_pairs = (rules.antecedents.lengths == 1) & (rules.consequents.lengths == 1)
    positions, extra = np.flatnonzero(words.confirmed & are_pairs), rules.measure("extra_cases")
    is_listed = np.isin(positions, words.found.shortlist.extras["rule"])
    positions = positions[np.lexsort((-extra[positions], ~is_listed))][:_PAIRS]
    if len(positions) > 1:
        links = [(words.rule(at), extra[at]) for at in positions.tolist()]
        caption = (
            f"Each line is a confirmed rule; the thicker, the more {words.units} hold both items "
            "than at random. An item's name leads to its rules."
        )
        yield Chart("pairs", caption, partial(pairs_svg, links))


def _companions(words: Wording, rules: RuleSet) -> Iterator[Block]:
    if not len(rules):
        yield Paragraph(rules.reason or "")
        return
    rows = []
    for rule in rules[np.argsort(~is_confirmed(rules), kind="stable")[:_ROWS]]:
        conditions, then = words.sides(rule, 0)
        cells = words.figures(rule) | {"Verdict": rule.extras["verdict"][0]}
        rows.append({"Rule": Rule(conditions, None, then), **cells})
    yield Table.of(rows, _first_of(rules, "items", "companions"))


def _substitutes(words: Wording, pairs: RuleSet) -> Iterator[Block]:
    if not len(pairs):
        yield Paragraph(pairs.reason or "")
        return
    rows: list[dict[str, Span]] = [
        {
            "Items": Rule([*words.sides(pair, 0)[0], words.sides(pair, 0)[1]], None),
            f"{capital(words.units)} with both": number(pair.n_both[0]),
            "Expected": number(pair.n_both[0] + pair.extras["missing_cases"][0]),
            "Missing": number(pair.extras["missing_cases"][0], bar=True),
        }
        for pair in pairs[:_ROWS]
    ]
    caption = (
        f"Expected is what {words.units} of the same sizes would give. Each pair is confirmed, but "
        "items that were never on sale together look like this too."
    )
    yield Table.of(rows, f"{caption} {_first_of(pairs, 'pairs', 'substitutes')}".strip())


def _first_of(rules: RuleSet, noun: str, name: str) -> str:
    return f"The first {_ROWS} of {len(rules):,} {noun}; analysis.{name} has all." * (
        len(rules) > _ROWS
    )


def _plan_row(words: Wording, name: str, steps: RuleSet) -> dict[str, Span]:
    """Return the cells that say what a list of rules brings for the leading outcome."""
    outcome = words.found.outcomes[0]
    plan = words.plan(name, StepSums.of(words.found, outcome, steps))
    row: dict[str, Span] = {
        "Rules from": name,
        "Steps": number(len(steps)),
        "Act on": plan["rows"],
        words.rate_of(outcome): plan["rate"],
        words.extra: plan["extra"],
    }
    return row | {"Profit": plan["profit"]} if words.can_earn else row


def sources(words: Wording) -> Iterator[Section]:
    found = words.found
    if not found.by_source or not len(steps := words.steps(found.outcomes[0])[0]):
        return
    lists = {**found.by_source, "Both, refined (the shortlist)": steps}
    own = found.outcomes[0].tradeoff.positions
    confirmed = found.rules.source[own[words.confirmed[own]]]
    caption = (
        f"Each source's confirmed rules{words.for_which(found.outcomes[0])} are made into steps as "
        f"the shortlist is. Of the {len(confirmed):,} in all, the tree gave "
        f"{np.count_nonzero(confirmed & TREE):,}. The shortlist also searches again and moves cuts."
    )
    table = Table.of([_plan_row(words, name, own) for name, own in lists.items()], caption)
    yield Section(
        "Tree rules against association rules", [table, *baseline(words)], SUMMARY, "Sources"
    )


def reach_and_lift(words: Wording) -> Iterator[Section]:
    found = words.found
    outcomes = [each for each in found.outcomes if len(each.tradeoff.frontier)][:_CHARTS]
    blocks: list[Block] = []
    if not words.has_ladders and not found.has_item and outcomes:
        blocks.append(_scatter(words, None, np.arange(len(found.rules)), ""))
    else:
        for k, outcome in enumerate(outcomes):
            blocks += [_scatter(words, outcome, outcome.tradeoff.positions, f"-{k + 1}" * bool(k))]
    if blocks and found.method is not None:
        blocks += _doubts(words, outcomes[0] if words.has_ladders else None)
    if blocks:
        yield Section("Reach against lift", blocks, WHOLE, "Chart")


def _scatter(words: Wording, outcome: Outcome | None, positions: np.ndarray, suffix: str) -> Chart:
    found, rules = words.found, words.found.rules
    positions = positions[rules.n_antecedent[positions] > 0][: MOST_RULES // 4]
    height = words.rate_of(outcome) if words.is_amount else "Lift"
    labels = f"{capital(words.units)} that the rule covers", height
    frontier = outcome.tradeoff.frontier if outcome else positions[:0]
    caption = f"{counted(len(positions), 'rule')}{words.for_which(outcome)}."
    if outcome:
        caption += " No other rule both finds more and stands further out than one on the line."
    draw = partial(
        rules_svg, rules, positions, frontier, found.shortlist.extras["rule"], words.pair, labels
    )
    return Chart(f"support-lift{suffix}", caption, draw)


def _doubts(words: Wording, outcome: Outcome | None) -> Iterator[Paragraph]:
    """Name the rules that look best but are not to be acted on."""
    rules = words.found.rules
    own = np.arange(len(rules)) if outcome is None else outcome.tradeoff.positions
    past = own[rules.extras["verdict"][own] == HISTORY]
    top = own[rules[own].order("mean" if words.is_amount else "lift")[0]]
    if rules.extras["verdict"][top] == UNCONFIRMED:
        text = (
            f"The most extreme rule rests on {whole(rules.n_antecedent[top])} {words.units} and "
            "did not pass the tests, so take its lead for luck: "
        )
        yield Paragraph(text, words.rule(top))
    if len(past):
        text = f"{counted(len(past), 'rule')} held only in a time that has ended. Such a rule is "
        yield Paragraph(f"{text}history, and none to act on: ", words.rule(past[0]))


def tree(words: Wording) -> Iterator[Section]:
    found, fitted, nodes = words.found, words.found.tree, words.found.nodes
    if fitted is None or nodes is None:
        return
    if len(nodes) == 1:
        text = "The tree has no branches: no split tells the outcomes apart better than chance."
        yield Section("The tree", [Paragraph(text)], WHOLE, "Tree")
        return
    places: dict[tuple[frozenset[str], str], int] = {}
    for position in range(len(found.rules)):
        conditions, then = words.sides(found.rules, position)
        places[frozenset(conditions), then] = places[frozenset(conditions), ""] = position
    outcome = found.outcomes[0] if len(found.outcomes) == 1 else None
    depths, rates, rows = depths_of(fitted.parents), nodes.measure("confidence"), []
    for node in range(1, len(nodes)):
        conditions, then = words.sides(nodes, node)
        path = frozenset(conditions)
        test = entry_text(fitted.vocabulary.entries[fitted.conditions[node]])
        place = places.get((path, then), places.get((path, "")))
        row: dict[str, Span] = {"Branch": Rule([test], place, depth=int(depths[node]) - 1)}
        row |= {} if outcome else {"Stands out": then}
        row[capital(words.units)] = number(nodes.n_antecedent[node])
        row[words.rate_of(outcome)] = number(rates[node], words.rate, bar=True)
        rows.append(row)
    caption = (
        f"The pruned entropy tree has {fitted.n_leaves_:,} leaves. Like the rules, it is counted "
        f"here on all {words.units}."
    )
    yield Section("The tree", [Table.of(rows, caption, "tree")], WHOLE, "Tree")


def notes(words: Wording) -> Iterator[Section]:
    found = words.found
    lines = _first([notice for notice in found.notices if not is_caveat(words, notice)])
    if found.basket_sizes is not None:
        sizes = found.basket_sizes
        mean = np.average(np.arange(len(sizes)), weights=sizes)
        lines.insert(
            0, f"A basket holds {mean:.1f} items on average, and at most {len(sizes) - 1:,}."
        )
    if found.columns is not None:
        for role, own in found.columns.groupby("role")["column"]:
            if role != "left out":
                lines.append(f"{capital(role)} columns: {', '.join(_first(list(map(str, own))))}.")
    if lines:
        yield Section("The data", [Bullets(lines)], SUMMARY, "Data")


def _first(texts: list[str]) -> list[str]:
    return texts if len(texts) <= _NAMES else [*texts[:_NAMES], f"and {len(texts) - _NAMES:,} more"]


def method(words: Wording) -> Iterator[Section]:
    procedure = words.found.method
    lines = [] if procedure is None else list(_procedure(words, procedure))
    lines.append("A rule shows what goes together, not what causes what.")
    yield Section("Method", [Bullets(lines)], WHOLE, "Method")


def _procedure(words: Wording, method: Procedure) -> Iterator[str]:
    limits, units = method.thresholds, words.units
    required = [f"up to {counted(limits.max_length, 'item' if words.in_baskets else 'condition')}"]
    for name, share in (("support", limits.min_support), ("confidence", limits.min_confidence)):
        required += [f"a {name} of at least {percent(share or 0)}"] * (share is not None)
    yield (
        f"The search saw {whole(method.n_exploration)} {units}, and {whole(method.n_held)} were "
        f"held out (seed {method.seed}). Figures count all {units} unless they say held-out."
    )
    yield (
        f"It found {counted(method.n_found, 'rule')}, mining those with {' and '.join(required)}. "
        "A rule that repeats another, or does no better than a simpler one, is folded away."
    )
    yield (
        f"Of the {counted(len(words.confirmed), 'rule')} in the report, "
        f"{whole(words.confirmed.sum())} are confirmed: the rule and each of its conditions beat "
        f"chance at a one-sided {ALPHA:.1%}, with the size of the search allowed for"
        f"{', and it holds among the held-out ' + units if method.n_held else ''}."
    )
    yield (
        f"A confirmed rule is broad if it {'covers' if words.is_amount else 'finds'} at least "
        f"{BROAD_RECALL:.0%} of {'the ' + units if words.is_amount else 'those with its outcome'}, "
        "and otherwise niche. Unconfirmed means unproven, not false."
    )
