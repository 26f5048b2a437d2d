"""Counting rules on other data."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rulekit.baskets.baskets import Baskets, as_baskets
from rulekit.core.errors import RulekitError
from rulekit.core.partitions import Partitions, is_dask
from rulekit.core.ragged import Ragged, firsts, used_ids
from rulekit.rules.base import AnyRules
from rulekit.rules.matching import count_rows
from rulekit.rules.spellings import Seen, find_spellings, with_spellings
from rulekit.table.vocabulary import Conditions, Items, Vocabulary


def grouped(vocabulary: Vocabulary, data: Any, basket: Any, item: Any, weights: Any = None) -> Any:
    """Gather the lines of a long table into baskets. Other data passes through."""
    if basket is None and item is None:
        return data
    if not isinstance(vocabulary, Items):
        raise RulekitError("basket= and item= are for rules about baskets. Leave them out.")
    if not is_dask(data):
        return as_baskets(data, basket=basket, item=item, weights=weights)
    if weights is not None:
        raise RulekitError("Weights need the data in memory. Call compute() on the frame first.")
    from rulekit.baskets.parts import basket_partitions

    return basket_partitions(data, basket, item)


def origin_of(data: Any) -> str | None:
    """Return the file that a table or baskets were read from, if that is known."""
    if isinstance(data, pd.DataFrame) and isinstance(source := data.attrs.get("source"), str):
        return source
    return data.source if isinstance(data, Baskets) else None


def recount(rules: AnyRules, data: Any, weights: Any) -> AnyRules:
    """Do the work of :meth:`RuleSet.evaluate`."""
    both = rules.antecedents.joined(rules.consequents)
    lists = Ragged.concat([rules.antecedents, rules.consequents, both, Ragged.from_lists([[]])])
    groups = lists.groups()
    parts, vocabulary = Partitions.of(data), rules.vocabulary
    if weights is not None and len(parts) > 1:
        raise RulekitError("Weights need the data in memory. Call compute() on the frame first.")
    counts, seen = parts.map(_read_part, vocabulary, lists.take(firsts(groups)), weights).sum(_add)
    n_antecedent, n_consequent, n_both = counts[groups[:-1]].reshape(3, len(rules))
    return replace(
        rules,
        vocabulary=with_spellings(vocabulary, seen)
        if isinstance(vocabulary, Conditions)
        else vocabulary,
        n_antecedent=n_antecedent,
        n_consequent=n_consequent,
        n_both=n_both,
        n_rows=counts[groups[-1]].item(),
        extras={},
        other_inputs=(*rules.other_inputs, origin_of(data)),
    )


def _read_part(
    data: Any, vocabulary: Vocabulary, lists: Ragged, weights: Any
) -> tuple[np.ndarray, Seen]:
    rows: Any = vocabulary.prepare(data)
    counts = count_rows(vocabulary, lists, rows, weights)
    if isinstance(vocabulary, Items):
        return counts, {}
    used = Conditions([vocabulary.entries[i] for i in used_ids(lists, len(vocabulary))[0]])
    return counts, find_spellings(rows, used.columns.values())


def _add(one: tuple[np.ndarray, Seen], other: tuple[np.ndarray, Seen]) -> tuple[np.ndarray, Seen]:
    return one[0] + other[0], {name: found | other[1][name] for name, found in one[1].items()}
