"""From a table with classes to a fitted decision list or table of points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np

from rulekit.core.errors import RulekitError, check_number, check_whole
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
from rulekit.table.vocabulary import Conditions
from rulekit.trees.training import Training, class_weights, weigh_classes

_NOTHING = "No rule predicts the classes better than chance explains."


@dataclass(frozen=True, eq=False)
class RuleFitter:
    """Rules are chosen with the weights of the classes, and counted without them."""

    training: Training
    columns: Sequence[Column]
    class_weight: Any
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
        return DecisionList(rules, self.training.target.classes, fit.probabilities, sizes)

    def points_table(self) -> PointsTable:
        target = self.training.target
        if (n := target.n_classes) != 2:
            raise RulekitError(
                f"Only binary classification is supported by a scorecard, but {target.name!r} "
                f"has {n} class{'es' * (n > 1)}. Use RuleList."
            )
        table, fit = self._search(PointsSearch)
        base, *rest = np.rint(fit.log_odds / LOG_ODDS_A_POINT).astype(int).tolist()
        order = sorted((i for i in range(len(rest)) if rest[i]), key=lambda i: -rest[i])
        points = np.array([rest[i] for i in order], np.int64)
        rules = self._rule_set(table, [fit.rules[i] for i in order], (points > 0).astype(int))
        return PointsTable(rules.with_extras(points=points), target.classes, points, base)

    def _search(self, kind: type[Stepwise[AnyTrial]]) -> tuple[CodedTable, AnyTrial]:
        given, target = self.training.data, self.training.target
        max_rules = check_whole("max_rules", self.max_rules)
        limits = check_whole("max_length", self.max_length), check_number("penalty", self.penalty)
        # The search is in memory. Codes take a byte a cell, so those of a Dask frame are gathered.
        parts = code_table(given, self.columns).parts.gather()
        codes = np.hstack([part.codes for part in parts])
        table = CodedTable(parts[0].columns, codes, *_labels(given))
        factors = class_weights(self.class_weight, given, target)
        y, weights = _labels(weigh_classes(given, factors))
        if not given.scale.whole:  # not counts of rows, so only Kish's number is evidence
            weights = weights / np.average(table.weights, weights=table.weights)
        searched = replace(table, y=y, weights=weights).take(np.flatnonzero(y != SKIPPED))
        return table, kind(searched, target.n_classes, *limits).choose(max_rules)

    def _rule_set(self, table: CodedTable, rules: list[Candidate], classes: np.ndarray) -> RuleSet:
        ifs = [rule.conditions for rule in rules]
        thens = [[self.training.target.conditions[k]] for k in classes]
        totals = self._count(table)
        counts = [self._count(table, rows_meeting(table, conditions)) for conditions in ifs]
        by_rule = np.array(counts, totals.dtype).reshape(-1, len(totals))
        return replace(
            RuleSet.uncounted(Conditions, ifs, thens, ASSOCIATION),
            n_antecedent=by_rule.sum(axis=1),
            n_consequent=totals[classes],
            n_both=by_rule[np.arange(len(rules)), classes],
            n_rows=totals.sum().item(),
            reason=None if rules else _NOTHING,
            origin=self.origin,
            has_target=True,
        )

    def _count(self, table: CodedTable, rows: np.ndarray | bool = True) -> np.ndarray:
        only = replace(table, y=np.where(rows, table.y, np.uint8(SKIPPED)))
        return self.training.data.scale.undo(count_classes(only, self.training.target.n_classes))


def _labels(data: Labelled) -> tuple[np.ndarray, np.ndarray]:
    y, weights = zip(*data.parts.map(attrgetter("y", "weights")).gather(), strict=True)
    return np.concatenate(y), np.concatenate(weights)
