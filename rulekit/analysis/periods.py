"""Time: the order of the rows, and how each shortlisted rule did period by period."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError, listed
from rulekit.core.id_lists import pack, unpack
from rulekit.core.notices import collect_notices
from rulekit.discretize.groups import equal_count_edges
from rulekit.interest.validation import Evidence
from rulekit.rules.ruleset import RuleSet
from rulekit.table.columns import Column, NumericColumn
from rulekit.table.date_parts import DatePart
from rulekit.table.roles import assign_roles

_MOST_PERIODS = 24
_CALENDAR = ("h", "D", "W", "M", "Q", "Y")
_YEAR = 365 * 24 * 3600e6  # in microseconds
_OF_LATE = 0.25  # of the rows
_YEAR_FIRST = re.compile(r"\d{4}\D{0,2}\d\d?")  # 2024-03, 2024Q1, 2024-W07


class Timeline:
    """A time column: dates, numbers, ordered categories, or text such as ``2024-03``.

    >>> timeline = Timeline(pd.Series(["2024-10", "2024-9", None, "2024-10"], name="month"))
    >>> timeline.times.tolist(), timeline.periods()[1]
    ([1.0, 0.0, nan, 1.0], ['2024-9', '2024-10'])
    """

    def __init__(self, raw: pd.Series) -> None:
        with collect_notices():
            columns = assign_roles(raw.to_frame(), tidy=False, row_numbers=False).columns
        if not columns:
            raise RulekitError(f"The time column {raw.name!r} has no values. Name another.")
        self.column: Column = columns[0]
        if isinstance(self.column, NumericColumn):
            self.times = self.column.values(raw)
            return
        labels, order = self.column.categories, np.arange(len(self.column.categories))
        texts = [label for label in labels if isinstance(label, str)]
        if texts and not self.column.ordered:
            if not all(map(_YEAR_FIRST.fullmatch, texts)) and not all(map(str.isdecimal, texts)):
                raise RulekitError(
                    f"The time column {raw.name!r} holds {listed(labels, 3)}, whose order in time "
                    "is not known. Give dates, numbers, or an ordered categorical."
                )
            parts = [tuple(map(int, re.findall(r"\d+", str(label)))) for label in labels]
            order = np.array(sorted(order, key=parts.__getitem__))
        self.labels = [str(labels[code]) for code in order]
        self.times = np.append(np.argsort(order), [np.nan] * 2)[self.column.codes(raw)]

    def periods(self) -> tuple[np.ndarray, list[str]]:
        """Number each row's period from the earliest, or -1, and name the periods."""
        column, known = self.column, self.times[~np.isnan(self.times)]
        if isinstance(column, NumericColumn) and column.dates:
            stamps = pd.DatetimeIndex(self.times.astype("datetime64[us]"))
            for unit in _CALENDAR:
                numbers, spans = pd.factorize(stamps.to_period(unit), sort=True)
                if len(spans) <= _MOST_PERIODS:
                    break
            return numbers, [str(span).removesuffix(" 00:00") for span in spans]
        starts = np.append(known.min(), equal_count_edges(known, np.empty(0), _MOST_PERIODS))
        numbers = (
            np.where(np.isnan(self.times), 0, np.searchsorted(starts, self.times, "right")) - 1
        )
        ends = [(start, self.times[numbers == k].max()) for k, start in enumerate(starts)]
        return numbers, [" to ".join(dict.fromkeys(map(self._label, pair))) for pair in ends]

    def goes_on(self, bits: np.ndarray) -> bool:
        """Tell whether the rows of a bitset are at least half as common of late as they were."""
        rows = unpack(bits.ravel(), len(self.times))
        return bool(rows[self.times >= np.nanquantile(self.times, 0.95)].mean() >= rows.mean() / 2)

    def _label(self, time: float) -> str:
        column = self.column
        return column.label(time) if isinstance(column, NumericColumn) else self.labels[int(time)]


class DateColumn:
    """The rows of a column of dates, split so as to tell whether a rule on it still holds."""

    def __init__(self, column: NumericColumn, frame: pd.DataFrame) -> None:
        self.name, self.month = column.name, DatePart.of(column, "month")
        dates = column.values(frame[column.name])
        self.of_late = pack(dates >= pd.Series(dates).quantile(1 - _OF_LATE))
        self.last_year = pack(dates > pd.Series(dates).max() - _YEAR)

    def has_lapsed(self, rules: RuleSet, evidence: Evidence) -> np.ndarray:
        """Mark the rules that are about one past event, though they name no end.

        A range must still stand out in the latest rows. Months must do so both in the last year
        and in those before, so they cannot be joined to a range that leaves those out.
        """
        lefts, everyone = rules.antecedents, evidence.ledger.everyone
        names = [entry.name for entry in rules.vocabulary.entries]
        ranges, months = (
            np.flatnonzero(np.array([name == own for name in names], bool)[lefts.ids])
            for own in (self.name, self.month)
        )
        lapsed = [
            np.intersect1d(lefts.owners[ranges], lefts.owners[months]),
            _fading(rules, ranges, evidence, self.of_late, everyone),
            *(
                _fading(rules, months, evidence, years, years)
                for years in (self.last_year, everyone & ~self.last_year)
            ),
        ]
        return np.isin(np.arange(len(rules)), np.concatenate(lapsed))


def _fading(
    rules: RuleSet, at: np.ndarray, evidence: Evidence, part: np.ndarray, beside: np.ndarray
) -> np.ndarray:
    """List the rules whose conditions at these places fade; see :meth:`Evidence.fades`."""
    if not len(at):
        return at
    owners, rest = rules.antecedents.owners[at], rules.antecedents.dropping_one().take(at)
    return owners[evidence.fades(rules[owners], rest, part, beside)]


def by_period(rules: RuleSet, evidence: Evidence, timeline: Timeline) -> pd.DataFrame:
    """Count each rule in each period, against that period's own base rate."""
    numbers, names = timeline.periods()
    bare, frames = replace(rules, extras={}), []
    for number, name in enumerate(names):
        rows = numbers == number
        frame = evidence.ledger.count(bare, pack(rows)).to_frame()
        frame = frame.drop(columns=["source", "length"]).rename_axis("step").reset_index()
        frame.insert(1, "period", name)
        frames.append(frame.assign(held_out=evidence.is_held[rows].mean()))
    return pd.concat(frames).sort_values("step", kind="stable", ignore_index=True)
