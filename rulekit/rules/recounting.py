"""Counting rules on other data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rulekit.baskets.baskets import Baskets, as_baskets
from rulekit.core.errors import RulekitError, listed
from rulekit.core.frames import as_frame, as_weights, column_of, is_table
from rulekit.core.partitions import Partitions, check_in_memory, is_dask
from rulekit.core.ragged import Ragged, firsts
from rulekit.rules.base import AnyRules, BaseRules
from rulekit.rules.matching import sum_rows
from rulekit.rules.spellings import Seen, find_spellings, with_spellings
from rulekit.table.columns import CategoricalColumn, Column, NumericColumn
from rulekit.table.vocabulary import Conditions, Items, Vocabulary
from rulekit.text.cells import distinct_values, to_numbers


def grouped(
    vocabulary: Vocabulary,
    data: Any,
    basket: Any,
    item: Any,
    weights: Any = None,
    in_order: bool = False,
) -> Any:
    """Gather the lines of a long table into baskets. Other data passes through."""
    if basket is None and item is None:
        return data
    if not isinstance(vocabulary, Items):
        raise RulekitError("basket= and item= are for rules about baskets. Leave them out.")
    if not is_dask(data):
        return as_baskets(data, basket=basket, item=item, weights=weights)
    check_in_memory(data, weights=weights)
    from rulekit.baskets.parts import basket_partitions, in_line_order

    parts = basket_partitions(data, basket, item, carts=True)
    return in_line_order(parts) if in_order and len(parts) > 1 else parts


def origin_of(data: Any) -> str | None:
    """Return the file that a table or baskets were read from, if that is known."""
    if isinstance(data, pd.DataFrame) and isinstance(source := data.attrs.get("source"), str):
        return source
    return data.source if isinstance(data, Baskets) else None


def counted_rows(data: Any, rules: BaseRules, **given: Any) -> tuple[Any, dict[str, Any]]:
    """Return the rows of one partition that have an outcome, and numbers for each of them.

    These are the ``amounts`` and the ``weights``, and whatever else is ``given`` as the name of a
    column or as one number for each row. Those that do not apply are None.
    """
    if names := {option: name for option, name in given.items() if isinstance(name, str)}:
        if not is_table(data):
            raise RulekitError(f"These baskets have no column {listed(names.values())}.")
        data = as_frame(data)
        raws = {option: column_of(data, name) for option, name in names.items()}
        given |= {option: to_numbers(raw, None) for option, raw in raws.items()}
        if isinstance(rules.vocabulary, Items):
            data = data.drop(columns=[raw.name for raw in raws.values()])
    rows: Any = rules.vocabulary.prepare(data)
    weights = given.get("weights")
    if weights is None and isinstance(rows, Baskets):
        weights = rows.weights
    if "weights" in names and not np.any(weights):  # other partitions may have some weight
        weights = np.zeros(len(rows), np.int64)
    else:
        weights = as_weights(weights, len(rows))
    given |= {"weights": weights, "amounts": None}
    if (target := rules.target) is None:
        return rows, given
    raw = column_of(rows, target.name)
    if isinstance(target, NumericColumn):
        values = target.values(raw)
        known, given["amounts"] = ~np.isnan(values), values if rules.direction else None
        if rules.direction and np.isinf(values).any():
            raise RulekitError(f"{target.name!r} has infinite amounts. Leave those cells blank.")
    else:
        known = outcome_codes(target, raw) != target.missing_code
    if known.all():
        return rows, given
    return rows[known], {name: v if v is None else v[known] for name, v in given.items()}


def outcome_codes(column: CategoricalColumn, raw: pd.Series) -> np.ndarray:
    """Refuse an outcome whose classes are all spelt in another way: every rule would seem to fail.

    A single new label is no proof of that, as a few rows may all be of a class that no rule names.
    """
    codes = column.codes(raw)
    if (codes >= column.missing_code).all() and len(column.categories) > 1:
        unseen = distinct_values(raw[codes == column.unseen_code])[1].tolist()
        if len(unseen) > 1:
            raise RulekitError(
                f"The rules know {column.name!r} as {listed(column.categories)}, but the new data "
                f"has only {listed(unseen)}. Relabel that column to match."
            )
    return codes


def partitions(data: Any, weights: Any) -> Partitions:
    """Split the data, unless its weights cannot be split with it."""
    parts = Partitions.of(data)
    if len(parts) > 1 and weights is not None and not isinstance(weights, str):
        raise RulekitError("Name the column of weights, or have the data in memory: compute() it.")
    return parts


@dataclass(frozen=True, eq=False)
class Totals:
    """Sums over the rows of each rule's antecedent, consequent and both sides."""

    sums: dict[str, np.ndarray]  # each 3 x rules; of "rows", and of what else applies
    n_rows: Any
    square: float | None  # the sum of the squared weights
    has_negatives: bool
    seen: Seen

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            {name: sums + other.sums[name] for name, sums in self.sums.items()},
            self.n_rows + other.n_rows,
            None if self.square is None else self.square + (other.square or 0),
            self.has_negatives or other.has_negatives,
            {name: found | other.seen[name] for name, found in self.seen.items()},
        )


def totals(rules: BaseRules, data: Any, weights: Any = None, repeats: bool = False) -> Totals:
    """Add up the rules' rows. With ``repeats``, a weight stands for that many rows."""
    both = rules.antecedents.joined(rules.consequents)
    lists = Ragged.concat([rules.antecedents, rules.consequents, both])
    groups = lists.groups()
    distinct = lists.take(firsts(groups))
    found = partitions(data, weights).map(_total_part, rules, distinct, weights, repeats).sum()
    if weights is not None and not found.n_rows:
        raise RulekitError("All weights are zero. At least one weight must be above zero.")
    return replace(found, sums={k: v[groups].reshape(3, -1) for k, v in found.sums.items()})


def _total_part(data: Any, rules: BaseRules, lists: Ragged, given: Any, repeats: bool) -> Totals:
    rows, values = counted_rows(data, rules, weights=given)
    vocabulary, weights, amounts = rules.vocabulary, values["weights"], values["amounts"]
    terms = {"rows": weights}
    if weights is not None and not repeats:
        terms["squared weights"] = np.square(weights, dtype=np.float64)
    if amounts is not None:
        terms["amounts"] = amounts if weights is None else weights * amounts
        terms["squared amounts"] = terms["amounts"] * amounts
    sums = dict(zip(terms, sum_rows(vocabulary, lists, rows, list(terms.values())), strict=True))
    sums["rows"] = sums["rows"].astype(np.int64 if weights is None else weights.dtype)
    return Totals(
        sums,
        len(rows) if weights is None else weights.sum().item(),
        terms["squared weights"].sum().item() if "squared weights" in terms else None,
        amounts is not None and bool((amounts < 0).any()),
        find_spellings(rows, columns) if (columns := _used_columns(rules)) else {},
    )


def _used_columns(rules: BaseRules) -> list[Column]:
    if not isinstance(rules.vocabulary, Conditions):
        return []
    ids = np.flatnonzero(np.bincount(np.append(rules.antecedents.ids, rules.consequents.ids)))
    return list(dict.fromkeys(rules.vocabulary.entries[i].column for i in ids.tolist()))


def recount(rules: AnyRules, data: Any, weights: Any = None, repeats: bool = False) -> AnyRules:
    """Do the work of :meth:`RuleSet.evaluate`."""
    return with_totals(rules, totals(rules, data, weights, repeats), origin_of(data))


def with_totals(rules: AnyRules, found: Totals, origin: str | None = None) -> AnyRules:
    """Give the rules the counts that were found in the file ``origin``."""
    rows, vocabulary = found.sums["rows"], rules.vocabulary
    outcomes, squares = found.sums.get("amounts", rows), found.sums.get("squared weights")
    if isinstance(vocabulary, Conditions):
        vocabulary = with_spellings(vocabulary, _used_columns(rules), found.seen)
    return replace(
        rules,
        vocabulary=vocabulary,
        n_antecedent=rows[0],
        n_consequent=outcomes[1],
        n_both=outcomes[2],
        n_rows=found.n_rows,
        extras={},
        other_inputs=(*rules.other_inputs, origin),
        has_negatives=found.has_negatives,
        n_effective=found.n_rows**2 / found.square if found.square else None,
        squares=None if squares is None else squares.T,
    )
