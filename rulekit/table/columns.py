"""How the raw values of a column become small integer codes, and conditions on them."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rulekit.core.frames import column_of
from rulekit.table.quoting import MEMBER, NAME, VALUE
from rulekit.table.storage import Storage, padding_of
from rulekit.text.arrays import MISSING_WORDS
from rulekit.text.cells import distinct_values, is_blank, spelling_key, to_numbers
from rulekit.text.notation import Notation

RARE = "(rare values)"


@dataclass(frozen=True, eq=False)
class NumericColumn:
    """Numbers or dates. Code ``i`` is the interval ``[cuts[i - 1], cuts[i])``; missing comes last.

    >>> age = NumericColumn("age", cuts=(30, 45))
    >>> age.codes(pd.Series([-5, 30, 99, None])).tolist()
    [0, 1, 2, 3]
    >>> print(age.condition([1]))
    30 <= age < 45
    """

    name: Hashable
    cuts: tuple[float, ...] = ()
    dates: bool = False  # values and cuts are microseconds since 1970, in UTC if there is a zone
    notation: Notation | None = None  # how the values were written, if they came as text
    zone: str | None = None  # the time zone of timestamps that have one
    storage: Storage = Storage()
    sentinels: tuple[float, ...] = ()  # codes such as -999, which count as missing
    source_notation: Notation | None = None  # how its file wrote it, if the table does otherwise

    @property
    def missing_code(self) -> int:
        return len(self.cuts) + 1

    @property
    def fitted_notation(self) -> Notation:
        """How new text is read."""
        return self.source_notation or self.notation or Notation.plain(self.dates)

    def values(self, raw: pd.Series) -> np.ndarray:
        """Read raw values as ``float64``, with NaN for missing."""
        values = to_numbers(raw, self.fitted_notation, dates=self.dates)
        if self.sentinels:
            return np.where(np.isin(values, self.sentinels), np.nan, values)
        return values

    def codes(self, raw: pd.Series) -> np.ndarray:
        values = self.values(raw)
        codes = np.searchsorted(self.cuts, values, side="right")
        codes[np.isnan(values)] = self.missing_code
        return codes.astype(np.min_scalar_type(self.missing_code))

    def condition(self, codes: Iterable[int]) -> "Condition":
        """Make the condition for a run of neighbouring intervals, the missing code, or both."""
        codes = set(codes)
        run = codes - {self.missing_code}
        interval = (self._edge(min(run)), self._edge(max(run) + 1)) if run else None
        return Condition(self, interval=interval, missing=self.missing_code in codes)

    def label(self, cut: float) -> str:
        """Write a cut with every digit that it has."""
        if self.dates:
            return str(pd.Timestamp(int(cut), unit="us")).removesuffix(" 00:00:00")
        return repr(float(cut) + 0.0).removesuffix(".0")

    def after(self, value: float) -> float:
        """Return the next possible value: ``x <= value`` is held as ``x < after(value)``."""
        return max(math.nextafter(value, math.inf), value + self.dates)

    def bound(self, cut: float) -> tuple[float, bool]:
        """Undo :meth:`after` where that is shorter to write, and tell whether it was undone."""
        before = min(math.nextafter(cut, -math.inf), cut - self.dates)
        undone = len(self.label(before)) + 3 < len(self.label(cut))
        return (before if undone else cut), undone

    def _edge(self, code: int) -> float:
        if code == 0:
            return -math.inf
        return float(self.cuts[code - 1]) if code <= len(self.cuts) else math.inf


@dataclass(frozen=True, eq=False)
class CategoricalColumn:
    """Code ``i`` is ``categories[i]``. Then come a code for missing and one for unseen values.

    >>> reply = CategoricalColumn("reply", ("no", "yes"), (("no",), ("yes", " YES")))
    >>> reply.codes(pd.Series([" YES", "no", None, "maybe"])).tolist()
    [1, 0, 2, 3]
    """

    name: Hashable
    categories: tuple[Any, ...]
    spellings: tuple[tuple[Any, ...], ...]  # the raw values behind each category
    blanks: tuple[Any, ...] = ()  # raw values that stood for a missing value
    fold_case: bool = False  # the categories are words, so letter case does not matter
    ordered: bool = False
    storage: Storage = Storage()
    strays: bool = False  # the categories are numbers, and words count as missing

    @property
    def missing_code(self) -> int:
        return len(self.categories)

    @property
    def unseen_code(self) -> int:
        return len(self.categories) + 1

    @property
    def rare_code(self) -> int | None:
        """The group of rare values, if there is one. A value never seen before belongs to it."""
        grouped = self.categories[-1:] == (RARE,) and self.spellings[-1] != (RARE,)
        return len(self.categories) - 1 if grouped else None

    def codes(self, raw: pd.Series) -> np.ndarray:
        if isinstance(raw.dtype, pd.CategoricalDtype) and len(raw.dtype.categories) <= len(raw):
            positions, distinct = raw.array.codes, raw.dtype.categories
        else:
            positions, distinct = distinct_values(raw)
        # Missing values are at -1, which picks the last entry.
        lookup = [*map(self.code, distinct.tolist()), self.missing_code]
        return np.array(lookup, np.min_scalar_type(self.unseen_code)).take(positions)

    def code(self, value: Any) -> int:
        """Find one value's category: by a spelling seen before, or else by one much like it."""
        if value in self._by_spelling:
            return self._by_spelling[value]
        if is_blank(value) or value in self.blanks or value != value:
            return self.missing_code
        if self.strays and Notation().are_strays(pa.array([str(value)]))[0]:
            return self.missing_code
        key = spelling_key(value, self.fold_case)
        if key not in self._by_key and self._all_numbers:
            if key.lower() in MISSING_WORDS:
                return self.missing_code
            with suppress(ValueError):  # "1.50" for 1.5
                key = spelling_key(float(key), False)
        return self._by_key.get(key, self.unseen_code if self.rare_code is None else self.rare_code)

    def condition(self, codes: Iterable[int]) -> "Condition":
        """Make the condition for a set of categories, the missing code, or both."""
        codes = frozenset(map(int, codes))
        values = frozenset(self.categories[code] for code in codes - {self.missing_code})
        return Condition(self, values, missing=self.missing_code in codes)

    @cached_property
    def text_storage(self) -> Storage:
        """Its storage, with the padding and the mixed letter case that its spellings show."""
        groups = [list(map(str, spelt)) for spelt in (*self.spellings, self.blanks)]
        padding = padding_of([self.storage.padding, *(raw for spelt in groups for raw in spelt)])
        cased = self.fold_case and any(
            len({raw.strip() for raw in spelt}) > len({raw.strip().lower() for raw in spelt})
            for spelt in groups[:-1]
        )
        return replace(self.storage, padding=padding, cased=cased or self.storage.cased)

    @cached_property
    def numbers(self) -> dict[Any, int]:
        """The code of each category."""
        return {category: code for code, category in enumerate(self.categories)}

    @cached_property
    def _by_spelling(self) -> dict[Any, int]:
        return {raw: code for code, spelt in enumerate(self.spellings) for raw in spelt}

    @cached_property
    def _all_numbers(self) -> bool:
        return not any(isinstance(label, str) for label in self.categories)

    @cached_property
    def _by_key(self) -> dict[str, int]:
        return {spelling_key(raw, self.fold_case): code for raw, code in self._by_spelling.items()}


Column = NumericColumn | CategoricalColumn


@dataclass(frozen=True)
class NumbersOf:
    """The name of a second column, for the numbers in a column that stays text for its words."""

    source: Any

    def derive(self, frame: pd.DataFrame) -> pd.Series:
        return column_of(frame, self.source)

    def __str__(self) -> str:
        return f"number({self.source})"


def source_of(name: Hashable) -> Hashable:
    """Name the column of the table from which this one is read."""
    return getattr(name, "source", name)


@dataclass(frozen=True)
class Condition:
    """A test of one column: an interval or a set of values, "is missing", or either.

    Conditions compare by their values alone. The column only says how raw cells are read, so two
    that cut it or number its categories differently still give equal conditions.

    >>> age = NumericColumn("age", cuts=(30, 45))
    >>> print(age.condition([1, 2]) & age.condition([0, 1, 3]))
    30 <= age < 45
    >>> print(age.condition([0, 3]))
    (age < 30 or missing)
    >>> plan = CategoricalColumn("plan", ("basic", "plus"), (("basic",), ("plus",)))
    >>> other = Condition(plan, frozenset({"basic"}), negated=True)
    >>> print(other, other.holds(plan.codes(pd.Series(["basic", "plus", "new", None]))))
    plan != basic [False  True  True False]
    """

    column: Column = field(compare=False, repr=False)
    values: frozenset[Any] = frozenset()  # categories of the column, or single numbers
    interval: tuple[float, float] | None = None  # [low, high); an infinite end is no bound at all
    missing: bool = False
    negated: bool = False  # any value but these, also one never seen; missing is still not a value
    name: Hashable = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.column.name)

    def __and__(self, other: "Condition") -> "Condition":
        interval = None
        if self.interval and other.interval:
            low = max(self.interval[0], other.interval[0])
            high = min(self.interval[1], other.interval[1])
            interval = (low, high) if low < high else None
        plain, rest = sorted((self, other), key=lambda condition: condition.negated)
        if plain.negated:
            values = plain.values | rest.values
        else:
            values = plain.values - rest.values if rest.negated else plain.values & rest.values
        missing = self.missing and other.missing
        return Condition(self.column, values, interval, missing, plain.negated)

    @property
    def or_missing(self) -> bool:
        """Whether it holds for missing values besides a range or some listed values."""
        return self.missing and bool(self.interval or self.values)

    @cached_property
    def codes(self) -> frozenset[int]:
        """The codes of its column for which it holds. Cuts must include an interval's ends."""
        return frozenset(code for run in self.code_runs(self.column) for code in run)

    def code_runs(self, column: Column) -> list[range]:
        """Return :attr:`codes` as runs, for a version of its column that may have other cuts."""
        runs = [range(column.missing_code, column.missing_code + 1)] * self.missing
        if isinstance(column, CategoricalColumn):
            codes = set(map(column.numbers.__getitem__, self.values))
            if self.negated:
                codes = {*range(column.missing_code), column.unseen_code} - codes
            runs += [range(code, code + 1) for code in codes]
        elif self.interval:
            low, high = self.interval
            runs.append(range(bisect_right(column.cuts, low), bisect_left(column.cuts, high) + 1))
        return runs

    def holds(self, values: np.ndarray) -> np.ndarray:
        """Test a numeric column's ``values`` or a categorical column's ``codes``."""
        if isinstance(self.column, CategoricalColumn):
            wanted = np.zeros(self.column.unseen_code + 1, bool)
            wanted[list(self.codes)] = True
            return wanted.take(values)
        if self.interval is None:
            listed = np.isin(values, list(self.values)) != self.negated
            return np.where(np.isnan(values), self.missing, listed)
        low, high = self.interval
        inside = values >= low
        if high < math.inf:
            inside &= values < high
        return inside | np.isnan(values) if self.missing else inside

    def __str__(self) -> str:
        column, name, codes = self.column, NAME.write(self.name), self._sentinels_text()
        if self.interval is None and not self.values and not self.negated:
            return f"({name} is missing{codes})" if codes else f"{name} is missing"
        is_any_number = self.interval == (-math.inf, math.inf) and not getattr(column, "dates", 0)
        if is_any_number and codes and not self.missing:
            plain = NumericColumn(self.name)  # "x != 999" is clearer than "not missing except 999"
            return str(Condition(plain, frozenset(self.named_sentinels), negated=True))
        if isinstance(column, NumericColumn) and self.interval:
            text = _interval_text(name, column, *self.interval)
        elif not self.values or (getattr(column, "rare_code", None) == 0 and not self.negated):
            text = f"{name} is not missing"
        else:
            if isinstance(column, NumericColumn):
                labels = list(map(column.label, sorted(self.values)))
            else:
                labels = sorted(self.values, key=column.numbers.__getitem__)
            one, many = ("!=", "not in") if self.negated else ("=", "in")
            text = f"{name} {one} {VALUE.write(labels[0])}"
            if len(labels) > 1:
                text = f"{name} {many} {{{', '.join(map(MEMBER.write, labels))}}}"
        return f"({text} or missing{codes})" if self.missing else text + codes

    @property
    def named_sentinels(self) -> list[float]:
        """The codes for missing that the plain reading of the condition would get wrong."""
        if not isinstance(self.column, NumericColumn):
            return []
        sentinels = np.array(self.column.sentinels, float)
        return sentinels[self.holds(sentinels) != self.missing].tolist()

    def _sentinels_text(self) -> str:
        if not isinstance(self.column, NumericColumn) or not self.column.sentinels:
            return ""
        codes = " or ".join(map(self.column.label, self.named_sentinels))
        return codes and (" or " if self.missing else " except ") + codes


def _interval_text(name: str, column: NumericColumn, low: float, high: float) -> str:
    if low == -math.inf and high == math.inf:
        return f"{name} is not missing"
    if high == math.inf:
        low, is_open = column.bound(low)
        return f"{name} {'>' if is_open else '>='} {column.label(low)}"
    high, is_closed = column.bound(high)
    text = f"{name} {'<=' if is_closed else '<'} {column.label(high)}"
    if low == -math.inf:
        return text
    low, is_open = column.bound(low)
    return f"{column.label(low)} {'<' if is_open else '<='} {text}"
