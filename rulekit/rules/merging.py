"""Putting two rule sets into one."""

from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rulekit.core.errors import RulekitError
from rulekit.core.ragged import Ragged, firsts, number_rows
from rulekit.table.columns import CategoricalColumn, Column, Condition
from rulekit.table.vocabulary import Conditions, Vocabulary

if TYPE_CHECKING:
    from rulekit.rules.ruleset import RuleSet


def merge(one: "RuleSet", other: "RuleSet") -> "RuleSet":
    """Do the work of :meth:`RuleSet.union`."""
    same_size = np.isclose(one.n_rows, other.n_rows, rtol=1e-12, atol=0)  # weights sum inexactly
    if type(one.vocabulary) is not type(other.vocabulary) or not same_size:
        raise RulekitError("These rule sets were counted on different data. Use evaluate() first.")
    vocabulary, own_ids, other_ids = _shared_vocabulary(one.vocabulary, other.vocabulary)

    def side(name: str) -> Ragged:
        own, others = getattr(one, name), getattr(other, name)
        return Ragged.concat([own.renamed(own_ids), others.renamed(other_ids)])

    arrays = ("n_antecedent", "n_consequent", "n_both", "source")
    changes: dict[str, Any] = {
        **{name: side(name) for name in ("antecedents", "consequents")},
        **{name: np.append(getattr(one, name), getattr(other, name)) for name in arrays},
    }
    inputs = (*one.other_inputs, other.origin, *other.other_inputs)
    joined = replace(one, vocabulary=vocabulary, extras={}, other_inputs=inputs, **changes)
    same = number_rows(np.c_[joined.antecedents.groups(), joined.consequents.groups()])
    distinct = joined[firsts(same)]
    np.bitwise_or.at(distinct.source, same, joined.source)
    return replace(distinct, reason=None if len(distinct) else one.reason or other.reason)


def _shared_vocabulary(one: Vocabulary, other: Vocabulary) -> tuple[Any, np.ndarray, np.ndarray]:
    entries: list[Any] = [*one.entries, *other.entries]
    if isinstance(one, Conditions):
        entries = _recoded(entries)
    ids: dict[Any, int] = {}
    new_ids = np.array([ids.setdefault(entry, len(ids)) for entry in entries], np.int32)
    return type(one)(list(ids)), new_ids[: len(one)], new_ids[len(one) :]


def _recoded(conditions: list[Condition]) -> list[Condition]:
    """Give the conditions on each column one numbering of its categories."""
    shared: dict[Hashable, Column] = {}
    labels: dict[Column, dict[Any, Any]] = {}
    for column in dict.fromkeys(condition.column for condition in conditions):
        known = shared.setdefault(column.name, column)
        if type(known) is not type(column):
            raise _unlike(column)
        if isinstance(known, CategoricalColumn) and isinstance(column, CategoricalColumn):
            known, codes = _extended(known, column)
            shared[column.name] = known
            labels[column] = {v: known.categories[codes[k]] for v, k in column.numbers.items()}
    return [
        replace(c, column=shared[c.name], values=frozenset(labels[c.column][v] for v in c.values))
        if c.column in labels
        else c
        for c in conditions
    ]


def _extended(
    known: CategoricalColumn, other: CategoricalColumn
) -> tuple[CategoricalColumn, list[int]]:
    """Add the other column's categories and spellings. Return where its categories went."""
    labels, spellings, codes = list(known.categories), list(known.spellings), list[int]()
    if (labels, spellings, known.blanks) == ([*other.categories], [*other.spellings], other.blanks):
        return known, list(range(len(labels)))
    for label, spelt in zip(other.categories, other.spellings, strict=True):
        found = set(map(known.code, spelt)) - {known.unseen_code}
        code = found.pop() if found else len(labels)
        if not found and code == len(labels):
            labels.append(label)
            spellings.append(())
        if found or code in codes or other.unseen_code in map(other.code, spellings[code]):
            raise _unlike(other)
        spellings[code] = tuple(dict.fromkeys(spellings[code] + spelt))
        codes.append(code)
    blanks = tuple(dict.fromkeys(known.blanks + other.blanks))
    return replace(
        known, categories=tuple(labels), spellings=tuple(spellings), blanks=blanks
    ), codes


def _unlike(column: Column) -> RulekitError:
    return RulekitError(
        f"These rule sets group the values of {column.name!r} differently. "
        "Give that column the same kind and the same categories in both."
    )
