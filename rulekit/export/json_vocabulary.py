"""Columns, conditions and items in a saved file."""

import math
from dataclasses import fields, is_dataclass
from itertools import pairwise
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from rulekit.export.json_files import Document, read_numbers, require
from rulekit.export.json_values import decode, encode
from rulekit.table.columns import CategoricalColumn, Column, Condition, NumericColumn
from rulekit.table.date_parts import PARTS, DatePart
from rulekit.table.storage import Storage
from rulekit.table.vocabulary import Conditions, Items, Vocabulary
from rulekit.text.cells import Notation

_RECORDS = {
    "numeric": NumericColumn,
    "categorical": CategoricalColumn,
    "notation": Notation,
    "storage": Storage,
    "date part": DatePart,
}
_KINDS = {record: kind for kind, record in _RECORDS.items()}
_FIELD_TYPES = {record: get_type_hints(record) for record in _KINDS}


def encode_vocabulary(vocabulary: Vocabulary) -> Document:
    """Return the parts of a saved file that say what its ids stand for.

    >>> encode_vocabulary(Items(["tea", 7]))
    {'items': ['tea', 7]}
    """
    if isinstance(vocabulary, Items):
        return {"items": encode(tuple(vocabulary.entries))}
    # By identity: the tree and the miner may cut one column in two ways.
    positions: dict[Column, int] = {}
    conditions = [
        {
            "column": positions.setdefault(condition.column, len(positions)),
            "categories": sorted(
                map(getattr(condition.column, "numbers", {}).get, condition.values)
            ),
            "interval": encode(condition.interval),
            "missing": bool(condition.missing),
            "negated": bool(condition.negated),
        }
        for condition in vocabulary.entries
    ]
    return {"columns": list(map(encode_record, positions)), "conditions": conditions}


def decode_vocabulary(document: Document) -> Vocabulary:
    """Undo :func:`encode_vocabulary`.

    >>> decode_vocabulary({"items": ["tea", 7]}).entries
    ['tea', 7]
    """
    if "items" not in document:
        return decode_conditions(document)
    items = decode(document["items"])
    require(isinstance(items, tuple) and len(set(items)) == len(items), "its items are no set")
    return Items(list(items))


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
    interval = decode(saved["interval"])
    if interval is not None:
        low, high = map(float, interval)
        require(isinstance(column, NumericColumn) and low < high, "an interval is not valid")
        ends = [abs(end) for end in (low, high) if math.isfinite(end)]
        if getattr(column, "dates", False):
            require(max(ends, default=0) < 2**63, "a date is out of range")
        interval = (low, high)
    missing, negated = saved["missing"], saved.get("negated", False)
    require(type(missing) is type(negated) is bool, "'missing' or 'negated' has a bad value")
    values = frozenset(getattr(column, "categories", ())[code] for code in codes.tolist())
    return Condition(column, values, interval, missing, negated)
