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
    """

    def tradeoff(self, outcome: Any = None) -> Tradeoff:
        """Return the support-lift trade-off for one class or item.

        Parameters
        ----------
        outcome : label or item, optional
            By default, the leading one.

        Returns
        -------
        Tradeoff

        Examples
        --------
        >>> import rulekit as rk
        >>> analysis = rk.analyze([["jam", "tea"], ["egg", "ham"]] * 300, positive="tea")
        >>> analysis.tradeoff("tea").winners["antecedent"].tolist()
        ['jam']
        """
        if outcome is None and self.outcomes:
            return self.outcomes[0].tradeoff
        if not len(self.rules):
            raise RulekitError(f"There are no rules to compare. {self.rules.reason}")
        outcomes = {each.label: each for each in Outcome.all_of(self.rules)}
        return outcomes[find_name(outcome, outcomes, "consequent")].tradeoff

    def summary(self, width: int | None = None) -> str:
        """Return the report as text, without its charts and its table of every rule.

        Parameters
        ----------
        width : int, optional
            The length of a line. By default it is the terminal's, between 60 and 160.

        Returns
        -------
        str

        Examples
        --------
        >>> import rulekit as rk
        >>> analysis = rk.analyze([["jam", "tea"], ["egg", "ham"]] * 300, positive="tea")
        >>> "IF jam THEN tea" in analysis.summary()
        True
        """
        return render_text(compose(self, SUMMARY), width)

    def write(self, *paths: PathLike) -> None:
        """Write the report to every path or, if one fails, to none.

        Parameters
        ----------
        *paths : str or Path
            Each ends in ``.html``, ``.md`` or ``.txt``. Markdown gets SVG files beside it.

        Examples
        --------
        >>> import rulekit as rk
        >>> rk.analyze([["jam", "tea"], ["egg", "ham"]] * 300).write("tea.html", "tea.md")
        """
        write_report(compose(self), paths, self.rules.origin)

    def figures(self) -> dict[str, "Figure"]:
        """Draw the rules' support against their lift, and their ranks, with matplotlib.

        Returns
        -------
        dict
            The figures by name. Those of a second and a third outcome end in ``-2`` and ``-3``.

        Examples
        --------
        >>> import rulekit as rk
        >>> list(rk.analyze([["jam", "tea"], ["egg", "ham"]] * 300, positive="tea").figures())
        ['support-lift', 'ranks']
        """
        from rulekit.report.charts import figures

        return figures(self)

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return render_text(compose(self, FIRST))

    def _repr_html_(self) -> str:
        from rulekit.report.page import render_frame

        return render_frame(compose(self))
