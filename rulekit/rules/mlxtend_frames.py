"""Rules to and from the frames that mlxtend's ``association_rules`` returns."""

import ast
import gc
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rulekit.baskets.baskets import from_lists
from rulekit.core.errors import RulekitError, check_whole, listed
from rulekit.core.id_lists import list_numbers, sorted_within
from rulekit.core.ragged import Ragged, firsts
from rulekit.rules.base import ASSOCIATION, BaseRules
from rulekit.table.vocabulary import Items

_SIDES = ["antecedents", "consequents"]
_SUPPORTS = ["antecedent support", "consequent support", "support"]


class Supports(NamedTuple):
    """Shares of the rows, which is all that mlxtend keeps of a rule's counts."""

    antecedent: np.ndarray
    consequent: np.ndarray
    both: np.ndarray

    @property
    def confidence(self) -> np.ndarray:
        return self.both / self.antecedent

    @property
    def leverage(self) -> np.ndarray:
        return self.both - self.antecedent * self.consequent


def _ratio(top: np.ndarray, bottom: np.ndarray, undefined: float) -> np.ndarray:
    return np.where(bottom == 0, undefined, top / bottom)


# These take shares, and keep mlxtend's values for 0/0, so they are not the catalogue's measures.
METRICS: dict[str, Callable[[Supports], np.ndarray]] = {
    "antecedent support": lambda s: s.antecedent,
    "consequent support": lambda s: s.consequent,
    "support": lambda s: s.both,
    "confidence": lambda s: s.confidence,
    "lift": lambda s: s.confidence / s.consequent,
    "representativity": lambda s: np.ones(len(s.both)),
    "leverage": lambda s: s.leverage,
    "conviction": lambda s: _ratio(1 - s.consequent, np.maximum(1 - s.confidence, 0), np.inf),
    "zhangs_metric": lambda s: _ratio(
        s.leverage,
        np.maximum(s.both * (1 - s.antecedent), s.antecedent * (s.consequent - s.both)),
        0,
    ),
    "jaccard": lambda s: s.both / (s.antecedent + s.consequent - s.both),
    "certainty": lambda s: _ratio(s.confidence - s.consequent, 1 - s.consequent, 0),
    "kulczynski": lambda s: (s.confidence + s.both / s.consequent) / 2,
}


def metric_values(name: str, supports: Supports) -> np.ndarray:
    """Compute one of mlxtend's metrics.

    >>> metric_values("lift", Supports(np.array([0.5]), np.array([0.25]), np.array([0.25])))
    array([2.])
    """
    with np.errstate(all="ignore"):
        return METRICS[name](supports)


def frozensets(lists: Ragged, labels: Sequence[Any]) -> np.ndarray:
    """Make an object array with the ``frozenset`` of each list's labels.

    >>> frozensets(Ragged.from_lists([[1], []]), ["jam", "tea"]).tolist()
    [frozenset({'tea'}), frozenset()]
    """
    names, lengths = np.fromiter(labels, object, len(labels)), lists.lengths
    sets = np.full(len(lists), frozenset(), object)
    with _collector_paused():
        for length in np.flatnonzero(np.bincount(lengths)[1:]) + 1:
            positions = np.flatnonzero(lengths == length)
            starts = lists.offsets[positions]
            columns = (names[lists.ids[starts + k]].tolist() for k in range(length))
            sets[positions] = np.fromiter(
                map(frozenset, zip(*columns, strict=True)), object, len(starts)
            )
    return sets


def as_itemset(cell: Any) -> frozenset[Any]:
    """Take a collection of items, or the text that a CSV file makes of one.

    >>> as_itemset("frozenset({'tea'})"), as_itemset([7])
    (frozenset({'tea'}), frozenset({7}))
    """
    if isinstance(cell, frozenset):
        return cell
    with suppress(SyntaxError, TypeError, ValueError):
        items = cell
        if isinstance(cell, str):
            text = re.sub(r"^frozenset\((.+)\)$", r"\1", cell.strip())
            items = ast.literal_eval(re.sub(r"\bnp\.(?:str_|u?int\d+)\(", "(", text))
        if not isinstance(items, str):
            return frozenset(items)
    raise RulekitError(
        f"{cell!r} is not an itemset. Each must be a collection such as frozenset({{'tea'}}); "
        "text such as 'tea, jam' can be made into one with .str.split(', ')."
    )


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Spare the garbage collector from visiting the new sets again and again, to find nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def shared_frozensets(lists: Ragged, labels: Sequence[Any]) -> np.ndarray:
    """Do as :func:`frozensets`, with one object for all lists that are alike."""
    numbers = list_numbers(lists)
    return frozensets(lists.take(firsts(numbers)), labels)[numbers]


def to_mlxtend(rules: BaseRules) -> pd.DataFrame:
    """Return rules in mlxtend's columns. A table's conditions become their text.

    >>> from rulekit import association_rules
    >>> frame = to_mlxtend(association_rules([["jam", "tea"], ["tea"]], 0.5, min_confidence=1))
    >>> frame.iloc[0, :5].tolist()
    [frozenset({'jam'}), frozenset({'tea'}), np.float64(0.5), np.float64(1.0), np.float64(0.5)]
    """
    vocabulary = rules.vocabulary
    labels = vocabulary.entries if isinstance(vocabulary, Items) else vocabulary.texts()
    supports = Supports(*(counts / rules.n_rows for counts in rules.counts[:3]))
    columns = {
        "antecedents": shared_frozensets(rules.antecedents, labels),
        "consequents": shared_frozensets(rules.consequents, labels),
        **{name: metric_values(name, supports) for name in METRICS},
    }
    return pd.DataFrame(columns, copy=False)


def from_mlxtend(frame: pd.DataFrame, n_rows: int) -> BaseRules:
    """Read mlxtend's rules, which were mined from ``n_rows`` baskets.

    >>> from rulekit import association_rules
    >>> frame = to_mlxtend(association_rules([["jam", "tea"], ["tea"]], 0.5, min_confidence=1))
    >>> rules = from_mlxtend(frame, n_rows=2)
    >>> rules.texts(), rules.n_consequent.tolist()
    (['IF jam THEN tea'], [2])
    """
    n_rows = check_whole("n_rows", n_rows)
    if absent := [name for name in _SIDES + _SUPPORTS if name not in getattr(frame, "columns", ())]:
        raise RulekitError(
            f"The frame has no column {listed(absent)}. Pass what association_rules() returned."
        )
    sides = from_lists(list(map(as_itemset, [*frame["antecedents"], *frame["consequents"]])))
    lists, n = sorted_within(sides.rows, len(sides.items)), len(frame)
    n_antecedent, n_consequent, n_both = _counts(frame[_SUPPORTS].to_numpy(np.float64).T, n_rows)
    return BaseRules(
        Items(sides.items),
        lists.span(slice(0, n)),
        lists.span(slice(n, 2 * n)),
        n_antecedent,
        n_consequent,
        n_both,
        n_rows,
        np.full(n, ASSOCIATION, np.uint8),
        reason=None if n else "The frame holds no rules.",
    )


def _counts(supports: np.ndarray, n_rows: int) -> np.ndarray:
    if not ((supports >= 0) & (supports <= 1)).all():
        raise RulekitError(
            "Some supports are missing or not from 0 to 1. Mine the rules without support_only."
        )
    counts = np.rint(supports * n_rows)
    if np.abs(supports * n_rows - counts).max(initial=0) > 1e-3:
        raise RulekitError(
            f"These supports are not whole numbers of {n_rows:,} rows. Give as n_rows the number "
            "of baskets that were mined, and do not round the supports."
        )
    return np.ascontiguousarray(counts, np.int64)
