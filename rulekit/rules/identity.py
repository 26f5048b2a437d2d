"""When two rules are the same rule, and putting two sets into one."""

from dataclasses import replace
from typing import Any

import numpy as np

from rulekit.core.errors import RulekitError
from rulekit.core.id_lists import list_numbers
from rulekit.core.ragged import Ragged, firsts, number_rows
from rulekit.rules.base import AnyRules, BaseRules
from rulekit.table.vocabulary import Vocabulary, meaning


def rule_numbers(antecedents: Ragged, consequents: Ragged) -> np.ndarray:
    """Number rules by first appearance. The order of the ids within a side does not matter.

    >>> rule_numbers(Ragged.from_lists([[0, 3], [0], [3, 0]]), Ragged.from_lists([[1], [2], [1]]))
    array([0, 1, 0])
    """
    return number_rows(np.column_stack([_side_numbers(antecedents), _side_numbers(consequents)]))


def _side_numbers(sides: Ragged) -> np.ndarray:
    # The miner's ids ascend already, which spares sorting millions of sides.
    falls = np.append(False, np.append(np.diff(sides.ids) < 0, False))
    falls[sides.offsets] = False
    return sides.groups() if falls.any() else list_numbers(sides)


def merge(one: AnyRules, other: BaseRules) -> AnyRules:
    """Do the work of :meth:`RuleSet.union`."""
    same_size = np.isclose(one.n_rows, other.n_rows, rtol=1e-12, atol=0)  # weights sum inexactly
    if type(one.vocabulary) is not type(other.vocabulary) or not same_size:
        raise RulekitError("These rule sets were counted on different data. Use evaluate() first.")
    if len(one) and len(other) and one.direction != other.direction:
        raise RulekitError("Rules for classes, high amounts and low amounts stay in separate sets.")
    vocabulary, own_ids, other_ids = _shared_vocabulary(one.vocabulary, other.vocabulary)

    def side(name: str) -> Ragged:
        own, others = getattr(one, name), getattr(other, name)
        return Ragged.concat([own.renamed(own_ids), others.renamed(other_ids)])

    arrays = ("n_antecedent", "n_consequent", "n_both", "source")
    changes: dict[str, Any] = {
        **{name: side(name) for name in ("antecedents", "consequents")},
        **{name: np.append(getattr(one, name), getattr(other, name)) for name in arrays},
    }
    for name in ("direction", "has_negatives", "has_target", "n_effective"):
        changes[name] = getattr(one, name) or getattr(other, name)
    squares = [rules.squares for rules in (one, other) if rules.squares is not None]
    changes["squares"] = np.vstack(squares) if len(squares) == 2 else None
    inputs = (*one.other_inputs, other.origin, *other.other_inputs)
    joined = replace(one, vocabulary=vocabulary, extras={}, other_inputs=inputs, **changes)
    same = rule_numbers(joined.antecedents, joined.consequents)
    distinct = joined[firsts(same)]
    np.bitwise_or.at(distinct.source, same, joined.source)
    return replace(distinct, reason=None if len(distinct) else one.reason or other.reason)


def _shared_vocabulary(one: Vocabulary, other: Vocabulary) -> tuple[Any, np.ndarray, np.ndarray]:
    entries: list[Any] = [*one.entries, *other.entries]
    numbers: dict[Any, int] = {}
    ids = np.array([numbers.setdefault(meaning(entry), len(numbers)) for entry in entries], int)
    owner = other if getattr(other, "tags", None) else one
    shared = replace(owner, entries=[entries[i] for i in firsts(ids)])
    return shared, ids[: len(one)], ids[len(one) :]
