"""Marking each row with the rules that match it, and a prediction."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulekit.baskets.baskets import Baskets
from rulekit.core.id_lists import unpack
from rulekit.core.limits import check_limit
from rulekit.core.notices import progress
from rulekit.core.partitions import Partitions
from rulekit.core.ragged import Ragged
from rulekit.core.threads import spans
from rulekit.rules.base import BaseRules
from rulekit.rules.matching import matching_rows
from rulekit.rules.text import side_text, text_column
from rulekit.table.columns import CategoricalColumn
from rulekit.table.vocabulary import Conditions, Items

MAX_MATCHES = 200_000_000
_CELLS_A_BLOCK = 2**23  # rows times rules


def mark_rows(model: Any, data: Any) -> pd.DataFrame:
    """Return the rows' own columns, and what a rule set or a tree says about each row.

    ``matches`` lists the positions of the matching rules. ``rule``, ``confidence`` and
    ``prediction`` come from the most confident of them, but a tree makes its own prediction.
    Among rules that were never counted, the first match decides.

    >>> from rulekit import association_rules
    >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
    >>> mark_rows(rules, [["jam"], ["jam", "tea"]])[["items", "matches", "prediction"]]
          items matches prediction
    0       jam       0        tea
    1  jam, tea    0; 1        NaN
    """
    parts = Partitions.of(data).map(_mark_part, model).gather()
    return parts[0] if len(parts) == 1 else pd.concat(parts)


def _mark_part(data: Any, model: Any) -> pd.DataFrame:
    rules: BaseRules = model if isinstance(model, BaseRules) else model.rules_
    rows: Any = rules.vocabulary.prepare(data)
    matches, best = _match(rules, rows)
    winners, codes = np.unique(best, return_inverse=True)
    deciding = rules[winners[winners >= 0]]
    codes -= len(winners) - len(deciding)  # -1 where no rule matches

    def spread(values: Any) -> Any:
        return pd.api.extensions.take(values, codes, allow_fill=True)

    marks = {
        "matches": text_column(matches),
        "rule": spread(text_column(pa.array(deciding.texts(), pa.large_string()))),
        "confidence": spread(deciding.measure("confidence")),
        "prediction": spread(_predictions(deciding)) if model is rules else model.predict(rows),
    }
    if not rules.consequents.lengths.any() and len(rules):
        del marks["prediction"]
    if rules.direction or not rules.n_rows:
        del marks["confidence"]
    if hasattr(model, "explain"):  # a rule list or a scorecard has its own way to decide
        own = {name: column.array for name, column in model.explain(rows).items()}
        marks = {"matches": marks["matches"], **own}
    frame = _basket_columns(rows) if isinstance(rows, Baskets) else rows.copy(deep=False)
    for name, values in marks.items():
        while name in frame.columns:  # the rows keep their own column of that name
            name = f"rulekit_{name}"
        frame[name] = values
    return frame


def _match(rules: BaseRules, rows: Any) -> tuple[pa.ChunkedArray, np.ndarray]:
    """List each row's matches as text, and find the most confident; -1 if there is none."""
    order = rules.order("confidence") if rules.n_rows else np.arange(len(rules))
    ranks = np.argsort(order)
    numbers = pa.array(np.arange(len(rules))).cast(pa.large_string())
    best, texts, total = np.full(len(rows), -1), [], 0
    for block in spans(len(rows), max(_CELLS_A_BLOCK // max(len(rules), 1), 64)):
        progress("Matching rules", block.start / len(rows))
        part = rows.take(np.arange(block.start, block.stop))
        bits, n_rows = matching_rows(rules.vocabulary, rules.antecedents, part)
        lists = _row_lists(bits, n_rows)
        total += len(lists.ids)
        check_limit(total, MAX_MATCHES, "or more matches", "Apply fewer rules, as with --top.")
        texts.append(_listed(lists, numbers, "; "))
        if isinstance(part, Baskets) and rules.consequents.lengths.all():
            # An item that is in the cart already is no prediction.
            items = Ragged.singles(rules.consequents.ids)
            held = matching_rows(rules.vocabulary, items, part)[0]
            in_cart = np.bitwise_or.reduceat(held, rules.consequents.offsets[:-1])
            lists = _row_lists(bits & ~in_cart, n_rows)
        matched = lists.lengths > 0
        first = np.minimum.reduceat(ranks[lists.ids], lists.offsets[:-1][matched])
        best[block][matched] = order[first]
    return pa.chunked_array(texts, pa.large_string()), best


def _row_lists(bits: np.ndarray, n_rows: int) -> Ragged:
    """For each row, list the bitsets that hold it."""
    covered = unpack(bits, n_rows).T
    return Ragged.from_lengths(covered.sum(axis=1), np.flatnonzero(covered) % (len(bits) or 1))


def _listed(lists: Ragged, labels: pa.Array, separator: str) -> pa.Array:
    members = pa.LargeListArray.from_arrays(lists.offsets, labels.take(lists.ids))
    return pc.binary_join(members, pa.scalar(separator, pa.large_string()))


def _predictions(rules: BaseRules) -> Any:
    """Give the class itself where all rules predict a class of one column, and else their text."""
    if rules.direction and rules.n_rows:
        return rules.measure("mean")
    vocabulary, sides = rules.vocabulary, rules.consequents
    if isinstance(vocabulary, Conditions) and len(rules) and (sides.lengths == 1).all():
        ids, positions = np.unique(sides.ids, return_inverse=True)
        outcomes = [vocabulary.entries[i] for i in ids.tolist()]
        column = outcomes[0].column
        if isinstance(column, CategoricalColumn) and all(
            c.name == column.name and len(c.codes) == 1 and not c.missing for c in outcomes
        ):
            labels = [min(c.values) for c in outcomes]
            if not all(isinstance(label, str) for label in labels):
                return pd.array(labels).take(positions)  # nullable, so that 1 stays 1 beside a gap
            return text_column(pa.array(labels, pa.large_string()).take(positions))
    if isinstance(vocabulary, Items) and (sides.lengths == 1).all():  # with no need of quotes
        items = [str(vocabulary.entries[i]) for i in sides.ids.tolist()]
        return text_column(pa.array(items, pa.large_string()))
    return text_column(side_text(vocabulary, sides, rules.direction))


def _basket_columns(baskets: Baskets) -> pd.DataFrame:
    items = pa.array(map(str, baskets.items), pa.large_string())
    keys = np.arange(len(baskets)) if baskets.keys is None else baskets.keys
    return pd.DataFrame({"basket": keys, "items": text_column(_listed(baskets.rows, items, ", "))})
