"""The first screen, for whoever decides: what to do, how sure that is, and why."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from rulekit.interest.validation import TRIMMED
from rulekit.report.content import (
    SUMMARY,
    Block,
    Chart,
    Number,
    Paragraph,
    Section,
    Span,
    Table,
)
from rulekit.report.drawings import gains_svg
from rulekit.report.findings import Outcome
from rulekit.report.phrases import (
    Wording,
    amount,
    capital,
    number,
    percent,
    step_names,
    whole,
)
from rulekit.report.plans import StepSums, varies_by_row

_ROWS_LEFT_OUT = re.compile(r"(Left out|Skipped) (\d|the rows|the last row)")
_UNTESTED = 5  # rules to show where none can be tested
_CLASSES = 8  # that fit on the first screen


def first_screen(words: Wording) -> Iterator[Section]:
    found = words.found
    if found.method is None:
        yield Section("What was found", list(_untested(words)))
    elif not len(found.shortlist):
        yield Section("What to do", [*_nothing(words), *_caveats(words)])
    elif not words.has_ladders:
        yield Section("What was found", [*_findings_lead(words), *_caveats(words)])
        yield Section("The findings", list(_findings(words, found.shortlist.extras["rule"])))
    elif len(found.outcomes) == 1:
        yield Section("What to do", [*_advice(words, 0), *_caveats(words)])
        best = "best" if words.is_amount or varies_by_row(found) else "surest"
        yield Section(f"Which {words.units} to act on, {best} first", list(_steps(words, 0)))
    else:
        yield Section("What to do", [*_classes(words), *_caveats(words)])
    yield from _reversal(words)
    for k, outcome in enumerate(found.outcomes):
        if words.has_ladders and len(found.outcomes) > 1 and len(words.steps(outcome)[0]):
            blocks = [*_advice(words, k), *_steps(words, k)]
            yield Section(f"To find {outcome.text}", blocks, SUMMARY, "Steps" * (k == 0))


def is_caveat(words: Wording, notice: str) -> bool:
    """Tell whether the first screen already says what this notice does."""
    grouping = words.found.method and words.found.method.grouping
    return bool(_ROWS_LEFT_OUT.match(notice) or (grouping and notice.startswith(grouping)))


def baseline(words: Wording) -> Iterator[Paragraph]:
    """Set the profits of a later table beside acting on everyone and on no one."""
    if words.can_earn and words.has_ladders:
        plan, text = _plan(words, 0), " and on no one 0, if acting always works."
        start = f"To find {words.found.outcomes[0].text}, acting on everyone earns "
        start = start if len(words.found.outcomes) > 1 else "Acting on everyone earns "
        yield Paragraph(start, plan["everyone"], text, tone="note", when=plan["priced"])


def _plan(words: Wording, k: int) -> dict[str, Number]:
    return words.plan(str(k), words.steps(words.found.outcomes[k])[1])


def _advice(words: Wording, k: int) -> Iterator[Paragraph]:
    """Say how many to act on, what that finds and earns, and how it did on unseen rows."""
    found, units, plan = words.found, words.units, _plan(words, k)
    outcome, n_rows = found.outcomes[k], found.rules.n_rows
    spans: list[Span] = ["Act on ", plan["rows"], f" of the {whole(n_rows)} {units} ("]
    if words.is_amount:
        spans += [plan["share"], f"). Their mean {found.target} is ", plan["rate"]]
        spans += [f", against {amount(outcome.n_cases / n_rows)} for all: in total, "]
        spans += [plan["extra"], f" {words.beyond} average."]
    else:
        spans += [plan["share"], "). They include ", plan["found"]]
        spans += [f" of the {whole(outcome.n_cases)} with {outcome.text} (", plan["recall"]]
        spans += ["). Picking at random would find ", plan["chance"], "."]
    yield Paragraph(*spans, tone="lead", when=plan["rows"])
    idle = "Act on no one: no step pays at this cost, or fits this budget."
    yield Paragraph(idle, tone="lead", when=plan["idle"])
    if words.can_earn:
        yield Paragraph(
            *("That earns ", plan["profit"], ", against ", plan["random"], " at random, "),
            *(plan["everyone"], " for acting on everyone and 0 for no one. This assumes "),
            *_assumption(words),
            when=plan["priced"],
        )
        if isinstance(found.cost, str):
            further = Number(0, "0", "terms:cost")
            yield Paragraph("A further ", further, " is added to each cost.", when=further)
        text = "At so low a cost, acting on everyone earns more: "
        yield Paragraph(text, plan["everyone"], ".", tone="warning", when=plan["outdone"])
    yield from _certainty(words, outcome, plan)
    yield Paragraph(
        *("That leaves ", plan["spare"], " of the budget unspent: no further step was found "),
        "that fits it and pays.",
        tone="note",
        when=plan["spare"],
    )


def _assumption(words: Wording) -> list[Span]:
    """Finish "This assumes ...", with the terms as the controls have them."""
    found, terms = words.found, words.terms
    benefit, cost = (
        Number(value or 0, words.money(value or 0), f"terms:{name}")
        for name, value in (("benefit", terms.benefit), ("cost", terms.cost))
    )
    gain = words.money(found.benefit) if varies_by_row(found) else benefit
    price = words.money(found.cost) if isinstance(found.cost, str) else cost
    each = f"each unit of {found.target}" if words.is_amount else "each one found"
    return [
        f"that acting always works: {each} brings ",
        gain,
        ", and each one acted on costs ",
        price,
        ".",
    ]


def _certainty(words: Wording, outcome: Outcome, plan: dict[str, Number]) -> Iterator[Paragraph]:
    ladder = words.steps(outcome)[1]
    if not ladder.held_rows[-1]:
        yield Paragraph(f"How sure: each step {_test(words)}.")
        return
    spans: list[Span] = [f"How sure: among {_held_out(words)}, "]
    if words.is_amount:
        spans += ["those that the steps pick have a mean of ", plan["held_rate"]]
    else:
        spans += [plan["held_rate"], f" of those that the steps pick have {outcome.text}"]
        method = words.found.method
        if method and not method.grouping and words.found.rules.n_effective is None:
            spans += [" (give or take ", plan["margin"], " points)"]
    base = words.rate(ladder.held_found[-1] / ladder.held_rows[-1])
    yield Paragraph(*spans, f", against {base} of all.", when=plan["tested"])


def _held_out(words: Wording) -> str:
    method = words.found.method
    assert method is not None
    rows = f"{whole(method.n_held)} {words.units}"
    if method.time is None:
        return f"{rows} that the search never saw"
    return f"the latest {rows} by {method.time}, which the search never saw"


def _test(words: Wording) -> str:
    text = "beats the best that such a search would find by chance"
    if words.found.method and words.found.method.n_held:
        return f"{text}, and held up among {_held_out(words)}"
    return f"{text}. No {words.units} were set aside for a second test"


def _steps(words: Wording, k: int) -> Iterator[Block]:
    outcome, plan = words.found.outcomes[k], _plan(words, k)
    steps, ladder = words.steps(outcome)
    rows, is_priced = [], words.terms.benefit is not None
    gain, heading = ("extra", words.extra) if words.is_amount else ("found", "Found")
    for step, position in enumerate(steps.extras["rule"]):
        row: dict[str, Span] = {
            "Step": str(step + 1),
            "Rule": words.rule(position, is_brief=True),
            "Act on": plan[f"rows.{step}"],
            words.rate_of(outcome): number(
                ladder.found[step] / (ladder.rows[step] or np.nan), words.rate
            ),
            heading: replace(plan[f"{gain}.{step}"], bar=not is_priced),
        }
        if words.can_earn:
            row["Added profit"] = replace(plan[f"profit.{step}"], bar=is_priced)
        rows.append(row)
    caption = f"Each step counts only the {words.units} that no step above it has." * (
        len(rows) > 1
    )
    if len(trimmed := np.flatnonzero(steps.extras["verdict"] == TRIMMED)):
        caption += (
            f" {step_names(trimmed)} was cut to fit the budget: the wider rule is confirmed, and "
            "one condition is there only to make it smaller."
        )
    yield Table.of(rows, caption.strip(), "steps")
    text = f"The budget ends inside a step. Its figures are for a random part of its {words.units}."
    yield Paragraph(text, tone="note", when=plan["split"])
    is_broad, thesis = _broad_steps(words, ladder)
    title = capital(words.extra) if words.is_amount else f"Found with {outcome.text}"
    labels = f"{capital(words.units)} acted on", title
    draw = partial(gains_svg, ladder, is_broad, words.terms, str(k), labels)
    yield Chart("gains" + f"-{k + 1}" * bool(k), thesis, draw)


def _broad_steps(words: Wording, ladder: StepSums) -> tuple[np.ndarray, str]:
    """Mark the steps that gain less a row than all the steps together, and say what they bring."""
    rows, gains = np.array([ladder.rows[:-1], ladder.worth[:-1]])
    weaker, what = "less sure", "all that is found"
    if varies_by_row(words.found):
        gains -= (words.terms.cost or 0) * rows
        weaker, what = "less profitable", "the profit"
    elif words.is_amount:
        gains = ladder.direction * (gains - rows * ladder.found[-1] / ladder.rows[-1])
        weaker, what = "nearer to average", f"the total {words.beyond} average"
    is_broad = gains * rows.sum() < gains.sum() * rows
    if not is_broad.any():
        return is_broad, ""
    subject = step_names(np.flatnonzero(is_broad)) + (" are" if is_broad.sum() > 1 else " is")
    share = percent(gains[is_broad].sum() / gains.sum())
    return is_broad, f"{subject} {weaker} than the rest, yet worth {share} of {what}."


def _classes(words: Wording) -> Iterator[Block]:
    found = words.found
    rows: list[dict[str, Span]] = []
    served = [k for k, outcome in enumerate(found.outcomes) if len(words.steps(outcome)[0])]
    for k in served[:_CLASSES]:
        outcome, plan = found.outcomes[k], _plan(words, k)
        steps = words.steps(outcome)[0].extras["rule"]
        rows.append(
            {
                "To find": outcome.text,
                "Step": f"step 1 of {len(steps)}",
                "Rule": words.rule(steps[0], is_brief=True),
                "All steps pick": plan["rows"],
                "Right": plan["rate"],
                "Right at random": number(outcome.n_cases / found.rules.n_rows, percent),
                "Share found": replace(plan["recall"], bar=True),
            }
        )
    which = "each" if len(served) == len(found.outcomes) else whole(len(served))
    yield Paragraph(
        f"There are rules that pick out {which} of the {len(found.outcomes):,} values of "
        f"{found.target} among the {whole(found.rules.n_rows)} {words.units}.",
        tone="lead",
    )
    yield Paragraph(f"How sure: each step {_test(words)}.")
    caption = (
        f"These are the first {_CLASSES} values. "
        * (len(served) > _CLASSES)
        + "A pick is right if it has the value. The full report has every value's steps; for one "
        "plan, name a value (--positive)."
    )
    yield Table.of(rows, caption)


def _findings_lead(words: Wording) -> Iterator[Paragraph]:
    found = words.found
    best = found.rules[found.shortlist.extras["rule"][:1]]
    conditions, then = words.sides(best, 0)
    yield Paragraph(
        f"Of the {whole(best.n_antecedent[0])} {words.units} with {' and '.join(conditions)}, "
        f"{percent(best.measure('confidence')[0])} also hold {then}, against "
        f"{percent(best.n_consequent[0] / best.n_rows)} of all {words.units}. "
        + f"That is the first of {len(found.shortlist)} findings."
        * (len(found.shortlist) > 1),
        tone="lead",
    )
    yield Paragraph(f"How sure: each finding {_test(words)}.")


def _findings(words: Wording, positions: np.ndarray) -> Iterator[Block]:
    """List rules that each stand alone."""
    rules, rows = words.found.rules, words.rule_rows(positions.tolist())
    for row, at in zip(rows, positions, strict=True):
        if words.can_earn:
            row["Acting on everyone"] = words.profit(rules.n_consequent[at], rules.n_rows)
    yield Table.of(rows, f"The {words.units} counted are those that meet IF. {words.glossary}")
    if words.can_earn:
        yield Paragraph("Acting on no one earns 0. Profits assume ", *_assumption(words))


def _untested(words: Wording) -> Iterator[Block]:
    found = words.found
    yield Paragraph(
        "These rules came without their data, so none could be tested. They are ranked by their "
        "counts alone.",
        tone="warning",
    )
    own = found.outcomes[0].tradeoff.positions if found.has_item else np.arange(len(found.rules))
    if len(own):
        yield from _findings(words, own[:_UNTESTED])


def _nothing(words: Wording) -> Iterator[Paragraph]:
    found, n_rows = words.found, words.found.rules.n_rows
    yield Paragraph(found.shortlist.reason or "", tone="lead")
    if words.has_ladders and len(found.outcomes) == 1:
        outcome = found.outcomes[0]
        rows, rate = f"the {whole(n_rows)} {words.units}", words.rate(outcome.n_cases / n_rows)
        if words.is_amount:
            yield Paragraph(f"The mean {found.target} of {rows} is {rate}.")
        else:
            yield Paragraph(f"Of {rows}, {whole(outcome.n_cases)} ({rate}) have {outcome.text}.")
        if words.can_earn:
            everyone = _plan(words, 0)["everyone"]
            text = ", and acting on no one earns 0. This assumes "
            yield Paragraph("Acting on everyone earns ", everyone, text, *_assumption(words))
    if not words.confirmed.any():
        yield Paragraph(
            f"Do not choose among {words.units} by any rule in this report: each may be luck. A "
            "real pattern may be too weak to show in this much data, or need something that the "
            "data does not record."
        )


def _caveats(words: Wording) -> Iterator[Paragraph]:
    """Say whatever changes the meaning of the figures."""
    found, method = words.found, words.found.method
    assert method is not None
    if giveaways := sorted(found.giveaways, key=lambda name: -found.giveaways[name]):
        others = ", ".join(map(str, giveaways[1:6]))
        yield Paragraph(
            f"The column {giveaways[0]} all but gives the outcome away. "
            + f"The same goes for {others}. " * bool(others)
            + "If it is known only after the outcome, the rules cannot predict: leave it out "
            "(--ignore).",
            tone="warning",
        )
    if found.own is not None:
        statuses = found.own["status"].value_counts(sort=False)
        tally = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
        yield Paragraph(f"Your own rules: {tally}.")
    notes = list(filter(_ROWS_LEFT_OUT.match, found.notices))
    if method.grouping:
        notes.append(method.grouping)
    elif len(found.shortlist) and words.in_baskets:
        notes.append(
            "The tests assume that the baskets are independent, each from another shopper. If "
            "regular customers are in the data, name their column (--group)."
        )
    elif len(found.shortlist):
        notes.append(
            f"The tests assume that the {words.units} are independent. If several come from one "
            "source, such as a household, name it (--group)."
        )
    if found.rules.n_effective is not None:
        notes.append(f"Every count of {words.units} is a sum of their weights.")
    if method.sampled:
        size = whole(method.n_exploration + method.n_held)
        notes.append(f"Rules were found and tested in a sample of {size}; the counts are of all.")
    if notes:
        yield Paragraph(" ".join(notes), tone="note")


def _reversal(words: Wording) -> Iterator[Section]:
    """Make the point once: name a rule of high lift and a broad one, and then compare them."""
    found = words.found
    if not words.pair:
        return
    narrow, broad = words.pair
    one, other = words.rule_rows(words.pair)
    rows, sizes = [{"Kind": "Narrow", **one}, {"Kind": "Broad", **other}], found.rules.n_antecedent
    edge = "is further from average" if words.is_amount else "has the higher lift"
    text = (
        f"The narrow rule {edge}, but the broad one reaches {whole(sizes[broad])} "
        f"{words.units} to its {whole(sizes[narrow])}. {_break_even(words, narrow, broad)} "
        f"{words.glossary * words.has_ladders}"
    )
    blocks: list[Block] = [Table.of(rows), Paragraph(text.strip())]
    if words.has_ladders and len(found.outcomes) == 1:
        text = "These two take no account of the budget, which the steps above fill best."
        blocks.append(Paragraph(text, tone="note", when=_plan(words, 0)["limited"]))
    yield Section("A broad rule can be worth more than a sharper one", blocks)


def _break_even(words: Wording, narrow: int, broad: int) -> str:
    found, pairs = words.found, words.found.reversals
    ratios = pairs["break_even"][(pairs["narrow"] == narrow) & (pairs["broad"] == broad)]
    if not len(ratios) or words.rule(narrow).then != words.rule(broad).then:
        return "So the broad one brings in more."
    ratio, name = ratios.iloc[0], "(the break-even)"
    if words.is_amount:
        return f"The broad one is better if a mean of {amount(ratio)} {name} is worth acting on."
    if found.benefit is None:
        limit = f"{percent(ratio)} of what finding one is worth"
    else:
        limit = amount(ratio if isinstance(found.benefit, str) else ratio * found.benefit)
    return f"The broad one earns more as long as acting on one costs less than {limit} {name}."
