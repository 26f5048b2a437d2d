"""Deciding what each column of a table is: numeric, categorical, or left out."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.errors import find_name
from rulekit.core.frames import find_columns
from rulekit.core.notices import Remark, notify_grouped
from rulekit.core.sampling import sample_positions
from rulekit.table import identifiers
from rulekit.table.categories import find_categories, group_rare
from rulekit.table.columns import Column, NumericColumn
from rulekit.table.tallies import Survey, Tally
from rulekit.text.arrays import as_text
from rulekit.text.cells import is_declared, kind_of, to_numbers, zone_of
from rulekit.text.meanings import (
    RETYPED,
    Meaning,
    Style,
    depends_on_style,
    find_meaning,
    find_style,
    plainly_text,
)

_HEAD = 1000
_SECONDS = (Remark("Read {} as numbers", "durations in seconds"),)
_WHY = {
    "empty": "no values",
    "constant": "the same value in every row",
    "an ID": "nearly a value for each row, like an ID; categorical= (--categorical) keeps it",
    "a number ID": "a different number in each row, like an ID; numeric= (--numeric) keeps it",
}


@dataclass(frozen=True)
class Roles:
    """The columns that rules may use, in table order and not yet cut, and why the rest may not."""

    columns: list[Column]
    left_out: dict[Hashable, str]


@dataclass(frozen=True)
class _Role:
    column: Column | None
    remarks: tuple[Remark, ...] = ()
    reason: str = ""  # why there is no column
    counts_up: bool = False


def assign_roles(
    frame: Any,
    *,
    ignore: Collection[Hashable] = (),
    numeric: Collection[Hashable] = (),
    categorical: Collection[Hashable] = (),
    tidy: bool = True,
    row_numbers: bool = True,
) -> Roles:
    """Give each column of a frame or a Dask frame its role, with a notice for what is changed.

    ``tidy`` leaves out ID and constant columns and groups rare categories. ``row_numbers`` also
    takes a column that counts up row by row for an ID, whatever its name.

    >>> roles = assign_roles(pd.DataFrame({"age": [30, 41], "site": ["a", "a"]}))
    >>> [column.name for column in roles.columns], roles.left_out
    (['age'], {'site': 'constant'})
    """
    survey = Survey.of(frame)
    names = survey.sample.columns.tolist()
    ignored, numbers, words = find_columns(
        names, ignore=ignore, numeric=numeric, categorical=categorical
    )
    used = {name: raw for name, raw in survey.sample.items() if name not in ignored}
    judge = _Judge(survey, used, numbers, words, tidy)
    roles = {name: judge.role(name) for name in used}
    if row_numbers and any(role.column and not role.counts_up for role in roles.values()):
        roles |= {name: _left_out("a number ID") for name, role in roles.items() if role.counts_up}
    notify_grouped((name, remark) for name, role in roles.items() for remark in role.remarks)
    reasons = {name: roles[name].reason if name in roles else "ignored" for name in names}
    columns = [role.column for role in roles.values() if role.column]
    return Roles(columns, {name: reason for name, reason in reasons.items() if reason})


def _left_out(reason: str) -> _Role:
    return _Role(None, (Remark("Left out {}", _WHY[reason]),), reason.replace("a number", "an"))


@dataclass(eq=False)
class _Judge:
    """What the roles of one table's columns are decided from."""

    survey: Survey
    raws: dict[Hashable, pd.Series]
    numeric: set[Hashable]
    categorical: set[Hashable]
    tidy: bool

    @cached_property
    def tallies(self) -> dict[Hashable, Tally]:
        """Exact counts of the columns for which a quick look leaves the role open."""
        return self.survey.tallies([name for name in self.raws if self._needs_counts(name)])

    @cached_property
    def style(self) -> Style:
        rows = sample_positions(len(self.survey.sample), _HEAD)
        texts = [raw for raw in self.raws.values() if kind_of(raw) == "text"]
        style = find_style([as_text(raw.iloc[rows].dropna()) for raw in texts], Style())
        # pandas has already read the other columns, with a decimal point.
        floats = (raw.iloc[rows].dropna() for raw in self.raws.values() if raw.dtype.kind == "f")
        fractions = any(np.modf(part.to_numpy(float))[0].any() for part in floats)
        return replace(style, decimal=style.decimal or ("." if fractions else None))

    def role(self, name: Hashable) -> _Role:
        raw, tally = self.raws[name], self.tallies.get(name)
        if tally is not None and not len(tally):
            return _left_out("empty")
        kind, forced = kind_of(raw if tally is None else tally.values), name in self.numeric
        if name in self.categorical or (not forced and (is_declared(raw) or kind == "booleans")):
            return self._categorical(name, Meaning())
        if kind != "text":
            column = NumericColumn(name, dates=kind == "dates", zone=zone_of(raw))
            return self._numeric(column, Meaning(kind, remarks=_SECONDS * (kind == "durations")))
        meaning = self._meaning(name, forced)
        if meaning.kind not in ("numbers", "dates"):
            return self._categorical(name, meaning)
        column = NumericColumn(name, dates=meaning.kind == "dates", notation=meaning.notation)
        return self._numeric(
            column, meaning if meaning.remarks else replace(meaning, remarks=(RETYPED,))
        )

    def _needs_counts(self, name: Hashable) -> bool:
        raw = self.raws[name]
        kind = kind_of(raw)
        if kind == "text":
            return self.survey.is_whole or 2 * len(Tally.of(raw)) <= len(raw)
        head = to_numbers(raw.iloc[:_HEAD], None, dates=kind == "dates")
        return name in self.categorical or len(np.unique(head[~np.isnan(head)])) <= 2

    def _meaning(self, name: Hashable, forced: bool) -> Meaning:
        tally = self.tallies.get(name)
        if tally is None:
            if not forced and plainly_text(as_text(self.raws[name].dropna())):
                return Meaning()
            tally = self.survey.digest(name)
        text = as_text(tally.values)
        if not forced and plainly_text(text):
            return Meaning()
        # The style takes a look at every column, which a column of words has no need of.
        style = self.style if depends_on_style(text) else Style()
        return find_meaning(text, tally.counts, name, style, force=forced)

    def _numeric(self, column: NumericColumn, meaning: Meaning) -> _Role:
        name, tally = column.name, self.tallies.get(column.name)
        open_to_doubt = meaning.kind == "numbers" and name not in self.numeric
        if tally is not None:
            values = column.values(tally.values)
            values, counts = values[~np.isnan(values)], tally.counts[~np.isnan(values)]
            if not len(values):
                return _left_out("empty")
            if self.tidy and values.min() == values.max() and counts.sum() == self.survey.n_rows:
                return _left_out("constant")
            if open_to_doubt and np.isin(values, [0, 1]).all():
                return self._categorical(name, meaning)
        if not (self.tidy and open_to_doubt):
            return _Role(column, meaning.remarks)
        if identifiers.is_number_id(column, self.survey):
            return _left_out("a number ID")
        return _Role(column, meaning.remarks, counts_up=identifiers.counts_up(column, self.survey))

    def _categorical(self, name: Hashable, meaning: Meaning) -> _Role:
        dtype, tally, n_rows = self.raws[name].dtype, self.tallies.get(name), self.survey.n_rows
        may_be_id = self.tidy and not (name in self.categorical or getattr(dtype, "ordered", False))
        if tally is None:
            if may_be_id and identifiers.is_surely_text_id(name, self.survey):
                return _left_out("an ID")
            tally = self.survey.tallies([name])[name]
        if may_be_id and identifiers.is_text_id(tally, n_rows):
            return _left_out("an ID")
        found = find_categories(name, tally, dtype, meaning.notation.blanks)
        if not found.counts:
            return _left_out("empty")
        if self.tidy and found.counts == [n_rows]:
            return _left_out("constant")
        found = group_rare(found) if self.tidy else found
        return _Role(found.column, meaning.remarks + found.remarks)


def attribute_roles(table: Any, others: Collection[Hashable], **named: Any) -> Roles:
    """Give roles to all columns but ``others``, such as the target, which options may name too.

    >>> attribute_roles(pd.DataFrame({"a": [1, 1], "y": [0, 1]}), ["y"], numeric=["y"]).left_out
    {'a': 'constant'}
    """
    for option in named.keys() & {"ignore", "numeric", "categorical"}:
        named[option] = {find_name(name, table.columns, "column") for name in named[option]}
        named[option] -= set(others)
    return assign_roles(table[[name for name in table.columns if name not in others]], **named)
