"""The outcome of a table: its classes or its amount, and which rows have none."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError, find_name, listed
from rulekit.core.frames import column_of
from rulekit.core.limits import MAX_CLASSES, check_limit
from rulekit.core.notices import notify
from rulekit.core.partitions import Partitions
from rulekit.table.columns import CategoricalColumn, Column, Condition, NumericColumn
from rulekit.table.tallies import Tally, kinds_before_dask
from rulekit.text.cells import plain, spelling_key

DIRECTIONS = {"high": 1, "low": -1}
_MOST_SPELLINGS = 10 * MAX_CLASSES


@dataclass(frozen=True, eq=False)
class Target:
    """A column of classes, a number cut into classes, or an amount.

    An amount has cuts too, at its quartiles. They only serve to choose the cuts of other columns.

    >>> target = find_classes(pd.Series(["yes", "no", None], name="paid"))
    >>> list(map(str, target.conditions)), target.codes(pd.DataFrame({"paid": ["yes", None]}))
    (['paid = no', 'paid = yes'], array([1, 2], dtype=uint8))
    """

    column: Column
    labels: np.ndarray  # the classes, in the caller's own spelling and type
    direction: int = 0  # for an amount, 1 if high values are of interest and -1 if low ones are

    @classmethod
    def of_intervals(cls, column: NumericColumn, direction: int = 0) -> "Target":
        texts = [str(column.condition([k])) for k in range(column.missing_code)]
        return cls(column, np.array(texts, object), direction)

    @property
    def name(self) -> Hashable:
        return self.column.name

    @property
    def n_classes(self) -> int:
        return self.column.missing_code

    @cached_property
    def classes(self) -> CategoricalColumn:
        """The classes as a column. Those of a number are the texts of its intervals."""
        if isinstance(self.column, CategoricalColumn):
            return self.column
        return CategoricalColumn(self.name, tuple(self.labels), tuple(zip(self.labels)))

    @cached_property
    def conditions(self) -> list[Condition]:
        """The consequents that rules can have: each class, or "has an amount"."""
        if self.direction:
            return [self.column.condition(range(self.n_classes))]
        return [self.column.condition([k]) for k in range(self.n_classes)]

    def codes(self, frame: pd.DataFrame) -> np.ndarray:
        """Number each row's class. A row with no outcome gets ``n_classes`` or more."""
        return self.column.codes(column_of(frame, self.name))

    def amounts(self, frame: pd.DataFrame) -> np.ndarray:
        """Return each row's amount, NaN where it has none; an empty array for classes."""
        if not (self.direction and isinstance(self.column, NumericColumn)):
            return np.empty(0)
        values = self.column.values(column_of(frame, self.name))
        if np.isinf(values).any():
            raise RulekitError(
                f"The target {self.name!r} has infinite values, so it has no mean. "
                "Correct them, or cut it into classes with target_bins= (--target-bins)."
            )
        return values

    def tell_skipped(self, n_skipped: int, n_rows: int) -> None:
        notify(f"Skipped {n_skipped:,} of {n_rows:,} rows: they have no value of {self.name!r}.")

    def code_of(self, label: Any) -> int:
        """Find the class that a user names."""
        code = self.classes.code(label)
        if code < self.n_classes:
            return code
        return self.classes.numbers[find_name(label, self.classes.categories, "class")]


def count_values(raw: Any) -> Tally:
    """Count the values of a series or a Dask series, but no more than it takes to refuse it."""
    return (
        Partitions.of(raw).map(_first_values).sum().restored(kinds_before_dask(raw).get(raw.name))
    )


def _first_values(raw: pd.Series) -> Tally:
    tally = Tally.of(raw)
    return Tally(tally.values[:_MOST_SPELLINGS], tally.counts[:_MOST_SPELLINGS])


def find_classes(
    raw: Any, name: Hashable = None, *, tidy: bool = False, tally: Tally | None = None
) -> Target:
    """Make a class of each distinct value of a series, in the order of ``np.unique``.

    ``tidy`` is for columns that people typed: a word is then one class whatever its letter case
    and outer spaces, and empty text is no outcome. ``tally`` spares counting the values again.

    >>> ratings = pd.Series(["Yes", " yes", "yes", "", "AAA", "Aaa"], name="rating")
    >>> find_classes(ratings, tidy=True).labels.tolist()
    ['AAA', 'Aaa', 'yes']
    """
    name = raw.name if name is None else name
    tally = count_values(raw) if tally is None else tally
    values, groups = tally.values.tolist(), dict[Any, list[Any]]()
    # The commonest spelling comes first, and names its class.
    for i in sorted(range(len(values)), key=lambda i: (-tally.counts[i], repr(values[i]))):
        groups.setdefault(_tidy_key(values[i]) if tidy else values[i], []).append(values[i])
    blanks = tuple(groups.pop("", ())) if tidy else ()
    if not groups:
        raise RulekitError(f"The target {name!r} has no values. Give each row its outcome.")
    what = "classes" if len(tally) < _MOST_SPELLINGS else "classes or more"
    check_limit(len(groups), MAX_CLASSES, what, "Group them, or choose another target.")
    for spelt in [spelt for spelt in groups.values() if len(spelt) > 1][:1]:
        notify(f"Merged spellings in {name!r}: {listed(spelt, 4)} count as one.")

    named = {(s[0].strip() if tidy and isinstance(s[0], str) else s[0]): s for s in groups.values()}
    labels = sorted(named, key=lambda label: (isinstance(plain(label), str), plain(label)))
    if tidy and getattr(raw.dtype, "ordered", False):
        labels.sort(key=lambda label: raw.dtype.categories.get_loc(named[label][0]))
    spellings = tuple(tuple(sorted(map(plain, named[label]), key=repr)) for label in labels)
    fold_case = len({spelling_key(label, True) for label in labels}) == len(labels)
    column = CategoricalColumn(name, tuple(map(_shown, labels)), spellings, blanks, fold_case)
    native = isinstance(raw.dtype, np.dtype) and raw.dtype.kind != "O"
    return Target(column, pd.Series(labels, dtype=raw.dtype if native else None).to_numpy())


def _tidy_key(value: Any) -> str:
    """In a code such as ``AA`` or ``Baa``, letter case can carry meaning."""
    folded = spelling_key(value, True)
    return folded if len(set(folded)) > 2 or folded in ("no", "ok") else spelling_key(value, False)


def _shown(label: Any) -> Any:
    label = plain(label)
    return int(label) if isinstance(label, float) and label.is_integer() else label
