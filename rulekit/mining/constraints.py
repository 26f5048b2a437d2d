"""What a user asks of a search: thresholds, lengths, and what each side of a rule may hold."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError, check_number, check_whole, find_name
from rulekit.core.limits import check_limit
from rulekit.core.threads import thread_count
from rulekit.mining._antecedents import Goal
from rulekit.mining._splits import Limits
from rulekit.mining.database import Database
from rulekit.mining.running import Budget
from rulekit.table.columns import CategoricalColumn, Condition
from rulekit.table.vocabulary import Conditions, Vocabulary

# Items, or for a table columns, conditions as printed and {column: value}.
Named: TypeAlias = Hashable | Iterable[Any] | None

_MOST_REQUIREMENTS = 62  # each is a bit of an int64


@dataclass(frozen=True, eq=False)
class Constraint:
    """For each id, whether a side may hold it, and a bit for each requirement that it meets."""

    allowed: np.ndarray
    meets: np.ndarray
    required: int  # every requirement's bit


def constrain(
    vocabulary: Vocabulary, among: Any, has: Any, lacks: Any, only_if_named: Any = False
) -> Constraint:
    """Let a side draw on ``among`` (or anything), hold all of ``has`` and none of ``lacks``.

    The ids in the mask ``only_if_named`` are allowed only where each is named by itself.

    >>> from rulekit.table.vocabulary import Items
    >>> side = constrain(Items(["jam", "milk", "tea"]), None, "tea", ["milk"])
    >>> side.allowed.tolist(), side.meets.tolist()
    ([True, False, True], [0, 0, 1])
    """
    allowed, meets = np.full(len(vocabulary), among is None), np.zeros(len(vocabulary), np.int64)
    choices, requirements = _groups(vocabulary, among), _groups(vocabulary, has)
    for ids in choices:
        allowed[ids] = True
    named = np.isin(
        np.arange(len(allowed)), [ids for ids in choices + requirements if len(ids) == 1]
    )
    allowed &= named | np.logical_not(only_if_named)
    check_limit(len(requirements), _MOST_REQUIREMENTS, "required items", "Require fewer.")
    for bit, ids in enumerate(requirements):
        meets[ids] |= 1 << bit
    for ids in _groups(vocabulary, lacks):
        allowed[ids] = False
    return Constraint(allowed, meets * allowed, (1 << len(requirements)) - 1)


def _groups(vocabulary: Vocabulary, named: Any) -> list[list[int]]:
    """Give the ids behind each thing named: one for an item, several for a column."""
    if named is None:
        return []
    if isinstance(named, Mapping):
        if not isinstance(vocabulary, Conditions):
            raise RulekitError(
                "{column: value} is for tables. For baskets, and for a frame of only 0 and 1, "
                "name the items or columns themselves."
            )
        return [_value_ids(vocabulary, name, value) for name, value in named.items()]
    # Columns come first, so that a message that lists the choices starts with them.
    columns = vocabulary.columns if isinstance(vocabulary, Conditions) else ()
    known: dict[Any, list[int]] = {name: [] for name in columns}
    for i, entry in enumerate(vocabulary.entries):
        for name in (entry.name, str(entry)) if isinstance(entry, Condition) else (entry,):
            known.setdefault(name, []).append(i)
    is_one = not pd.api.types.is_list_like(named) or (isinstance(named, tuple) and named in known)
    what = "column or condition" if isinstance(vocabulary, Conditions) else "item"
    groups = []
    for name in [named] if is_one else named:
        if isinstance(name, Mapping):
            groups += _groups(vocabulary, name)
        else:
            exact = pd.api.types.is_hashable(name) and name in known
            groups.append(known[name if exact else find_name(name, known, what)])
    return groups


def _value_ids(vocabulary: Conditions, name: Any, wanted: Any) -> list[int]:
    """Find the category, or the single interval, of each value."""
    column = vocabulary.columns[find_name(name, vocabulary.columns, "column")]
    # A column's conditions start with one for each of its codes.
    first = next(i for i, entry in enumerate(vocabulary.entries) if entry.name == column.name)
    ids = []
    for value in wanted if pd.api.types.is_list_like(wanted) else [wanted]:
        code = int(column.codes(pd.Series([value], name=column.name))[0])
        if isinstance(column, CategoricalColumn):
            if code == column.unseen_code:
                found = find_name(value, column.categories, f"value of {column.name!r} called")
                code = column.categories.index(found)
        elif code == column.missing_code and not pd.isna(value):
            raise RulekitError(f"{column.name!r} is numeric, and {value!r} is not a number.")
        ids.append(first + code)
    return ids


KINDS = ("all", "closed", "maximal")


ANY_LENGTH = 2**31


class Query(NamedTuple):
    min_count: int
    max_length: int = ANY_LENGTH
    kind: str = "all"


Lengths = tuple[int, int | None]


def checked_budget(max_results: int, n_jobs: int | None) -> Budget:
    thread_count(n_jobs)
    return Budget(check_whole("max_results", max_results), n_jobs)


def checked_length(name: str, length: int | None) -> int:
    return ANY_LENGTH if length is None else min(check_whole(name, length), ANY_LENGTH)


def checked_limits(
    database: Database,
    antecedent: Lengths,
    consequent: Lengths,
    min_confidence: float | None,
    min_lift: float | None,
) -> Limits:
    return Limits(
        *_checked_range("length", *antecedent),
        *_checked_range("consequent", *consequent),
        0.0 if min_confidence is None else check_number("min_confidence", min_confidence, 0, 1),
        0.0 if min_lift is None else check_number("min_lift", min_lift),
        float(database.total),
    )


def _checked_range(name: str, least: int, most: int | None) -> tuple[int, int]:
    low, high = check_whole(f"min_{name}", least), checked_length(f"max_{name}", most)
    if low > high:
        raise RulekitError(f"min_{name} is {low}, which is above max_{name}. Raise max_{name}.")
    return low, high


@dataclass(frozen=True, eq=False)
class Problem:
    """Which rules are wanted, apart from their least count."""

    database: Database
    antecedent: Constraint
    consequent: Constraint
    limits: Limits
    productive: bool
    measure: int
    budget: Budget

    @property
    def goal(self) -> Goal:
        limits = self.limits
        lengths = limits.min_length, limits.max_length
        thresholds = limits.min_confidence, limits.min_lift
        required = self.antecedent.required
        return Goal(
            limits.n_rows, *lengths, required, *thresholds, self.productive, 0.0, self.measure
        )
