"""Rows with their classes and weights, in the form in which every count is taken."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.frames import as_weights
from rulekit.core.kernels import frozen
from rulekit.core.limits import MAX_CLASSES, check_limit
from rulekit.core.partitions import Partitions, check_in_memory
from rulekit.table.target import Target

SKIPPED = 255  # the class code of a row that takes no part


def no_values() -> np.ndarray:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """One partition."""

    frame: pd.DataFrame
    y: np.ndarray  # uint8
    weights: np.ndarray  # float64; empty where every row counts once
    amounts: np.ndarray = field(default_factory=no_values)  # empty unless the target is one

    def only(self, wanted: np.ndarray) -> "LabelledRows":
        """Skip all other rows, without copying the frame."""
        return replace(self, y=frozen(np.where(wanted, self.y, np.uint8(SKIPPED)), np.uint8))

    def tally(self, codes: np.ndarray, n_codes: int, n_classes: int) -> np.ndarray:
        """Count the classes of the rows that have each code, as floats: codes x classes."""
        cells = codes.astype(np.intp) * (n_classes + 1) + np.minimum(self.y, n_classes)
        weights = self.weights if len(self.weights) else None
        counts = np.bincount(cells, weights, n_codes * (n_classes + 1))
        return counts.reshape(n_codes, -1)[:, :-1].astype(np.float64)


@dataclass(frozen=True)
class Scale:
    """A count here times ``unit`` is a sum of the caller's weights."""

    unit: float = 1.0
    whole: bool = True

    def undo(self, counts: np.ndarray) -> np.ndarray:
        """Put counts on the scale of the caller's weights; as integers if those were whole."""
        return counts.astype(np.int64) if self.whole else counts * self.unit


@dataclass(frozen=True, eq=False)
class Labelled:
    """All partitions."""

    parts: Partitions  # of LabelledRows
    lengths: list[int]
    n_classes: int
    scale: Scale

    def class_counts(self) -> np.ndarray:
        return self.parts.map(count_classes, self.n_classes).sum()


def label_rows(
    data: Any,
    y: Any = None,
    weights: Any = None,
    n_classes: int = 0,
    *,
    effective: bool = False,
    scaled: bool = True,
) -> Labelled:
    """Pair a frame, or partitions of one, with ``y``: class codes, a target in it, or None.

    Codes from ``n_classes`` up, if that is given, mark rows without a class. With ``effective``,
    weights add no evidence: they are scaled to sum to Kish's effective number of rows.
    Weights that are not to be ``scaled`` already say how much evidence each row is.

    >>> label_rows(pd.DataFrame({"x": [1, 2]}), np.array([0, 2])).n_classes
    3
    """
    frames = Partitions.of(data)
    by_name = isinstance(y, Target)
    check_in_memory(frames, weights=weights, y=None if by_name else y)
    if by_name:
        n_classes = y.n_classes
    n_classes = n_classes or (1 if y is None else int(np.max(y, initial=0)) + 1)
    check_limit(n_classes, MAX_CLASSES, "classes", "Group them.")
    lengths = frames.map(len).gather()
    given = as_weights(weights, sum(lengths))
    whole = given is None or (given.dtype.kind == "i" and not effective)
    summable, unit = (np.empty(0), 1.0) if given is None else _summable(given, effective, scaled)
    parts = frames.map(_rows, y, n_classes, frozen(summable))
    return Labelled(parts, lengths, n_classes, Scale(unit, whole))


def count_classes(part: Any, n_classes: int) -> np.ndarray:
    """Count the classes in anything that has the ``y`` and ``weights`` of :class:`LabelledRows`."""
    weights = part.weights if len(part.weights) else None
    return np.bincount(part.y, weights, n_classes)[:n_classes].astype(np.float64)


def bits_of(counts: np.ndarray) -> np.ndarray:
    """For each set of class counts, give the bits that its classes take: entropy times size.

    >>> bits_of(np.array([[4.0, 4], [8, 0]])).tolist()
    [8.0, 0.0]
    """
    shares = counts / counts.sum(axis=1, keepdims=True)
    return (counts * np.log2(1 / np.where(shares > 0, shares, 1))).sum(axis=1)


def unlabelled(frame: pd.DataFrame) -> LabelledRows:
    """Take rows that are to be coded and not counted."""
    return LabelledRows(frame, np.full(len(frame), SKIPPED, np.uint8), np.empty(0))


def _summable(weights: np.ndarray, effective: bool, scaled: bool) -> tuple[np.ndarray, float]:
    """Round weights to a power of two at which every sum is exact, in whatever order it is taken.

    Tests of significance read a weight as a number of rows, so weights that average less than
    one (boosting makes them sum to one) are first scaled up to that average.
    """
    unit = min(1.0, float(weights[weights > 0].mean())) if len(weights) and scaled else 1.0
    if effective and len(weights):
        unit = float(np.average(weights, weights=weights / weights.max()))
    grain = np.spacing(2 * weights.sum() / unit)
    if weights.dtype.kind == "i" and not effective:
        return weights.astype(np.float64), unit
    return np.maximum(np.rint(weights / unit / grain), weights > 0) * grain, unit


def _rows(frame: pd.DataFrame, y: Any, n_classes: int, weights: np.ndarray) -> LabelledRows:
    y, amounts = (y.codes(frame), y.amounts(frame)) if isinstance(y, Target) else (y, np.empty(0))
    rows = LabelledRows(
        frame, np.zeros(len(frame), np.uint8) if y is None else np.asarray(y), weights, amounts
    )
    known = rows.y < n_classes
    return rows.only(known & (weights > 0) if len(weights) else known)
