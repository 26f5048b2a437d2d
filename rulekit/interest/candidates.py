"""The confirmed rules that a ladder may choose from, and what acting on each row brings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from rulekit.core.id_lists import unpack
from rulekit.core.kernels import frozen
from rulekit.core.ragged import Ragged
from rulekit.interest.validation import ALPHA, Evidence, capped
from rulekit.rules.ruleset import RuleSet

Antecedent = tuple[Any, ...]  # conditions or items

# The columns of ``Candidates.values``: exploration rows, what they bring, and all rows.
SIZE, GAIN, SPEND = range(3)


class Moves(Protocol):
    """Where a ladder gets new candidates."""

    def search(self, gradients: np.ndarray, weights: np.ndarray, power: float) -> list[Antecedent]:
        """Find antecedents with high gradients: by their sum at a power of 1, their z at 0.5."""

    def near(self, antecedent: Antecedent, far: bool = False) -> list[Antecedent]:
        """List antecedents that lack a condition, or have a cut moved a little or ``far``."""

    def price(self, entry: Any) -> float:
        """Price a condition or an item, more if it is hard to read."""


class Candidates:
    """Antecedents for one outcome, with their rows and prices. The first stands for all rows."""

    def __init__(
        self,
        rules: RuleSet,
        outcome: Any,
        evidence: Evidence,
        moves: Moves,
        allowed: Callable[[RuleSet], np.ndarray],
    ) -> None:
        self.template, self.outcome, self.allowed = rules[:0], outcome, allowed
        self.evidence, self.moves, ledger = evidence, moves, evidence.ledger
        self.antecedents: list[Antecedent] = [()]
        self.covered, self.prices = ledger.everyone[None], np.array([np.inf])
        self.is_trimmed = np.zeros(1, bool)
        self._seen: set[frozenset[Any]] = {frozenset()}

        sizes = np.ones(ledger.n_rows) if ledger.weights is None else ledger.weights
        searched = sizes * ~evidence.is_held / sizes.mean()
        searched *= 1 if evidence.weights is None else evidence.weights.mean()
        gains = _gains(evidence, outcome)
        # Gains are in standard deviations from their mean, so that worth is in nats, like prices.
        mean = np.average(gains, weights=searched)
        spread = np.sqrt(np.average((gains - mean) ** 2, weights=searched)) or 1.0
        self.gains = (gains - mean) / spread
        # A step must beat the base rate or, where rows have a cost, break even.
        self.par = 0.0 if ledger.costs is None else -mean / spread
        self.values = frozen(np.column_stack([searched, searched * self.gains, sizes]))

        entry = rules.vocabulary.entries.__getitem__
        sides = zip(rules.antecedents.tolist(), rules.consequents.ids.tolist(), strict=True)
        self.admit(tuple(map(entry, ids)) for ids, then in sides if entry(then) == outcome)

    def admit(self, antecedents: Iterable[Antecedent], trimmed: bool = False) -> None:
        """Keep the new antecedents that are confirmed, or ``trimmed`` from one that is."""
        new = {key: a for a in antecedents if (key := frozenset(a)) not in self._seen or trimmed}
        self._seen.update(new)
        ledger = self.evidence.ledger
        rules = ledger.count(self.as_rules(list(new.values())))
        confirmed = self.evidence.test(rules).adjusted <= ALPHA
        pays = (rules.direction or 1) * rules.counts.excess > 0
        passed = np.flatnonzero(pays & (confirmed | trimmed) & self.allowed(rules))
        kept = list(map(list(new.values()).__getitem__, passed))
        covered = ledger.covered(rules.vocabulary, rules.antecedents.take(passed))
        self.antecedents, self.covered = self.antecedents + kept, np.vstack([self.covered, covered])
        self.is_trimmed = np.append(self.is_trimmed, ~confirmed[passed])
        self.prices = np.append(self.prices, [sum(map(self.moves.price, own)) for own in kept])

    def narrowed(self, parents: Iterable[int]) -> list[Antecedent]:
        """Add to each of these candidates a condition on another column in use."""
        used = {getattr(entry, "name", entry): entry for own in self.antecedents for entry in own}
        extras = {name: [(e,), *self.moves.near((e,), far=True)] for name, e in used.items()}
        return [
            (*parent, *extra)
            for parent in map(self.antecedents.__getitem__, parents)
            for name, options in extras.items()
            if all(getattr(entry, "name", entry) != name for entry in parent)
            for extra in options
        ]

    def as_rules(self, antecedents: Sequence[Antecedent]) -> RuleSet:
        """Make rules, as yet without counts or a source."""
        ids = {self.outcome: 0}
        lists = [[ids.setdefault(entry, len(ids)) for entry in own] for own in antecedents]
        zeros = np.zeros(len(lists), np.uint8)
        return replace(
            self.template,
            vocabulary=type(self.template.vocabulary)(list(ids)),
            antecedents=Ragged.from_lists(lists),
            consequents=Ragged.singles(zeros),
            extras={},
            n_antecedent=zeros,
            n_consequent=zeros,
            n_both=zeros,
            source=zeros,
        )


def _gains(evidence: Evidence, outcome: Any) -> np.ndarray:
    """Return what acting on each row brings: a case, an amount or money."""
    ledger = evidence.ledger
    gains = unpack(ledger.bits([outcome])[0], ledger.n_rows).astype(float)
    if ledger.amounts is not None:
        gains *= evidence.direction * capped(ledger.amounts)
    if ledger.benefits is not None:
        gains *= ledger.benefits
    return gains if ledger.costs is None else gains - ledger.costs
