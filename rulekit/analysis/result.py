"""The result of ``analyze()``, and the ways to show it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rulekit.core.errors import RulekitError, find_name
from rulekit.core.files import PathLike
from rulekit.interest.tradeoff import Tradeoff
from rulekit.report.compose import compose
from rulekit.report.content import FIRST, SUMMARY
from rulekit.report.findings import Findings, Outcome
from rulekit.report.terminal import render_text
from rulekit.report.writing import write_report

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Analysis(Findings):
    """Rules, their verdicts, the shortlist and the reversals. ``docs/choosing-rules.md`` has more.

    >>> import rulekit as rk
    >>> analysis = rk.analyze([["jam", "tea"], ["egg", "ham"]] * 300, positive="tea")
    >>> analysis.shortlist.texts()
    ['IF jam THEN tea']
    >>> analysis.tradeoff().winners["antecedent"].tolist()
    ['jam']
    >>> analysis.write("tea.html")
    >>> list(analysis.figures())
    ['support-lift', 'ranks']
    >>> "IF jam THEN tea" in analysis.summary()
    True
    """

    def tradeoff(self, outcome: Any = None) -> Tradeoff:
        """Return the support-lift trade-off for one class or item; by default, the leading one."""
        if outcome is None and self.outcomes:
            return self.outcomes[0].tradeoff
        if not len(self.rules):
            raise RulekitError(f"There are no rules to compare. {self.rules.reason}")
        outcomes = {each.label: each for each in Outcome.all_of(self.rules)}
        return outcomes[find_name(outcome, outcomes, "consequent")].tradeoff

    def summary(self, width: int | None = None) -> str:
        """Return the report as text for a terminal."""
        return render_text(compose(self, SUMMARY), width)

    def write(self, *paths: PathLike) -> None:
        """Write the report to each path: HTML, Markdown or text, by its suffix."""
        write_report(compose(self), paths, self.rules.origin)

    def figures(self) -> dict[str, "Figure"]:
        """Return the report's charts by name, as matplotlib figures."""
        from rulekit.report.charts import figures

        return figures(self)

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return render_text(compose(self, FIRST))

    def _repr_html_(self) -> str:
        from rulekit.report.page import render_frame

        return render_frame(compose(self))
