"""Keeping a vocabulary's record of raw spellings true to the data, so that its SQL is."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.frames import column_of
from rulekit.table.columns import CategoricalColumn, Column, NumericColumn
from rulekit.table.vocabulary import Conditions
from rulekit.text.arrays import as_text
from rulekit.text.cells import distinct_values, kind_of, plain, zone_of
from rulekit.text.meanings import Style, find_meaning
from rulekit.text.notation import Notation

# For each column, its raw spellings; for numbers and dates, each part's notation and time zone.
Seen = dict[Hashable, set[Any]]


def find_spellings(frame: pd.DataFrame, columns: Iterable[Column]) -> Seen:
    """Find how a table writes these columns.

    >>> reply = CategoricalColumn("reply", ("yes",), (("yes",),), fold_case=True)
    >>> find_spellings(pd.DataFrame({"reply": ["yes", " YES", "maybe"]}), [reply])
    {'reply': {' YES'}}
    """
    seen: Seen = {}
    for column in columns:
        raw = column_of(frame, column.name)
        if isinstance(column, NumericColumn):
            seen[column.name] = {_notation(raw, column), zone_of(raw)} if len(raw) else set()
            continue
        new = set(map(plain, distinct_values(raw)[1].tolist()))
        new = new.difference(column.blanks, *column.spellings)
        unlisted = (column.unseen_code, column.rare_code)
        seen[column.name] = {value for value in new if column.code(value) not in unlisted}
    return seen


def with_spellings(vocabulary: Conditions, seen: Mapping[Hashable, set[Any]]) -> Conditions:
    """Add what :func:`find_spellings` found. Ids and meanings stay as they are."""
    changed: dict[Column, Column] = {}
    for column in {condition.column for condition in vocabulary.entries}:
        found = seen.get(column.name)
        if found and isinstance(column, CategoricalColumn):
            changed[column] = _add_spellings(column, found)
        elif found and isinstance(column, NumericColumn):
            notation = _joined([way for way in found if isinstance(way, Notation)])
            zone = min((way for way in found if isinstance(way, str)), default=None)
            if (notation, zone) != (column.notation, column.zone):
                fitted = column.fitted_notation  # by which text is still read
                changed[column] = replace(
                    column, notation=notation, zone=zone, source_notation=fitted
                )
    if not changed:
        return vocabulary
    return Conditions(
        [replace(c, column=changed.get(c.column, c.column)) for c in vocabulary.entries]
    )


def _add_spellings(column: CategoricalColumn, found: set[Any]) -> CategoricalColumn:
    lists = [*map(list, column.spellings), list(column.blanks)]  # missing follows the categories
    for value in sorted(found, key=repr):
        lists[column.code(value)].append(value)
    *spellings, blanks = map(tuple, lists)
    return replace(column, spellings=tuple(spellings), blanks=blanks)


def _notation(raw: pd.Series, column: NumericColumn) -> Notation | None:
    if kind_of(raw) != "text" or kind_of(values := distinct_values(raw)[1]) != "text":
        return None
    known, missing = column.fitted_notation, np.isnan(column.values(values))
    style = Style(known.decimal, {"%d": True, "%m": False}.get((known.date_format or "")[:2]))
    if len(text := as_text(values[~missing])):
        known = find_meaning(text, np.ones(len(text)), column.name, style, force=True).notation
    return replace(known, blanks=tuple(sorted(values[missing].astype(str))))


def _joined(notations: list[Notation]) -> Notation | None:
    if not notations:
        return None
    dropped = {mark for notation in notations for mark in notation.dropped}
    return replace(
        min(notations, key=repr),
        dropped=tuple(sorted(dropped, key=lambda mark: (-len(mark), mark))),  # "US$" before "$"
        blanks=tuple(sorted({blank for notation in notations for blank in notation.blanks})),
        negative=tuple(sorted({mark for notation in notations for mark in notation.negative})),
    )
