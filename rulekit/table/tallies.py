"""Counting each column's distinct values, in memory or over the partitions of a Dask frame."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.frames import as_frame
from rulekit.core.partitions import Partitions, is_dask
from rulekit.core.sampling import sample_frame, sample_positions
from rulekit.core.threads import thread_map
from rulekit.text.arrays import as_text, cleaned, matches
from rulekit.text.cells import distinct_values, kind_of, to_numbers
from rulekit.text.dates import ISO, plain_dates
from rulekit.text.meanings import NUMBER_OR_DATE
from rulekit.text.numerals import plain_numbers

_SAMPLE_CELLS = 10_000_000
_THREADED_ROWS = 50_000
_DIGEST = 1000  # values of each sort
# Codes, whole numbers, fractions, and other numbers and dates; the rest are words.
_SORTS = (r"^(0\d+|\d{16,})$", r"^-?\d+$", r"^-?\d+\.\d+$", NUMBER_OR_DATE)


@dataclass(frozen=True, eq=False)
class Tally:
    """The distinct values of a column, none of them missing, and how many rows hold each.

    >>> tally = Tally.of(pd.Series(["a", None, "a"])) + Tally.of(pd.Series(["b", "a"]))
    >>> tally.values.tolist(), tally.counts.tolist()
    (['a', 'b'], [3, 1])
    """

    values: pd.Series
    counts: np.ndarray

    @classmethod
    def of(cls, raw: pd.Series, weights: np.ndarray | None = None) -> "Tally":
        positions, values = distinct_values(raw)
        counts = np.bincount(positions + 1, weights, len(values) + 1)[1:]
        return cls(values, counts.astype(np.int64))

    def __add__(self, other: "Tally") -> "Tally":
        if not (len(self) and len(other)):
            return self if len(self) else other
        values = pd.concat([self.values, other.values], ignore_index=True)
        return Tally.of(values, np.concatenate([self.counts, other.counts]))

    def without(self, unwanted: np.ndarray) -> "Tally":
        return Tally(self.values[~unwanted], self.counts[~unwanted])

    def restored(self, kind: str | None) -> "Tally":
        return Tally(restored(self.values, kind), self.counts)

    def __len__(self) -> int:
        return len(self.values)


def digest(raw: pd.Series) -> Tally:
    """Sample each sort of text apart, so that a lone stray among numbers is not missed.

    >>> "n/a" in digest(pd.Series([*map(str, range(5000)), "n/a"])).values.tolist()
    True
    """
    tally = Tally.of(raw)
    text = cleaned(as_text(tally.values))
    sorts = np.select([matches(text, sort) for sort in _SORTS], range(1, len(_SORTS) + 1))
    picks, counts = [], []
    for sort in range(len(_SORTS) + 1):
        places = np.flatnonzero(sorts == sort)
        picks.append(places[sample_positions(len(places), _DIGEST)])
        picked = tally.counts[picks[-1]]
        counts.append(picked * tally.counts[places].sum() // max(picked.sum(), 1))
    return Tally(tally.values.iloc[np.concatenate(picks)], np.concatenate(counts))


def ascending(
    values: np.ndarray, counts: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct numbers but NaN in order, and the rows, or sum of ``counts``, of each.

    >>> ascending(np.array([3, np.nan, 1, 3]))
    (array([1., 3.]), array([1, 2]))
    """
    if counts is not None:
        known = ~np.isnan(values)
        distinct, places = np.unique(values[known], return_inverse=True)
        return distinct, np.bincount(places, counts[known])
    values = np.sort(values)
    values = values[: values.searchsorted(np.nan)]
    is_edge = np.ones(len(values) + 1, bool)
    is_edge[1:-1] = values[1:] != values[:-1]
    if is_edge.all():
        return values, np.ones(len(values), np.int8)
    (edges,) = is_edge.nonzero()
    return values[edges[:-1]], edges[1:] - edges[:-1]


def add_tallies(first: dict[Any, Tally], second: dict[Any, Tally]) -> dict[Any, Tally]:
    return {name: tally + second[name] for name, tally in first.items()}


@dataclass(frozen=True, eq=False)
class Survey:
    """A table and the rows of it that are in this process: all of them, or a sample from Dask."""

    data: Any
    sample: pd.DataFrame
    n_rows: int
    former_kinds: dict[Hashable, str] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Any) -> "Survey":
        if not is_dask(data):
            frame = as_frame(data)
            return cls(frame, frame, len(frame))
        sample, n_rows = sample_frame(Partitions.of(data), _sample_size(data))
        sample, kinds = as_frame(sample), kinds_before_dask(data)
        for name in kinds.keys() & set(sample.columns):
            sample[name] = restored(sample[name], kinds[name])
        return cls(data, sample, n_rows, kinds)

    @property
    def is_whole(self) -> bool:
        return len(self.sample) == self.n_rows

    @cached_property
    def glance(self) -> pd.DataFrame:
        """A sample that is the same whether the table is in memory or in Dask."""
        rows = sample_positions(len(self.sample), _sample_size(self.sample))
        return self.sample if len(rows) == len(self.sample) else self.sample.take(rows)

    def kinds(self, names: list[Hashable]) -> dict[Hashable, str]:
        """Tell each column's kind. Taking a column out of a wide frame costs more than its type."""
        plain = self._plain_numbers
        return {name: "numbers" if name in plain else kind_of(self.sample[name]) for name in names}

    def ascending(
        self, kinds: dict[Hashable, str]
    ) -> dict[Hashable, tuple[np.ndarray, np.ndarray]]:
        """Count the values in the ``glance`` of columns that are not text."""
        if not kinds:
            return {}
        plain = {name: at for name, at in self._plain_numbers.items() if name in kinds}
        block = self.glance.iloc[:, list(plain.values())].to_numpy(float)
        values: dict[Hashable, Any] = dict(zip(plain, block.T, strict=True))
        for name in kinds.keys() - plain.keys():
            values[name] = to_numbers(self.glance[name], None, dates=kinds[name] == "dates")
        return {name: ascending(numbers) for name, numbers in values.items()}

    @cached_property
    def _plain_numbers(self) -> dict[Hashable, int]:
        types = enumerate(zip(self.sample.columns.tolist(), self.sample.dtypes, strict=True))
        return {n: at for at, (n, t) in types if isinstance(t, np.dtype) and t.kind in "iuf"}

    @cached_property
    def integers(self) -> set[Hashable]:
        types = self.sample.dtypes.tolist()
        return {name for name, at in self._plain_numbers.items() if types[at].kind != "f"}

    def tallies(self, names: list[Hashable]) -> dict[Hashable, Tally]:
        """Count these columns exactly, in one pass."""
        if self.is_whole or not names:
            return _tallies(self.sample, names, None if self.n_rows > _THREADED_ROWS else 1)
        found = Partitions.of(self.data[names]).map(_tallies, names, 1).sum(add_tallies)
        return {name: found[name].restored(self.former_kinds.get(name)) for name in names}

    def digest(self, name: Hashable) -> Tally:
        return Partitions.of(self.data[name]).map(digest).sum()

    def estimate_distinct(self, name: Hashable) -> float:
        """Estimate, to about 1%, how many values a Dask column has, without gathering them."""
        return float(self.data[name].nunique_approx().compute())


def _sample_size(table: Any) -> int:
    return int(np.clip(_SAMPLE_CELLS // max(len(table.columns), 1), 2_000, 100_000))


def _tallies(frame: pd.DataFrame, names: list[Hashable], n_jobs: int | None) -> dict[Any, Tally]:
    return dict(zip(names, thread_map(Tally.of, [frame[n] for n in names], n_jobs), strict=True))


def restored(raw: pd.Series, kind: str | None) -> pd.Series:
    """Give back the kind that :func:`kinds_before_dask` found, unless the text has changed."""
    if kind is None or not isinstance(raw.dtype, pd.StringDtype):
        return raw
    text = as_text(raw.dropna())
    if kind == "booleans" and matches(text, "^(True|False)$").all():
        return (raw == "True").astype("boolean").mask(raw.isna())
    if kind == "numbers" and plain_numbers(text) is not None:
        return pd.to_numeric(raw)
    is_dates = kind == "dates" and plain_dates(text) is not None
    return pd.to_datetime(raw, format=ISO) if is_dates else raw


def kinds_before_dask(data: Any) -> dict[Hashable, str]:
    """Find the columns of decimals, dates or booleans that Dask has turned into text.

    It does so to every column of objects, at the step where data enters its graph.
    """
    kinds: dict[Hashable, str] = {}
    for step in data.expr.walk() if is_dask(data) else ():
        if type(step).__name__ == "FromPandas" and step.pyarrow_strings_enabled:
            given = pd.DataFrame(step.frame.head(len(step.frame)))
        elif type(step).__name__ == "ArrowStringConversion":
            from dask.dataframe.dask_expr import new_collection

            source = new_collection(step.frame)
            types = source.dtypes if source.ndim > 1 else [source.dtype]
            has_objects = any(map(pd.api.types.is_object_dtype, types))
            given = pd.DataFrame(source.partitions[0].compute() if has_objects else None)
        else:
            continue
        kinds |= {name: kind_of(raw) for name, raw in given.items() if raw.dtype == object}
    return {name: kind for name, kind in kinds.items() if kind != "text"}
