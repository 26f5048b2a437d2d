"""mlxtend's ``frequent_patterns`` interface on rulekit's miner.

``docs/mlxtend.md`` lists the deliberate differences. The signatures are mlxtend's, with no room for
a limit on results: to raise it, assign to this module's ``max_results``.
"""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rulekit.baskets.baskets import from_lists
from rulekit.baskets.one_hot import is_one_hot
from rulekit.core.errors import RulekitError, check_choice, listed
from rulekit.core.id_lists import list_numbers, sorted_within
from rulekit.core.limits import MAX_RESULTS
from rulekit.core.ragged import Ragged, firsts
from rulekit.mining.itemsets import frequent_itemsets
from rulekit.mining.running import Budget
from rulekit.mining.splits import Limits, Splits, split_itemsets
from rulekit.rules.mlxtend_frames import (
    METRICS,
    Supports,
    as_itemset,
    frozensets,
    metric_values,
    shared_frozensets,
)

__all__ = ["apriori", "association_rules", "fpgrowth", "fpmax", "hmine"]

max_results = MAX_RESULTS

_ALL_METRICS = list(METRICS)
# Supports are rounded shares: 4/6 over 5/6 comes to just under 0.8, and must still meet it.
_ROUNDING = 1e-14
_OWN = "rulekit.frequent_itemsets() takes lists of items, and any table."
_NULLS = "Fill it in, or give fpgrowth or fpmax null_values=True."


def apriori(
    df: pd.DataFrame,
    min_support: float = 0.5,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
    low_memory: bool = False,
    n_jobs: int = 1,
) -> pd.DataFrame:
    """Find the frequent itemsets of a one-hot frame.

    Parameters
    ----------
    df : DataFrame
        A row for each basket and a column for each item, of booleans or 0 and 1. It may be sparse.
    min_support : float, default 0.5
        The least share of the rows that must hold an itemset, above 0 and up to 1.
    use_colnames : bool, default False
        Name items by their columns, not by the columns' positions.
    max_len : int, optional
        The most items in an itemset.
    verbose, low_memory, n_jobs
        Accepted for mlxtend's scripts. They have no effect.

    Returns
    -------
    DataFrame
        The columns ``support`` and ``itemsets`` (frozensets), with the shortest itemsets first.

    Examples
    --------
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
    """Find the frequent itemsets of a one-hot frame, which may have gaps.

    Parameters
    ----------
    df, min_support, use_colnames, max_len, verbose
        As in :func:`apriori`.
    null_values : bool, default False
        Allow NaN for an item that is not known. mlxtend then does the work.

    Returns
    -------
    DataFrame
        As from :func:`apriori`.

    Examples
    --------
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
    """Find the frequent itemsets that are part of no larger one.

    Parameters
    ----------
    df, min_support, use_colnames, max_len, verbose
        As in :func:`apriori`.
    null_values : bool, default False
        Allow NaN for an item that is not known. mlxtend then does the work.

    Returns
    -------
    DataFrame
        As from :func:`apriori`.

    Examples
    --------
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
    """Find the frequent itemsets of a one-hot frame, under another of mlxtend's names.

    Parameters
    ----------
    df, min_support, use_colnames, max_len, verbose
        As in :func:`apriori`.

    Returns
    -------
    DataFrame
        As from :func:`apriori`.

    Examples
    --------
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
    """Make the rules within frequent itemsets.

    Parameters
    ----------
    df : DataFrame
        The columns ``support`` and ``itemsets``, as from :func:`apriori` or its CSV file.
    num_itemsets : int, default 1
        The number of baskets. It matters only with ``null_values``.
    df_orig : DataFrame, optional
        The one-hot frame. It matters only with ``null_values``.
    null_values : bool, default False
        Allow for NaN in ``df_orig``. mlxtend then does the work.
    metric : str, default "confidence"
        What ``min_threshold`` applies to: any of the result's metrics.
    min_threshold : float, default 0.8
        The least value of ``metric``.
    support_only : bool, default False
        Judge rules by support and leave the other metrics NaN, for when subsets are not in ``df``.
    return_metrics : list of str
        The metrics to return; by default all twelve.

    Returns
    -------
    DataFrame
        The columns ``antecedents`` and ``consequents`` (frozensets), and then the metrics.

    Examples
    --------
    >>> itemsets = apriori(pd.DataFrame({"jam": [True, False], "tea": [True, True]}), 0.5, True)
    >>> association_rules(itemsets, return_metrics=["confidence"]).to_numpy().tolist()
    [[frozenset({'jam'}), frozenset({'tea'}), 1.0]]
    """
    if not isinstance(num_itemsets, Real | None):  # in older mlxtend, the metric came second
        raise RulekitError(f"num_itemsets must be a number, not {num_itemsets!r}. Use metric=.")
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
    return _rules_frame(columns)


def _rules_frame(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    frame = pd.DataFrame(columns, copy=False)
    return frame if len(frame) else frame.astype(object)  # as in mlxtend


class _MissingSubsetError(RulekitError, KeyError):
    """Scripts written for mlxtend catch a ``KeyError`` here."""


def _mlxtend() -> Any:
    from mlxtend import frequent_patterns

    return frequent_patterns


def _itemsets(
    df: pd.DataFrame, min_support: float, use_colnames: bool, max_len: int | None, kind: str
) -> pd.DataFrame:
    # The errors about values begin as mlxtend's do, since scripts match them.
    if not (isinstance(min_support, Real) and 0 < float(min_support) <= 1):
        raise RulekitError(
            "`min_support` must be a positive number within the interval `(0, 1]`. "
            f"Got {min_support}."
        )
    if not isinstance(df, pd.DataFrame):
        raise RulekitError(f"Expected a one-hot DataFrame, not a {type(df).__name__}. {_OWN}")
    if not is_one_hot(df):
        name, value = _first_offence(df)
        remedy = _NULLS if pd.isna(value) is True else _OWN
        raise RulekitError(
            "The allowed values for a DataFrame are True, False, 0, 1. "
            f"Found value {value!r} in the column {name!r}. {remedy}"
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


def _first_offence(df: pd.DataFrame) -> tuple[Any, Any]:
    """Return the first column that is not one-hot, and its first value that is not 0 or 1."""
    at = next((at for at in range(df.shape[1]) if not is_one_hot(df.iloc[:, [at]])), 0)
    cells = df.iloc[:, at].to_numpy(object).tolist()
    odd = (cell for cell in cells if not (isinstance(cell, Real | np.bool_) and cell in (0, 1)))
    return df.columns.tolist()[at], next(odd, cells[0])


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
        raise RulekitError(
            f"The frame needs the columns 'support' and 'itemsets', but has {listed(df.columns)}."
        )
    if not len(df):
        raise RulekitError("The frame of frequent itemsets is empty. Lower min_support.")
    objects = np.fromiter(map(as_itemset, df["itemsets"].tolist()), object, len(df))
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
    return _rules_frame(columns)
