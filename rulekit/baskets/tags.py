"""Tags: the categories of a basket's items, and the values of its columns, held as more items."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from rulekit.baskets.baskets import Baskets
from rulekit.core.errors import RulekitError, listed
from rulekit.core.notices import notify
from rulekit.core.ragged import Ragged


@dataclass(frozen=True)
class Tags:
    """What rules may name besides the items themselves.

    >>> from rulekit import as_baskets
    >>> baskets = as_baskets([["fig", "tea"], ["pear"]])
    >>> list(Tags.of(baskets.items, {"fig": "fruit", "pear": "fruit"}).add_to(baskets))
    [['fig', 'tea', 'fruit'], ['pear', 'fruit']]
    """

    ancestors: Mapping[Any, Sequence[Any]] = field(default_factory=dict)  # the nearest first
    columns: Sequence[Hashable] = ()

    def __bool__(self) -> bool:
        return bool(self.ancestors or self.columns)

    @classmethod
    def of(
        cls, items: list[Any], hierarchy: Mapping[Any, Any] | None, columns: Sequence[Hashable] = ()
    ) -> "Tags":
        """Follow each item up the hierarchy, past any category that adds no other item."""
        known, hierarchy = set(items), hierarchy or {}
        lines = {item: _line_of(item, hierarchy, known) for item in items}
        sizes = Counter(chain.from_iterable(lines.values()))
        if hierarchy and not sizes:
            raise RulekitError(
                f"The hierarchy names none of the items, such as {listed(items, 3)}. "
                "Map each item to its category."
            )
        ancestors: dict[Any, Sequence[Any]] = {}
        for item, line in lines.items():
            steps = zip(line, [1, *(sizes[name] for name in line)], strict=False)
            line = [name for name, below in steps if sizes[name] > below]
            line = [item, *(f"{name} (category)" if name in known else name for name in line)]
            ancestors |= {name: tuple(line[at + 1 :]) for at, name in enumerate(line[:-1])}
        return cls(ancestors, tuple(columns))

    def add_to(self, baskets: Baskets) -> Baskets:
        """Return baskets that hold their tags too. The items keep their ids."""
        if not self:
            return baskets
        rows, ids = baskets.rows, {item: i for i, item in enumerate(baskets.items)}
        lines = [[ids.setdefault(n, len(ids)) for n in self.above(item)] for item in baskets.items]
        above = Ragged.from_lists(lines).take(rows.ids)
        entries = [rows.owners << 32 | rows.ids, rows.owners[above.owners] << 32 | above.ids]
        for name in self.columns:
            codes, texts = column_tags(baskets, name)
            own = np.array([ids.setdefault(text, len(ids)) for text in texts], np.int64)
            entries.append(np.flatnonzero(codes >= 0) << 32 | own[codes[codes >= 0]])
        held = np.unique(np.concatenate(entries))
        lengths = np.bincount(held >> 32, minlength=len(rows))
        rows = Ragged.from_lengths(lengths, held & (2**32 - 1))
        return replace(baskets, rows=rows, items=list(ids), values=None)

    def named_by(self, entries: Sequence[Any]) -> "Tags":
        """Keep only what it takes to match these entries of a vocabulary."""
        wanted, texts = set(entries), list(map(str, entries))
        lines = {item: [n for n in line if n in wanted] for item, line in self.ancestors.items()}
        columns = [n for n in self.columns if any(text.startswith(f"{n} = ") for text in texts)]
        return Tags({item: tuple(line) for item, line in lines.items() if line}, tuple(columns))

    def above(self, item: Any) -> Sequence[Any]:
        return self.ancestors.get(item, ())


def column_tags(baskets: Baskets, name: Hashable) -> tuple[np.ndarray, list[str]]:
    """Give each basket the position of its tag for one column, or -1, and list those tags."""
    if baskets.columns is None or name not in baskets.columns:
        notify(
            f"These baskets have no column {name!r}, so no condition on it holds. "
            "columns= (--basket-column) reads it."
        )
        return np.full(len(baskets), -1), []
    codes, values = pd.factorize(baskets.columns[name])
    # A column of whole numbers becomes one of floats wherever a cell is blank.
    values = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values.tolist()]
    return codes, [f"{name} = {str(value).strip()}" for value in values]


def _line_of(item: Any, hierarchy: Mapping[Any, Any], items: set[Any]) -> list[Any]:
    """List an item's categories. One that shares its name with an item has none above it."""
    line: list[Any] = []
    while not pd.isna(item := hierarchy.get(item)):
        if item in line:
            raise RulekitError(f"The hierarchy puts {item!r} under itself. Remove that link.")
        line.append(item)
        if item in items:
            break
    return line
