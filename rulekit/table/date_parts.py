"""The weekday, month and hour of a date, as columns of their own."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.frames import column_of
from rulekit.table.columns import CategoricalColumn, Column, NumericColumn

# Spelt out, as the calendar module follows the machine's language.
LABELS = {
    "weekday": ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
    "month": ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
}
PARTS = ("weekday", "month", "hour")


@dataclass(frozen=True)
class DatePart:
    """The name of a column that ``column_of`` works out from a date, in the date's own time zone.

    >>> weekday = DatePart.of(NumericColumn("sold", dates=True), "weekday").column
    >>> sales = pd.DataFrame({"sold": pd.to_datetime(["2024-05-04"])})
    >>> print(weekday.condition(weekday.codes(column_of(sales, weekday.name))))
    weekday(sold) = Sat
    """

    part: str
    source: Any  # the name of the column of dates
    dates: NumericColumn = field(compare=False, repr=False)  # how that column is read

    @classmethod
    def of(cls, dates: NumericColumn, part: str) -> "DatePart":
        return cls(part, dates.name, replace(dates, cuts=()))

    @property
    def column(self) -> Column:
        if self.part not in LABELS:
            return NumericColumn(self)
        labels = LABELS[self.part]
        return CategoricalColumn(self, labels, tuple(zip(labels)), fold_case=True)

    def derive(self, frame: pd.DataFrame) -> pd.Series:
        values = self.dates.values(column_of(frame, self.source))
        stamps = pd.DatetimeIndex(values.astype("datetime64[us]"))
        if self.dates.zone is not None:
            stamps = stamps.tz_localize("UTC").tz_convert(self.dates.zone)
        numbers = np.asarray(getattr(stamps, self.part.replace("weekday", "day_of_week")), float)
        if self.part not in LABELS:
            return pd.Series(numbers, frame.index, name=self)
        codes = np.nan_to_num(numbers - (self.part == "month"), nan=-1).astype(np.int8)
        return pd.Series(
            pd.Categorical.from_codes(codes, LABELS[self.part]), frame.index, name=self
        )

    def __str__(self) -> str:
        return f"{self.part}({self.source})"


def date_parts(column: Column, frame: pd.DataFrame) -> Iterator[tuple[Column, pd.Series]]:
    """Give the parts of a date that vary, each with its values. Months need most of a year.

    >>> days = pd.DataFrame({"sold": pd.date_range("2024-01-01", periods=30)})
    >>> [str(part.name) for part, _ in date_parts(NumericColumn("sold", dates=True), days)]
    ['weekday(sold)']
    """
    if isinstance(column, NumericColumn) and column.dates:
        for name in (DatePart.of(column, part) for part in PARTS):
            raw = name.derive(frame)
            if raw.nunique() > (9 if name.part == "month" else 1):
                yield name.column, raw
