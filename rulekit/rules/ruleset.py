"""The rule set: rules from any source in one columnar table."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from rulekit.core.docstrings import documented
from rulekit.core.errors import RulekitError
from rulekit.core.files import PathLike, atomic_write, suffix_of
from rulekit.core.frames import BasketsLike, Labels, TableLike, Weights
from rulekit.export.json_files import Document, write_document
from rulekit.export.json_rules import decode_rules, encode_rules
from rulekit.export.pmml import write_pmml
from rulekit.export.spreadsheets import WRITERS, check_excel_size, write_table
from rulekit.rules.base import ASSOCIATION, OWN, SOURCES, TREE, BaseRules
from rulekit.rules.identity import merge
from rulekit.rules.marking import mark_rows
from rulekit.rules.matching import covered_rows
from rulekit.rules.measures import MeasureLike, Measures
from rulekit.rules.mlxtend_frames import from_mlxtend, to_mlxtend
from rulekit.rules.recommending import recommend
from rulekit.rules.recounting import grouped, recount
from rulekit.rules.sklearn_trees import read_leaves
from rulekit.rules.together import together
from rulekit.rules.weakening import find_weakened
from rulekit.table.vocabulary import Conditions

__all__ = ["ASSOCIATION", "OWN", "SOURCES", "SUFFIXES", "TREE", "RuleSet", "read_rules"]

SUFFIXES = (*WRITERS, ".json", ".pmml", ".sql", ".txt", ".xml")


@documented
class RuleSet(BaseRules):
    """IF-THEN rules, each with four counts.

    >>> import rulekit as rk
    >>> rules = rk.association_rules([["tea", "jam"], ["tea"], []], min_count=1, min_confidence=0)
    >>> rules.rank("confidence").to_frame()[["antecedent", "consequent", "confidence", "lift"]]
      antecedent consequent  confidence  lift
    0        jam        tea         1.0   1.5
    1        tea        jam         0.5   1.5
    """

    def covers(
        self, data: BasketsLike, *, basket: Hashable = None, item: Hashable = None
    ) -> np.ndarray:
        """Tell which rows meet each rule's antecedent.

        Parameters
        ----------
        {rows}
        {long_table}

        Returns
        -------
        numpy.ndarray
            Booleans, rows x rules. A long table's baskets are in the order of their first lines.

        {rules_example}
        >>> rules.covers([["tea"], ["jam", "tea"]]).tolist()
        [[False, True], [True, True]]
        """
        rows = grouped(self.vocabulary, data, basket, item, in_order=True)
        return covered_rows(self.vocabulary, self.antecedents, rows)

    def evaluate(
        self,
        data: BasketsLike,
        weights: Weights = None,
        *,
        counts: Weights = None,
        basket: Hashable = None,
        item: Hashable = None,
    ) -> Self:
        """Count the same rules on other data. Rows with no outcome are left out.

        Parameters
        ----------
        {rows}
        weights : str or array-like, optional
            How much each row matters, or the column that says so. Weights add no evidence:
            tests and intervals use the effective number of rows.
        counts : str or array-like, optional
            How many rows each row stands for. Unlike weights, these count as evidence.
        {long_table}

        Returns
        -------
        RuleSet
            The rules with their new counts, and without extra columns.

        {rules_example}
        >>> rules.evaluate([["tea"], ["tea"], ["jam", "tea"]]).n_antecedent.tolist()
        [1, 3]
        """
        return recount(self, *self._weighed(data, weights, counts, basket, item))

    def _weighed(
        self, data: Any, weights: Weights, counts: Weights, basket: Hashable, item: Hashable
    ) -> tuple[Any, Weights, bool]:
        """Return the rows, any weights that they do not carry, and whether those are counts."""
        if weights is not None and counts is not None:
            raise RulekitError("Give weights= or counts=, but not both.")
        given = weights if counts is None else counts
        rows = grouped(self.vocabulary, data, basket, item, given)
        return rows, given if rows is data else None, counts is not None

    def together(
        self,
        data: BasketsLike,
        *,
        weights: Weights = None,
        counts: Weights = None,
        benefit: float | str | None = None,
        cost: float | str | None = None,
        basket: Hashable = None,
        item: Hashable = None,
    ) -> pd.DataFrame:
        """Score the rules as one policy, in which a row belongs to the first rule that covers it.

        Parameters
        ----------
        {rows}
        weights, counts : str or array-like, optional
            As for :meth:`evaluate`.
        benefit : float or str, optional
            What a case is worth, or one unit of an amount; or the column that says so.
        cost : float or str, optional
            What acting on a row costs, or the column that says so. The default is 0.
        {long_table}

        Returns
        -------
        pandas.DataFrame
            A row for each rule, in order. The ``added_*`` columns are about the rows that no rule
            above covers, and the ``cumulative_*`` columns about the list so far. Both run
            separately for each consequent. Rows with no outcome are left out.

        Examples
        --------
        >>> from rulekit import association_rules
        >>> carts = [["jam", "ham", "tea"], ["ham", "tea"], ["ham"], []]
        >>> rules = association_rules(carts, min_count=1, consequent="tea", max_length=1)
        >>> rules.rank("lift").together(carts)[["antecedent", "added_rows", "cumulative_recall"]]
          antecedent  added_rows  cumulative_recall
        0        jam           1                0.5
        1        ham           2                1.0
        """
        rows, weights, _ = self._weighed(data, weights, counts, basket, item)
        return together(self, rows, weights, benefit, cost)

    def apply(
        self, data: BasketsLike, *, basket: Hashable = None, item: Hashable = None
    ) -> pd.DataFrame:
        """Mark each row with the rules that match it, and a prediction.

        Parameters
        ----------
        {rows}
        {long_table}

        Returns
        -------
        pandas.DataFrame
            The rows, with ``matches`` (the positions of the rules), and the ``rule``,
            ``confidence`` and ``prediction`` of the most confident match. For an amount, the
            prediction is the most extreme mean. An item that is in the cart is never predicted.

        {rules_example}
        >>> rules.apply([["jam"], ["tea"]])["prediction"].tolist()
        ['tea', 'jam']
        """
        return mark_rows(self, grouped(self.vocabulary, data, basket, item, in_order=True))

    def recommend(
        self,
        carts: BasketsLike,
        n: int = 5,
        *,
        by: MeasureLike | None = None,
        basket: Hashable = None,
        item: Hashable = None,
    ) -> pd.DataFrame:
        """Find the best few items to add to each cart.

        Parameters
        ----------
        carts : baskets or Dask frame
            What each customer has so far, in any form that ``as_baskets`` takes.
        n : int, default 5
            The most items for a cart. It gets fewer if the rules that match offer fewer.
        by : str or callable, optional
            Rank an item by the best of its matching rules on this measure or extra column. By
            default, all its matching rules together say how likely the item is to be bought.
        {long_table}

        Returns
        -------
        pandas.DataFrame
            A row for each recommendation: ``basket`` (the cart's position), ``rank`` (from 1),
            ``item``, which the cart does not hold, and the ``rule`` that is its best reason.

        {rules_example}
        >>> rules.recommend([["tea", "jam"], ["tea"]])
           basket  rank item             rule
        0       1     1  jam  IF tea THEN jam
        """
        return recommend(self, grouped(self.vocabulary, carts, basket, item, in_order=True), n, by)

    def recheck(
        self,
        data: BasketsLike,
        *,
        alpha: float = 0.05,
        weights: Weights = None,
        counts: Weights = None,
        basket: Hashable = None,
        item: Hashable = None,
    ) -> pd.DataFrame:
        """Count the rules on new data, and test which have lost ground against its base rate.

        Parameters
        ----------
        {rows}
        alpha : float, default 0.05
            A bound on the chance that noise alone marks any rule as weakened.
        weights, counts : str or array-like, optional
            As for :meth:`evaluate`. Weigh the new rows in the way that the old ones were.
        {long_table}

        Returns
        -------
        pandas.DataFrame
            A row for each rule: its old and new confidence, lift and base rate (for an amount,
            the means), whether the base rate moved, a ``p_value`` and a ``status``.

        Examples
        --------
        >>> from rulekit import association_rules
        >>> before = [["jam", "tea"]] * 50 + [["tea"], [], []] * 50
        >>> rules = association_rules(before, 0.1, consequent="tea")
        >>> rules.recheck([["jam", "tea"], ["jam"], ["tea"], []] * 50)["status"].tolist()
        ['weakened']
        """
        return find_weakened(self, alpha, *self._weighed(data, weights, counts, basket, item))

    def union(self, other: "RuleSet") -> Self:
        """Add the rules of another set.

        Parameters
        ----------
        other : RuleSet
            Rules that were counted on the same rows.

        Returns
        -------
        RuleSet
            Each rule once, with all its sources, and without extra columns.

        {rules_example}
        >>> len(rules[0].union(rules))
        2
        """
        return merge(self, other)

    def to_sql(
        self,
        dialect: str | None = None,
        *,
        stored: str | None = None,
        table: str | None = None,
        basket: Hashable = None,
        item: Hashable = None,
    ) -> list[str]:
        """Write each antecedent as a WHERE expression.

        Parameters
        ----------
        {sql}
        table, basket, item : str, optional
            For rules about baskets, a table with a line for each item, and its two columns.
            Without them, each item is a 0/1 or boolean column.

        Returns
        -------
        list of str
            An expression for each rule.

        {rules_example}
        >>> rules.to_sql("sqlite")
        ['"jam" <> 0', '"tea" <> 0']
        """
        from rulekit.export.sql import Lines, where_expressions

        lines = Lines(table, basket, item)
        return where_expressions(self.vocabulary, self.antecedents, dialect, stored, lines)

    def save(self, path: PathLike, *inputs: PathLike | None) -> None:
        """Write the JSON that ``rulekit.load`` reads. It holds only the values that rules need.

        Parameters
        ----------
        path : str or path
            The file to write.
        *inputs : str or path
            Files that must not be replaced, besides those that the rules were counted on.

        {rules_example}
        >>> rules.save("rules.json")
        """
        parts = encode_rules(**vars(self))
        write_document("rules", parts, path, self.origin, *self.other_inputs, *inputs)

    def write(
        self,
        path: PathLike,
        *inputs: PathLike | None,
        measures: Measures = (),
        dialect: str | None = None,
        stored: str | None = None,
    ) -> None:
        """Write the rules in the format that the file's name asks for.

        Parameters
        ----------
        path : str or path
            A name that ends in .csv, .xlsx, .parquet, .json, .pmml, .sql or .txt. The SQL is one
            CASE that names the first rule that a row meets. The text has a rule on each line.
        *inputs : str or path
            Files that must not be replaced, besides those that the rules were counted on.
        measures : str, callable, or a list or dict of them, optional
            More columns for a table, as in :meth:`to_frame`.
        dialect, stored : str, optional
            For SQL, as in :meth:`to_sql`.

        {rules_example}
        >>> rules.write("rules.csv", measures="conviction")
        >>> pd.read_csv("rules.csv")["conviction"].tolist()
        [nan, 1.0]
        """
        suffix = suffix_of(path, SUFFIXES)
        inputs = (self.origin, *self.other_inputs, *inputs)
        if suffix != ".sql" and (dialect or stored):
            raise RulekitError("dialect= and stored= are for a .sql file. Leave them out.")
        if measures and suffix not in WRITERS:
            raise RulekitError("measures= is for a .csv, .xlsx or .parquet file. Leave it out.")
        if suffix == ".txt":
            with atomic_write(path, *inputs) as scratch:
                scratch.write_text("\n".join([*self.texts(), ""]), "utf-8", "replace", "\n")
        elif suffix == ".sql":
            from rulekit.export.sql import first_match_sql, write_sql

            cases = self.vocabulary, self.antecedents, self.texts(), None
            write_sql(first_match_sql(*cases, dialect, stored), path, *inputs)
        elif suffix == ".json":
            self.save(path, *inputs)
        elif suffix in WRITERS:
            if suffix == ".xlsx":
                check_excel_size(len(self))  # before the text of millions of rules is made
            write_table(self.to_frame(measures), path, *inputs)
        else:
            self._need_cases("PMML")
            figures = {name: self.measure(name) for name in ("support", "confidence", "lift")}
            sides = self.antecedents, self.consequents
            write_pmml(self.vocabulary, sides, figures, self.n_rows, path, *inputs)

    @staticmethod
    def from_mlxtend(rules: pd.DataFrame, n_rows: int) -> "RuleSet":
        """Take over rules that mlxtend found.

        Parameters
        ----------
        rules : pandas.DataFrame
            What mlxtend's ``association_rules`` returned.
        n_rows : int
            The number of baskets that were mined.

        Returns
        -------
        RuleSet

        {rules_example}
        >>> RuleSet.from_mlxtend(rules.to_mlxtend(), n_rows=2).n_antecedent.tolist()
        [1, 2]
        """
        return RuleSet(**vars(from_mlxtend(rules, n_rows)))

    @staticmethod
    def from_sklearn(tree: Any, X: TableLike, y: Labels) -> "RuleSet":
        """Take over the leaves of a scikit-learn tree, and count them on the data.

        Parameters
        ----------
        tree : DecisionTreeClassifier or DecisionTreeRegressor
            A fitted tree. A regression tree gives rules for a high amount.
        X : table or 2-D array
            Rows with the tree's columns. An array's columns are named x0, x1 and so on.
        y : array-like or str
            The outcome of each row, or the name of its column in ``X``.

        Returns
        -------
        RuleSet
            A rule for each leaf, from left to right, that selects that leaf's rows of ``X``.

        Examples
        --------
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> X, y = pd.DataFrame({"age": [20, 30, 40]}), ["no", "no", "yes"]
        >>> RuleSet.from_sklearn(DecisionTreeClassifier().fit(X, y), X, y).texts()
        ['IF age <= 35 THEN y = no', 'IF age > 35 THEN y = yes']
        """
        ifs, thens, table = read_leaves(tree, X, y)
        rules = RuleSet.uncounted(Conditions, ifs, thens, TREE)
        direction = 0 if hasattr(tree, "classes_") else 1
        return replace(rules, direction=direction, has_target=True).evaluate(table)

    def to_mlxtend(self) -> pd.DataFrame:
        """Give the rules in mlxtend's form. A table's conditions become their text.

        Returns
        -------
        pandas.DataFrame
            The columns that mlxtend's ``association_rules`` returns.

        {rules_example}
        >>> rules.to_mlxtend()["antecedents"].tolist()
        [frozenset({'jam'}), frozenset({'tea'})]
        """
        self._need_cases("mlxtend's frame")
        return to_mlxtend(self)

    def _need_cases(self, form: str) -> None:
        if self.direction:
            raise RulekitError(
                f"{form} needs counts of cases, and these rules are about an amount. Use "
                "to_frame(), or write JSON or a table."
            )


def read_rules(document: Document) -> RuleSet:
    """Build the rule set that a saved file describes."""
    return RuleSet(**decode_rules(document, len(SOURCES)))
