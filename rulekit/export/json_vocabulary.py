"""Columns, conditions and items in a saved file."""

import math
from dataclasses import fields, is_dataclass, replace
from itertools import pairwise
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from rulekit.baskets.tags import Tags
from rulekit.export.json_files import Document, read_numbers, require
from rulekit.export.json_values import decode, encode
from rulekit.table.columns import (
    RARE,
    CategoricalColumn,
    Column,
    Condition,
    NumbersOf,
    NumericColumn,
)
from rulekit.table.date_parts import PARTS, DatePart
from rulekit.table.storage import Storage
from rulekit.table.vocabulary import Conditions, Items, Vocabulary
from rulekit.text.notation import Notation

_RECORDS = {
    "numeric": NumericColumn,
    "categorical": CategoricalColumn,
    "notation": Notation,
    "storage": Storage,
    "date part": DatePart,
    "numbers of": NumbersOf,
}
_SOME_TEXT = "(other values)"  # keeps a column one of text, when none of its words is saved
_KINDS = {record: kind for kind, record in _RECORDS.items()}
_FIELD_TYPES = {record: get_type_hints(record) for record in _KINDS}


def encode_vocabulary(vocabulary: Vocabulary) -> Document:
    """Return the parts of a saved file that say what its ids stand for.

    >>> encode_vocabulary(Items(["tea", 7]))
    {'items': ['tea', 7]}
    """
    if isinstance(vocabulary, Items):
        document = {"items": encode(tuple(vocabulary.entries))}
        if tags := vocabulary.tags.named_by(vocabulary.entries):
            document["categories"] = [encode((item, *own)) for item, own in tags.ancestors.items()]
            document["basket_columns"] = encode(tuple(tags.columns))
        return document
    # By identity: the tree and the miner may cut one column in two ways.
    tests: dict[Column, list[Condition]] = {}
    for condition in vocabulary.entries:
        tests.setdefault(condition.column, []).append(condition)
    columns = {column: _needed(column, own) for column, own in tests.items()}
    positions = {column: position for position, column in enumerate(columns)}
    conditions = [
        {"column": positions[test.column], **_encode_test(test, columns[test.column])}
        for test in vocabulary.entries
    ]
    return {"columns": list(map(encode_record, columns.values())), "conditions": conditions}


def _encode_test(condition: Condition, column: Column) -> Document:
    if isinstance(column, NumericColumn):
        values = {"categories": [], "numbers": sorted(condition.values)}
    else:
        values = {"categories": sorted(map(column.numbers.__getitem__, condition.values))}
    flags = {"missing": bool(condition.missing), "negated": bool(condition.negated)}
    return {**values, "interval": encode(condition.interval), **flags}


def _needed(column: Column, conditions: list[Condition]) -> Column:
    """Forget the values that no condition needs. They are then unseen, and select the same rows."""
    if isinstance(column, NumericColumn):
        ends = {end for condition in conditions for end in condition.interval or ()}
        return replace(column, cuts=tuple(cut for cut in column.cuts if cut in ends))
    named = set[Any]().union(*(condition.values for condition in conditions))
    if isinstance(column.name, DatePart) or all(isinstance(c, bool) for c in column.categories):
        return column
    kept = dict(zip(column.categories, column.spellings, strict=True))
    has_text = any(isinstance(label, str) for label in list(kept)[: column.rare_code])
    if column.rare_code is not None and RARE in named:  # whatever is not one of the others
        kept[RARE] = (_SOME_TEXT,) * any(isinstance(raw, str) for raw in kept[RARE])
    else:
        kept = {label: spelt for label, spelt in kept.items() if label in named}
        if has_text and not any(isinstance(label, str) for label in kept):
            kept[_SOME_TEXT] = (_SOME_TEXT,)
    categories, spellings = tuple(kept), tuple(kept.values())
    return replace(column, categories=categories, spellings=spellings, storage=column.text_storage)


def decode_vocabulary(document: Document) -> Vocabulary:
    """Undo :func:`encode_vocabulary`.

    >>> decode_vocabulary({"items": ["tea", 7]}).entries
    ['tea', 7]
    """
    if "items" not in document:
        return decode_conditions(document)
    items = decode(document["items"])
    require(isinstance(items, tuple) and len(set(items)) == len(items), "its items are no set")
    lines = list(map(decode, document.get("categories", [])))
    columns = decode(document.get("basket_columns", encode(())))
    require(all(isinstance(own, tuple) for own in (*lines, columns)), "its categories are no lists")
    return Items(list(items), Tags({line[0]: line[1:] for line in lines if line}, columns))


def decode_conditions(document: Document) -> Conditions:
    """Read the vocabulary of a table."""
    columns = list(map(decode_column, document["columns"]))
    return Conditions([_decode_condition(saved, columns) for saved in document["conditions"]])


def encode_record(record: Any) -> Document:
    """Write a column or its notation, field by field.

    >>> encode_record(NumericColumn("age", cuts=(30.0,)))
    {'kind': 'numeric', 'name': 'age', 'cuts': [30.0], 'dates': False, ...}
    """
    saved: Document = {"kind": _KINDS[type(record)]}
    for name in (field.name for field in fields(record) if field.init):
        value = getattr(record, name)
        saved[name] = encode_record(value) if is_dataclass(value) else encode(value)
    return saved


def decode_column(saved: Document) -> Column:
    """Undo :func:`encode_record` for a column."""
    column = _decode_record(saved)
    require(not isinstance(column.name, DatePart) or column.name.part in PARTS, "no such date part")
    if isinstance(column, NumericColumn):
        require(all(low < high for low, high in pairwise(column.cuts)), "cuts are out of order")
    else:
        require(len(column.categories) == len(column.spellings), "a category has no spellings")
    return column


def _decode_record(saved: Document) -> Any:
    record, values = _RECORDS[saved["kind"]], {}
    for name, value in saved.items():
        if name != "kind":
            nested = isinstance(value, dict) and "kind" in value
            values[name] = _decode_record(value) if nested else decode(value)
            require(_fits(values[name], _FIELD_TYPES[record][name]), f"{name!r} has a bad value")
    require(values.get("decimal", ".") in (".", ","), "'decimal' has a bad value")
    return record(**values)


def _fits(value: Any, annotation: Any) -> bool:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is UnionType:
        return any(_fits(value, part) for part in parts)
    if origin in (tuple, frozenset):
        return isinstance(value, origin) and all(_fits(entry, parts[0]) for entry in value)
    return annotation is Any or isinstance(
        value, int | float if annotation is float else annotation
    )


def _decode_condition(saved: Document, columns: list[Column]) -> Condition:
    column = columns[read_numbers(saved, "column", (), range(len(columns)))]
    codes = read_numbers(saved, "categories", within=range(len(getattr(column, "categories", ()))))
    interval, ends = decode(saved["interval"]), []
    if interval is not None:
        low, high = map(float, interval)
        require(isinstance(column, NumericColumn) and low < high, "an interval is not valid")
        ends = [abs(end) for end in (low, high) if math.isfinite(end)]
        interval = (low, high)
    missing, negated = saved["missing"], saved.get("negated", False)
    require(type(missing) is type(negated) is bool, "'missing' or 'negated' has a bad value")
    values = frozenset(getattr(column, "categories", ())[code] for code in codes.tolist())
    if saved.get("numbers"):
        require(isinstance(column, NumericColumn) and not interval, "a list is not valid")
        values = frozenset(read_numbers(saved, "numbers", signed=True).astype(float).tolist())
        ends = [*map(abs, values)]
    require(
        not getattr(column, "dates", False) or max(ends, default=0) < 2**62, "a date is too far"
    )
    return Condition(column, values, interval, missing, negated)
