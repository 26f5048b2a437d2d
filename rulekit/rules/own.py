"""The user's own rules: from their text to conditions on a table or to items."""

import math
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rulekit.baskets.one_hot import is_one_hot
from rulekit.core.errors import RulekitError, find_name
from rulekit.core.files import PathLike
from rulekit.core.frames import BasketsLike, as_frame, is_table
from rulekit.core.notices import collect_notices, notify
from rulekit.core.partitions import Partitions, is_dask
from rulekit.discretize.targets import find_target
from rulekit.rules.base import OWN
from rulekit.rules.parsing import Clause, Side, Word, mirrored, parse
from rulekit.rules.recounting import grouped
from rulekit.rules.ruleset import RuleSet
from rulekit.table.columns import RARE, CategoricalColumn, Column, Condition, NumericColumn
from rulekit.table.date_parts import PARTS, DatePart
from rulekit.table.roles import assign_roles
from rulekit.table.target import DIRECTIONS, Target
from rulekit.table.vocabulary import Conditions, Items


def parse_rules(
    texts: str | Iterable[str],
    data: BasketsLike,
    target: Hashable = None,
    positive: Any = None,
    *,
    basket: Hashable = None,
    item: Hashable = None,
) -> RuleSet:
    """Read rules that you wrote, and count them on the data. Nothing is run as code.

    Parameters
    ----------
    texts : str or list of str
        A rule on each line, as rulekit prints them or as SQL conditions; ``docs/own-rules.md``
        lists the forms. Blank lines and ``#`` comments are skipped.
    data : table, Dask frame or baskets
        The rows in which names and values are looked up, and the rules are counted.
    target : str, optional
        The column, or the item, that the rules without a THEN predict.
    positive : optional
        The class that they predict; by default the rarer of two. For an amount, ``"high"``
        (the default) or ``"low"``.
    basket, item : str, optional
        For a long table, the columns that name each line's basket and its item.

    Returns
    -------
    RuleSet
        The rules in their order, with the source "own".

    Examples
    --------
    >>> table = pd.DataFrame({"tenure": [2, 14, 40], "churn": ["yes", "no", "no"]})
    >>> rules = parse_rules(["tenure <= 14"], table, target="churn", positive="yes")
    >>> rules.texts(), rules.measure("confidence").tolist()
    (['IF tenure <= 14 THEN churn = yes'], [0.5])
    """
    rows = grouped(Items([]), data, basket, item)
    if is_table(rows) or isinstance(rows, np.ndarray):
        rows = as_frame(rows)
    elif not (is_dask(rows) or isinstance(rows, Partitions)):
        rows = Items([]).prepare(rows)
    return read_own(texts, rows, target, positive).evaluate(rows)


def read_text(path: PathLike) -> str:
    """Read a text file of rules."""
    try:
        return Path(path).expanduser().read_text("utf-8-sig")
    except OSError as error:
        raise RulekitError(f"Cannot read {str(path)!r}: {error.strerror}.") from error
    except UnicodeError as error:
        raise RulekitError(f"{str(path)!r} is not UTF-8 text. Save the rules as UTF-8.") from error


def read_own(
    texts: Any, data: Any, target: Hashable = None, positive: Any = None, new_data: bool = False
) -> RuleSet:
    """Do as :func:`parse_rules` for a frame or baskets, but leave the rules uncounted.

    ``new_data`` may lack the outcome and the values that the rules name.
    """
    if target is None and positive is not None:
        raise RulekitError("positive= names a class of target=. Give that column too.")
    is_frame = isinstance(data, pd.DataFrame)
    if not (is_frame or is_dask(data)):
        return basket_rules(texts, data, target, positive, new_data)
    if is_frame and positive is None and is_one_hot(data):
        with suppress(RulekitError):  # its columns may be items, or columns of 0 and 1
            return basket_rules(texts, data, target)
    if target is None:
        return table_rules(texts, data, new_data=new_data)
    found = find_target(data, target, positive=positive)
    return table_rules(texts, data, found, _outcome(found, positive, data), new_data=new_data)


def _outcome(target: Target, positive: Any, table: Any) -> Condition | None:
    if target.direction:
        return target.conditions[0]
    if positive is not None:
        return target.conditions[target.code_of(positive)]
    if target.n_classes > 2:
        return None
    codes = np.concatenate(Partitions.of(table).map(target.codes).gather())
    return target.conditions[int((codes == 1).sum() <= (codes == 0).sum())]


def table_rules(
    texts: Any,
    table: Any,
    target: Target | None = None,
    outcome: Condition | None = None,
    columns: Iterable[Column] = (),
    new_data: bool = False,
) -> RuleSet:
    """Read uncounted rules about a frame or a Dask frame. Those with no THEN get ``outcome``.

    The fitted ``columns`` say how cells are read; any other column that a rule names is fitted.
    """
    known = {column.name: column for column in (*columns, *([target.column] if target else ()))}
    reader = _TableReader(table, known, new_data)
    ifs, thens, directions = [], [], set()
    for antecedent, consequent in _parsed(texts, False, outcome is not None or new_data):
        ifs.append(reader.side(antecedent))
        direction, side = (target.direction if target else 0), [outcome] if outcome else []
        if consequent:
            direction, side = reader.consequent(consequent)
            if target and (direction, [c.name for c in side]) != (target.direction, [target.name]):
                example = _own_set(Conditions, [[]], [target.conditions[:1]], target.direction)
                wanted = example.side_texts()[1][0]
                raise consequent[0].name.error(f"The target calls for a THEN such as {wanted}.")
            directions.add((direction, side[0].name if direction else None))
            if len(directions) > 1:
                raise consequent[0].name.error("Rules for an amount must all have the same THEN.")
        thens.append(side)
    direction = target.direction if target else max(directions, default=(0,))[0]
    if direction and not all(thens):
        raise RulekitError("Some rules are about an amount, and others have no THEN. Add it.")
    has_target = all(len(side) == 1 and not side[0].missing for side in thens)
    return replace(_own_set(Conditions, ifs, thens, direction), has_target=has_target)


def basket_rules(
    texts: Any, baskets: Any, target: Any = None, positive: Any = None, new_data: bool = False
) -> RuleSet:
    """Read uncounted rules about baskets. Those with no THEN predict the item ``target``."""
    if positive is not None:
        raise RulekitError("positive= is for tables. For baskets, name the item with target=.")
    lists = Partitions.of(baskets).map(lambda part: Items([]).prepare(part).items).gather()
    items = {str(item): item for part in lists for item in part}

    def find(test: Clause) -> Any:
        if test.negated or test.operator or test.missing or test.codes:
            raise test.name.error("A rule about baskets can only ask that an item is there.")
        return _look_up(test.name, items, "item", new_data)

    outcome = [] if target is None else [items[find_name(str(target), items, "item")]]
    rules = _parsed(texts, True, bool(outcome) or new_data)
    ifs = [list(map(find, antecedent)) for antecedent, _ in rules]
    return _own_set(Items, ifs, [list(map(find, then)) if then else outcome for _, then in rules])


def _parsed(texts: Any, of_items: bool, may_omit_then: bool) -> list[tuple[Side, Side | None]]:
    lines = list(texts) if pd.api.types.is_list_like(texts) else [texts]
    if not all(isinstance(line, str) for line in lines):
        raise RulekitError("Give the rules as text, or as a list of texts. Read a file first.")
    rules = parse("\n".join(line.removesuffix("\n") for line in lines), of_items)
    if not (may_omit_then or all(consequent for _, consequent in rules)):
        raise RulekitError(
            "A rule has no THEN. Add one, or name the outcome with target= (--target), and one of "
            "several classes with positive= (--positive)."
        )
    return rules


def _own_set(kind: type, ifs: list[Any], thens: list[Any], direction: int = 0) -> RuleSet:
    rules = RuleSet.uncounted(kind, ifs, thens, OWN)
    return replace(rules, direction=direction, reason=None if ifs else "The text holds no rules.")


def _look_up(word: Word, known: dict[str, Any], what: str, may_be_new: bool) -> Any:
    try:
        return known[word.text if word.text in known else find_name(word.text, known, what)]
    except RulekitError as error:
        if not may_be_new:
            raise word.error(error) from None
        notify(str(word.error(error)))
        return word.text


@dataclass
class _TableReader:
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
            turned = {"name": test.values[0], "values": (test.name,)}  # 12 > tenure
            test = replace(test, operator=mirrored(test.operator), **turned)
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
            column = self.column(test.name, "numeric")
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
        code = _look_up(test.values[0], labels, f"value of {str(column.name)!r} called", False)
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
        return _look_up(word, labels, f"value of {str(column.name)!r} called", self.new_data)

    def has(self, word: Word) -> bool:
        with suppress(RulekitError):
            return self.column(word) is not None
        return False

    def column(self, word: Word, kind: str = "", is_outcome: bool = False) -> Column:
        """Find a column. ``kind`` asks for it as "numeric", "categorical" or "grouped"."""
        names = {str(name): name for name in self.table.columns}
        part, _, source = word.text.removesuffix(")").partition("(")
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
        name = _look_up(word, names, "column", False)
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
