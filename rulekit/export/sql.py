"""Rules as WHERE expressions.

Each condition is a SQLGlot expression, rendered once however many rules share it.
"""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from sqlglot import exp

from rulekit.core.errors import RulekitError
from rulekit.core.ragged import Ragged, used_ids
from rulekit.export.sql_dates import date_operands
from rulekit.export.sql_values import (
    STANDARD,
    Sql,
    column_sql,
    find_dialect,
    is_nan,
    literal,
    number,
    one_of,
    text_to_number,
)
from rulekit.table.columns import CategoricalColumn, Condition, NumericColumn
from rulekit.table.vocabulary import Items, Vocabulary

ALWAYS = "1 = 1"  # not every engine has TRUE
_LONGEST_CHAIN = 100  # SQLite allows expressions 1,000 deep, and each AND is a level


class Lines(NamedTuple):
    """A long table of baskets, and its two columns."""

    table: str | None
    basket: Hashable | None
    item: Hashable | None


def where_expressions(
    vocabulary: Vocabulary, sides: Ragged, dialect: str | None, lines: Lines
) -> list[str]:
    """Do the work of :meth:`RuleSet.to_sql`."""
    dialect = find_dialect(dialect)
    ids, sides = used_ids(sides, len(vocabulary))
    entries: list[Any] = [vocabulary.entries[i] for i in ids.tolist()]
    if any(name is not None for name in lines):
        if None in lines or not isinstance(vocabulary, Items):
            raise RulekitError("table=, basket= and item= go together, and only with basket rules.")
        # Reading a file strips its items, so the table may hold them with spaces around.
        stripped = all(text == text.strip() for text in vocabulary.texts())
        tests = [_in_basket(item, lines, dialect, stripped).sql(dialect) for item in entries]
    elif isinstance(vocabulary, Items):
        _check_distinct_names(entries, vocabulary, dialect)
        tests = [_is_set(item, dialect).sql(dialect) for item in entries]
    else:
        tests = [condition_sql(condition, dialect) for condition in entries]
    return [all_of([tests[i] for i in side]) for side in sides.tolist()]


def all_of(tests: Sequence[str]) -> str:
    """Join rendered conditions.

    >>> all_of(["a < 1", "b < 2"]), all_of([])
    ('a < 1 AND b < 2', '1 = 1')
    """
    if len(tests) <= _LONGEST_CHAIN:
        return " AND ".join(tests) or ALWAYS
    return f"({all_of(tests[: len(tests) // 2])}) AND ({all_of(tests[len(tests) // 2 :])})"


def condition_sql(condition: Condition, dialect: str) -> str:
    """Render a condition, ready to be joined with AND.

    >>> print(condition_sql(NumericColumn("age", cuts=(30,)).condition([0, 2]), STANDARD))
    ("age" < 30 OR "age" IS NULL)
    """
    column = condition.column
    if isinstance(column, NumericColumn):
        choices = _numeric_choices(condition, column, dialect)
    else:
        choices = _category_choices(condition, column, dialect)
    test = exp.or_(*choices or [exp.convert(1).eq(0)], copy=False)
    return (exp.paren(test, copy=False) if len(choices) > 1 else test).sql(dialect)


def _numeric_choices(condition: Condition, column: NumericColumn, dialect: str) -> list[Sql]:
    def operands(cut: float) -> tuple[Sql, Sql]:
        if column.dates:
            return date_operands(column, cut, dialect)
        value = column_sql(column.name)
        if column.notation is not None:
            value = text_to_number(value, column.notation, dialect)
        return value, number(cut, dialect)

    value = operands(0.0)[0]
    nan = None if column.dates or column.notation else is_nan(value, dialect)
    choices = []
    if condition.interval:
        ends = zip((exp.GTE, exp.LT), condition.interval, strict=True)
        sides = [(compare, *operands(cut)) for compare, cut in ends if math.isfinite(cut)]
        tests = [compare(this=left, expression=right) for compare, left, right in sides]
        tests = tests or [value.is_(exp.null()).not_()]
        if nan is not None and condition.interval[1] == math.inf and not condition.missing:
            tests.append(nan.not_())  # most such engines sort NaN above every number
        choices.append(exp.and_(*tests, copy=False))
    if condition.missing:
        choices += [value.is_(exp.null()), *([] if nan is None else [nan])]
    return choices


def _category_choices(condition: Condition, column: CategoricalColumn, dialect: str) -> list[Sql]:
    value = column_sql(column.name)
    kinds = {type(raw) for spelt in (*column.spellings, column.blanks) for raw in spelt}
    codes = condition.codes
    # Rare values include those never seen, so such a condition lists what it is not.
    negated = column.rare_code in codes or condition.negated
    spellings = enumerate((*column.spellings, column.blanks))  # missing follows the categories
    listed = [raw for code, spelt in spellings if (code in codes) != negated for raw in spelt]
    if str in kinds:  # an engine holds a column with any text in it as text
        digits = [str(int(raw)) for raw in listed if isinstance(raw, bool)]  # SQLite's booleans
        listed = [*map(str, listed), *(d for d in digits if column.code(d) == column.unseen_code)]
    choices = [one_of(value, (literal(raw, dialect) for raw in listed))] if listed else []
    if negated:
        choices = [(choices or [value.is_(exp.null())])[0].not_()]
    if condition.missing:
        nan = None if kinds & {str, bool} else is_nan(value, dialect)
        choices += [value.is_(exp.null()), *([] if nan is None else [nan])]
    return choices


def _is_set(item: Any, dialect: str) -> Sql:
    cell = column_sql(item)
    if dialect not in (STANDARD, "duckdb", "mysql", "sqlite", "tsql"):  # booleans are no numbers
        cell = exp.cast(cell, exp.DataType.Type.INT)
    return cell.neq(0)


def _in_basket(item: Any, lines: Lines, dialect: str, stripped: bool) -> Sql:
    *schemas, name = (column_sql(part).this for part in str(lines.table).split(".", 2))
    table = exp.Table(this=name, **dict(zip(("db", "catalog"), schemas[::-1], strict=False)))
    cell, basket = column_sql(lines.item), column_sql(lines.basket)
    if stripped and isinstance(item, str) and not item.isdecimal():  # codes may be held as numbers
        cell = exp.Trim(this=cell)
    holding = exp.select(basket).from_(table).where(cell.eq(literal(item, dialect)))
    return basket.isin(query=holding)


def _check_distinct_names(used: list[Any], vocabulary: Items, dialect: str) -> None:
    if dialect in ("oracle", "postgres", "snowflake"):  # quoted names keep their case
        return
    names = Counter(text.lower() for text in vocabulary.texts())
    for item in used:
        if names[str(item).lower()] > 1:
            raise RulekitError(
                f"Another item differs from {item!r} only by letter case, so SQL cannot tell their "
                "one-hot columns apart. Name a long table with table=, basket= and item=."
            )
