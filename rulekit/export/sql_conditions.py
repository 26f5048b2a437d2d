"""One condition on a table's column as SQL."""

import math
import re
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import numpy as np

from rulekit.export.sql_dates import compare_dates, date_part, dates, is_one_of, seconds
from rulekit.export.sql_values import Engine, storage_of
from rulekit.table.columns import CategoricalColumn, Condition, NumericColumn
from rulekit.table.date_parts import LABELS, DatePart
from rulekit.table.missing import as_sentinels
from rulekit.table.storage import Storage

_ASCII_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
_COULD_BE_TYPED = re.compile(r"[-+\d.: ]*|true|false", re.IGNORECASE)


def condition_sql(condition: Condition, engine: Engine) -> str:
    """Render a condition, ready to be joined with AND.

    >>> print(condition_sql(NumericColumn("age", cuts=(30,)).condition([0, 2]), Engine("")))
    ("age" < 30 OR "age" IS NULL)
    """
    column = condition.column
    if isinstance(column, NumericColumn):
        choices = _numeric_choices(condition, column, engine)
    else:
        choices = _category_choices(condition, column, engine)
    return f"({' OR '.join(choices)})" if len(choices) > 1 else "".join(choices) or "1 = 0"


def _numeric_choices(condition: Condition, column: NumericColumn, engine: Engine) -> list[str]:
    storage, nan = storage_of(column), None
    if isinstance(column.name, DatePart):
        value = date_part(column.name, engine)
    elif column.dates:
        value = dates(column, engine)
    elif storage.durations:
        value = seconds(column, engine)
    else:
        value = engine.numbers(column)
        nan = _nan_test(value, storage, engine)

    def compare(test: str, cut: float) -> str:
        if column.dates:
            return compare_dates(column, test, cut, engine)
        cut, is_after = column.bound(cut)
        test = {">=": ">", "<": "<="}[test] if is_after else test
        return f"{value} {test} {engine.bound(float(cut), storage, test)}"

    def among(numbers: list[float], negated: bool) -> str:
        if column.dates:
            return "NOT " * negated + is_one_of(column, numbers, engine)
        return engine.one_of(value, _numbers(numbers, storage, engine), negated)

    codes = condition.named_sentinels
    choices = []
    if condition.interval:
        ends = zip((">=", "<"), condition.interval, strict=True)
        tests = [compare(test, cut) for test, cut in ends if math.isfinite(cut)]
        tests = tests or [f"{value} IS NOT NULL"]
        if nan and condition.interval[1] == math.inf and not condition.missing:
            tests.append(f"NOT {nan}")  # most such engines sort NaN above every number
        if codes and not condition.missing:
            tests.append(among(codes, negated=True))
        choices.append(" AND ".join(tests))
    elif condition.values:
        listed = {*condition.values, *codes} if condition.negated else condition.values - {*codes}
        guard = f" AND NOT {nan}" if nan and condition.negated and not condition.missing else ""
        choices += [among(sorted(listed), condition.negated) + guard] if listed else []
    if condition.missing:
        choices += [f"{value} IS NULL", *filter(None, [nan])]
        choices += [among(codes, negated=False)] if codes else []
    return choices


def _numbers(values: list[Any], storage: Storage, engine: Engine) -> list[str]:
    """Write the numbers that a cell may equal, for floats of either width."""
    options: list[str] = []
    for value in values:
        bound = engine.bound(value, storage, "=") if isinstance(value, float) else str(value)
        is_cast = bound.endswith(("REAL)", "FLOAT)"))  # which would narrow the rest of a list
        options += map(engine.number, [value, float(np.float32(value))]) if is_cast else [bound]
    return options


def _nan_test(value: str, storage: Storage, engine: Engine) -> str | None:
    screened = engine.dialect == "postgres" and value.startswith("CASE")
    return None if screened else engine.is_nan(value, storage)


def _category_choices(condition: Condition, column: CategoricalColumn, engine: Engine) -> list[str]:
    codes, storage, nan = condition.codes, column.storage, None
    # A condition that holds for values never seen lists what it does not hold for.
    negated = (column.unseen_code if column.rare_code is None else column.rare_code) in codes
    groups = enumerate(column.spellings)
    listed = [raw for code, spelt in groups if (code in codes) != negated for raw in spelt]
    blanks = [*column.blanks, *storage.blanks] if condition.missing != negated else []
    kinds = {type(raw) for spelt in column.spellings for raw in spelt}
    if isinstance(column.name, DatePart):
        value = date_part(column.name, engine)
        labels = LABELS[column.name.part]
        numbers = [labels.index(label) + 1 for label in listed]
        options = [str(n % 7 if column.name.part == "weekday" else n) for n in numbers]
    elif (str in kinds and not column.strays) or (bool in kinds and engine.notation(column)):
        value, options = _as_text(column, [*listed, *blanks], bool in kinds, engine)
    elif bool in kinds:
        value, options = engine.name(column.name), list(map(engine.literal, listed))
    else:
        value = engine.numbers(column)
        nan = _nan_test(value, storage, engine)
        spelt = [raw for raw in listed if isinstance(raw, str)]
        numbers = [raw for raw in listed if raw not in spelt]
        options = _numbers([*numbers, *as_sentinels([*spelt, *blanks], False)], storage, engine)
    choices = [engine.one_of(value, options, negated)] if options else []
    if negated:
        tests = choices or [f"{value} IS NOT NULL"]
        choices = [" AND ".join(tests + [f"NOT {nan}"] * bool(nan and not condition.missing))]
    if condition.missing:
        choices += [f"{value} IS NULL", *filter(None, [nan])]
    return choices


def _as_text(
    column: CategoricalColumn, listed: list[Any], has_booleans: bool, engine: Engine
) -> tuple[str, list[str]]:
    """Return a column of text and some of its values, stripped and in lower case if need be."""
    value, storage = engine.name(column.name), column.text_storage
    groups = [list(map(str, spelt)) for spelt in column.spellings]
    texts = list(map(str, listed))
    padding, cased = storage.padding, storage.cased
    if has_booleans:  # which some engines hold as 1 and 0
        digits = (str(int(raw)) for raw in listed if isinstance(raw, bool))
        texts += [digit for digit in digits if column.code(digit) == column.unseen_code]
        cased = cased or all(isinstance(label, bool) for label in column.categories)
    is_changed = padding or cased or storage.blanks or column.blanks
    if is_changed and all(_COULD_BE_TYPED.fullmatch(raw) for spelt in groups for raw in spelt):
        value = engine.to_text(value)
    if padding:
        spaces = dict.fromkeys(map(ord, padding), " ")
        value = engine.trimmed(value, "".join(sorted(set(padding))))
        texts = [text.strip().translate(spaces) for text in texts]
    if cased:  # some engines lower only ASCII letters
        value = f"LOWER({value})"
        texts = [low for text in texts for low in (text.lower(), text.translate(_ASCII_LOWER))]
    if engine.dialect == "oracle":  # there, '' is NULL, and nothing is NOT IN a list with a NULL
        texts = list(filter(None, texts))
    return engine.exactly(value) if storage.twins else value, list(map(engine.literal, texts))
