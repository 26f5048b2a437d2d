"""From a table with classes to a fitted decision list or table of points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from rulekit.core.errors import RulekitError, check_number, check_whole
from rulekit.core.ragged import Ragged
from rulekit.discretize.coding import code_table
from rulekit.models.rule_models import LOG_ODDS_A_POINT, DecisionList, PointsTable
from rulekit.models.stepwise import (
    AnyTrial,
    Candidate,
    ListSearch,
    PointsSearch,
    Stepwise,
    rows_meeting,
)
from rulekit.rules.ruleset import ASSOCIATION, RuleSet
from rulekit.table.coded import CodedTable
from rulekit.table.columns import Column
from rulekit.table.labelled import SKIPPED, Labelled, count_classes
from rulekit.table.target import Target
from rulekit.table.vocabulary import Conditions

_NOTHING = "No rule predicts the classes better than chance explains."


@dataclass(frozen=True, eq=False)
class RuleFitter:
    """Rules are chosen on the ``weighed`` rows, and counted on the same rows as they were given."""

    given: Labelled
    weighed: Labelled  # with the weights of the classes too
    columns: Sequence[Column]
    target: Target
    max_rules: int
    max_length: int
    penalty: float
    origin: str | None = None

    def decision_list(self) -> DecisionList:
        table, fit = self._search(ListSearch)
        rules = self._rule_set(table, fit.rules, fit.probabilities[:-1].argmax(axis=1))
        covered = [rows_meeting(table, rule.conditions) for rule in fit.rules]
        deciding = np.argmax([*covered, np.ones(len(table), bool)], axis=0)
        sizes = np.array([self._count(table, deciding == i).sum() for i in range(len(rules) + 1)])
        return DecisionList(rules, self.target.classes, fit.probabilities, sizes)

    def points_table(self) -> PointsTable:
        if (n := self.target.n_classes) != 2:
            raise RulekitError(
                f"Only binary classification is supported by a scorecard, but {self.target.name!r} "
                f"has {n} class{'es' * (n > 1)}. Use RuleList."
            )
        table, fit = self._search(PointsSearch)
        base, *rest = np.rint(fit.log_odds / LOG_ODDS_A_POINT).astype(int).tolist()
        order = sorted((i for i in range(len(rest)) if rest[i]), key=lambda i: -rest[i])
        points = np.array([rest[i] for i in order], np.int64)
        rules = self._rule_set(table, [fit.rules[i] for i in order], (points > 0).astype(int))
        return PointsTable(rules.with_extras(points=points), self.target.classes, points, base)

    def _search(self, kind: type[Stepwise[AnyTrial]]) -> tuple[CodedTable, AnyTrial]:
        max_rules = check_whole("max_rules", self.max_rules)
        limits = check_whole("max_length", self.max_length), check_number("penalty", self.penalty)
        # The search is in memory. Codes take a byte a cell, so those of a Dask frame are gathered.
        parts = code_table(self.given, self.columns).parts.gather()
        codes = np.hstack([part.codes for part in parts])
        table = CodedTable(parts[0].columns, codes, *_labels(self.given))
        y, weights = _labels(self.weighed)
        if not self.given.scale.whole:  # not counts of rows, so only Kish's number is evidence
            weights = weights / np.average(table.weights, weights=table.weights)
        searched = replace(table, y=y, weights=weights).take(np.flatnonzero(y != SKIPPED))
        return table, kind(searched, self.target.n_classes, *limits).choose(max_rules)

    def _rule_set(self, table: CodedTable, rules: list[Candidate], classes: np.ndarray) -> RuleSet:
        entries = [*self.target.conditions, *(test for rule in rules for test in rule.conditions)]
        ids = {condition: i for i, condition in enumerate(dict.fromkeys(entries))}
        totals = self._count(table)
        counts = np.zeros((len(rules), len(totals)), totals.dtype)
        for rule, own in zip(rules, counts, strict=True):
            own[:] = self._count(table, rows_meeting(table, rule.conditions))
        return RuleSet(
            Conditions(list(ids)),
            Ragged.from_lists([[ids[test] for test in rule.conditions] for rule in rules]),
            Ragged.singles(classes),
            n_antecedent=counts.sum(axis=1),
            n_consequent=totals[classes],
            n_both=counts[np.arange(len(rules)), classes],
            n_rows=totals.sum().item(),
            source=np.full(len(rules), ASSOCIATION, np.uint8),
            reason=None if rules else _NOTHING,
            origin=self.origin,
            has_target=True,
        )

    def _count(self, table: CodedTable, rows: np.ndarray | bool = True) -> np.ndarray:
        only = replace(table, y=np.where(rows, table.y, np.uint8(SKIPPED)))
        return self.given.scale.undo(count_classes(only, self.target.n_classes))


def _labels(data: Labelled) -> tuple[np.ndarray, np.ndarray]:
    y, weights = zip(*data.parts.map(attrgetter("y", "weights")).gather(), strict=True)
    return np.concatenate(y), np.concatenate(weights)
