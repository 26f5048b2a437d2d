"""Frequent itemsets, and the rules within them."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rulekit.baskets.options import ColumnNames
from rulekit.core.docstrings import documented
from rulekit.core.errors import check_choice
from rulekit.core.frames import BasketsLike
from rulekit.core.limits import MAX_RESULTS
from rulekit.core.markup import printable
from rulekit.core.notices import counted
from rulekit.core.ragged import Ragged
from rulekit.mining.constraints import KINDS, Query, checked_budget, checked_length, checked_limits
from rulekit.mining.database import Database, finished, why_nothing
from rulekit.mining.frequent import find_itemsets
from rulekit.mining.loading import RowWeights, load_database
from rulekit.mining.splits import rules_within
from rulekit.mining.tables import TableOptions
from rulekit.rules.ruleset import RuleSet
from rulekit.table.vocabulary import Vocabulary


@documented
@dataclass(frozen=True, eq=False, repr=False)
class Itemsets:
    """Sets of items, each with the number of rows that hold it.

    Attributes
    ----------
    counts : ndarray
        The rows that hold each itemset, or the sum of their weights.
    n_rows : float
        The same for all rows.
    kind : {"all", "closed", "maximal"}
        The kind that was asked for.
    reason : str or None
        Why there are no itemsets, if there are none.

    Examples
    --------
    >>> frequent_itemsets([["jam", "tea"], ["tea"]], min_count=1)
    3 frequent itemsets in 2 rows
          itemset  count  support
    0       {tea}      2    1.000
    1       {jam}      1    0.500
    2  {jam, tea}      1    0.500
    """

    sets: Ragged  # of ids into the vocabulary
    whole_counts: np.ndarray  # in the database's units
    database: Database
    kind: str = "all"
    reason: str | None = None  # why there are no itemsets, if there are none

    def __len__(self) -> int:
        return len(self.sets)

    def __iter__(self) -> Iterator[tuple[tuple[Any, ...], float]]:
        """Yield each itemset's items, as they were given, and its count.

        >>> dict(frequent_itemsets([["jam", "tea"], ["tea"]], min_count=1))
        {('tea',): 2, ('jam',): 1, ('jam', 'tea'): 1}
        """
        entry = self.vocabulary.entries.__getitem__
        sets = (tuple(map(entry, ids)) for ids in self.sets.tolist())
        return zip(sets, self.counts.tolist(), strict=True)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.database.vocabulary

    @property
    def counts(self) -> np.ndarray:
        return self.database.unscaled(self.whole_counts)

    @property
    def n_rows(self) -> float:
        return self.database.unscaled(self.database.total)

    def __getitem__(self, which: Any) -> "Itemsets":
        """Select by position, slice, list of positions or boolean mask."""
        positions = np.atleast_1d(np.arange(len(self))[which])
        positions = positions[np.sort(np.unique(positions, return_index=True)[1])]
        return replace(
            self, sets=self.sets.take(positions), whole_counts=self.whole_counts[positions]
        )

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each itemset.

        Returns
        -------
        DataFrame
            The columns ``itemset`` (an Arrow list of the items), ``count`` and ``support``.

        Examples
        --------
        >>> frequent_itemsets([["jam", "tea"]], min_count=1).to_frame()["itemset"].tolist()
        [['jam'], ['tea'], ['jam', 'tea']]
        """
        items = pa.DictionaryArray.from_arrays(self.sets.ids, _labels(self.vocabulary), safe=False)
        if len(items) < 2**31:
            lists = pa.ListArray.from_arrays(self.sets.offsets.astype(np.int32), items)
        else:
            lists = pa.LargeListArray.from_arrays(self.sets.offsets, items)
        columns = {
            "itemset": pd.arrays.ArrowExtensionArray(lists),
            "count": self.counts.copy(),
            "support": self.whole_counts / self.database.total,
        }
        return pd.DataFrame(columns, copy=False)

    def rules(
        self,
        min_confidence: float = 0,
        *,
        min_lift: float = 0,
        max_consequent: int | None = 1,
        max_results: int = MAX_RESULTS,
        n_jobs: int | None = None,
    ) -> RuleSet:
        """Return the rules whose two sides together are one of these itemsets.

        Sides that are not among the itemsets are counted on the data, so the counts are right for
        closed and maximal itemsets too.

        Parameters
        ----------
        min_confidence, min_lift : float, default 0
            The least confidence and lift of a rule.
        max_consequent : int or None, default 1
            The most items in a consequent, or ``None`` for no limit.
        {budget}

        Returns
        -------
        RuleSet
            The rules with their counts.

        Examples
        --------
        >>> maximal = frequent_itemsets([["jam", "tea"], ["tea"]], min_count=1, kind="maximal")
        >>> maximal.rules(min_confidence=1).texts()
        ['IF jam THEN tea']
        """
        limits = checked_limits(
            self.database, (1, None), (1, max_consequent), min_confidence, min_lift
        )
        budget = checked_budget(max_results, n_jobs)
        rules = rules_within(self.database, self.sets, self.whole_counts, limits, budget)
        return finished(rules, self.database, self.reason or "No rule meets these thresholds.")

    def __repr__(self) -> str:
        kind = "frequent" if self.kind == "all" else self.kind
        weighted = f"a total weight of {self.n_rows:,.10g}"
        size = weighted if self.database.squared else counted(self.n_rows, "row")
        headline = f"{counted(len(self), f'{kind} itemset')} in {size}"
        if not len(self):
            return f"{headline}. {self.reason}" if self.reason else headline
        shown = self[:10].to_frame()
        shown["itemset"] = [printable(f"{{{', '.join(map(str, s))}}}") for s in shown["itemset"]]
        return f"{headline}\n{shown.to_string(float_format='{:.3f}'.format)}"


def _labels(vocabulary: Vocabulary) -> pa.Array:
    """Keep numbers as numbers where Arrow has one type for them all, and else use the text."""
    if set(map(type, vocabulary.entries)) <= {int, float} and len(vocabulary):
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(vocabulary.entries)
    return pa.array([text.encode(errors="replace") for text in vocabulary.texts()], pa.string())


@documented
def frequent_itemsets(
    data: BasketsLike,
    min_support: float | None = None,
    *,
    min_count: float | None = None,
    max_length: int | None = None,
    kind: str = "all",
    layout: str | None = None,
    basket: ColumnNames = None,
    item: Hashable | None = None,
    weights: RowWeights = None,
    counts: RowWeights = None,
    discretizer: Any = None,
    max_results: int = MAX_RESULTS,
    n_jobs: int | None = None,
) -> Itemsets:
    """Find the itemsets that are in a share ``min_support`` of the rows, or in ``min_count`` rows.

    Parameters
    ----------
    {mined_data}
    min_support : float, optional
        The least share of the rows that must hold an itemset, above 0 and up to 1.
    min_count : float, optional
        The same threshold as a number of rows. Give only one of the two.
    max_length : int, optional
        The most items in an itemset. By default there is no limit.
    kind : {"all", "closed", "maximal"}, default "all"
        A closed itemset has no superset with the same count, and a maximal one has no frequent
        superset.
    {holding}
    discretizer : str, discretizer or dict, optional
        How to cut numeric columns: a method's name, a discretizer or ``{column: cuts}``. By default
        the intervals are of equal frequency.
    {budget}

    Returns
    -------
    Itemsets
        The itemsets with their counts. If there are none, its ``reason`` says why.

    Examples
    --------
    >>> baskets = [["jam", "tea"], ["jam", "tea", "milk"], ["tea"]]
    >>> frequent_itemsets(baskets, min_support=0.5, kind="closed").to_frame()["itemset"].tolist()
    [['tea'], ['jam', 'tea']]
    """
    check_choice("kind", kind, KINDS)
    longest, budget = checked_length("max_length", max_length), checked_budget(max_results, n_jobs)
    database = load_database(data, basket, item, TableOptions(discretizer), weights, counts, layout)
    least = database.least_count(min_support, min_count)
    sets, whole = find_itemsets(database, Query(least, longest, kind), budget)
    reason = why_nothing(database, least) or f"Every {kind} itemset is longer than max_length."
    return Itemsets(sets, whole, database, kind, None if len(sets) else reason)
