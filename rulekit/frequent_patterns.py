"""mlxtend's ``frequent_patterns`` interface on rulekit's miner.

``docs/mlxtend.md`` lists the deliberate differences. The signatures are mlxtend's, with no room for
a limit on results: to raise it, assign to this module's ``max_results``.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rulekit.baskets.baskets import from_lists
from rulekit.baskets.one_hot import is_one_hot
from rulekit.core.errors import RulekitError, check_choice, check_number
from rulekit.core.id_lists import list_numbers, sorted_within
from rulekit.core.limits import MAX_RESULTS
from rulekit.core.ragged import Ragged, firsts
from rulekit.mining.itemsets import frequent_itemsets
from rulekit.mining.running import Budget
from rulekit.mining.splits import Limits, Splits, split_itemsets
from rulekit.rules.mlxtend_frames import (
    METRICS,
    Supports,
    frozensets,
    metric_values,
    shared_frozensets,
)

__all__ = ["apriori", "association_rules", "fpgrowth", "fpmax", "hmine"]

max_results = MAX_RESULTS

_ALL_METRICS = list(METRICS)
# Supports are rounded shares: 4/6 over 5/6 comes to just under 0.8, and must still meet it.
_ROUNDING = 1e-14


def apriori(
    df: pd.DataFrame,
    min_support: float = 0.5,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
    low_memory: bool = False,
    n_jobs: int = 1,
) -> pd.DataFrame:
    """Find the frequent itemsets of a one-hot frame. The last three arguments have no effect.

    >>> frame = pd.DataFrame({"jam": [True, False], "tea": [True, True]})
    >>> apriori(frame, 0.6, use_colnames=True).to_dict("records")
    [{'support': 1.0, 'itemsets': frozenset({'tea'})}]
    """
    return _itemsets(df, min_support, use_colnames, max_len, "all")


def fpgrowth(
    df: pd.DataFrame,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> pd.DataFrame:
    """Do as :func:`apriori`. With ``null_values``, mlxtend does the work.

    >>> fpgrowth(pd.DataFrame({"jam": [True, False], "tea": [True, True]}))["support"].tolist()
    [0.5, 1.0, 0.5]
    """
    if null_values:
        return _mlxtend().fpgrowth(df, min_support, True, use_colnames, max_len, verbose)
    return _itemsets(df, min_support, use_colnames, max_len, "all")


def fpmax(
    df: pd.DataFrame,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> pd.DataFrame:
    """Find the maximal itemsets. With ``null_values``, mlxtend does the work.

    >>> fpmax(pd.DataFrame({"jam": [True, False], "tea": [True, True]}))["itemsets"].tolist()
    [frozenset({0, 1})]
    """
    if null_values:
        return _mlxtend().fpmax(df, min_support, True, use_colnames, max_len, verbose)
    return _itemsets(df, min_support, use_colnames, max_len, "maximal")


def hmine(
    df: pd.DataFrame,
    min_support: float = 0.5,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> pd.DataFrame:
    """Do as :func:`apriori`.

    >>> len(hmine(pd.DataFrame({"jam": [True, False], "tea": [True, True]})))
    3
    """
    return _itemsets(df, min_support, use_colnames, max_len, "all")


def association_rules(
    df: pd.DataFrame,
    num_itemsets: int | None = 1,
    df_orig: pd.DataFrame | None = None,
    null_values: bool = False,
    metric: str = "confidence",
    min_threshold: float = 0.8,
    support_only: bool = False,
    return_metrics: list = _ALL_METRICS,
) -> pd.DataFrame:
    """Make the rules within frequent itemsets whose ``metric`` is at least ``min_threshold``.

    >>> itemsets = apriori(pd.DataFrame({"jam": [True, False], "tea": [True, True]}), 0.5, True)
    >>> association_rules(itemsets, return_metrics=["confidence"]).to_numpy().tolist()
    [[frozenset({'jam'}), frozenset({'tea'}), 1.0]]
    """
    if null_values:
        settings = metric, min_threshold, support_only, return_metrics
        return _mlxtend().association_rules(df, num_itemsets, df_orig, True, *settings)
    metric = "support" if support_only else check_choice("metric", metric, METRICS)
    names = [check_choice("return_metrics", name, METRICS) for name in return_metrics]
    least = float(min_threshold)
    if np.isfinite(least):
        least -= _ROUNDING * max(abs(least), metric != "support")
    sets, items, supports, objects = _read_itemsets(df)
    limits = Limits(
        max_consequent=len(items),
        min_confidence=least - _ROUNDING if metric == "confidence" else 0.0,
        min_lift=least * (1 - _ROUNDING) if metric == "lift" else 0.0,
    )
    found = split_itemsets(sets, supports, limits, Budget(max_results))
    if support_only:
        return _with_support_only(found, items, supports, least, names)
    if min(found.antecedent.min(initial=0), found.consequent.min(initial=0)) < 0:
        raise _MissingSubsetError(
            "Some subsets of these itemsets are not in the frame, so their support is unknown. "
            "Pass all frequent itemsets, or support_only=True."
        )
    positions = found.antecedent, found.consequent, found.itemset
    kept = metric_values(metric, Supports(*(supports[p] for p in positions))) >= least
    shares = Supports(*(supports[p[kept]] for p in positions))
    columns = {
        "antecedents": objects[found.antecedent[kept]],
        "consequents": objects[found.consequent[kept]],
        **{name: metric_values(name, shares) for name in names},
    }
    return pd.DataFrame(columns, copy=False)


class _MissingSubsetError(RulekitError, KeyError):
    """Scripts written for mlxtend catch a ``KeyError`` here."""


def _mlxtend() -> Any:
    from mlxtend import frequent_patterns

    return frequent_patterns


def _itemsets(
    df: pd.DataFrame, min_support: float, use_colnames: bool, max_len: int | None, kind: str
) -> pd.DataFrame:
    check_number("min_support", min_support, 0, 1, above=True)
    if not isinstance(df, pd.DataFrame) or not is_one_hot(df):
        raise RulekitError(
            "The allowed values for a DataFrame are True, False, 0, 1. For NaN, pass "
            "null_values=True; for lists or tables, use rulekit.frequent_itemsets()."
        )
    numbered = df.copy(deep=False)
    numbered.columns = pd.RangeIndex(df.shape[1])
    found = frequent_itemsets(
        numbered, min_support, max_length=max_len or None, kind=kind, max_results=max_results
    )
    order = _by_length(found.sets)
    labels = df.columns.tolist() if use_colnames else range(df.shape[1])
    columns = {
        "support": found.counts[order] / len(df),
        "itemsets": frozensets(found.sets, labels)[order],
    }
    return pd.DataFrame(columns, copy=False)


def _by_length(sets: Ragged) -> np.ndarray:
    """Return the order of mlxtend's ``apriori``: by length, and then by columns."""
    lengths, runs = sets.lengths, [np.empty(0, np.int64)]
    ids = sets.ids.astype(np.min_scalar_type(sets.ids.max(initial=0)))  # small types sort by radix
    for length in np.flatnonzero(np.bincount(lengths)):
        positions = np.flatnonzero(lengths == length)
        starts = sets.offsets[positions]
        runs.append(positions[np.lexsort([ids[starts + k] for k in reversed(range(length))])])
    return np.concatenate(runs)


def _read_itemsets(df: pd.DataFrame) -> tuple[Ragged, list[Any], np.ndarray, np.ndarray]:
    """Return the distinct itemsets as ids, the items, the supports and the frozensets."""
    if not {"support", "itemsets"} <= set(df.columns):
        raise RulekitError("The frame needs the columns 'support' and 'itemsets'.")
    if not len(df):
        raise RulekitError("The frame of frequent itemsets is empty. Lower min_support.")
    objects = np.fromiter(map(frozenset, df["itemsets"].tolist()), object, len(df))
    baskets = from_lists(objects.tolist())
    sets = sorted_within(baskets.rows, len(baskets.items))
    distinct = firsts(list_numbers(sets))
    sets = sets if len(distinct) == len(sets) else sets.take(distinct)
    return sets, baskets.items, df["support"].to_numpy(np.float64)[distinct], objects[distinct]


def _with_support_only(
    found: Splits, items: list[Any], supports: np.ndarray, least: float, names: Sequence[str]
) -> pd.DataFrame:
    kept = np.flatnonzero(supports[found.itemset] >= least)
    columns = {
        "antecedents": shared_frozensets(found.antecedents.take(kept), items),
        "consequents": shared_frozensets(found.consequents.take(kept), items),
        **{name: np.full(len(kept), np.nan) for name in names},
        "support": supports[found.itemset[kept]],
    }
    return pd.DataFrame(columns, copy=False)
