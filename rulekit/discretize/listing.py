"""Showing what a discretizer did: its intervals, and ChiMerge's steps."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from rulekit.discretize.binning import Binned
from rulekit.discretize.chimerge import neighbour_statistics
from rulekit.discretize.methods import ChiMergeMethod
from rulekit.table.labelled import Scale


class Trace(NamedTuple):
    """An interval is named by the least value in it."""

    frequencies: pd.DataFrame  # the intervals at the start, and each one's chi-square with the next
    merges: pd.DataFrame  # in turn: the interval that joined the one below it, and their chi-square
    threshold: float


def interval_table(columns: Sequence[Binned], classes: Sequence[Any], scale: Scale) -> pd.DataFrame:
    """List the intervals, and "is missing" where rows are, with their rows by class."""
    labels, counts = [], [np.empty((0, max(len(classes), 1)))]
    for binned in columns:
        column, own = binned.cut_column(), binned.interval_counts()
        counts.append(own if own[-1].any() else own[:-1])
        labels += [(column.name, k, str(column.condition([k]))) for k in range(len(counts[-1]))]
    table, given = (
        pd.DataFrame(labels, columns=["column", "code", "interval"]),
        scale.undo(np.vstack(counts)),
    )
    table["n_rows"] = given.sum(axis=1)
    return pd.concat([table, _class_columns(given[:, : len(classes)], classes)], axis=1)


def trace_merges(binned: Binned, classes: Sequence[Any], scale: Scale) -> Trace:
    """Run a fitted ChiMerge again on its frequency table, and keep the steps."""
    method, counts = cast(ChiMergeMethod, binned.method), binned.groups.counts[binned.filled]
    lows = binned.groups.ranges[binned.filled, 0]
    lows = lows.astype(np.int64).view("datetime64[us]") if binned.column.dates else lows
    frequencies = _class_columns(scale.undo(counts), classes)
    frequencies.insert(0, "value", lows)
    frequencies["chi_square"] = neighbour_statistics(counts, method.level(counts), method.guard)
    done = method.merge(counts)
    left = len(counts) - 1 - np.arange(len(done.removed))
    merges = {"value": lows[done.removed], "chi_square": done.statistics, "intervals_left": left}
    return Trace(frequencies, pd.DataFrame(merges), done.threshold)


def _class_columns(counts: np.ndarray, classes: Sequence[Any]) -> pd.DataFrame:
    return pd.DataFrame(counts, columns=[f"n_{label}" for label in classes])
