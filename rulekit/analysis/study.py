"""What the pipeline needs from either kind of data."""

from typing import Any, Protocol

import numpy as np

from rulekit.analysis.periods import Timeline
from rulekit.core.partitions import Partitions
from rulekit.interest.ladder import Shortlist
from rulekit.interest.units import Units
from rulekit.interest.validation import Evidence
from rulekit.report.findings import Thresholds
from rulekit.rules.ruleset import RuleSet

# A search with automatic thresholds that finds more rules than this is made narrower.
MOST_FOUND = 300_000


class Study(Protocol):
    """Data that is ready to be searched: a table with its target, or baskets."""

    ledgers: Partitions  # of all rows
    wanted: list[Any]  # the consequents of interest; none for baskets with no chosen item
    units: Units | None
    timeline: Timeline | None
    source: str | None
    notices: list[str]  # given while the file was read

    @property
    def evidence(self) -> Evidence:
        """All rows or, of very many, a sample; each already on its side of the split."""

    def search(self) -> tuple[RuleSet, Thresholds]:
        """Find rules in the exploration rows, and count them there."""

    def own_rules(self) -> RuleSet | None:
        """Return the user's rules, if there are any."""

    def shortlists(self, rules: RuleSet, budget: float | None) -> list[Shortlist]:
        """Choose the rules to act on, for each consequent of interest. ``budget`` is a share."""

    def is_past(self, rules: RuleSet) -> np.ndarray:
        """Mark the rules that hold only for a time that has ended."""

    def extras(self, rules: RuleSet) -> dict[str, np.ndarray]:
        """Return the columns of figures that only this kind of data has."""

    def describe(self) -> dict[str, Any]:
        """Return the fields of ``Findings`` that only this kind of data has."""
