"""The outcome column of a table: its classes, and which of them are of interest."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError, check_whole, find_name
from rulekit.core.limits import MAX_CLASSES, check_limit
from rulekit.core.notices import counted, notify
from rulekit.core.partitions import Partitions, is_dask
from rulekit.core.sampling import sample_frame
from rulekit.discretize.binning import cut_columns
from rulekit.discretize.methods import EqualFrequencyMethod
from rulekit.discretize.targets import find_target
from rulekit.rules.ruleset import RuleSet
from rulekit.table.columns import CategoricalColumn, Column, Condition, NumericColumn
from rulekit.table.roles import Roles, assign_roles
from rulekit.table.vocabulary import Conditions

_ROWS_FOR_BINS = 200_000


@dataclass(frozen=True, eq=False)
class Target:
    """A target column. Where it is numeric and binned, ``classes`` names its intervals.

    >>> target = Target.of(pd.DataFrame({"price": [1, 5, 20, 90]}), "Price", bins=[10])
    >>> list(map(str, target.conditions)), target.code_of("price >= 10")
    (['price < 10', 'price >= 10'], 1)
    """

    column: Column
    classes: CategoricalColumn

    @classmethod
    def of(
        cls,
        table: Any,
        name: Hashable,
        bins: int | Sequence[float] | None,
        categorical: Collection[Hashable] = (),
    ) -> "Target":
        name = find_name(name, table.columns, "column")
        if bins is None:
            if any(find_name(other, table.columns, "column") == name for other in categorical):
                table = table[[name]].astype("category")
            classes = find_target(table, name).classes
            return cls(classes, classes)
        sample, _ = sample_frame(Partitions.of(table[[name]]), _ROWS_FOR_BINS)
        many = isinstance(bins, Sequence | np.ndarray)
        method = {name: bins} if many else EqualFrequencyMethod(check_whole("target_bins", bins, 2))
        try:
            uncut = assign_roles(sample, numeric=[name]).columns
        except RulekitError as error:
            raise RulekitError(
                f"The target {name!r} holds no numbers to bin. "
                "Leave out target_bins= (--target-bins)."
            ) from error
        columns = cut_columns(sample, uncut, method)
        if not columns or not isinstance(columns[0], NumericColumn) or not columns[0].cuts:
            raise RulekitError(f"The target {name!r} has too few distinct numbers to be binned.")
        column = columns[0]
        check_limit(column.missing_code, MAX_CLASSES, "classes", "Ask for fewer bins.")
        labels = tuple(str(column.condition([k])) for k in range(column.missing_code))
        return cls(column, CategoricalColumn(name, labels, tuple((label,) for label in labels)))

    @property
    def conditions(self) -> list[Condition]:
        return [self.column.condition([k]) for k in range(self.column.missing_code)]

    def codes(self, frame: pd.DataFrame) -> np.ndarray:
        return self.column.codes(frame[self.column.name])

    def classified(self, table: Any) -> tuple[Any, np.ndarray]:
        """Keep the rows that have a class, and count them: partitions x classes."""
        counts = np.array(Partitions.of(table).map(self.count).gather())
        if unknown := int(counts[:, -1].sum()):
            notify(f"Left out {counted(unknown, 'row')} with no {self.column.name!r}.")
            table = table.map_partitions(self._known) if is_dask(table) else self._known(table)
        return table, counts[:, :-1]

    def count(self, frame: pd.DataFrame) -> np.ndarray:
        """Count the rows of each class, and last those with none."""
        return np.bincount(self.codes(frame), minlength=self.column.missing_code + 1)

    def _known(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame[self.codes(frame) < self.column.missing_code]

    def roles(self, table: Any, **named: Collection[Hashable]) -> Roles:
        """Give the other columns their roles. ``named`` are the options of ``assign_roles``."""
        own = self.column.name
        options: dict[str, Any] = {
            option: {find_name(name, table.columns, "column") for name in names} - {own}
            for option, names in named.items()
        }
        return assign_roles(table[[name for name in table.columns if name != own]], **options)

    def code_of(self, label: Any) -> int:
        code = self.classes.code(label)
        if code < self.classes.missing_code:
            return code
        return self.classes.categories.index(find_name(label, self.classes.categories, "class"))

    def labelled(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the rows with classes in the target column, as a tree needs them."""
        if self.column is self.classes:
            return frame
        labelled = frame.copy(deep=False)
        labels = pd.Categorical.from_codes(self.codes(frame), self.classes.categories)
        labelled[self.column.name] = labels
        return labelled

    def on_raw_values(self, rules: RuleSet) -> RuleSet:
        """Turn the consequents of a tree's rules back into conditions on the raw column."""
        raw = {self.classes.condition([k]): own for k, own in enumerate(self.conditions)}
        return replace(
            rules, vocabulary=Conditions([raw.get(e, e) for e in rules.vocabulary.entries])
        )
