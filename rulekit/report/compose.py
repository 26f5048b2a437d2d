"""Putting the sections of a report together."""

from pathlib import PurePath

from rulekit.report.content import Report, Section
from rulekit.report.findings import Findings
from rulekit.report.phrases import Wording, counted
from rulekit.report.sections import data, headline, method, ranking, sources


def compose(found: Findings, findings_only: bool = False) -> Report:
    """Say what was found: first for a manager, then for an analyst.

    >>> from rulekit import analyze
    >>> report = compose(analyze([["jam", "tea"], ["egg", "ham"]] * 300, positive="tea"))
    >>> report.title, report.sections[0].title
    ('What goes with tea', 'Findings')
    """
    words = Wording(found)
    sections: list[Section | None] = [headline.findings(words)]
    if not findings_only:
        sections += [
            *ranking.tradeoffs(words),
            headline.shortlist(words),
            headline.reversals(words),
            ranking.ranks(words),
            sources.side_by_side(words),
            sources.tree(words),
            data.overview(words),
            method.settings(words),
            ranking.all_rules(words),
        ]
    origin = found.rules.origin
    facts = [
        *([PurePath(origin).name] if origin else []),
        counted(found.rules.n_rows, words.row),
        counted(len(found.rules), "rule"),
    ]
    return Report(_title(words), ", ".join(facts), [section for section in sections if section])


def _title(words: Wording) -> str:
    found = words.found
    if found.target is not None and len(found.outcomes) > 1:
        return f"What goes with each value of {found.target}"
    if found.target is not None or (len(found.outcomes) == 1 and found.method is not None):
        return f"What goes with {found.outcomes[0].text}"
    return "Which items go together" if words.in_baskets else "Which rules matter"
