"""A table with a target, made ready for the pipeline."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import entr

from rulekit.analysis.copies import has_copies, without_copies
from rulekit.analysis.interactions import cut_within_groups
from rulekit.analysis.settings import Settings
from rulekit.analysis.study import Search
from rulekit.analysis.table_search import mine_classes
from rulekit.analysis.target import Target
from rulekit.core.errors import RulekitError
from rulekit.core.frames import as_frame, is_table
from rulekit.core.notices import notify, progress
from rulekit.core.partitions import Partitions, is_dask
from rulekit.core.ragged import Ragged
from rulekit.core.sampling import sample_positions
from rulekit.discretize.binning import cut_columns
from rulekit.interest import validation
from rulekit.interest.coverage import Coverage
from rulekit.interest.holdout import Split, split_rows
from rulekit.interest.sources import closest_overlap
from rulekit.models.overfitting import diagnose
from rulekit.rules.matching import count_rows
from rulekit.rules.ruleset import RuleSet
from rulekit.table.columns import CategoricalColumn, Column, NumericColumn
from rulekit.table.labelled import label_rows
from rulekit.table.parsed import parsed_once
from rulekit.table.target import Target as Classes
from rulekit.table.vocabulary import Conditions
from rulekit.trees.fit import fit_rows
from rulekit.trees.gain import column_gains
from rulekit.trees.settings import TreeSettings

# The default tree, kept shallow enough for its rules to be read.
_TREE = TreeSettings(max_depth=6)
_ROWS_FOR_DIAGNOSIS = 25_000
_GIVEAWAY = 0.8  # of the target's entropy, removed by one column
_ROWS_FOR_GIVEAWAY = 50


class TableStudy:
    """See :class:`rulekit.analysis.study.Study`."""

    def __init__(self, data: Any, settings: Settings) -> None:
        if settings.basket is not None or settings.item is not None or not _may_be_table(data):
            raise RulekitError(
                "A target is a column of a table, and this is not one. Read a file with "
                "read_table(); for baskets, leave the target out and name an item with positive."
            )
        table = data if is_dask(data) else as_frame(data)
        if not is_dask(table) and table.empty:
            raise RulekitError("The table is empty. It needs a header and some rows.")
        attrs = getattr(table, "attrs", {})
        self.source, self.notices = attrs.get("source"), list(attrs.get("notices", ()))
        self.settings = settings
        self.target = target = Target.of(
            table, settings.target, settings.target_bins, settings.categorical
        )

        table, self.sizes = target.classified(table)
        self.totals = self.sizes.sum(axis=0)
        if np.count_nonzero(self.totals) < 2:
            raise RulekitError("All rows fall in one bin of the target. Choose other target_bins.")
        self.wanted = self._classes_of_interest()

        self.roles = target.roles(
            table,
            ignore=settings.ignore,
            numeric=settings.numeric,
            categorical=settings.categorical,
        )
        if not is_dask(table):
            table = parsed_once(table, [*self.roles.columns, target.column])
        self.rows = Partitions.of(table)

    def _classes_of_interest(self) -> list[int]:
        if self.settings.positive is not None:
            return [self.target.code_of(self.settings.positive)]
        if len(self.totals) == 2:
            # In a tie the later class, which is "yes", 1 or True.
            return [int(self.totals[1] <= self.totals[0])]
        return np.argsort(self.totals, kind="stable").tolist()

    def split(self) -> Split:
        split = self._split(self.rows, self.sizes)
        columns = [self.target.column, *self.roles.columns]
        if not has_copies(split.sample, columns):
            return split
        rows = without_copies(self.rows, columns)
        sizes = np.array(rows.map(self.target.count).gather())[:, :-1]
        notify(
            f"{self.sizes.sum() - sizes.sum():,} rows are copies of others. Copies are no new "
            f"evidence, so rules were found and tested on the {sizes.sum():,} distinct rows. "
            "Their figures count all rows."
        )
        return self._split(rows, sizes)

    def _split(self, rows: Partitions, sizes: np.ndarray) -> Split:
        n_cases = int(np.sort(sizes.sum(axis=0)[self.wanted])[-2:][0])
        share = self.settings.holdout_share(int(sizes.sum()), n_cases)
        return split_rows(rows, self.target.codes, sizes, share, self.settings.seed)

    @property
    def _classes(self) -> Classes:
        return Classes(self.target.classes, np.array(self.target.classes.categories, object))

    def search(self, sample: pd.DataFrame, exploration: Partitions, shuffling: bool) -> Search:
        target, uncut = self.target, self.roles.columns
        y = target.codes(sample)
        columns = cut_columns(sample, uncut, self.settings.discretizer, y)
        if self.settings.discretizer is None:
            columns = cut_within_groups(sample, columns, y, shuffling)
        mined, thresholds = mine_classes(sample, columns, target, self.settings, shuffling)
        tree = fit_rows(
            label_rows(exploration.map(target.labelled), target.classes),
            uncut,
            self._classes,
            _TREE,
        ).tree()
        leaves = target.on_raw_values(tree.rules_)
        if leaves.n_rows != len(sample):
            leaves = leaves.evaluate(sample)
        return Search(mined.union(leaves), thresholds, tree, columns)

    def shuffled(self, sample: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
        name, shuffled = self.target.column.name, sample.copy(deep=False)
        shuffled[name] = sample[name].array.take(random.permutation(len(sample)))
        return shuffled

    def evidence(self, rules: RuleSet, sample: pd.DataFrame) -> np.ndarray:
        return validation.evidence(rules.counts)

    def p_values(self, rules: RuleSet, held: Partitions, candidates: np.ndarray) -> np.ndarray:
        return np.nan_to_num(rules.measure("fisher_p"), nan=1.0)

    def credit(self, rules: RuleSet, sample: pd.DataFrame) -> np.ndarray:
        return np.ones(len(rules))

    def groups(self, rules: RuleSet) -> list[np.ndarray]:
        ids = [rules.vocabulary.entries.index(self.target.conditions[k]) for k in self.wanted]
        return [np.flatnonzero(rules.consequents.ids == i) for i in ids]

    def extras(self, rules: RuleSet, coverage: Coverage) -> dict[str, np.ndarray]:
        return {"other_source_overlap": closest_overlap(coverage)}

    def describe(self, search: Search, split: Split) -> dict[str, Any]:
        progress("Cross-validating the tree")
        target, uncut, seed = self.target, self.roles.columns, self.settings.seed
        few = split.sample.take(sample_positions(len(split.sample), _ROWS_FOR_DIAGNOSIS, seed))
        conditions = target.conditions
        return {
            "target": target.column.name,
            "wanted": {conditions[k]: int(self.totals[k]) for k in self.wanted},
            "tree": search.tree and replace(search.tree, origin=self.source),
            "overfitting": diagnose(target.labelled(few), uncut, self._classes, _TREE, seed=seed),
            "columns": self._column_table(search.columns),
            "intervals": self._interval_table(search.columns),
            "giveaways": self._giveaways(few),
        }

    def _column_table(self, columns: list[Column]) -> pd.DataFrame:
        rows = [
            (column.name, "categorical", len(column.categories), None)
            if isinstance(column, CategoricalColumn)
            else (column.name, "date" if column.dates else "numeric", column.missing_code, None)
            for column in columns
        ]
        left_out = [(name, "left out", 0, why) for name, why in self.roles.left_out.items()]
        return pd.DataFrame([*rows, *left_out], columns=["column", "role", "n_values", "reason"])

    def _interval_table(self, columns: list[Column]) -> pd.DataFrame:
        """Count each class in each interval, on all rows."""
        cut = [column for column in columns if isinstance(column, NumericColumn) and column.cuts]
        intervals = [c.condition([code]) for c in cut for code in range(c.missing_code + 1)]
        classes = self.target.conditions
        pairs = np.argwhere(np.ones((len(intervals), len(classes)))) + [0, len(intervals)]
        counts = count_rows(
            Conditions([*intervals, *classes]), Ragged.from_padded(pairs), self.rows
        )
        frame = pd.DataFrame(counts.reshape(-1, len(classes)), columns=list(map(str, classes)))
        frame.insert(0, "n_rows", frame.sum(axis=1))
        frame.insert(0, "interval", list(map(str, intervals)))
        frame.insert(
            0, "column", pd.Series([interval.name for interval in intervals], dtype=object)
        )
        return frame[frame["n_rows"] > 0].reset_index(drop=True)

    def _giveaways(self, sample: pd.DataFrame) -> dict[Any, float]:
        if len(sample) < _ROWS_FOR_GIVEAWAY:
            return {}
        y, columns = self.target.codes(sample), self.roles.columns
        with np.errstate(all="ignore"):
            shares = (
                column_gains(sample, columns, y) * np.log(2) / entr(np.bincount(y) / len(y)).sum()
            )
        return {c.name: float(s) for c, s in zip(columns, shares, strict=True) if s >= _GIVEAWAY}


def _may_be_table(data: Any) -> bool:
    return is_table(data) or is_dask(data) or isinstance(data, np.ndarray)
