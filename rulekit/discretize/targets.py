"""Deciding what an outcome column is: classes, a number to cut into classes, or an amount."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError, check_whole, find_name
from rulekit.core.limits import MAX_CLASSES, check_limit
from rulekit.core.notices import collect_notices, notify
from rulekit.core.partitions import Partitions
from rulekit.core.sampling import sample_frame
from rulekit.discretize.binning import cut_columns
from rulekit.discretize.methods import EqualFrequencyMethod
from rulekit.table.columns import NumericColumn
from rulekit.table.roles import assign_roles
from rulekit.table.tallies import Tally
from rulekit.table.target import DIRECTIONS, Target, count_values, find_classes
from rulekit.text.cells import is_declared

_ROWS_FOR_BINS = 200_000
_QUARTILES = 4
# Numbers are classes if they are so few, or whole and so few, or count up from 0 or 1 so far.
_FEW_NUMBERS, _MOST_WHOLE, _MOST_NUMBERED = 10, 20, 50


def find_target(
    table: Any,
    name: Hashable,
    bins: int | Sequence[float] | None = None,
    positive: Any = None,
    numeric: Collection[Hashable] = (),
    categorical: Collection[Hashable] = (),
) -> Target:
    """Interpret the outcome column of a frame or a Dask frame.

    Many different numbers are an amount; so are a few, if ``numeric`` names the column or
    ``positive`` is ``"high"`` or ``"low"``. With ``bins``, numbers are cut into classes.

    >>> prices = pd.DataFrame({"price": [1.5 * k for k in range(40)]})
    >>> find_target(prices, "Price").direction, find_target(prices, "price", [10]).labels.tolist()
    (1, ['price < 10', 'price >= 10'])
    """
    name = find_name(name, table.columns, "column")
    if bins is not None:
        return _binned(table, name, bins)
    raw, direction = table[name], DIRECTIONS.get(str(positive).strip().lower())
    as_number, as_class = (
        any(find_name(other, table.columns, "column") == name for other in names)
        for names in (numeric, categorical)
    )
    tally = count_values(raw)
    may_be_amount = not (as_class or is_declared(raw)) and (direction or _are_measured(tally))
    column = _numbers(table, name, as_number) if as_number or may_be_amount else None
    if column is None:
        target = find_classes(raw, tidy=True, tally=tally)
        if target.n_classes == 1:
            raise RulekitError(
                f"The target {name!r} has a single class, {target.labels.tolist()[0]!r}. "
                "Rules need more than one class."
            )
        return target
    if column.dates or not (positive is None or direction):
        raise RulekitError(
            f"The target {name!r} holds many different {'dates' if column.dates else 'numbers'}. "
            + "For groups with a high or low mean, give positive='high' or 'low'. "
            * (not column.dates)
            + "For classes, cut it with target_bins= (--target-bins), or name it in categorical=."
        )
    return Target.of_intervals(
        _cut(table, column, EqualFrequencyMethod(_QUARTILES)), direction or 1
    )


def _are_measured(tally: Tally) -> bool:
    """Tell measurements from the numbers of classes."""
    if len(tally) <= _FEW_NUMBERS:
        return False
    written = pd.to_numeric(tally.values.astype(str), errors="coerce").dropna()
    numbers = np.sort(written.to_numpy(float))
    if not len(numbers) or (numbers != np.rint(numbers)).any():
        return True
    counts_up = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
    return len(tally) > min(_MOST_NUMBERED if counts_up else _MOST_WHOLE, tally.counts.sum() / 2)


def _numbers(table: Any, name: Hashable, force: bool) -> NumericColumn | None:
    """Return the column as numbers or dates, or None if it holds words."""
    with collect_notices():
        columns = assign_roles(table[[name]], numeric=[name] * force, tidy=False).columns
    for code in getattr(columns[0], "sentinels", ()) if columns else ():
        notify(f"Took {code:g} in {name!r} for no outcome; numeric= (--numeric) keeps it.")
    return columns[0] if columns and isinstance(columns[0], NumericColumn) else None


def _binned(table: Any, name: Hashable, bins: int | Sequence[float]) -> Target:
    many = isinstance(bins, Sequence | np.ndarray)
    method = {name: bins} if many else EqualFrequencyMethod(check_whole("target_bins", bins, 2))
    try:
        column = _numbers(table, name, force=True)
    except RulekitError:
        column = None
    if column is None:
        raise RulekitError(
            f"The target {name!r} holds no numbers to bin. Leave out target_bins= (--target-bins)."
        )
    return Target.of_intervals(_cut(table, column, method))


def _cut(table: Any, column: NumericColumn, method: Any) -> NumericColumn:
    sample, _ = sample_frame(Partitions.of(table[[column.name]]), _ROWS_FOR_BINS)
    (cut,) = cut_columns(sample, [column], method)
    if not isinstance(cut, NumericColumn) or not cut.cuts:
        raise RulekitError(f"The target {column.name!r} has too few distinct numbers.")
    check_limit(cut.missing_code, MAX_CLASSES, "classes", "Ask for fewer bins.")
    return cut
