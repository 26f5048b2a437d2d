"""Putting the sections of a report together."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import PurePath

from rulekit.core.notices import counted
from rulekit.report import details
from rulekit.report.content import FIRST, SUMMARY, WHOLE, Control, Report
from rulekit.report.findings import Findings
from rulekit.report.first_screen import first_screen
from rulekit.report.phrases import Wording, capital, whole
from rulekit.report.plans import varies_by_row
from rulekit.report.rule_table import rule_table

# The parts in their order, each with the least depth at which it has anything to say.
_PARTS = (
    (first_screen, FIRST),
    (details.own_rules, SUMMARY),
    (details.periods, SUMMARY),
    (details.products, SUMMARY),
    (details.sources, SUMMARY),
    (details.reach_and_lift, WHOLE),
    (details.tree, WHOLE),
    (rule_table, WHOLE),
    (details.notes, SUMMARY),
    (details.method, WHOLE),
)


def compose(found: Findings, depth: int = WHOLE) -> Report:
    """Say what was found: first for whoever decides, then for an analyst.

    >>> from rulekit import analyze
    >>> report = compose(analyze([["jam", "tea"], ["egg", "ham"]] * 300, positive="tea"))
    >>> report.title, report.sections[0].title
    ('What goes with tea', 'What to do')
    """
    words = Wording(found)
    parts = (part(words) for part, least in _PARTS if least <= depth)
    sections = [section for part in parts for section in part if section.depth <= depth]
    origin = found.rules.origin
    facts = [
        *([PurePath(origin).name] if origin else []),
        f"{whole(found.rules.n_rows)} {words.units}",
        counted(len(found.rules), "rule"),
    ]
    sums = {
        "terms": words.terms._asdict(),
        "ladders": {name: asdict(ladder) for name, ladder in words.ladders.items()},
        "writers": {name: write.__name__ for name, write in words.writers.items()},
    }
    return Report(_title(words), ", ".join(facts), sections, list(_controls(words)), sums)


def _title(words: Wording) -> str:
    found = words.found
    if words.is_amount and found.outcomes:
        return f"Where {found.outcomes[0].text}"
    if found.target is not None and len(found.outcomes) > 1:
        return f"What goes with each value of {found.target}"
    if words.has_ladders or found.has_item:
        return f"What goes with {found.outcomes[0].text}"
    return "Which items go together" if words.in_baskets else "Which rules matter"


def _controls(words: Wording) -> Iterator[Control]:
    found, terms = words.found, words.terms
    if words.has_ladders and len(found.shortlist):
        yield Control("budget", f"Budget, in {words.units}", terms.budget)
    if words.can_earn:
        if found.benefit is None:
            yield Control("benefit", f"{capital(words.one_case)} brings", None)
        further = varies_by_row(found) and isinstance(found.cost, str)
        yield Control(
            "cost", "Further cost of each" if further else "Acting on one costs", terms.cost
        )
