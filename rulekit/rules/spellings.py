"""What rules learn from the data that they are recounted on, so that their SQL serves it too."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.frames import column_of
from rulekit.table.columns import CategoricalColumn, Column, NumericColumn
from rulekit.table.storage import Origins, Storage, frame_storage
from rulekit.table.vocabulary import Conditions
from rulekit.text.arrays import as_text
from rulekit.text.cells import distinct_values, kind_of, plain
from rulekit.text.meanings import Style, find_meaning
from rulekit.text.notation import Notation

# By a column's place (two can share a name): its storage in each part, and its new spellings
# or its notations.
Seen = dict[int, set[Any]]


def find_spellings(frame: pd.DataFrame, columns: Iterable[Column]) -> Seen:
    """Find how a table, and the file that it was read from, write these columns.

    >>> reply = CategoricalColumn("reply", ("yes",), (("yes",),), fold_case=True)
    >>> " YES" in find_spellings(pd.DataFrame({"reply": [" YES", "maybe"]}), [reply])[0]
    True
    """
    seen: Seen = {}
    origins = Origins.of(frame)
    for place, column in enumerate(columns):
        raw, notation = column_of(frame, column.name), None
        if isinstance(column, NumericColumn):
            notation = _notation(raw, column)
            found: set[Any] = {notation or origins.notations.get(column.name)} - {None}
        else:
            new = set(map(plain, distinct_values(raw)[1].tolist()))
            new = new.difference(column.blanks, *column.spellings)
            nameless = [column.unseen_code, column.rare_code] + [
                column.missing_code
            ] * column.strays
            found = {v for v in new if column.code(v) not in nameless}
        file = origins.storages.get(column.name, Storage())
        seen[place] = {*found, frame_storage(raw, notation, file)}
    return seen


def with_spellings(vocabulary: Conditions, columns: Iterable[Column], seen: Seen) -> Conditions:
    """Add what :func:`find_spellings` found for these columns. Ids and meanings stay."""
    widened = {condition.column: condition.column for condition in vocabulary.entries}
    widened |= {column: _widened(column, seen[place]) for place, column in enumerate(columns)}
    if all(vars(new).items() <= vars(old).items() for old, new in widened.items()):
        return vocabulary
    return Conditions([replace(test, column=widened[test.column]) for test in vocabulary.entries])


def _widened(column: Column, found: Iterable[Any]) -> Column:
    ways = sorted(found, key=repr)
    storage = reduce(or_, (way for way in ways if isinstance(way, Storage)), column.storage)
    ways = [way for way in ways if not isinstance(way, Storage)]
    if isinstance(column, CategoricalColumn):
        lists = [*map(list, column.spellings), list(column.blanks)]  # missing follows the rest
        for value in ways:
            if not isinstance(value, Notation) and column.code(value) < len(lists):
                lists[column.code(value)].append(value)
        *spellings, blanks = map(tuple, lists)
        return replace(column, spellings=tuple(spellings), blanks=blanks, storage=storage)
    fitted = column.fitted_notation  # by which text is still read
    notations = (way for way in ways if isinstance(way, Notation))
    if (notation := reduce(_joined, notations, column.notation or fitted)) != fitted:
        column = replace(column, notation=notation, source_notation=fitted)
    return replace(column, storage=storage)


def _notation(raw: pd.Series, column: NumericColumn) -> Notation | None:
    if kind_of(raw) != "text" or kind_of(values := distinct_values(raw)[1]) != "text":
        return None
    known, missing = column.fitted_notation, np.isnan(column.values(values))
    style = Style(known.decimal, {"%d": True, "%m": False}.get((known.date_format or "")[:2]))
    if len(text := as_text(values[~missing])):
        known = find_meaning(text, np.ones(len(text)), column.name, style, force=True).notation
    return known.with_missing(as_text(values[missing]))


def _joined(old: Notation, new: Notation) -> Notation:
    """Allow for the marks of both, unless they cannot go together."""
    if (old.decimal, old.date_format) != (new.decimal, new.date_format):
        return new
    dropped = sorted({*old.dropped, *new.dropped}, key=lambda mark: (-len(mark), mark))  # US$, $
    negative = tuple(sorted({*old.negative, *new.negative}))
    wide = tuple(sorted({*old.wide, *new.wide}))
    return replace(old, dropped=tuple(dropped), negative=negative, wide=wide)
