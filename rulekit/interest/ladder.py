"""Choosing the shortlist as a set: a ladder of confirmed rules, from the surest to the broadest.

A row belongs to the first step that covers it. A set is worth what its steps earn on the
exploration rows, less a price for each condition. Steps are added and swapped while that rises,
and new candidates are searched for in what the steps so far leave unexplained.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from rulekit.core.kernels import advantage, frozen
from rulekit.core.ragged import Ragged
from rulekit.interest._ladder import move_rows
from rulekit.interest.ledger import times
from rulekit.interest.validation import ALPHA, Evidence, capped
from rulekit.rules.matching import pack, unpack
from rulekit.rules.ruleset import RuleSet

Antecedent = tuple[Any, ...]  # conditions or items

MOST_STEPS = 10
ROUNDS = 3
STEP_Z = 2.0
PRICE_SHARE = 0.3
SHIFT = 0.25
RELATIVE = 0.001
FLAT_SHIFT = 0.5
# The last axis of all sums: exploration rows, what they bring, and all rows, for the budget.
_SIZE, _GAIN, _SPEND = range(3)
_LEFT, _NOWHERE = MOST_STEPS + 1, MOST_STEPS + 2  # the slots of rows that no step has


class Moves(Protocol):
    """Where a ladder gets new candidates."""

    def search(self, gradients: np.ndarray, weights: np.ndarray, power: float) -> list[Antecedent]:
        """Find antecedents with high gradients: by their sum at a power of 1, their z at 0.5."""

    def near(self, antecedent: Antecedent, far: bool = False) -> list[Antecedent]:
        """List antecedents that lack a condition, or have a cut moved a little or ``far``."""

    def price(self, entry: Any) -> float:
        """Price a condition or an item, more if it is hard to read."""


class Shortlist(NamedTuple):
    steps: RuleSet  # counted on the exploration rows
    p_values: np.ndarray  # of the rows that each adds
    too_large: bool = False  # nothing was chosen, as no step fits the budget


class _Aim(NamedTuple):
    """``n`` rows whose rate is ``d`` above ``par`` are worth ``n d (shift + steep d / 2)``.

    The first term is what it earns. The second is what it earns on average over all higher costs,
    which is what makes each prefix of the ladder a good answer for a smaller budget.
    """

    par: float
    shift: float
    steep: float = 0.0
    budget: float = np.inf

    def worth(self, sums: np.ndarray) -> np.ndarray:
        excess = sums[..., _GAIN] - self.par * sums[..., _SIZE]
        return excess * (self.shift + self.steep * np.maximum(_rate(sums) - self.par, 0) / 2)


def choose_ladder(
    rules: RuleSet,
    outcome: Any,
    evidence: Evidence,
    moves: Moves,
    allowed: Callable[[RuleSet], np.ndarray],
    budget: float | None = None,
) -> Shortlist:
    """Choose the steps for one ``outcome``, starting from those ``rules`` that predict it.

    Only confirmed rules that are ``allowed`` can be steps. ``budget`` is a share of the rows.
    """
    ladder = _Ladder(_Pool(rules, outcome, evidence, moves, allowed))
    has_cost = evidence.ledger.costs is not None
    par = -ladder.pool.offset if has_cost else 0.0
    flat = _Aim(par, FLAT_SHIFT)
    ladder.climb(_Aim(par, SHIFT, steep=1.0))
    if has_cost and budget is None:
        ladder.climb(flat)
    unlimited = ladder.steps
    if budget is not None and unlimited:
        ladder.fit(flat._replace(budget=budget * ladder.pool.values[:, _SPEND].sum()))
    steps, p_values = ladder.tested()
    return Shortlist(steps, p_values, bool(budget and unlimited and not len(steps)))


class _Pool:
    """The confirmed candidates, their rows, and what acting on each row brings."""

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
        self.antecedents: list[Antecedent] = [()]  # the first stands for all rows
        self.covered, self.prices = ledger.everyone[None], np.array([np.inf])
        self.seen: set[frozenset[Any]] = {frozenset()}

        sizes = np.ones(ledger.n_rows) if ledger.weights is None else ledger.weights
        searched = sizes * ~evidence.is_held
        cases = unpack(ledger.bits([outcome])[0], ledger.n_rows).astype(float)
        amounts = None if ledger.amounts is None else evidence.direction * capped(ledger.amounts)
        gains = times(cases, amounts, ledger.benefits) - (
            0 if ledger.costs is None else ledger.costs
        )
        # Gains are in standard deviations from their mean, so that worth is in nats, like prices.
        mean = np.average(gains, weights=searched)
        spread = np.sqrt(np.average((gains - mean) ** 2, weights=searched)) or 1.0
        self.gains, self.offset = (gains - mean) / spread, mean / spread
        evidence_share = 1.0 if evidence.weights is None else evidence.weights.mean()
        searched = searched * evidence_share / sizes.mean()
        self.values = frozen(np.column_stack([searched, searched * self.gains, sizes]))

        entry = rules.vocabulary.entries.__getitem__
        sides = zip(rules.antecedents.tolist(), rules.consequents.ids.tolist(), strict=True)
        self.seeds = [tuple(map(entry, ids)) for ids, then in sides if entry(then) == outcome]

    def admit(self, antecedents: Iterable[Antecedent]) -> None:
        """Test new antecedents, and keep those that are confirmed."""
        new = {key: a for a in antecedents if (key := frozenset(a)) not in self.seen}
        self.seen.update(new)
        rules = self.evidence.ledger.count(self.as_rules(list(new.values())))
        passed = self.allowed(rules) & (self.evidence.test(rules).adjusted <= ALPHA)
        passed &= (rules.direction or 1) * rules.counts.excess > 0
        kept = [a for a, ok in zip(new.values(), passed, strict=True) if ok]
        lists = rules.antecedents.take(np.flatnonzero(passed))
        self.covered = np.vstack(
            [self.covered, self.evidence.ledger.covered(rules.vocabulary, lists)]
        )
        prices = [PRICE_SHARE * sum(map(self.moves.price, antecedent)) for antecedent in kept]
        self.antecedents, self.prices = self.antecedents + kept, np.append(self.prices, prices)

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
            **dict.fromkeys(("n_antecedent", "n_consequent", "n_both", "source"), zeros),
        )


@dataclass(eq=False)
class _Ladder:
    """Steps, which are positions in the pool, and every candidate's sums over each step's rows."""

    pool: _Pool

    def __post_init__(self) -> None:
        self.steps: list[int] = []
        self.slots: dict[int, int] = {}
        self.places = np.full(len(self.pool.gains), _LEFT, np.uint8)  # each row's slot
        self.cells = np.zeros((0, _NOWHERE + 1, 3))
        self.aim = _Aim(0, 0)
        self._offer(self.pool.seeds)

    def climb(self, aim: _Aim) -> None:
        """Search, add and swap in turn."""
        self.aim = aim
        for _ in range(ROUNDS):
            near = [self.pool.antecedents[step] for step in self.steps]
            self._offer([*self._search(), *(a for own in near for a in self.pool.moves.near(own))])
            before = self.steps
            self._improve()
            if self.steps == before:
                break

    def fit(self, aim: _Aim) -> None:
        """Keep to a budget. Rows are first priced at the rate of the step that it runs out in."""
        unlimited, sums = self.steps, self._sums()[0]
        fitting = int(np.searchsorted(np.cumsum(sums[:-1, _SPEND]), aim.budget, side="right"))
        margin = max(_rate(sums)[fitting], aim.par)
        for step in unlimited[fitting : fitting + 2]:  # these may fit once they are narrower
            self._offer(self.pool.moves.near(self.pool.antecedents[step], far=True))
        self._arrange(unlimited[:fitting])
        for par in dict.fromkeys((margin, (margin + aim.par) / 2, aim.par)):
            self.climb(aim._replace(par=par))

    def tested(self) -> tuple[RuleSet, np.ndarray]:
        """Put the surest step first, and replace those whose added rows fail their test."""
        pool, vetoes = self.pool, 0
        while True:
            self._sort()
            steps = pool.as_rules([pool.antecedents[step] for step in self.steps])
            steps = pool.evidence.ledger.count(steps, pool.evidence.exploration)
            p_values = pool.evidence.test_steps(steps) if len(steps) else np.empty(0)
            if (p_values <= ALPHA).all():
                return steps, p_values
            failed = self.steps[int(np.argmax(p_values > ALPHA))]
            # Rules that would add much the same rows must not get a second chance at the test.
            own = self.cells[:, self.slots[failed], _SPEND]
            pool.prices[own > self.cells[:, _LEFT, _SPEND]] += np.where(
                np.isin(np.flatnonzero(own > self.cells[:, _LEFT, _SPEND]), self.steps), 0, np.inf
            )
            pool.prices[failed] = np.inf
            self._arrange([step for step in self.steps if step != failed])
            if (vetoes := vetoes + 1) <= ROUNDS:
                self._improve()

    def _search(self) -> list[Antecedent]:
        """Look among the rows that no step has, and for rows that outdo their own step."""
        pool, rates = self.pool, np.maximum(_rate(self.cells[0]), self.aim.par)
        weights, rates[_LEFT] = pool.values[:, _SIZE], self.aim.par
        gradients = weights * (pool.gains - rates[self.places])
        rows = [self.places == _LEFT, *[self.places != _LEFT] * bool(self.steps)]
        plans = [(own, 0.5) for own in rows] + [(rows[0], 1.0)]
        return [
            a
            for own, power in plans
            for a in pool.moves.search(gradients * own, weights * own, power)
        ]

    def _improve(self) -> None:
        self._add()
        for step in self.steps:
            if step in self.steps:
                self._arrange([other for other in self.steps if other != step])
                self._add()

    def _add(self) -> None:
        """Insert the best candidate ahead of the first step that it outdoes, while one pays."""
        while len(self.steps) < MOST_STEPS:
            cells = self._sums()
            added = cells[:, ::-1].cumsum(axis=1)[:, ::-1]  # were it inserted at each place
            rest = cells[0] - cells
            change = self.aim.worth(rest) - self.aim.worth(cells[0])
            change[:, -1] = 0  # rows that no step has are worth nothing
            gains = self.aim.worth(added) + change[:, ::-1].cumsum(axis=1)[:, ::-1]
            outdoes = _rate(added) >= np.where(rest[..., _SIZE] > 1e-9, _rate(rest), -np.inf)
            outdoes[:, -1] = True
            at = np.arange(len(cells)), outdoes.argmax(axis=1)
            own, wider = added[at], added[0, at[1]]
            so_far = self.aim.worth(cells[0, :-1]).sum()
            prices = self.pool.prices * (1 + RELATIVE * max(so_far, 0))
            clear = advantage(*own.T[:2], (*wider.T[:2], wider[:, _SIZE])) >= STEP_Z
            fits = cells[0, :-1, _SPEND].sum() + cells[:, -1, _SPEND] <= self.aim.budget + 1e-6
            gains = np.where(clear & fits, gains[at] - prices, 0).round(6)
            gains[self.steps] = 0
            if gains[best := int(gains.argmax())] <= 0:
                return
            self._arrange([*self.steps[: at[1][best]], best, *self.steps[at[1][best] :]])

    def _sort(self) -> None:
        """Order the steps by their rate on all rows, and drop any that then earns nothing."""
        pool, ledger = self.pool, self.pool.evidence.ledger
        sizes, left = pool.values[:, _SPEND], np.ones(ledger.n_rows, bool)
        rows = {step: unpack(pool.covered[step], ledger.n_rows) for step in self.steps}
        gains, order = sizes * (pool.gains - self.aim.par), []
        while rows:
            own = {step: np.flatnonzero(mask & left) for step, mask in rows.items()}
            rates = {
                step: gains[at].sum() / max(sizes[at].sum(), 1e-12) for step, at in own.items()
            }
            best = max(rates, key=rates.__getitem__)
            if rates[best] <= 0:
                break
            order.append(best)
            left &= ~rows.pop(best)
        self._arrange(order)

    def _sums(self) -> np.ndarray:
        """Return candidates x (the steps in order, then the rows left) x 3."""
        return self.cells[:, [*map(self.slots.__getitem__, self.steps), _LEFT]]

    def _offer(self, antecedents: Iterable[Antecedent]) -> None:
        self.pool.admit(antecedents)
        new = np.zeros((len(self.pool.covered) - len(self.cells), *self.cells.shape[1:]))
        self._move(slice(len(self.cells), None), np.full_like(self.places, _NOWHERE), new)
        self.cells = np.concatenate([self.cells, new])

    def _arrange(self, steps: list[int]) -> None:
        slots = {step: slot for step, slot in self.slots.items() if step in steps}
        free = (slot for slot in range(MOST_STEPS + 1) if slot not in slots.values())
        self.slots = {step: slots[step] if step in slots else next(free) for step in steps}
        old, self.places, self.steps = self.places, np.full_like(self.places, _LEFT), steps
        for step in reversed(steps):
            np.putmask(self.places, unpack(self.pool.covered[step], len(old)), self.slots[step])
        self._move(slice(None), old, self.cells)

    def _move(self, which: slice, old: np.ndarray, cells: np.ndarray) -> None:
        moved, covered = pack(old != self.places), self.pool.covered[which]
        slots = frozen(old), frozen(self.places)
        move_rows(frozen(covered), frozen(moved), slots, self.pool.values, cells)


def _rate(sums: np.ndarray) -> np.ndarray:
    return sums[..., _GAIN] / np.maximum(sums[..., _SIZE], 1e-9)
