"""Looking up the names and values of written rules in a table, to make conditions of them."""

import math
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError, find_name
from rulekit.core.notices import collect_notices, notify
from rulekit.rules.parsing import Clause, Side, Word, mirrored
from rulekit.table.columns import (
    RARE,
    CategoricalColumn,
    Column,
    Condition,
    NumbersOf,
    NumericColumn,
)
from rulekit.table.date_parts import PARTS, DatePart
from rulekit.table.roles import assign_roles
from rulekit.table.target import DIRECTIONS


def look_up(word: Word, known: dict[str, Any], what: str, may_be_new: bool) -> Any:
    """Find what a word names. One that ``may_be_new`` gets a notice, and stands for itself."""
    try:
        return known[word.text if word.text in known else find_name(word.text, known, what)]
    except RulekitError as error:
        if not may_be_new:
            raise word.error(error) from None
        notify(str(word.error(error)))
        return word.text


@dataclass
class TableLookup:
    """Turns tests into conditions, and fits each column in the form that a test needs."""

    table: Any
    known: dict[Hashable, Column]
    new_data: bool
    fitted: dict[tuple[Any, ...], Any] = field(default_factory=dict)

    def side(self, tests: Side) -> list[Condition]:
        """Join the two ends of a range, so that the rule equals one that rulekit finds."""
        conditions: list[Condition] = []
        for test in tests:
            upper = test.upper and replace(test.upper, missing=test.missing, codes=test.codes)
            for new in (self.condition(part) for part in (test, upper) if part):
                for i, old in enumerate(conditions):
                    if old.column is new.column and (old & new).interval:
                        conditions[i] = old & new
                        break
                else:
                    conditions.append(new)
        return conditions

    def consequent(self, tests: Side) -> tuple[int, list[Condition]]:
        """Return the direction, if this is an amount, and the conditions."""
        first = tests[0]
        if len(tests) == 1 and first.operator in DIRECTIONS:
            column = self.column(first.name, "numeric", is_outcome=True)
            if not isinstance(column, NumericColumn) or column.dates:
                raise first.name.error("Only a column of numbers can be high or low.")
            return DIRECTIONS[first.operator], [Condition(column, interval=(-math.inf, math.inf))]
        if len(tests) == 1 and first.operator == "in" and len(first.values) == 1:
            return 0, [self.among(first, self.column(first.name, "categorical", is_outcome=True))]
        for test in tests:
            self.column(test.name, "", is_outcome=True)
        return 0, self.side(tests)

    def condition(self, test: Clause) -> Condition:
        if test.operator in DIRECTIONS:
            raise test.name.error("'is high' and 'is low' stand alone after THEN. Compare with =.")
        if not test.operator:
            test = replace(test, operator="in", values=(replace(test.name, text="True"),))
            if not {*getattr(self.column(test.name), "categories", [2])} <= {0, 1}:
                raise test.name.error("Compare this column with a value, as in age < 30.")
        if test.operator != "in" and not self.has(test.name) and self.has(test.values[0]):
            operator = mirrored(test.operator)  # as in 12 > tenure
            test = replace(test, name=test.values[0], operator=operator, values=(test.name,))
        column = self.column(test.name)
        if test.operator == "in":
            if any(word.text == RARE for word in test.values):
                return self.among(test, self.column(test.name, "grouped"))
            if isinstance(column, NumericColumn):
                are_numbers = all(_number(word, column) is not None for word in test.values)
                is_word = not are_numbers and column.notation  # text among numbers
                column = self.column(test.name, "categorical") if is_word else column
        elif isinstance(column, CategoricalColumn):
            if column.ordered or isinstance(column.name, DatePart):
                return self.in_order(test, column)
            try:
                column = self.column(test.name, "numeric")
            except RulekitError:
                problem = "This column holds words, which have no order. Use =, != or IN."
                raise test.name.error(problem) from None
        if isinstance(column, CategoricalColumn):
            return self.among(test, column)
        return self.compared(test, column)

    def compared(self, test: Clause, column: NumericColumn) -> Condition:
        numbers = []
        for word in (*test.values, *test.codes):
            if (number := _number(word, column)) is None:
                form = "dates, such as 2024-05-31" if column.dates else "numbers, such as 1200.5"
                raise word.error(f"{str(column.name)!r} can only be compared with {form}.")
            numbers.append(number)
        # A rule means what it says: only the codes that it names stand for a missing value.
        values, codes = numbers[: len(test.values)], tuple(sorted(numbers[len(test.values) :]))
        column = self.fitted.setdefault((column, codes), replace(column, cuts=(), sentinels=codes))
        if test.operator == "in":
            if test.negated and not values:
                return Condition(column, interval=(-math.inf, math.inf), missing=test.missing)
            return Condition(column, frozenset(values), None, test.missing, test.negated)
        cut = column.after(values[0]) if test.operator in ("<=", ">") else values[0]
        interval = (-math.inf, cut) if test.operator[0] == "<" else (cut, math.inf)
        return Condition(column, interval=interval, missing=test.missing)

    def among(self, test: Clause, column: Any) -> Condition:
        if not isinstance(column, CategoricalColumn):
            return self.compared(test, column)
        if test.codes:
            raise test.codes[0].error("Only a column of numbers has codes for a missing value.")
        labels = []
        for word in test.values:
            label = self.label(word, column)
            if label not in column.numbers:
                categories, spellings = (label, *column.categories), ((label,), *column.spellings)
                column = replace(column, categories=categories, spellings=spellings)
            labels.append(label)
        return Condition(column, frozenset(labels), None, test.missing, test.negated)

    def in_order(self, test: Clause, column: CategoricalColumn) -> Condition:
        labels = {str(label): code for code, label in enumerate(column.categories)}
        code = look_up(test.values[0], labels, f"value of {str(column.name)!r} called", False)
        cut = code + (test.operator in ("<=", ">"))
        chosen = column.categories[:cut] if test.operator[0] == "<" else column.categories[cut:]
        if not chosen:
            raise test.values[0].error("No value of this column lies beyond that one.")
        return Condition(column, frozenset(chosen), missing=test.missing)

    def label(self, word: Word, column: CategoricalColumn) -> Any:
        labels = {str(label): label for label in column.categories}
        truth = {"1": True, "true": True, "0": False, "false": False}.get(word.text.lower())
        for value in () if word.text in labels else (word.text, truth):
            if (code := column.code(value)) < column.missing_code and code != column.rare_code:
                return column.categories[code]
        if word.text not in labels and column.code(word.text) == column.missing_code:
            raise word.error(f"That stands for no value. Write '{column.name} is missing'.")
        if self.new_data and not labels:
            return word.text
        return look_up(word, labels, f"value of {str(column.name)!r} called", self.new_data)

    def has(self, word: Word) -> bool:
        with suppress(RulekitError):
            return self.column(word) is not None
        return False

    def column(self, word: Word, kind: str = "", is_outcome: bool = False) -> Column:
        """Find a column. ``kind`` asks for it as "numeric", "categorical" or "grouped"."""
        names = {str(name): name for name in self.table.columns}
        part, _, source = word.text.removesuffix(")").partition("(")
        if word.text not in names and source and part.lower() == "number":
            numbers = self.column(replace(word, text=source.strip('"')), "numeric")
            numbers = replace(numbers, name=NumbersOf(numbers.name))
            return self.fitted.setdefault((numbers.name,), numbers)
        if word.text not in names and source and part.lower() in PARTS:
            dates = self.column(replace(word, text=source.strip('"')))
            if not getattr(dates, "dates", False):
                raise word.error(f"{part}() needs a column of dates.")
            name = DatePart.of(dates, part.lower())  # type: ignore[arg-type]
            return self.fitted.setdefault((name,), name.column)
        if self.new_data and is_outcome and word.text.lower() not in map(str.lower, names):
            self.fitted[word.text, "absent"] = NumericColumn(word.text)
            return _blank(word.text, kind)
        if absent := self.fitted.get((word.text, "absent")):
            return absent
        name = look_up(word, names, "column", False)
        if (name, kind) not in self.fitted:
            with word.blamed():
                self.fitted[name, kind] = self.fit(name, kind)
        return self.fitted[name, kind]

    def fit(self, name: Hashable, kind: str) -> Column:
        if known := self.known.get(name):
            is_grouped = getattr(known, "rare_code", None) is not None
            own_kind = "numeric" if isinstance(known, NumericColumn) else "categorical"
            if kind == "grouped" if is_grouped else kind in ("", own_kind):
                return known
            kind = kind or own_kind
        named: dict[str, Any] = {kind.replace("grouped", "categorical"): [name]} if kind else {}
        with collect_notices():
            columns = assign_roles(self.table[[name]], tidy=kind == "grouped", **named).columns
        return columns[0] if columns else _blank(name, kind)


def _blank(name: Hashable, kind: str) -> Column:
    """Stand in for a column that has no values to be fitted on."""
    return NumericColumn(name) if kind == "numeric" else CategoricalColumn(name, (), ())


def _number(word: Word, column: NumericColumn) -> float | None:
    with suppress(ValueError, OverflowError):
        if column.dates:
            return float(
                pd.Timestamp(datetime.fromisoformat(word.text)).as_unit("us").asm8.astype(int)
            )
        if abs(number := float(word.text)) < np.finfo(float).max:
            return number
    return None
