"""Naive Bayes on the items that the trees and the miner use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.errors import check_number
from rulekit.core.frames import column_of
from rulekit.core.partitions import Partitions
from rulekit.table.columns import CategoricalColumn, Column
from rulekit.table.labelled import Labelled
from rulekit.trees.gain import frequency_tables


@dataclass(frozen=True, eq=False)
class Bayes:
    """A prior, and for each attribute a table of log P(item | class): codes x classes."""

    columns: list[Column]
    log_prior: np.ndarray
    log_tables: list[np.ndarray]

    def log_scores(self, table: Any) -> np.ndarray:
        """Return the log of the prior times every conditional probability: rows x classes."""
        return np.concatenate(Partitions.of(table).map(self._part_scores).gather())

    def _part_scores(self, frame: pd.DataFrame) -> np.ndarray:
        scores = np.tile(self.log_prior, (len(frame), 1))
        for codes, table in zip(self._codes(frame), self.log_tables, strict=True):
            scores += table.take(codes, axis=0)
        return scores

    def predict_proba(self, table: Any) -> np.ndarray:
        """Normalise the scores. A row that every class rules out gets the prior."""
        scores = self.log_scores(table)
        scores[np.isneginf(scores).all(axis=1)] = self.log_prior
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        return shares / shares.sum(axis=1, keepdims=True)

    def explain(self, row: pd.DataFrame, classes: Sequence[Any]) -> pd.DataFrame:
        """List the factors of one row's scores."""
        names, logs = ["prior"], [self.log_prior]
        for column, (code,), table in zip(
            self.columns, self._codes(row), self.log_tables, strict=True
        ):
            unseen = isinstance(column, CategoricalColumn) and code == column.unseen_code
            names.append(
                f"{column.name} is unseen" if unseen else str(column.condition([int(code)]))
            )
            logs.append(table[code])
        factors = np.vstack([np.exp([*logs, np.sum(logs, axis=0)]), self.predict_proba(row)])
        return pd.DataFrame(factors, [*names, "score", "probability"], classes)

    def _codes(self, frame: pd.DataFrame) -> Iterator[np.ndarray]:
        return (column.codes(column_of(frame, column.name)) for column in self.columns)


def fit_bayes(
    data: Labelled, columns: Sequence[Column], smoothing: float = 1.0, method: Any = None
) -> Bayes:
    """Count each attribute's items by class, adding ``smoothing`` to every count.

    An item that no training row has is no evidence: its factor is 1 for every class.
    """
    check_number("smoothing", smoothing)
    cut, tables = frequency_tables(data, columns, method)
    class_counts = tables[0].sum(axis=0) if tables else data.class_counts()
    log_tables = []
    with np.errstate(divide="ignore"):
        for table in tables:
            seen = table.any(axis=1, keepdims=True)
            totals = class_counts + smoothing * seen.sum()
            shares = (table + smoothing) / np.where(totals > 0, totals, 1)
            log_tables.append(np.where(seen, np.log(shares), 0.0))
        return Bayes(cut, np.log(class_counts / class_counts.sum()), log_tables)
