"""Choosing the shortlist as a set: a ladder of confirmed rules, from the surest to the broadest.

A row belongs to the first step that covers it. A set is worth what its steps earn on the
exploration rows, less a price for each condition. Steps are added and swapped while that rises,
and new candidates are searched for in what the steps so far leave unexplained.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from rulekit.core.id_lists import pack, unpack
from rulekit.core.kernels import advantage, frozen
from rulekit.core.threads import spans, thread_map
from rulekit.interest._ladder import move_rows
from rulekit.interest.candidates import GAIN, SIZE, SPEND, Antecedent, Candidates, Moves
from rulekit.interest.validation import ALPHA, Evidence
from rulekit.rules.ruleset import RuleSet

MOST_STEPS = 10
ROUNDS = 3  # of searching, and of replacing steps that fail their test
STEP_Z = 1.96  # a step that is not this clear on the exploration rows is not worth a test
# Candidates have paid their full price to be confirmed, so here a condition costs only a part of
# it. In large data that is next to nothing, so it grows with what the set is worth.
PRICE_SHARE, PRICE_GROWTH = 0.12, 0.003
# What earnings weigh (see _Aim): against sure steps, and where nothing else counts.
SHIFT, FLAT_SHIFT = 0.25, 1.0
SPLIT_PRICE = 3.0  # nats; splitting a step in two gains up to about this much by chance
_MOVES_A_TASK = 2**24
WELL_SPENT = 0.8  # of a budget; what is left beyond it is not worth one more step
_LEFT, _NOWHERE = MOST_STEPS + 1, MOST_STEPS + 2  # the slots of rows that no step has


class Shortlist(NamedTuple):
    steps: RuleSet  # counted on the exploration rows
    p_values: np.ndarray  # of the rows that each adds
    too_large: str = ""  # the surest rule, if nothing was chosen as no step fits the budget


class _Aim(NamedTuple):
    """``n`` rows whose rate is ``d`` above ``par`` are worth ``n d (shift + steep d / 2)``.

    The first term is what they earn. The second is what they earn on average over all higher
    costs, which makes each prefix of the ladder a good answer for a smaller budget.
    """

    par: float
    shift: float
    steep: float = 0.0
    budget: float = np.inf

    def worth(self, sums: np.ndarray) -> np.ndarray:
        excess = sums[..., GAIN] - self.par * sums[..., SIZE]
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
    pool = Candidates(rules, outcome, evidence, moves, allowed)
    ladder = _Ladder(pool)
    ladder.climb(_Aim(pool.par, SHIFT, steep=1.0))
    unlimited = ladder.steps
    if budget is not None and unlimited:
        ladder.fit(_Aim(pool.par, FLAT_SHIFT, budget=budget * pool.values[:, SPEND].sum()))
    elif evidence.ledger.costs is not None:
        ladder.climb(_Aim(pool.par, FLAT_SHIFT))
        ladder.split(_Aim(pool.par, SHIFT, steep=1.0))
    steps, p_values = ladder.drop_failures()
    surest = [pool.antecedents[step] for step in unlimited[:1] if budget and not len(steps)]
    return Shortlist(steps, p_values, "".join(pool.as_rules(surest).texts()))


class _Ladder:
    """Steps, which are positions in the pool, and every candidate's sums over each step's rows."""

    def __init__(self, pool: Candidates) -> None:
        self.pool, self.aim, self.n_failed = pool, _Aim(pool.par, 0), 0
        self.steps: list[int] = []
        self.slots: dict[int, int] = {}
        self.places = np.full(len(pool.gains), _LEFT, np.uint8)  # each row's slot
        self.cells = np.zeros((0, _NOWHERE + 1, 3))
        self._offer([])

    def climb(self, aim: _Aim) -> None:
        """Search, add and swap in turn."""
        self.aim = aim
        for _ in range(ROUNDS):
            self._offer(self._search() + self._near())
            before = self.steps
            self._improve()
            if self.steps == before:
                break

    def split(self, aim: _Aim) -> None:
        """Put surer steps in front, without giving up any that earn."""
        self.aim, earning = aim, self.steps
        self._add()
        self._offer(self._near())  # for rounder cuts
        self._arrange(earning)
        self._add()

    def fit(self, aim: _Aim) -> None:
        """Keep to a budget. Rows are first priced at the rate of the step that it runs out in."""
        unlimited, sums = self.steps, self._sums()[0]
        fitting = int(np.searchsorted(np.cumsum(sums[:-1, SPEND]), aim.budget, side="right"))
        margin = max(_rate(sums)[fitting], aim.par)
        for step in unlimited[fitting : fitting + 2]:  # these may fit once they are narrower
            self._offer(self.pool.moves.near(self.pool.antecedents[step], far=True))
        self._arrange(unlimited[:fitting])
        for par in dict.fromkeys((margin, (margin + aim.par) / 2, aim.par)):
            self.climb(aim._replace(par=par))
        self._trim(place=-2)
        if self._sums()[0, :-1, SPEND].sum() < WELL_SPENT * aim.budget:
            self._trim(place=-1)

    def _trim(self, place: int) -> None:
        """Let the best rules that are too large for the budget compete too, cut down to size.

        They are chosen for the ``place`` of the last step (-2), or for that after it (-1).
        """
        sums, pool = self._sums(), self.pool
        room = self.aim.budget - sums[0, :place, SPEND].sum()
        added = sums[:, place:].sum(axis=1)
        surely = _rate(added) - 1 / np.sqrt(np.maximum(added[:, SIZE], 1e-9))
        parents = np.flatnonzero(added[:, SPEND] > room)[1:]
        parents = parents[np.argsort(-surely[parents], kind="stable")]
        lengths = [len(pool.antecedents[parent]) for parent in parents]
        self._offer(pool.narrowed(parents[np.unique(lengths, return_index=True)[1]]), trimmed=True)
        self._improve()

    def drop_failures(self) -> tuple[RuleSet, np.ndarray]:
        """Put the surest step first, and replace those whose added rows fail their test."""
        pool = self.pool
        while True:
            self._sort()
            chosen = [pool.antecedents[step] for step in self.steps]
            # Any part of a real group is worth as much a row, so a trimmed step is tested whole.
            tested = [
                own[:-1] if is_trimmed else own
                for own, is_trimmed in zip(chosen, pool.is_trimmed[self.steps], strict=True)
            ]
            p_values = pool.evidence.test_steps(pool.as_rules(tested)) if chosen else np.empty(0)
            if (p_values <= ALPHA).all():
                steps = pool.evidence.ledger.count(pool.as_rules(chosen), pool.evidence.exploration)
                return steps, p_values
            failed = self.steps[int(np.argmax(p_values > ALPHA))]
            # Rules that would add much the same rows must not get a second chance at the test.
            alike = self.cells[:, self.slots[failed], SPEND] > self.cells[:, _LEFT, SPEND]
            alike[self.steps] = False
            pool.prices[alike] = pool.prices[failed] = np.inf
            self._arrange([step for step in self.steps if step != failed])
            self.n_failed += 1
            if self.n_failed <= ROUNDS:
                self._add()

    def _search(self) -> list[Antecedent]:
        """Look among the rows that no step has, and for rows that outdo their own step."""
        pool, rates = self.pool, np.maximum(_rate(self.cells[0]), self.aim.par)
        weights, rates[_LEFT], left = pool.values[:, SIZE], self.aim.par, self.places == _LEFT
        gradients = weights * (pool.gains - rates[self.places])
        plans = [(left, 0.5), (left, 1.0), *[(~left, 0.5)] * bool(self.steps)]

        def search(plan: tuple[np.ndarray, float]) -> list[Antecedent]:
            return pool.moves.search(gradients * plan[0], weights * plan[0], plan[1])

        return [antecedent for found in thread_map(search, plans) for antecedent in found]

    def _near(self) -> list[Antecedent]:
        pool = self.pool
        return [other for step in self.steps for other in pool.moves.near(pool.antecedents[step])]

    def _improve(self) -> None:
        self._add()
        for step in self.steps:
            before = self.steps, self.slots, self.places, self.cells.copy()
            self._arrange([other for other in self.steps if other != step])
            if self._best() == (step, before[0].index(step)):  # as is usual; this spares a count
                self.steps, self.slots, self.places, self.cells = before
            else:
                self._add()

    def _add(self) -> None:
        while len(self.steps) < MOST_STEPS and (best := self._best()):
            self._arrange([*self.steps[: best[1]], best[0], *self.steps[best[1] :]])

    def _best(self) -> tuple[int, int] | None:
        """Find the candidate that pays most, and its place: before the first step it outdoes."""
        cells, worth, pool = self._sums(), self.aim.worth, self.pool
        added, rest = _from_here_on(cells), cells[0] - cells  # were it put at each place
        change = worth(rest) - worth(cells[0])
        change[:, -1] = 0  # rows that no step has are worth nothing
        # A candidate that holds all of a step goes after it; dropping that step is a swap.
        outdoes = (_rate(added) >= _rate(rest)) & (rest[..., SIZE] > 1e-9)
        outdoes[pool.is_trimmed] = False
        outdoes[:, -1] = True
        at = np.arange(len(cells)), outdoes.argmax(axis=1)

        own, wider = added[at].T, added[0, at[1]].T
        clear = advantage(own[SIZE], own[GAIN], (wider[SIZE], wider[GAIN], wider[SIZE]))
        spent = cells[0, :-1, SPEND].sum() + cells[:, -1, SPEND]
        is_open = (clear >= STEP_Z) & (spent <= self.aim.budget + 1e-6)
        is_open[self.steps] = False
        gains = worth(own.T) + _from_here_on(change)[at] - self._charges(cells, own[SIZE])
        best = int(np.where(is_open, gains, -np.inf).round(6).argmax())
        return (best, int(at[1][best])) if is_open[best] and gains[best] > 0 else None

    def _charges(self, cells: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Charge each candidate of ``sizes`` rows for its conditions, and for what may be luck."""
        aim, pool, sizes = self.aim, self.pool, np.maximum(sizes, 1e-9)
        share = PRICE_SHARE * (1 + PRICE_GROWTH * max(aim.worth(cells[0, :-1]).sum(), 0))
        from_steps = 1 - cells[:, -1, SIZE] / sizes
        standard_error = aim.shift * np.sqrt(sizes)
        luck = aim.steep * SPLIT_PRICE * from_steps + standard_error * pool.is_trimmed
        return share * pool.prices + luck

    def _sort(self) -> None:
        """Order the steps by their rate on all rows, and drop any that then earns nothing.

        A trimmed step only fills the budget, so it comes last.
        """
        pool, left = self.pool, np.ones(len(self.places), bool)
        rows = {step: np.flatnonzero(unpack(pool.covered[step], len(left))) for step in self.steps}
        sizes, order = pool.values[:, SPEND], []
        gains = sizes * (pool.gains - self.aim.par)
        while rows := {step: own[left[own]] for step, own in rows.items()}:
            rates = {step: gains[at].sum() / (sizes[at].sum() or 1) for step, at in rows.items()}
            paying = [step for step in rates if rates[step] > 0]
            if not paying:
                break
            best = max(paying, key=lambda step: (not pool.is_trimmed[step], rates[step]))
            order.append(best)
            left[rows.pop(best)] = False
        self._arrange(order)

    def _sums(self) -> np.ndarray:
        """Return candidates x (the steps in order, then the rows left) x 3."""
        return self.cells[:, [*map(self.slots.__getitem__, self.steps), _LEFT]]

    def _offer(self, antecedents: Iterable[Antecedent], trimmed: bool = False) -> None:
        self.pool.admit(antecedents, trimmed)
        new = np.zeros((len(self.pool.covered) - len(self.cells), *self.cells.shape[1:]))
        self._move(slice(len(self.cells), None), np.full_like(self.places, _NOWHERE), new)
        self.cells = np.concatenate([self.cells, new])

    def _arrange(self, steps: list[int]) -> None:
        slots = {step: slot for step, slot in self.slots.items() if step in steps}
        free = (slot for slot in range(MOST_STEPS + 1) if slot not in slots.values())
        self.slots = {step: slots[step] if step in slots else next(free) for step in steps}
        old, self.places, self.steps = self.places, np.full_like(self.places, _LEFT), steps
        for step in reversed(steps):  # arithmetic, as a masked write mispredicts every branch
            covered = unpack(self.pool.covered[step], len(old))
            self.places += covered * (np.uint8(self.slots[step]) - self.places)
        self._move(slice(None), old, self.cells)

    def _move(self, which: slice, old: np.ndarray, cells: np.ndarray) -> None:
        moved, covered = pack(old != self.places), self.pool.covered[which]
        slots = frozen(old), frozen(self.places)

        def move(task: slice) -> None:
            move_rows(frozen(covered[task]), frozen(moved), slots, self.pool.values, cells[task])

        n_moved = int(np.bitwise_count(moved).sum())
        thread_map(move, spans(len(covered), _MOVES_A_TASK // (n_moved + 1) + 1))


def _rate(sums: np.ndarray) -> np.ndarray:
    return sums[..., GAIN] / np.maximum(sums[..., SIZE], 1e-9)


def _from_here_on(by_step: np.ndarray) -> np.ndarray:
    return by_step[:, ::-1].cumsum(axis=1)[:, ::-1]
