"""The rule set: rules from any source in one columnar table."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError
from rulekit.core.files import PathLike
from rulekit.export.json_files import Document, write_document
from rulekit.export.json_rules import decode_rules, encode_rules
from rulekit.export.pmml import write_pmml
from rulekit.export.spreadsheets import WRITERS, check_excel_size, suffix_of, write_table
from rulekit.rules.base import ASSOCIATION, SOURCES, TREE, BaseRules
from rulekit.rules.identity import merge
from rulekit.rules.marking import mark_rows
from rulekit.rules.matching import matching_rows, unpack
from rulekit.rules.measures import Measures
from rulekit.rules.mlxtend_frames import from_mlxtend, to_mlxtend
from rulekit.rules.recounting import grouped, recount
from rulekit.rules.weakening import find_weakened

__all__ = ["ASSOCIATION", "SOURCES", "SUFFIXES", "TREE", "RuleSet", "read_rules"]

SUFFIXES = (*WRITERS, ".json", ".pmml", ".sql", ".xml")


class RuleSet(BaseRules):
    """IF-THEN rules, each with four counts.

    >>> import rulekit as rk
    >>> rules = rk.association_rules([["tea", "jam"], ["tea"], []], min_count=1, min_confidence=0)
    >>> rules.rank("confidence").to_frame()[["antecedent", "consequent", "confidence", "lift"]]
      antecedent consequent  confidence  lift
    0        jam        tea         1.0   1.5
    1        tea        jam         0.5   1.5
    """

    def covers(self, data: Any, *, basket: Hashable = None, item: Hashable = None) -> np.ndarray:
        """Tell which raw rows meet each antecedent, as a boolean array, rows x rules.

        With ``basket`` and ``item``, the rows are a long table's baskets, as they first appear.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.covers([["tea"], ["jam", "tea"]]).tolist()
        [[False, True], [True, True]]
        """
        data = grouped(self.vocabulary, data, basket, item)
        return unpack(*matching_rows(self.vocabulary, self.antecedents, data)).T

    def evaluate(
        self, data: Any, weights: Any = None, *, basket: Hashable = None, item: Hashable = None
    ) -> "RuleSet":
        """Return the same rules, counted on other data. Their SQL then fits its spellings too.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.evaluate([["tea"], ["tea"], ["jam", "tea"]]).n_antecedent.tolist()
        [1, 3]
        """
        rows = grouped(self.vocabulary, data, basket, item, weights)
        return recount(self, rows, weights if rows is data else None)

    def apply(self, data: Any, *, basket: Hashable = None, item: Hashable = None) -> pd.DataFrame:
        """Return the rows, each with the rules that match and the most confident one's prediction.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.apply([["jam"], ["tea"]])["prediction"].tolist()
        ['tea', 'jam']
        """
        return mark_rows(self, grouped(self.vocabulary, data, basket, item))

    def recheck(
        self, data: Any, *, alpha: float = 0.05, basket: Hashable = None, item: Hashable = None
    ) -> pd.DataFrame:
        """Count the rules on new data, and test each for a fall in confidence.

        ``alpha`` bounds the chance that noise alone marks any rule as weakened.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.recheck([["jam"]] * 99 + [["tea"], ["jam", "tea"]])["status"].tolist()
        ['weakened', 'not weakened']
        """
        return find_weakened(self, grouped(self.vocabulary, data, basket, item), alpha)

    def union(self, other: "RuleSet") -> "RuleSet":
        """Add rules counted on the same rows. One that is in both sets keeps both sources.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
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
        dialect : str, optional
            The engine, such as ``"postgres"``, ``"mysql"`` or ``"spark"``: any of SQLGlot's names.
            The default is standard SQL, which is not for MySQL, MariaDB, Spark or BigQuery.
        stored : {"typed", "text"}, optional
            How the database holds numbers and dates that were read from text. It is needed only
            where one expression cannot serve both.
        table, basket, item : str, optional
            For rules about baskets, a table with a line for each item, and its two columns.
            Without them, each item is a 0/1 or boolean column.

        Returns
        -------
        list of str
            An expression for each rule.

        Examples
        --------
        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.to_sql("sqlite")
        ['"jam" <> 0', '"tea" <> 0']
        """
        from rulekit.export.sql import Lines, where_expressions

        lines = Lines(table, basket, item)
        return where_expressions(self.vocabulary, self.antecedents, dialect, stored, lines)

    def save(self, path: PathLike, *inputs: PathLike | None) -> None:
        """Write the JSON that ``rulekit.load`` reads. Never replace ``origin`` or ``inputs``.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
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
        """Write .csv, .xlsx or .parquet (with any more ``measures``), .json, .pmml or .sql.

        The SQL is one CASE that names the first rule that a row meets; ``dialect`` and ``stored``
        are as in :meth:`to_sql`.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.write("rules.csv", measures="conviction")
        >>> pd.read_csv("rules.csv")["conviction"].tolist()
        [nan, 1.0]
        """
        suffix = suffix_of(path, SUFFIXES)
        inputs = (self.origin, *self.other_inputs, *inputs)
        if suffix != ".sql" and (dialect or stored):
            raise RulekitError("dialect= and stored= are for a .sql file. Leave them out.")
        if suffix == ".sql":
            from rulekit.export.sql import first_match_sql, write_sql

            cases = self.vocabulary, self.antecedents, self.texts(), None
            write_sql(first_match_sql(*cases, dialect, stored), dialect, path, *inputs)
        elif suffix == ".json":
            self.save(path, *inputs)
        elif suffix in WRITERS:
            if suffix == ".xlsx":
                check_excel_size(len(self))  # before the text of millions of rules is made
            write_table(self.to_frame(measures), path, *inputs)
        else:
            figures = {name: self.measure(name) for name in ("support", "confidence", "lift")}
            sides = self.antecedents, self.consequents
            write_pmml(self.vocabulary, sides, figures, self.n_rows, path, *inputs)

    @staticmethod
    def from_mlxtend(rules: pd.DataFrame, n_rows: int) -> "RuleSet":
        """Take over the frame from mlxtend's ``association_rules``, mined on ``n_rows`` baskets.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> RuleSet.from_mlxtend(rules.to_mlxtend(), n_rows=2).n_antecedent.tolist()
        [1, 2]
        """
        return RuleSet(**vars(from_mlxtend(rules, n_rows)))

    def to_mlxtend(self) -> pd.DataFrame:
        """Return the frame that mlxtend's ``association_rules`` would.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.to_mlxtend()["antecedents"].tolist()
        [frozenset({'jam'}), frozenset({'tea'})]
        """
        return to_mlxtend(self)


def read_rules(document: Document) -> RuleSet:
    """Build the rule set that a saved file describes."""
    return RuleSet(**decode_rules(document, len(SOURCES)))
