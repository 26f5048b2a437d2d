"""The rules under which an amount most exceeds its mean, by branch and bound."""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rulekit.core.id_lists import pack, unpack
from rulekit.core.kernels import frozen
from rulekit.core.notices import progress
from rulekit.core.ragged import Ragged
from rulekit.core.threads import spans, thread_map
from rulekit.mining._amounts import BELOW, RowTerms, sum_rows
from rulekit.mining.antecedents import column_numbers
from rulekit.mining.buffers import WORK_A_CALL
from rulekit.table.vocabulary import Vocabulary

_SAME_MEAN = 1e-9  # of the mean deviation: a smaller difference is rounding


def amount_rules(
    vocabulary: Vocabulary,
    bits: np.ndarray,
    amounts: ArrayLike,
    *,
    k: int,
    max_length: int,
    min_rows: float = 1,
    productive: bool = False,
    weights: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> Ragged:
    """Find the ``k`` antecedents with the most excess: the sum of amount less mean over their rows.

    ``bits`` has the rows of each id. Rows whose amount is NaN are left out, and ``min_rows`` is a
    sum of ``weights``. Only an excess above zero counts; negate the amounts to look for low ones.
    With ``productive``, a rule's mean must be above that of every part of it. The best rule comes
    first, and ties go to the shorter rule and then to the lower ids.

    >>> from rulekit.table.vocabulary import Items
    >>> bits = np.array([[0b0111], [0b1110]], np.uint64)
    >>> amount_rules(Items("ab"), bits, [1, 9, 9, 2], k=2, max_length=2).tolist()
    [[0, 1], [1]]
    """
    values = np.asarray(amounts, np.float64)
    sizes = ~np.isnan(values) * (1.0 if weights is None else np.asarray(weights, np.float64))
    rows = np.flatnonzero(sizes)
    if not len(rows):
        return Ragged.from_lists([])
    terms = _terms(values[rows], sizes[rows])
    # In order of their terms, the rows of a word are alike, which makes the kernel's bound tight.
    order = np.argsort(terms, kind="stable")
    search = _AmountSearch(
        _reordered(bits, rows[order]),
        column_numbers(vocabulary),
        terms[order],
        sizes[rows[order]],
        (k, min_rows, productive, n_jobs),
    )
    singles = np.arange(len(bits))[:, None]
    promising_first = np.argsort(-search.sums(singles, search.excess), kind="stable")
    search.visit(singles[promising_first], max_length)
    return Ragged.from_padded(search.best)


def may_be_best(holders: Ragged, amounts: np.ndarray, weights: Any, k: int) -> np.ndarray:
    """Mark the conditions that could be in one of the best ``k`` rules, given the rows of each.

    >>> may_be_best(Ragged.from_lists([[0, 1], [1], [2]]), np.array([9, 8, 1]), None, 1).tolist()
    [True, False, False]
    """
    terms = _terms(amounts, np.ones(len(amounts)) if weights is None else weights)
    excess, gains = (
        np.bincount(holders.owners, values[holders.ids], len(holders))
        for values in (terms, np.maximum(terms, 0))
    )
    return gains >= (1 - _SAME_MEAN) * np.sort(excess)[-k] if len(holders) >= k else gains > 0


def _terms(amounts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Give each row's part in an excess."""
    amounts = amounts - np.median(amounts)  # so that a large offset costs no precision
    return sizes * (amounts - np.average(amounts, weights=sizes))


def _reordered(bits: np.ndarray, rows: np.ndarray) -> np.ndarray:
    out = np.empty((len(bits), -(-len(rows) // 64)), np.uint64)
    for old, new in zip(frozen(bits), out, strict=True):
        new[:] = pack(unpack(old, 64 * len(old))[rows])
    return frozen(out)


def _scale(values: np.ndarray) -> float:
    """Give the power of two that leaves 52 bits for any sum, which is then exact in any order."""
    return math.ldexp(1, min(52 - math.frexp(np.abs(values).sum())[1], 1023))


def _as_terms(values: np.ndarray) -> RowTerms:
    whole = np.pad(np.rint(values).astype(np.int64), (0, -len(values) % 64), "edge")
    words = whole.reshape(-1, 64)
    spreads = np.ptp(words, axis=1)
    uneven = np.argsort(-spreads)[: np.count_nonzero(spreads)]
    return RowTerms(frozen(whole), frozen(words.max(axis=1)), frozen(uneven, np.int64))


class _AmountSearch:
    """Depth first, many antecedents at a time. Each is a row of a matrix of ids."""

    def __init__(
        self,
        bits: np.ndarray,
        columns: np.ndarray,
        terms: np.ndarray,
        sizes: np.ndarray,
        settings: tuple[int, float, bool, int | None],
    ) -> None:
        self.bits, self.columns = bits, columns
        self.k, min_rows, self.productive, self.n_jobs = settings
        terms, unit = terms * _scale(terms), _scale(sizes)
        self.excess, self.gains = _as_terms(terms), _as_terms(np.maximum(terms, 0))
        self.sizes = _as_terms(sizes * unit)
        self.min_size = max(math.ceil(min(min_rows * unit, 2**62)), 1)
        self.margin = _SAME_MEAN * np.abs(terms).sum() / (sizes.sum() * unit)
        self.bar = len(terms)  # more than rounding can make of an excess of zero
        self.best, self.values = np.empty((0, 0), np.int64), np.empty(0, np.int64)
        self.lists_a_call = WORK_A_CALL // 8 // (bits.shape[1] + 64) + 1

    def sums(self, lists: np.ndarray, terms: RowTerms, bar: int = BELOW + 1) -> np.ndarray:
        lists, out = frozen(lists, np.int32), np.empty(len(lists), np.int64)

        def add(task: slice) -> None:
            cover = np.empty(self.bits.shape[1], np.uint64)
            sum_rows(lists[task], self.bits, terms, bar, cover, out[task])

        thread_map(add, spans(len(lists), self.lists_a_call // 2 + 1), self.n_jobs)
        return out

    def visit(self, lists: np.ndarray, max_length: int) -> None:
        """Judge antecedents of one length, and then all that start with one of them."""
        self._enter(lists)
        length = lists.shape[1]
        if length == max_length:
            return
        lists = lists[self.sums(lists, self.sizes, self.min_size) > BELOW]
        # At best, a longer antecedent keeps all the rows above the mean and no others.
        bounds = self.sums(lists, self.gains, self.bar)
        lists, bounds = lists[bounds > BELOW], bounds[bounds > BELOW]
        for first, second in _sibling_pairs(lists, self.lists_a_call):
            loses_ties = len(self.best) == self.k and (self.best[-1] >= 0).sum() <= length
            wanted = np.minimum(bounds[first], bounds[second]) >= self.bar + loses_ties
            wanted &= self.columns[lists[first, -1]] != self.columns[lists[second, -1]]
            if wanted.any():
                longer = np.column_stack([lists[first[wanted]], lists[second[wanted], -1]])
                self.visit(longer, max_length)
            progress("Mining rules")

    def _enter(self, lists: np.ndarray) -> None:
        """Keep the best ``k`` of these and of those so far, and raise the bar to the last."""
        values = self.sums(lists, self.excess, self.bar)
        lists, values = lists[values > BELOW], values[values > BELOW]
        sizes = self.sums(lists, self.sizes)
        kept = np.flatnonzero(sizes >= self.min_size)
        for n in range(lists.shape[1] - 1, 0, -1) if self.productive else ():
            for places in combinations(range(lists.shape[1]), n):
                parts = lists[kept][:, places]
                means = self.sums(parts, self.excess) / self.sums(parts, self.sizes)
                kept = kept[values[kept] / sizes[kept] > means + self.margin]
        if not len(kept):
            return
        entries = Ragged.concat(map(Ragged.from_padded, (self.best, np.sort(lists[kept]))))
        ids, values = entries.padded(), np.concatenate([self.values, values[kept]])
        order = np.lexsort((*ids.T[::-1], entries.lengths, -values))[: self.k]
        self.best, self.values = ids[order], values[order]
        if len(order) == self.k:
            self.bar = int(self.values[-1])


def _sibling_pairs(lists: np.ndarray, size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pair each list with the later ones that differ only in the last id, about ``size`` a time."""
    positions = np.arange(len(lists))
    families = np.cumsum(np.diff(lists[:, :-1], axis=0, prepend=-1).any(axis=1))
    n_later = np.searchsorted(families, families, "right") - positions - 1
    for run in np.split(positions, np.flatnonzero(np.diff(np.cumsum(n_later) // size)) + 1):
        counts = n_later[run]
        first = np.repeat(run, counts)
        yield first, first + 1 + np.arange(len(first)) - np.repeat(counts.cumsum() - counts, counts)
