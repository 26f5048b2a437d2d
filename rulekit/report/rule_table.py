"""The table of every rule, as columns of figures that the page's script draws on demand."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rulekit.core.errors import RulekitError
from rulekit.core.markup import printable_lines
from rulekit.core.ragged import Ragged, used_ids
from rulekit.report.content import WHOLE, Paragraph, RuleTable, Section, Span, Table
from rulekit.report.first_screen import baseline
from rulekit.report.phrases import Figures, Wording, capital, percent, times, whole
from rulekit.rules.ruleset import SOURCES, RuleSet
from rulekit.rules.text import entry_text

MOST_RULES = 20_000  # only rules that came without their data can be this many
_LEADERS = 30


def rule_table(words: Wording) -> Iterator[Section]:
    found, rules = words.found, words.found.rules
    if not len(rules):
        return
    # The rules for an outcome of interest come first.
    order = np.argsort(np.isnan(words.worth[:MOST_RULES]), kind="stable")
    rows: list[dict[str, Span]] = [
        {
            "Rule": words.rule(at),
            **words.figures(rules[[at]]),
            "Verdict": rules.extras["verdict"][at],
        }
        for at in order[:_LEADERS].tolist()
    ]
    caption = f"The first {len(rows)} of {len(rules):,}. The HTML report and --rules FILE have all."
    filters = {"name": "Product" if words.in_baskets else "Column", "then": "THEN"}
    filters |= {"source": "Source"} if len(np.unique(rules.source)) > 1 else {}
    filters |= {"verdict": "Verdict"} if found.method else {}
    leaders = Table.of(rows, caption * (len(rules) > _LEADERS))
    terms = f"A rule counts the {words.units} that meet IF"
    terms += (
        ". " if words.is_amount else ", and its confidence is the share of them that meet THEN. "
    )
    terms += words.glossary
    title = "Every rule" if len(rules) <= MOST_RULES else f"The first {MOST_RULES:,} rules"
    yield Section(
        title,
        [
            RuleTable(leaders, partial(_data, words, order), filters),
            Paragraph(terms, tone="note"),
            *baseline(words),
        ],
        WHOLE,
        "Rules",
    )


def _data(words: Wording, order: np.ndarray) -> dict[str, Any]:
    """List each condition once, and each rule as their numbers and its figures."""
    found, rules = words.found, words.found.rules[:MOST_RULES]
    lefts, rights, entries = rules.antecedents, rules.consequents, rules.vocabulary.entries
    used, sides = used_ids(Ragged.concat([lefts, rights]), len(entries))
    ifs_and_thens = sides.tolist()
    outcomes = set(rights.ids.tolist())
    texts = [entry_text(entries[i], rules.direction * (i in outcomes)) for i in used.tolist()]
    names = [str(entries[i] if words.in_baskets else entries[i].name) for i in used.tolist()]
    simpler, rate = found.simpler, "Mean" if words.is_amount else "Confidence"
    columns = (words.columns(rules, rate), True), (_further_columns(words, rules, rate), False)
    return {
        "texts": ["\n".join(printable_lines(text)) for text in texts],
        "names": ["\n".join(printable_lines(name)) for name in names],
        **_sql(rules, used),
        "ifs": ifs_and_thens[: len(rules)],
        "thens": ifs_and_thens[len(rules) :],
        "order": order.tolist(),
        "in_baskets": words.in_baskets,
        "source": np.array(SOURCES)[rules.source].tolist(),
        "verdict": rules.extras["verdict"].tolist(),
        "confirmed": words.confirmed[:MOST_RULES].astype(int).tolist(),
        "worth": _plain(words.worth[:MOST_RULES], 17) if words.can_earn else None,
        "columns": [
            {"title": title, "values": _plain(values), "write": write.__name__, "listed": listed}
            for some, listed in columns
            for title, values, write in some
        ],
        # The rows and the rate of each rule without each of its conditions in turn.
        "without": simpler
        and [_plain(simpler.n_antecedent), _plain(simpler.measure("confidence"))],
    }


def _further_columns(words: Wording, rules: RuleSet, rate: str) -> Iterator[Figures]:
    """Give the figures that only an opened rule shows."""
    extras, units, measure = rules.extras, words.units, rules.measure
    base = "Overall mean" if words.is_amount else "Base rate"
    yield base, rules.n_consequent / rules.n_rows, words.rate
    if not words.is_amount:
        yield f"{capital(units)} that meet both sides", rules.n_both, whole
        yield "Support (their share of all)", measure("support"), percent
        if not (words.found.method and words.found.method.grouping):  # it would be too narrow
            yield "Confidence, 95% interval from", measure("confidence_low"), percent
            yield "Confidence, 95% interval to", measure("confidence_high"), percent
    if "holdout_n_antecedent" in extras:
        yield f"Held-out {units}", extras["holdout_n_antecedent"], whole
        yield f"Held-out {rate.lower()}", extras[f"holdout_{rate.lower()}"], words.rate
        if not rules.has_negatives:
            yield "Held-out lift", extras["holdout_lift"], times


def _plain(values: np.ndarray, digits: int = 8) -> list[float | None]:
    """Make numbers that JSON can hold, without digits that nothing shows."""
    return [
        None if not np.isfinite(v) else int(v) if v == int(v) else float(f"{v:.{digits}g}")
        for v in values.tolist()
    ]


def _sql(rules: RuleSet, used: np.ndarray) -> dict[str, Any]:
    """Write each condition as SQL, or say why that needs a choice of the user's."""
    tested = np.isin(used, rules.antecedents.ids)
    singles = replace(rules[np.zeros(tested.sum(), int)], antecedents=Ragged.singles(used[tested]))
    sql = np.full(len(used), "", object)
    try:
        sql[tested] = singles.to_sql()
    except RulekitError as error:
        return {"sql": None, "no_sql": str(error)}
    return {"sql": sql.tolist()}
