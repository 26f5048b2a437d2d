"""Rules as WHERE expressions, as a CASE in which the first match wins, or as a sum of points.

Each condition is rendered once, however many rules share it.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from rulekit.core.errors import RulekitError
from rulekit.core.files import PathLike, atomic_write
from rulekit.core.ragged import Ragged, used_ids
from rulekit.export.sql_conditions import condition_sql
from rulekit.export.sql_values import Engine
from rulekit.table.vocabulary import Items, Vocabulary

_LONGEST_CHAIN = 100  # SQLite allows expressions 1,000 deep, and each AND or + is a level
# MySQL and MariaDB run what is in such a comment, and so stop. They would take "x" for a string.
_NOT_FOR_MYSQL = " /*! MySQL and MariaDB need their own dialect */"


class Lines(NamedTuple):
    """A long table of baskets, and its two columns."""

    table: str | None = None
    basket: Hashable | None = None
    item: Hashable | None = None


def where_expressions(
    vocabulary: Vocabulary,
    sides: Ragged,
    dialect: str | None = None,
    stored: str | None = None,
    lines: Lines | None = None,
) -> list[str]:
    """Write each side as a WHERE expression.

    >>> where_expressions(Items(["jam", "tea"]), Ragged.from_lists([[0, 1], []]), "sqlite")
    ['"jam" <> 0 AND "tea" <> 0', '1 = 1']
    """
    engine = Engine.of(dialect, stored)
    ids, sides = used_ids(sides, len(vocabulary))
    entries: list[Any] = [vocabulary.entries[i] for i in ids.tolist()]
    if stored and isinstance(vocabulary, Items):
        raise RulekitError("stored= (--stored) is for rules about a table. Leave it out.")
    if isinstance(vocabulary, Items) and vocabulary.tags.named_by(entries):
        raise RulekitError(
            "SQL is written for rules about items, and some of these name a category or a column "
            "of the basket. Save them as .json to apply them, or leave out hierarchy= and columns=."
        )
    if lines and lines != Lines():
        if None in lines or not isinstance(vocabulary, Items):
            raise RulekitError("table=, basket= and item= go together, and only with basket rules.")
        # Reading a file strips its items, so the table may hold them with spaces around.
        stripped = all(text == text.strip() for text in vocabulary.texts())
        tests = [_in_basket(item, lines, engine, stripped) for item in entries]
    elif isinstance(vocabulary, Items):
        _check_distinct_names(entries, vocabulary, engine)
        tests = [_is_set(item, engine) for item in entries]
    else:
        tests = [condition_sql(condition, engine) for condition in entries]
    # Not every engine has TRUE.
    return [_chain([tests[i] for i in side], " AND ") or "1 = 1" for side in sides.tolist()]


def first_match_sql(
    vocabulary: Vocabulary,
    sides: Ragged,
    results: Iterable[Any],
    default: Any,
    dialect: str | None = None,
    stored: str | None = None,
) -> str:
    """Write a CASE that gives the result of the first side that a row meets. None is NULL.

    >>> print(first_match_sql(Items(["jam"]), Ragged.from_lists([[0]]), ["tea"], None, "sqlite"))
    CASE
      WHEN "jam" <> 0 THEN 'tea'
      ELSE NULL
    END
    """
    wheres = where_expressions(vocabulary, sides, dialect, stored)
    *thens, otherwise = _results([*results, default], Engine.of(dialect))
    branches = [f"  WHEN {where} THEN {then}" for where, then in zip(wheres, thens, strict=True)]
    lines = ["CASE" + _NOT_FOR_MYSQL * (not dialect), *branches, f"  ELSE {otherwise}", "END"]
    return "\n".join(lines) if branches else otherwise


def points_sql(
    vocabulary: Vocabulary,
    sides: Ragged,
    points: Iterable[float],
    base: float = 0,
    dialect: str | None = None,
    stored: str | None = None,
    *,
    classes: Sequence[Any] | None = None,
    threshold: float = 0,
) -> str:
    """Add ``base`` and the points of every side that a row meets.

    Given two ``classes``, give the second if the sum is above ``threshold``, and else the first.

    >>> print(points_sql(Items(["jam"]), Ragged.from_lists([[0]]), [3], -1, "sqlite"))
    (-1
      + CASE WHEN "jam" <> 0 THEN 3 ELSE 0 END)
    """
    engine, wheres = Engine.of(dialect), where_expressions(vocabulary, sides, dialect, stored)
    pairs = zip(wheres, map(engine.literal, points), strict=True)
    terms = [f"CASE WHEN {where} THEN {worth} ELSE 0 END" for where, worth in pairs]
    start = engine.literal(base) + _NOT_FOR_MYSQL * (not dialect)
    total = "(" + _chain([start, *terms], "\n  + ") + ")"
    if classes is None:
        return total
    no, yes = _results(classes, engine)
    return f"CASE WHEN {total} > {engine.literal(threshold)} THEN {yes} ELSE {no} END"


def write_sql(sql: str, path: PathLike, *inputs: PathLike | None) -> None:
    with atomic_write(path, *inputs) as scratch:
        scratch.write_text(sql + "\n", encoding="utf-8")


def _results(values: Sequence[Any], engine: Engine) -> list[str]:
    if any(isinstance(value, str) for value in values):  # all branches must have one type
        values = [value if value is None else str(value) for value in values]
    return list(map(engine.literal, values))


def _chain(terms: Sequence[str], operator: str) -> str:
    if len(terms) <= _LONGEST_CHAIN:
        return operator.join(terms)
    half = len(terms) // 2
    return f"({_chain(terms[:half], operator)}){operator}({_chain(terms[half:], operator)})"


def _is_set(item: Any, engine: Engine) -> str:
    cell = engine.name(item)
    if engine.dialect not in ("duckdb", "mysql", "sqlite", "tsql"):  # booleans are no numbers
        cell = f"CAST({cell} AS INTEGER)"
    return f"{cell} <> 0"


def _in_basket(item: Any, lines: Lines, engine: Engine, stripped: bool) -> str:
    table = ".".join(map(engine.name, str(lines.table).split(".", 2)))
    cell, basket = engine.name(lines.item), engine.name(lines.basket)
    if isinstance(item, str):
        is_code = item.isdecimal()  # the table may hold those as numbers
        if stripped and (engine.is_run or not is_code):
            cell = f"TRIM({engine.to_text(cell) if is_code else cell})"
        cell = cell if is_code else engine.exactly(cell)
    return f"{basket} IN (SELECT {basket} FROM {table} WHERE {cell} = {engine.literal(item)})"


def _check_distinct_names(used: list[Any], vocabulary: Items, engine: Engine) -> None:
    if engine.dialect in ("oracle", "postgres", "snowflake"):  # quoted names keep their case
        return
    names = Counter(text.lower() for text in vocabulary.texts())
    for item in used:
        if names[str(item).lower()] > 1:
            raise RulekitError(
                f"Another item differs from {item!r} only by letter case, so SQL cannot tell their "
                "one-hot columns apart. Name a long table with table=, basket= and item=."
            )
