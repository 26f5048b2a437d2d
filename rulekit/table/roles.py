"""Deciding what each column of a table is: numeric, categorical, or left out."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rulekit.core.frames import TableLike, find_columns
from rulekit.core.notices import Remark, notify_grouped
from rulekit.core.sampling import sample_positions
from rulekit.table import identifiers
from rulekit.table.categories import find_categories, group_rare
from rulekit.table.columns import CategoricalColumn, Column, NumbersOf, NumericColumn
from rulekit.table.missing import Missing, are_codes, as_sentinels, codes_by_column, find_sentinels
from rulekit.table.storage import CLEAN, SAMPLE, Origins, are_short, frame_storage, have_twins
from rulekit.table.tallies import Survey, Tally, ascending
from rulekit.text.arrays import as_text
from rulekit.text.cells import is_declared, kind_of, plain, zone_of
from rulekit.text.meanings import (
    RETYPED,
    Meaning,
    Style,
    depends_on_style,
    find_meaning,
    find_style,
    plainly_text,
)
from rulekit.text.notation import Notation

_HEAD = 1000
_SECONDS = (Remark("Read {} as numbers", "durations in seconds"),)
_FAR = "far outside the other values; numeric= (--numeric) keeps it"
_WHY = {
    "empty": "no values",
    "constant": "the same value in every row",
    "an ID": "nearly a value for each row, like an ID; categorical= (--categorical) keeps it",
    "a number ID": "a different number in each row, like an ID; numeric= (--numeric) keeps it",
    "a repeating ID": "named like an ID, with several rows for each value; "
    "categorical= (--categorical) or numeric= (--numeric) keeps it",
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
    numbers: Column | None = None  # those among its words


def assign_roles(
    frame: TableLike,
    *,
    ignore: Collection[Hashable] = (),
    numeric: Collection[Hashable] = (),
    categorical: Collection[Hashable] = (),
    missing: Missing = None,
    tidy: bool = True,
    row_numbers: bool = True,
) -> Roles:
    """Give each column of a frame or a Dask frame its role, with a notice for what is changed.

    ``tidy`` leaves out ID and constant columns and groups rare categories. ``row_numbers`` also
    takes a column that counts up row by row for an ID, whatever its name. ``missing`` names
    the values that stand for "missing", in all columns or by column.

    >>> import pandas as pd
    >>> roles = assign_roles(pd.DataFrame({"age": [30, 41], "site": ["a", "a"]}))
    >>> [column.name for column in roles.columns], roles.left_out
    (['age'], {'site': 'constant'})
    """
    survey = Survey.of(frame)
    names = survey.sample.columns.tolist()
    ignored, numbers, words = find_columns(
        names, ignore=ignore, numeric=numeric, categorical=categorical
    )
    origins = Origins.of(survey.sample).with_codes(codes_by_column(missing, names))
    used = [name for name in names if name not in ignored]
    judge = _Judge(survey, survey.kinds(used), numbers, words, tidy, origins)
    roles = {name: judge.role(name) for name in used}
    if row_numbers and any(role.column and not role.counts_up for role in roles.values()):
        roles |= {name: _left_out("a number ID") for name, role in roles.items() if role.counts_up}
    notify_grouped((name, remark) for name, role in roles.items() for remark in role.remarks)
    reasons = {name: roles[name].reason if name in roles else "ignored" for name in names}
    columns = [judge.with_storage(role.column) for role in roles.values() if role.column]
    for name, role in roles.items():
        if role.numbers:
            columns.append(replace(judge.with_storage(role.numbers), name=NumbersOf(name)))
    return Roles(columns, {name: reason for name, reason in reasons.items() if reason})


def _left_out(reason: str) -> _Role:
    return _Role(None, (Remark("Left out {}", _WHY[reason]),), reason.replace("a number", "an"))


@dataclass(eq=False)
class _Judge:
    """What the roles of one table's columns are decided from."""

    survey: Survey
    kinds: dict[Hashable, str]  # of the columns in use, by their types
    numeric: set[Hashable]
    categorical: set[Hashable]
    tidy: bool
    origins: Origins

    @cached_property
    def sampled(self) -> dict[Hashable, tuple[np.ndarray, np.ndarray]]:
        """The ascending values, and their rows, in a sample of each column of numbers or dates."""
        return self.survey.ascending({n: k for n, k in self.kinds.items() if k != "text"})

    @cached_property
    def tallies(self) -> dict[Hashable, Tally]:
        """Exact counts of the columns for which a sample leaves the role open."""
        return self.survey.tallies([name for name in self.kinds if self._needs_counts(name)])

    @cached_property
    def style(self) -> Style:
        rows = self.survey.sample.take(sample_positions(len(self.survey.sample), _HEAD))
        texts = [name for name, kind in self.kinds.items() if kind == "text"]
        style = find_style([as_text(rows[name].dropna()) for name in texts], Style())
        # pandas has already read the other columns, with a decimal point.
        numbers = (self.sampled[name][0] for name, kind in self.kinds.items() if kind == "numbers")
        fractions = any(np.modf(values)[0].any() for values in numbers)
        return replace(style, decimal=style.decimal or ("." if fractions else None))

    def role(self, name: Hashable) -> _Role:
        kind, tally, forced = self.kinds[name], self.tallies.get(name), name in self.numeric
        if tally is not None and not len(tally):
            return _left_out("empty")
        if self._is_flag(name):
            return _Role(CategoricalColumn(name, (0, 1), ((0,), (1,))))
        if kind == "text" and tally is not None:
            kind = kind_of(tally.values)
        declared = self.kinds[name] == "text" and is_declared(self.survey.sample[name])
        if name in self.categorical or (not forced and (declared or kind == "booleans")):
            return self._categorical(name, Meaning())
        if kind != "text":
            return self._numeric(name, Meaning(kind, remarks=_SECONDS * (kind == "durations")))
        meaning = self._meaning(name, forced)
        if meaning.has_numbers and self.tidy:
            numeric = self._meaning(name, forced=True)
            numbers = self._numeric(name, numeric, numeric.notation).column
            return replace(self._categorical(name, meaning), numbers=numbers)
        if meaning.kind not in ("numbers", "dates"):
            return self._categorical(name, meaning)
        remarks = meaning.remarks or (RETYPED,)
        return self._numeric(name, replace(meaning, remarks=remarks), meaning.notation)

    def with_storage(self, column: Column) -> Column:
        """Note how its file and its frame held a column. Most numbers need no second look."""
        name, file = column.name, self.origins.storages.get(column.name, CLEAN)
        values = self.sampled[name][0] if self.kinds[name] == "numbers" else np.empty(0)
        if name in self.survey.integers:
            storage = replace(file, whole=True, short=True)
        elif len(values) and not values[len(values) // 2].is_integer():
            storage = replace(file, short=are_short(values[:: len(values) // SAMPLE + 1]))
        else:
            notation = getattr(column, "notation", None)
            storage = frame_storage(self.survey.sample[name], notation, file)
        if isinstance(column, CategoricalColumn) and have_twins(column.spellings):
            storage = replace(storage, twins=True)
        return replace(column, storage=storage)

    def _is_flag(self, name: Hashable) -> bool:
        """Tell a plain column of 0 and 1, of which a wide table has too many to count each."""
        is_named = name in self.numeric or name in self.origins.codes
        if is_named or name in self.origins.notations or name not in self.survey.integers:
            return False
        values, counts = self.sampled[name]
        return len(values) == 2 and values.tolist() == [0, 1] and counts.sum() == self.survey.n_rows

    def _needs_counts(self, name: Hashable) -> bool:
        if self.kinds[name] != "text":
            is_open = name in self.categorical or len(self.sampled[name][0]) <= 2
            return is_open and not self._is_flag(name)
        raw = self.survey.sample[name]
        return self.survey.is_whole or 2 * len(Tally.of(raw)) <= len(raw)

    def _meaning(self, name: Hashable, forced: bool) -> Meaning:
        tally = self.tallies.get(name)
        if tally is None:
            if not forced and plainly_text(as_text(self.survey.sample[name].dropna())):
                return Meaning()
            tally = self.survey.digest(name)
        tally, _ = self._without_codes(name, tally)
        text = as_text(tally.values)
        if not len(text) or (not forced and plainly_text(text)):
            return Meaning()
        # The style takes a look at every column, which a column of words has no need of.
        style = self.style if depends_on_style(text) else Style()
        meaning = find_meaning(text, tally.counts, name, style, forced)
        codes = self.origins.codes.get(name, ())
        return replace(meaning, notation=meaning.notation.with_codes(codes))

    def _without_codes(self, name: Hashable, tally: Tally) -> tuple[Tally, set[Any]]:
        """Take out the values that the user calls missing; also return all their spellings."""
        if not (codes := self.origins.codes.get(name)):
            return tally, set()
        named = are_codes(tally.values, codes)
        return tally.without(named), {*codes, *map(plain, tally.values[named])}

    def _column(self, name: Hashable, dates: bool, notation: Notation | None) -> NumericColumn:
        source, codes = self.origins.notations.get(name), self.origins.codes.get(name, ())
        if notation or (source and bool(source.date_format) != dates):
            source = None  # the column has been changed since it was read
        if codes and not notation:
            source = (source or Notation.plain(dates)).with_codes(codes)
        zone = zone_of(self.survey.sample[name]) if dates else None
        named = as_sentinels(codes, dates) if codes else ()
        return NumericColumn(
            name, (), dates, notation, zone, sentinels=named, source_notation=source
        )

    def _numeric(self, name: Hashable, meaning: Meaning, notation: Notation | None = None) -> _Role:
        column = self._column(name, meaning.kind == "dates", notation)
        tally = self.tallies.get(name)
        is_all = len(self.survey.glance) == self.survey.n_rows
        if name in self.sampled and not column.sentinels and (is_all or tally is None):
            values, counts = self.sampled[name]
        elif tally is not None:
            values, counts = ascending(column.values(tally.values), tally.counts)
        else:
            values, counts = ascending(column.values(self.survey.glance[name]))
        open_to_doubt = meaning.kind == "numbers" and name not in self.numeric
        if not len(values):
            return _left_out("empty")
        if self.tidy and len(values) == 1 and counts[0] == self.survey.n_rows:
            return _left_out("constant")
        if not open_to_doubt:
            return _Role(column, meaning.remarks)
        if tally is not None and np.isin(values, [0, 1]).all():
            return self._categorical(name, meaning)
        whole = self.tidy and values[-1].is_integer() and (values == np.rint(values)).all()
        if whole and identifiers.is_number_id(name, self.survey):
            return _left_out("a number ID")
        if whole and identifiers.is_key_name(name):
            few = identifiers.are_few(len(values), self.survey.n_rows)
            return self._categorical(name, meaning) if few else _left_out("a repeating ID")
        if found := find_sentinels(values, counts):
            column = replace(column, sentinels=tuple(sorted(column.sentinels + found)))
            detail = f"{', '.join(map(column.label, found))}, {_FAR}"
            return _Role(
                column, (*meaning.remarks, Remark("Counted a code in {} as missing", detail))
            )
        counts_up = whole and counts.max() == 1 and identifiers.counts_up(column, self.survey)
        return _Role(column, meaning.remarks, counts_up=counts_up)

    def _categorical(self, name: Hashable, meaning: Meaning) -> _Role:
        dtype, tally = self.survey.sample[name].dtype, self.tallies.get(name)
        n_rows = self.survey.n_rows
        may_be_id = self.tidy and not (name in self.categorical or getattr(dtype, "ordered", False))
        if tally is None:
            if may_be_id and identifiers.is_surely_text_id(name, self.survey):
                return _left_out("an ID")
            tally = self.survey.tallies([name])[name]
        if may_be_id and identifiers.is_key_name(name) and tally.counts.max() > 1:
            if not identifiers.are_few(len(tally), n_rows):
                return _left_out("a repeating ID")
        elif may_be_id and identifiers.is_text_id(tally, n_rows):
            return _left_out("an ID")
        written = self.origins.notations.get(name, meaning.notation)
        tally, codes = self._without_codes(name, tally)
        strays = written.strays and not written.date_format
        if strays:
            tally = tally.without(written.are_strays(as_text(tally.values)))
        found = find_categories(name, tally, dtype, codes.union(written.blanks))
        if not found.counts:
            return _left_out("empty")
        if self.tidy and found.counts == [n_rows]:
            return _left_out("constant")
        found = group_rare(found, meaning.has_numbers) if self.tidy else found
        return _Role(replace(found.column, strays=strays), meaning.remarks + found.remarks)


def attribute_roles(table: Any, others: Collection[Hashable], **named: Any) -> Roles:
    """Give roles to all columns but ``others``, such as the target, which options may name too.

    >>> import pandas as pd
    >>> attribute_roles(pd.DataFrame({"a": [1, 1], "y": [0, 1]}), ["y"], numeric=["y"]).left_out
    {'a': 'constant'}
    """
    for option in named.keys() & {"ignore", "numeric", "categorical"}:
        named[option] = find_columns(table.columns, names=named[option])[0].difference(others)
    if isinstance(named.get("missing"), Mapping):
        codes = codes_by_column(named["missing"], table.columns)
        named["missing"] = {name: codes[name] for name in codes if name not in others}
    return assign_roles(table[[name for name in table.columns if name not in others]], **named)
