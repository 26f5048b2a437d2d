"""Fitted rule models: a decision list, and a table of points."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape

import numpy as np
import pandas as pd
from scipy.special import expit

from rulekit.core.files import PathLike
from rulekit.core.frames import TableLike
from rulekit.core.markup import for_notebook, printable
from rulekit.core.notices import counted
from rulekit.export.json_files import Document, read_numbers, require, write_document
from rulekit.export.json_rules import encode_rules
from rulekit.export.json_vocabulary import decode_column, encode_record
from rulekit.rules.ruleset import RuleSet, read_rules
from rulekit.table.columns import CategoricalColumn
from rulekit.table.vocabulary import Conditions

POINTS_TO_DOUBLE = 10  # so many points double the odds
LOG_ODDS_A_POINT = math.log(2) / POINTS_TO_DOUBLE


@dataclass(frozen=True, eq=False, repr=False)
class RuleModel(ABC):
    """Rules that predict a class together. :func:`rulekit.load` returns one of its two kinds."""

    rules_: RuleSet  # each counted on its own, on all the training rows
    target: CategoricalColumn

    @cached_property
    def classes_(self) -> np.ndarray:
        return pd.Series(self.target.categories).to_numpy()

    @abstractmethod
    def predict_proba(self, data: TableLike) -> np.ndarray:
        """Return the probability of each of ``classes_``: rows x classes."""

    def predict(self, data: TableLike) -> np.ndarray:
        """Return each row's likeliest class; the first of ``classes_`` in a tie."""
        return self.classes_[self.predict_proba(data).argmax(axis=1)]

    @abstractmethod
    def explain(self, data: TableLike) -> pd.DataFrame:
        """Return each row's prediction, the probability of each class, and the reason."""

    @abstractmethod
    def to_text(self) -> str:
        """Write the model as a heading and a line for each rule."""

    @abstractmethod
    def to_sql(self, dialect: str | None = None, *, stored: str | None = None) -> str:
        """Write a SQL expression that gives what :meth:`predict` gives."""

    @abstractmethod
    def save(self, path: PathLike) -> None:
        """Write the model as JSON, which :func:`rulekit.load` reads."""

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return for_notebook(f"<pre>{escape(self.to_text())}</pre>")

    @cached_property
    def _antecedents(self) -> list[str]:
        return self.rules_.side_texts()[0].to_pylist()

    def _explained(
        self, data: TableLike, groups: np.ndarray, probabilities: np.ndarray, **more: object
    ) -> pd.DataFrame:
        """Give each row what is said of its group."""
        chances = {f"P({label})": probabilities[:, k] for k, label in enumerate(self.classes_)}
        said = {"prediction": self.classes_[probabilities.argmax(axis=1)], **chances, **more}
        index = data.index if isinstance(data, pd.DataFrame) else range(len(groups))
        return pd.DataFrame(said).take(groups).set_axis(index)

    def _page(self, heading: str, figures: Sequence[Sequence[str]], texts: Sequence[str]) -> str:
        """Set the figures in columns before the rules, whose lengths vary too much to align."""
        aligned = [[cell.rjust(max(map(len, column))) for cell in column] for column in figures]
        lines = [heading, *map("  ".join, zip(*aligned, texts, strict=True))]
        return "\n".join(map(printable, filter(None, [*lines, self.rules_.reason])))

    def _write(self, kind: str, path: PathLike, **own: object) -> None:
        parts = {**encode_rules(**vars(self.rules_)), "target": encode_record(self.target), **own}
        write_document(kind, parts, path, self.rules_.origin)


@dataclass(frozen=True, eq=False, repr=False)
class DecisionList(RuleModel):
    """A fitted :class:`rulekit.RuleList`. The arrays have a last entry for the default."""

    probabilities: np.ndarray  # rules x classes
    sizes: np.ndarray  # the training rows that each rule decides

    def which_rule(self, data: TableLike) -> np.ndarray:
        """Return the position in ``rules_`` of the first rule that each row meets, or -1."""
        covered = self.rules_.covers(data)
        return np.column_stack([~covered.any(axis=1), covered]).argmax(axis=1) - 1

    def predict_proba(self, data: TableLike) -> np.ndarray:
        return self.probabilities[self.which_rule(data)]

    def explain(self, data: TableLike) -> pd.DataFrame:
        reasons = [*self._antecedents, "no rule matches"]
        return self._explained(data, self.which_rule(data), self.probabilities, reason=reasons)

    def to_text(self) -> str:
        name, labels = self.target.name, self._labels
        tests = [f"IF {text} THEN " for text in self._antecedents]
        steps = [
            *tests[:1],
            *(f"ELSE {test}" for test in tests[1:]),
            "ELSE " if tests else "ALWAYS ",
        ]
        # With two classes, a column that always follows the same one is easier to compare.
        two = len(self.classes_) == 2
        followed = int(self.sizes @ self.probabilities[:, -1] <= self.sizes.sum() / 2)
        shares = self.probabilities[:, followed] if two else self.probabilities.max(axis=1)
        figures = [
            ["rows", *(f"{size:,.0f}" for size in self.sizes)],
            [f"P({self.classes_[followed] if two else 'right'})", *map("{:.1%}".format, shares)],
        ]
        texts = [f"{step}{label}" for step, label in zip(steps, labels, strict=True)]
        heading = f"Rule list for {name}: {counted(len(self.rules_), 'rule')} and a default"
        return self._page(heading, figures, ["rule", *texts])

    def to_sql(self, dialect: str | None = None, *, stored: str | None = None) -> str:
        from rulekit.export.sql import first_match_sql

        rules, (*results, default) = self.rules_, self._labels
        return first_match_sql(
            rules.vocabulary, rules.antecedents, results, default, dialect, stored
        )

    def save(self, path: PathLike) -> None:
        self._write(
            "rule list", path, probabilities=self.probabilities.tolist(), sizes=self.sizes.tolist()
        )

    @property
    def _labels(self) -> list[object]:
        return [self.target.categories[k] for k in self.probabilities.argmax(axis=1)]


@dataclass(frozen=True, eq=False, repr=False)
class PointsTable(RuleModel):
    """A fitted :class:`rulekit.Scorecard`. A total above zero predicts the second class."""

    points_: np.ndarray  # a whole number for each rule
    base_points_: int

    def decision_function(self, data: TableLike) -> np.ndarray:
        """Add the base points and those of every rule that a row meets."""
        return self.base_points_ + self.rules_.covers(data) @ self.points_

    def predict_proba(self, data: TableLike) -> np.ndarray:
        return _chances(self.decision_function(data))

    def explain(self, data: TableLike) -> pd.DataFrame:
        covered = self.rules_.covers(data)
        always = np.column_stack([np.ones(len(covered), bool), covered])
        packed = np.ascontiguousarray(np.packbits(always, axis=1))
        keys = packed.view(f"V{packed.shape[1]}").ravel()
        _, firsts, positions = np.unique(keys, return_index=True, return_inverse=True)
        patterns, points = always[firsts], np.append(self.base_points_, self.points_)
        texts = ["base", *self._antecedents]
        terms = np.array([f"{text}: {n:+}" for n, text in zip(points, texts, strict=True)], object)
        totals, reasons = patterns @ points, ["; ".join(terms[pattern]) for pattern in patterns]
        return self._explained(data, positions, _chances(totals), points=totals, reason=reasons)

    def to_text(self) -> str:
        heading = (
            f"Scorecard for {self.target.name} = {self.classes_[1]}: a total of 0 is an even "
            f"chance; +{POINTS_TO_DOUBLE} doubles the odds"
        )
        sizes = (self.rules_.n_rows, *self.rules_.n_antecedent)
        figures = [
            ["points", *map("{:+}".format, (self.base_points_, *self.points_))],
            ["rows", *map("{:,.0f}".format, sizes)],
        ]
        return self._page(heading, figures, ["rule", "base", *self._antecedents])

    def to_sql(
        self, dialect: str | None = None, *, stored: str | None = None, points: bool = False
    ) -> str:
        """Write a SQL expression for each row's class, or with ``points`` for its total."""
        from rulekit.export.sql import points_sql

        sides = self.rules_.vocabulary, self.rules_.antecedents
        classes = None if points else self.target.categories
        return points_sql(
            *sides, self.points_.tolist(), self.base_points_, dialect, stored, classes=classes
        )

    def save(self, path: PathLike) -> None:
        self._write("scorecard", path, points=[self.base_points_, *self.points_.tolist()])


def read_decision_list(document: Document) -> DecisionList:
    """Undo :meth:`DecisionList.save`."""
    rules, target = _read_shared(document)
    shape = (len(rules) + 1, len(target.categories))
    probabilities = read_numbers(document, "probabilities", shape)
    require(np.allclose(probabilities.sum(axis=1), 1), "'probabilities' do not add up to 1")
    return DecisionList(rules, target, probabilities, read_numbers(document, "sizes", shape[:1]))


def read_points_table(document: Document) -> PointsTable:
    """Undo :meth:`PointsTable.save`."""
    rules, target = _read_shared(document)
    require(len(target.categories) == 2, "its target must have two classes")
    points = read_numbers(document, "points", (len(rules) + 1,), range(-(2**31), 2**31))
    return PointsTable(rules, target, points[1:], int(points[0]))


def _read_shared(document: Document) -> tuple[RuleSet, CategoricalColumn]:
    rules, target = read_rules(document), decode_column(document["target"])
    if not (isinstance(rules.vocabulary, Conditions) and isinstance(target, CategoricalColumn)):
        raise ValueError("it is not about the classes of a table")
    return rules, target


def _chances(totals: np.ndarray) -> np.ndarray:
    return expit(np.outer(totals, [-LOG_ODDS_A_POINT, LOG_ODDS_A_POINT]))
