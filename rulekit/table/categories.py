"""Which raw values make one category: spellings that merge, and rare values that are grouped."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from rulekit.core.errors import listed
from rulekit.core.limits import MAX_CATEGORIES
from rulekit.core.notices import Remark
from rulekit.table.columns import RARE, CategoricalColumn
from rulekit.table.tallies import Tally
from rulekit.text.cells import is_blank, plain, spelling_key

_MANY = 50  # categories; up to here none is grouped
_FEWEST_ROWS = 5  # for a category to stand alone among many
_ALIKE = "values that differ only in letter case or spaces count as one"
_WORD = re.compile(r"\b(?:[^\W\d_]{3,}|no|ok)\b")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


@dataclass(frozen=True, eq=False)
class Categories:
    column: CategoricalColumn
    counts: list[int]  # the rows of each category
    remarks: tuple[Remark, ...] = ()


def find_categories(
    name: Hashable, tally: Tally, dtype: Any, missing: Collection[Any] = ()
) -> Categories:
    """Merge a column's spellings and put them in order. ``missing`` adds to the blanks.

    >>> found = find_categories("paid", Tally.of(pd.Series(["yes", "no", " YES", "yes"])), None)
    >>> found.column.spellings, found.counts
    ((('no',), (' YES', 'yes')), [1, 3])
    """
    rows: Counter[Any] = Counter()
    for value, count in zip(map(plain, tally.values.tolist()), tally.counts.tolist(), strict=True):
        rows[value] += count
    blanks = sorted({*filter(is_blank, rows), *missing}, key=repr)
    for value in [*blanks, *(value for value in rows if value != value)]:
        del rows[value]
    ordered = isinstance(dtype, pd.CategoricalDtype) and bool(dtype.ordered)
    keys = {value: spelling_key(value, False) for value in sorted(rows, key=repr)}
    fold_case = _are_words(set(keys.values()))
    groups: dict[str, list[Any]] = {}
    for value, key in keys.items():
        groups.setdefault(spelling_key(key, True) if fold_case else key, []).append(value)
    labelled = [(_label(group, rows), tuple(group)) for group in groups.values()]
    if ordered:
        places = {plain(value): place for place, value in enumerate(dtype.categories)}
        labelled.sort(key=lambda pair: min(places[value] for value in pair[1]))
    else:
        labelled.sort(key=_sort_key([label for label, _ in labelled]))
    labels, spellings = tuple(zip(*labelled, strict=True)) or ((), ())
    column = CategoricalColumn(name, labels, spellings, tuple(blanks), fold_case, ordered)
    counts = [sum(rows[value] for value in group) for group in spellings]
    merged = [group for group in spellings if len({keys[value] for value in group}) > 1]
    remarks = [
        Remark("Merged spellings in {}", f"{listed(g, 4)} count as one", _ALIKE) for g in merged[:1]
    ]
    return Categories(column, counts, tuple(remarks))


def _are_words(keys: set[str]) -> bool:
    """Tell words from codes and single letters, in which case can carry meaning."""
    lowered = Counter(key.lower() for key in keys)
    if any(len(key) == 1 and count > 1 for key, count in lowered.items()):
        return False
    words = sum(
        bool(_WORD.search(key)) and (" " in key or not re.search(r"\d", key)) for key in lowered
    )
    return 2 * words >= len(lowered) > 0


def _label(spellings: list[Any], rows: Counter[Any]) -> Any:
    """Take the most common spelling; in a tie, the one with the fewest capitals."""
    if len(spellings) == 1:
        return _tidied(spellings[0])
    votes: Counter[Any] = Counter()
    for value in spellings:
        votes[_tidied(value)] += rows[value]
    return max(votes, key=lambda label: (votes[label], str(label)))


def _tidied(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return unicodedata.normalize("NFC", value.strip()) if isinstance(value, str) else value


def _sort_key(labels: list[Any]) -> Callable[[tuple[Any, Any]], Any]:
    if all(not isinstance(label, str) or _NUMBER.fullmatch(label) for label in labels):
        return lambda pair: (float(pair[0]), str(pair[0]))
    return lambda pair: str(pair[0])


def group_rare(found: Categories, words_only: bool = False) -> Categories:
    """In a column of many categories, make one of all that have few rows, or are not words."""
    column, counts = found.column, found.counts
    if len(counts) <= (MAX_CATEGORIES if column.ordered else _MANY) and not words_only:
        return found
    by_size = sorted(range(len(counts)), key=lambda code: -counts[code])
    large = [c for c in by_size if counts[c] >= _FEWEST_ROWS and column.categories[c] != RARE]
    large = [c for c in large if not (words_only and re.search(r"\d", str(column.categories[c])))]
    if len(counts) - len(large) <= 1 and len(counts) <= MAX_CATEGORIES:
        return found
    kept = sorted(large[: MAX_CATEGORIES - 1])
    rare = set(by_size) - set(kept)
    rare_spellings = tuple(value for code in sorted(rare) for value in column.spellings[code])
    grouped = replace(
        column,
        categories=(*(column.categories[code] for code in kept), RARE),
        spellings=(*(column.spellings[code] for code in kept), rare_spellings),
        ordered=False,
    )
    share = f"{len(rare):,} of its" if kept else "all its"
    detail = f"{share} {len(counts):,} values now count as {RARE!r}"
    remarks = (*found.remarks, Remark("Grouped the rare values of {}", detail))
    sizes = [*(counts[code] for code in kept), sum(counts[code] for code in rare)]
    return Categories(grouped, sizes, remarks)
