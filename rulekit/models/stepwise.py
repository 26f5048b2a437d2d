"""Choosing the rules of a model: add the best one at a time, then try to replace each.

A set of rules is worth its fit to the classes, in nats, less the prices of its conditions. New
rules come from a beam search on what the others leave unexplained.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from scipy.special import chdtrc, expit, gammaln, xlogy

from rulekit.mining.beam import Beam
from rulekit.table.coded import CodedTable
from rulekit.table.columns import Condition

# A condition's full price is what it takes to prove it. It helps to predict somewhat before that.
_PRICE_SHARE = 2 / 3
_NOISE_MARGIN = math.log(10)  # with both directions priced, noise passes one time in twenty
_TRIED = 8  # of a search's best rules, in the model itself
_TIE = 1e-6
_LEAST_RIDGE = 0.01  # keeps log-odds finite where the classes can be told apart fully


@dataclass(frozen=True, eq=False)
class Candidate:
    conditions: tuple[Condition, ...]
    covered: np.ndarray  # by row
    price: float  # in nats, as this model charges it


@dataclass(frozen=True, eq=False)
class Trial:
    """Rules, and the groups of rows to which they give the same probabilities."""

    rules: list[Candidate]
    quality: float  # nats, before the prices
    groups: np.ndarray  # by row
    counts: np.ndarray  # groups x classes
    probabilities: np.ndarray  # groups x classes


AnyTrial = TypeVar("AnyTrial", bound=Trial)


class Stepwise(ABC, Generic[AnyTrial]):
    """The search, for a table without skipped rows. A subclass says how rules combine."""

    smoothing: float

    def __init__(self, table: CodedTable, n_classes: int, max_length: int, penalty: float) -> None:
        self.table, self.n_classes, self.penalty = table, n_classes, penalty
        self.y = table.y.astype(np.intp)
        self.weights = table.weights if len(table.weights) else np.ones(len(table))
        self._rates = penalty * self.price_shares()
        self._beam = Beam(table.columns, table.codes, table.prices * self._rates, max_length)

    def price_shares(self) -> np.ndarray:
        """Return the share of its full price that a condition on each column pays.

        The discount is bounded, or the junk that it lets in would grow with the table's width.
        """
        return np.maximum(_PRICE_SHARE, 1 - _NOISE_MARGIN / self.table.prices)

    @abstractmethod
    def fit(self, rules: list[Candidate]) -> AnyTrial:
        """Fit the probabilities to given rules."""

    @abstractmethod
    def extend(self, fit: AnyTrial, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Return the rules with the best of the candidates among them."""

    def choose(self, max_rules: int) -> AnyTrial:
        """Return no rules unless one of them, on its own, is more than a search of noise finds."""
        best = self.fit([])
        if not any(self._stands_out(rule, best) for rule in self._candidates(best)):
            return best
        best = self._grown(best, max_rules)
        for rule in best.rules:
            shorter = self._without(best, rule)
            best = self._better(self._better(best, shorter), self._longer(shorter))
        best = self._grown(best, max_rules)
        for rule in best.rules:  # a replacement may have left an earlier rule nothing to do
            best = self._better(best, self._without(best, rule))
        return best

    def tally(self, groups: np.ndarray, n_groups: int) -> np.ndarray:
        """Count the classes in each group."""
        cells = groups * self.n_classes + self.y
        return np.bincount(cells, self.weights, n_groups * self.n_classes).reshape(n_groups, -1)

    def taken(self, fit: Trial, candidates: Sequence[Candidate]) -> np.ndarray:
        """Count the rows that each candidate covers: candidates x groups x classes."""
        cells = fit.groups * self.n_classes + self.y
        counts = [
            np.bincount(cells.take(rows), self.weights.take(rows), fit.counts.size)
            for rows in (np.flatnonzero(rule.covered) for rule in candidates)
        ]
        return np.reshape(counts, (-1, *fit.counts.shape))

    def _better(self, old: AnyTrial, new: AnyTrial) -> AnyTrial:
        dearer = sum(rule.price for rule in new.rules) - sum(rule.price for rule in old.rules)
        return new if new.quality - old.quality > dearer + _TIE else old

    def _grown(self, fit: AnyTrial, max_rules: int) -> AnyTrial:
        while len(fit.rules) < max_rules:
            before, fit = fit, self._better(fit, self._longer(fit))
            if fit is before:
                break
        return fit

    def _without(self, fit: AnyTrial, rule: Candidate) -> AnyTrial:
        return self.fit([other for other in fit.rules if other is not rule])

    def _longer(self, fit: AnyTrial) -> AnyTrial:
        candidates = self._candidates(fit)
        return self.fit(self.extend(fit, candidates)) if candidates else fit

    def _candidates(self, fit: Trial) -> list[Candidate]:
        """Search each class's residuals. With two classes, one search serves both."""
        two, found = self.n_classes == 2, []
        for k in range(two, self.n_classes):
            p = fit.probabilities[:, k].take(fit.groups)
            found += self._beam.search(
                self.weights * ((self.y == k) - p),
                self.weights * p * (1 - p),
                min_weight=0,
                smoothing=self.smoothing * self.penalty,
                both_signs=two,
            )[:_TRIED]
        return [self._candidate(conditions) for conditions in dict(found)]

    def _candidate(self, conditions: tuple[Condition, ...]) -> Candidate:
        table = self.table
        price = sum(table.price(c) * self._rates[table.positions[c.name]] for c in conditions)
        return Candidate(conditions, rows_meeting(table, conditions), price)

    def _stands_out(self, rule: Candidate, empty: Trial) -> bool:
        """Apply the G-test, corrected for the number of rules that are as simple."""
        inside = self.taken(empty, [rule])[0]
        counts = np.vstack([inside, np.maximum(empty.counts - inside, 0), empty.counts])
        fits = xlogy(counts, counts / counts.sum(axis=1, keepdims=True)).sum(axis=1)
        p_value = chdtrc(self.n_classes - 1, 2 * (fits[0] + fits[1] - fits[2]))
        needed = sum(map(self.table.price, rule.conditions)) + _NOISE_MARGIN
        return bool(p_value <= math.exp(-self.penalty * needed))


class ListSearch(Stepwise[Trial]):
    """The first rule that matches decides. Group ``i`` is rule ``i``; the last is the default."""

    smoothing = 1.0

    def fit(self, rules: list[Candidate]) -> Trial:
        groups = np.full(len(self.y), len(rules))
        for i in reversed(range(len(rules))):
            np.putmask(groups, rules[i].covered, i)
        counts = self.tally(groups, len(rules) + 1)
        probabilities = (counts + 1 / self.n_classes) / (counts.sum(axis=1, keepdims=True) + 1)
        return Trial(rules, self._quality(counts).sum(), groups, counts, probabilities)

    def extend(self, fit: Trial, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Try every candidate in every place. It takes its rows from all the groups below it."""
        taken = self.taken(fit, candidates)
        losses = self._quality(fit.counts) - self._quality(fit.counts - taken)
        gains = self._quality(taken[:, ::-1].cumsum(axis=1)) - losses[:, ::-1].cumsum(axis=1)
        gains -= np.array([[rule.price] for rule in candidates])
        best, above_default = divmod(_first_best(gains), gains.shape[1])
        place = len(fit.rules) - above_default
        return [*fit.rules[:place], candidates[best], *fit.rules[place:]]

    def _quality(self, counts: np.ndarray) -> np.ndarray:
        """Add a nat for each row classed rightly to the log of a group's marginal likelihood.

        Likelihood alone spends rules on telling 1% from 5%, which changes no prediction.
        """
        prior = 1 / self.n_classes
        likelihood = (gammaln(counts + prior) - gammaln(prior)).sum(axis=-1)
        return likelihood - gammaln(counts.sum(axis=-1) + 1) + counts.max(axis=-1)


@dataclass(frozen=True, eq=False)
class Regression(Trial):
    design: np.ndarray  # groups x (1 + rules): a constant, then which rules hold
    log_odds: np.ndarray  # for each column of the design
    information: np.ndarray  # the inverse of their covariance


class PointsSearch(Stepwise[Regression]):
    """The log-odds of all matching rules add up: a logistic regression.

    Each rule's log-odds have Student's t as their prior, which pulls small effects towards zero
    and leaves large ones alone. A ridge would rather split a large one among near copies of a rule.
    """

    smoothing = 8.0  # the ridge that the prior amounts to near zero; it has 7 degrees of freedom

    def price_shares(self) -> np.ndarray:
        """Halve the price in columns that predict the class on their own.

        Many small effects add up to a better ranking, and these columns are where they are likely.
        """
        table, shares = self.table, super().price_shares()
        rate = np.average(self.y, weights=self.weights)
        singles = Beam(table.columns, table.codes, table.prices, 1, len(shares)).search(
            self.weights * (self.y - rate),
            self.weights * rate * (1 - rate),
            min_weight=0,
            smoothing=1,
            both_signs=True,
        )
        shares[[table.positions[rule.conditions[0].name] for rule in singles]] = _PRICE_SHARE / 2
        return shares

    def fit(self, rules: list[Candidate]) -> Regression:
        groups, design = self._patterns(rules)
        counts = self.tally(groups, len(design))
        sizes, cases = counts.sum(axis=1), counts[:, 1]
        pull = np.append(0, np.full(len(rules), self.smoothing * self.penalty))

        def quality(log_odds: np.ndarray) -> float:
            sums = design @ log_odds
            prior = pull @ np.log1p(log_odds**2) + _LEAST_RIDGE * log_odds @ log_odds
            return cases @ sums - sizes @ np.logaddexp(0, sums) - prior / 2

        log_odds = np.zeros(len(pull))
        reached = quality(log_odds)
        while True:  # Newton's method, halving any step that goes too far
            p, ridge = expit(design @ log_odds), pull / (1 + log_odds**2) + _LEAST_RIDGE
            information = (design.T * (sizes * p * (1 - p))) @ design + np.diag(ridge)
            step = np.linalg.solve(information, design.T @ (cases - sizes * p) - ridge * log_odds)
            while (after := quality(log_odds + step)) < reached:
                step /= 2
            if after - reached < _TIE / 100:
                shares = np.column_stack([1 - p, p])
                return Regression(
                    rules, reached, groups, counts, shares, design, log_odds, information
                )
            log_odds, reached = log_odds + step, after

    def extend(self, fit: Regression, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Choose by the score test, which allows for what the present rules could take over."""
        taken = self.taken(fit, candidates)
        sizes, p = taken.sum(axis=2), fit.probabilities[:, 1]
        residuals = taken[:, :, 1].sum(axis=1) - sizes @ p
        shared = (sizes * p * (1 - p)) @ fit.design
        explained = (shared * np.linalg.solve(fit.information, shared.T).T).sum(axis=1)
        variances = shared[:, 0] - explained + self.smoothing * self.penalty + _LEAST_RIDGE
        prices = np.array([rule.price for rule in candidates])
        # A rule that is a sum of the present ones, such as the opposite of one, says nothing new.
        shares = (sizes / fit.counts.sum(axis=1)).T
        nearest = fit.design @ np.linalg.lstsq(fit.design, np.rint(shares))[0]
        new = abs(nearest - shares).max(axis=0) > 1e-9
        best = _first_best(np.where(new, residuals**2 / (2 * variances) - prices, -np.inf))
        return [*fit.rules, candidates[best]] if new[best] else fit.rules

    def _patterns(self, rules: list[Candidate]) -> tuple[np.ndarray, np.ndarray]:
        """Group the rows that match the same rules, so that a fit does not grow with the rows."""
        groups, design = np.zeros(len(self.y), np.intp), np.ones((1, 1))
        # A few rules at a time add their bits to the groups, which are then numbered afresh.
        for some in (rules[first : first + 5] for first in range(0, len(rules), 5)):
            groups <<= len(some)
            for bit, rule in enumerate(some):
                groups |= rule.covered.view(np.uint8) << bit
            present = np.bincount(groups) > 0
            groups, kept = (present.cumsum() - 1).take(groups), np.flatnonzero(present)
            bits = kept[:, None] >> np.arange(len(some)) & 1
            design = np.column_stack([design[kept >> len(some)], bits])
        return groups, design


def rows_meeting(table: CodedTable, conditions: Sequence[Condition]) -> np.ndarray:
    return np.logical_and.reduce([table.holds(condition) for condition in conditions])


def _first_best(gains: np.ndarray) -> int:
    """Break ties by position, so that rounding errors decide nothing."""
    return int(np.argmax(gains >= gains.max() - _TIE))
