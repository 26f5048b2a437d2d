"""The rows of a table that an analysis holds in this process, and the numbers that go with each."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rulekit.analysis.settings import Settings
from rulekit.core.errors import RulekitError, find_name
from rulekit.core.frames import as_weights, column_of
from rulekit.core.partitions import Partitions, is_dask
from rulekit.core.ragged import Ragged
from rulekit.core.sampling import sample_frame, sample_positions
from rulekit.interest.ledger import Ledger, times
from rulekit.rules.matching import matching_rows
from rulekit.table.coded import CodedTable
from rulekit.table.columns import Column, Condition, NumericColumn
from rulekit.table.roles import assign_roles
from rulekit.table.target import Target
from rulekit.table.vocabulary import Conditions

# The search and the tests look at no more rows than this. Every count in a result is of all rows.
MAX_SAMPLE = 1_000_000
_NUMBERS = ("counts", "weights", "benefit", "cost")


def name_columns(table: Any, settings: Settings) -> tuple[Any, dict[str, list[Hashable]]]:
    """Find the columns that options name. An option given row by row becomes a column too."""
    named: dict[str, list[Hashable]] = {}
    for option in (*_NUMBERS, "group", "time", "holdout"):
        value = getattr(settings, option)
        is_scalar = isinstance(value, Real) and option in ("benefit", "cost")
        if value is None or value is False or is_scalar:
            continue
        if not pd.api.types.is_list_like(value) or isinstance(value, tuple) and value in table:
            if option != "holdout":
                named[option] = [find_name(value, table.columns, "column")]
        elif option == "group" and isinstance(value, list | tuple) and len(value) != _length(table):
            named[option] = [find_name(name, table.columns, "column") for name in value]
        elif is_dask(table):
            remedy = "Give a share." if option == "holdout" else "Name a column."
            raise RulekitError(f"With Dask, {option} cannot be an array. {remedy}")
        elif np.shape(value) != (len(table),):
            raise RulekitError(
                f"{option} must name a column, or have a value for each of {len(table):,} rows."
            )
        else:
            named[option], table = [f"({option})"], table.copy(deep=False)
            table[f"({option})"] = pd.Series(value).array
    return table, named


def _column_of_numbers(table: Any, option: str) -> Column:
    name = table.columns[0]
    refusal = RulekitError(f"The column {name!r} ({option}) holds no numbers. Name another.")
    try:
        columns = assign_roles(table, numeric=[name], tidy=False).columns
    except RulekitError as error:  # its remedy is about numeric=, which the user has not given
        raise refusal from error
    if not columns or getattr(columns[0], "dates", True):
        raise refusal
    return columns[0]


def _length(table: Any) -> int:
    return -1 if is_dask(table) else len(table)


@dataclass(frozen=True, eq=False)
class Accounts:
    """How a table gives each row's outcome, weight and money."""

    target: Target
    sources: dict[str, NumericColumn | float]  # by option

    @classmethod
    def of(
        cls, table: Any, target: Target, named: dict[str, list[Hashable]], settings: Settings
    ) -> "Accounts":
        sources: dict[str, Any] = {}
        for option in _NUMBERS:
            if option in named:
                sources[option] = _column_of_numbers(table[named[option]], option)
            elif getattr(settings, option) is not None:
                sources[option] = float(getattr(settings, option))
        return cls(target, sources)

    def sample(self, table: Any) -> tuple[pd.DataFrame, bool]:
        """Return at most MAX_SAMPLE rows, and whether that is all.

        ``counts`` are spelt out, and the index then says which line each row came from.
        """
        if "counts" not in self.sources:
            if not is_dask(table) and len(table) <= MAX_SAMPLE:
                return table, True
            sample, n_rows = sample_frame(Partitions.of(table), MAX_SAMPLE)
            return sample, n_rows == len(sample)
        if is_dask(table):
            raise RulekitError(
                "counts needs the data in memory. Call compute() on the frame first."
            )
        counts = as_weights(self._numbers(table, "counts"), len(table))
        if counts is None or counts.dtype.kind != "i":
            raise RulekitError("counts must be whole numbers. For other weights, use weights=.")
        ends = np.cumsum(counts)
        picks = sample_positions(int(ends[-1]), MAX_SAMPLE)
        lines = np.searchsorted(ends, picks, side="right")
        return table.take(lines).set_axis(lines), len(picks) == ends[-1]

    def with_outcome(self, frame: pd.DataFrame) -> pd.DataFrame:
        known = self.target.codes(frame) < self.target.n_classes
        return frame if known.all() else frame[known].reset_index(drop=True)

    def ledger(self, frame: pd.DataFrame, coded: CodedTable | None = None) -> Ledger:
        """Keep the books of a ``coded`` sample, or of a partition's rows that have an outcome."""
        frame = self.with_outcome(frame) if coded is None else frame

        def find_bits(conditions: Sequence[Condition]) -> np.ndarray:
            is_coded = np.array([coded is not None and coded.can_match(c) for c in conditions])
            bits = np.empty((len(conditions), -(-len(frame) // 64)), np.uint64)
            if coded is not None:
                bits[is_coded] = coded.bits(list(compress(conditions, is_coded)))
            if len(raw := np.flatnonzero(~is_coded)):
                bits[raw] = matching_rows(Conditions(conditions), Ragged.singles(raw), frame)[0]
            return bits

        counts = self._numbers(frame, "counts") if coded is None else None
        weights = self._numbers(frame, "weights")
        return Ledger(
            len(frame),
            find_bits,
            as_weights(times(counts, weights), len(frame)),
            self.target.amounts(frame) if self.target.direction else None,
            self._benefits(frame),
            self._numbers(frame, "cost"),
            None if weights is None else times(counts, weights, weights),
        )

    def _benefits(self, frame: pd.DataFrame) -> np.ndarray | None:
        """A blank benefit is none, as where a loss is recorded only for the loans that went bad."""
        benefits = self._numbers(frame, "benefit", may_be_blank=True)
        return None if benefits is None else np.nan_to_num(benefits)

    def _numbers(
        self, frame: pd.DataFrame, option: str, may_be_blank: bool = False
    ) -> np.ndarray | None:
        source = self.sources.get(option)
        if not isinstance(source, NumericColumn):
            return None if source is None else np.full(len(frame), source)
        values = source.values(column_of(frame, source.name))
        if bad := np.count_nonzero(np.isinf(values) if may_be_blank else ~np.isfinite(values)):
            raise RulekitError(
                f"The column {source.name!r} ({option}) is blank or infinite in {bad:,} rows. "
                "Give each row a number."
            )
        return values
