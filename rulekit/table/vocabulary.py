"""What the ids in an itemset or a rule stand for, and which rows each holds for."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from rulekit.baskets.baskets import Baskets, as_baskets
from rulekit.baskets.items import plain_spelling
from rulekit.baskets.tags import Tags
from rulekit.core._lists import set_bits
from rulekit.core.frames import as_frame, column_of
from rulekit.core.id_lists import pack
from rulekit.core.kernels import frozen
from rulekit.core.threads import spans
from rulekit.table.columns import RARE, Column, Condition, NumericColumn
from rulekit.text.cells import spelling_key

# Bitsets come a block of rows at a time, so memory does not grow with ids times rows.
_BLOCK_BYTES = 32 * 2**20


@dataclass(frozen=True, eq=False)
class Conditions:
    """The vocabulary of a table: id ``i`` is ``entries[i]``, a :class:`Condition`.

    >>> age = NumericColumn("age", cuts=(30,))
    >>> vocabulary = Conditions([age.condition([0]), age.condition([1])])
    >>> vocabulary.texts()
    ['age < 30', 'age >= 30']
    >>> [bits.tolist() for _, bits in vocabulary.bitsets(pd.DataFrame({"age": [20, 40]}), [0, 1])]
    [[[1], [2]]]
    """

    entries: Sequence[Condition]

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def columns(self) -> dict[Hashable, Column]:
        return {condition.name: condition.column for condition in self.entries}

    def texts(self) -> list[str]:
        return [str(condition) for condition in self.entries]

    def prepare(self, data: Any) -> pd.DataFrame:
        """Return ``data`` in the form that :meth:`bitsets` takes."""
        return as_frame(data)

    def bitsets(
        self, frame: pd.DataFrame, ids: Iterable[int]
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield blocks of rows, each with a ``uint64`` array, ids x words, of the rows held."""
        by_column: dict[Column, list[tuple[int, Condition]]] = {}
        for slot, i in enumerate(ids):
            by_column.setdefault(self.entries[i].column, []).append((slot, self.entries[i]))
        raws = {column: column_of(frame, column.name) for column in by_column}
        for rows, bits in _blocks(len(frame), sum(map(len, by_column.values()))):
            for column, conditions in by_column.items():
                raw = raws[column].iloc[rows]
                reader = column.values if isinstance(column, NumericColumn) else column.codes
                read = reader(raw)
                for slot, condition in conditions:
                    bits[slot] = pack(condition.holds(read))
            yield rows, bits


@dataclass(frozen=True, eq=False)
class Items:
    """The vocabulary of baskets: id ``i`` is ``entries[i]``, an item as the user gave it.

    >>> vocabulary = Items(["jam", "tea"])
    >>> baskets = vocabulary.prepare([["tea"], ["tea", "jam"]])
    >>> [bits.tolist() for _, bits in vocabulary.bitsets(baskets, [0, 1])]
    [[[2], [3]]]
    """

    entries: Sequence[Any]
    tags: Tags = field(default_factory=Tags)  # how baskets come by the entries that are no items

    def __len__(self) -> int:
        return len(self.entries)

    def texts(self) -> list[str]:
        return [str(item) for item in self.entries]

    def prepare(self, data: Any) -> Baskets:
        """Return ``data`` in the form that :meth:`bitsets` takes."""
        return self.tags.add_to(as_baskets(data))

    def slots(self, baskets: Baskets, ids: Iterable[int]) -> np.ndarray:
        """For each of the baskets' items, give its position in ``ids``, or -1."""
        wanted = [self.entries[i] for i in ids]
        slots = {item: slot for slot, item in enumerate(wanted)}
        if baskets.items is not self.entries:
            # An item code read as a number from one file may be text in the next.
            held = set(baskets.items)
            absent = {_item_key(item): slots[item] for item in wanted if item not in held}
            known = set(self.entries)
            for item in held - known if absent else ():
                slots[item] = absent.get(_item_key(item), -1)
        return np.array([slots.get(item, -1) for item in baskets.items], np.int32)

    def bitsets(self, baskets: Baskets, ids: Iterable[int]) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield blocks of rows, each with a ``uint64`` array, ids x words, of the rows held."""
        ids = list(ids)
        slots = frozen(self.slots(baskets, ids))
        for rows, bits in _blocks(len(baskets), len(ids)):
            block = baskets.rows.span(rows)
            set_bits(frozen(block.offsets), frozen(block.ids), slots, bits)
            yield rows, bits


Vocabulary = Conditions | Items


def _item_key(item: Any) -> str:
    return spelling_key(plain_spelling(item), False)


def meaning(entry: Any) -> Hashable:
    """Return a key that two entries share only if they select the same rows.

    Equal conditions may not: their columns can differ in what is rare, or in codes for missing.
    """
    if not isinstance(entry, Condition):
        return entry
    if isinstance(entry.column, NumericColumn):
        return entry, str(entry)
    return entry, frozenset(entry.column.categories if RARE in entry.values else ())


def _blocks(n_rows: int, n_ids: int) -> Iterator[tuple[slice, np.ndarray]]:
    words = min(max(_BLOCK_BYTES // (8 * max(n_ids, 1)), 8), 2**14)
    for rows in spans(n_rows, 64 * words):
        yield rows, np.zeros((n_ids, -(-(rows.stop - rows.start) // 64)), np.uint64)
