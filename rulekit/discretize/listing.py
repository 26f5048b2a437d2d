"""Showing what a discretizer did: its intervals, and ChiMerge's steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any, cast

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError, check_whole
from rulekit.core.markup import for_notebook, printable
from rulekit.core.notices import counted
from rulekit.discretize.binning import Binned
from rulekit.discretize.chimerge import Merges, neighbour_statistics
from rulekit.discretize.methods import ChiMergeMethod
from rulekit.table.labelled import Scale

_STYLE: dict[str, Any] = {
    "index": False,
    "max_rows": 30,
    "na_rep": "",
    "formatters": {"chi_square": "{:.2f}".format},
}


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """ChiMerge's steps on one column. An interval is named by the least value in it.

    Examples
    --------
    >>> import rulekit as rk
    >>> X = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6]})
    >>> rk.ChiMerge(0.1, guard=False).fit(X, list("aaabbb")).trace("x").after(3).round(2)
       value  n_a  n_b  chi_square
    0    1.0    3    0         5.0
    1    4.0    0    2         0.0
    2    6.0    0    1         NaN
    """

    binned: Binned
    classes: Sequence[Any]
    scale: Scale

    @property
    def frequencies(self) -> pd.DataFrame:
        """The frequency table at the start."""
        return self.after(0)

    @property
    def merges(self) -> pd.DataFrame:
        """In turn: the interval that joined the one below it, and their chi-square."""
        done = self._done
        left = len(self._counts) - 1 - np.arange(len(done.removed))
        steps = {"value": self._lows[done.removed], "chi_square": done.statistics}
        return pd.DataFrame({**steps, "intervals_left": left})

    @property
    def threshold(self) -> float:
        """The chi-square from which two neighbours stay apart."""
        return self._done.threshold

    def after(self, n_merges: int | None = None) -> pd.DataFrame:
        """Return the frequency table as it stood after some merges.

        Parameters
        ----------
        n_merges : int, optional
            From 0, which gives the table at the start. By default, after all of them.

        Returns
        -------
        pandas.DataFrame
            Each interval's least ``value``, its rows by class, and its chi-square with the next.
        """
        removed, method = self._done.removed, self._method
        if n_merges is not None and check_whole("n_merges", n_merges, 0) > len(removed):
            raise RulekitError(f"n_merges must be from 0 to {len(removed):,}, the merges made.")
        starts = np.delete(np.arange(len(self._counts)), removed[:n_merges])
        counts = np.add.reduceat(self._counts, starts)
        table = _class_columns(self.scale.undo(counts), self.classes)
        table.insert(0, "value", self._lows[starts])
        table["chi_square"] = neighbour_statistics(counts, method.level(self._counts), method.guard)
        return table

    @property
    def headline(self) -> str:
        name, n_merges = self.binned.column.name, counted(len(self._done.removed), "merge")
        return printable(f"{name}: {n_merges}, merging below a chi-square of {self.threshold:.2f}")

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the table at the start, the merges and the table at the end, by their titles."""
        return {"At the start": self.frequencies, "Merges": self.merges, "At the end": self.after()}

    def __repr__(self) -> str:
        shown = [f"{title}\n{t.to_string(**_STYLE)}" for title, t in self.tables().items()]
        return "\n\n".join([self.headline, *shown])

    def _repr_html_(self) -> str:
        shown = [f"<p>{title}</p>{t.to_html(**_STYLE)}" for title, t in self.tables().items()]
        return for_notebook("".join([f"<p>{escape(self.headline)}</p>", *shown]))

    @property
    def _method(self) -> ChiMergeMethod:
        return cast(ChiMergeMethod, self.binned.method)

    @cached_property
    def _counts(self) -> np.ndarray:
        return self.binned.groups.counts[self.binned.filled]

    @cached_property
    def _lows(self) -> np.ndarray:
        lows = self.binned.groups.ranges[self.binned.filled, 0]
        return lows.astype(np.int64).view("datetime64[us]") if self.binned.column.dates else lows

    @cached_property
    def _done(self) -> Merges:
        return self._method.merge(self._counts)


def interval_table(columns: Sequence[Binned], classes: Sequence[Any], scale: Scale) -> pd.DataFrame:
    """List the intervals, and "is missing" where rows are, with their rows by class."""
    labels, counts = [], [np.empty((0, max(len(classes), 1)))]
    for binned in columns:
        column, own = binned.cut_column(), binned.interval_counts()
        counts.append(own if own[-1].any() else own[:-1])
        labels += [(column.name, k, str(column.condition([k]))) for k in range(len(counts[-1]))]
    table = pd.DataFrame(labels, columns=["column", "code", "interval"])
    given = scale.undo(np.vstack(counts))
    table["n_rows"] = given.sum(axis=1)
    return pd.concat([table, _class_columns(given[:, : len(classes)], classes)], axis=1)


def _class_columns(counts: np.ndarray, classes: Sequence[Any]) -> pd.DataFrame:
    return pd.DataFrame(counts, columns=[f"n_{label}" for label in classes])
