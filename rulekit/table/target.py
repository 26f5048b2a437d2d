"""The classes of an outcome column, and the columns that cannot be one."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rulekit.core.errors import RulekitError
from rulekit.core.limits import MAX_CLASSES, check_limit
from rulekit.core.notices import notify_grouped
from rulekit.core.partitions import Partitions
from rulekit.table.categories import find_categories
from rulekit.table.columns import CategoricalColumn
from rulekit.table.tallies import Tally
from rulekit.text.arrays import as_text, cleaned, says_missing
from rulekit.text.cells import is_declared, kind_of
from rulekit.text.meanings import Style, find_meaning, loss_remarks

_FEW_NUMBERS = 10
_MOST_WHOLE = 20
_MOST_NUMBERED = 50
_MOST_SPELLINGS = 10 * MAX_CLASSES


def find_classes(raw: Any) -> CategoricalColumn:
    """Return the classes of a series or a Dask series. None is grouped as rare.

    >>> find_classes(pd.Series(["1", "NA", "0"])).categories
    ('0', '1')
    """
    target = "The target" if raw.name is None else f"The target {raw.name!r}"
    tally = Partitions.of(raw).map(_first_values).sum()
    kind = "text" if is_declared(raw) else kind_of(tally.values)
    missing: list[str] = []
    if kind == "text" and not is_declared(raw):
        text = as_text(tally.values)
        kind = find_meaning(text, tally.counts, raw.name, Style(".", True)).kind
        # Any other word among numbered classes is a class too.
        words = says_missing(cleaned(text)) & np.asarray(cleaned(text).is_valid())
        missing = text.filter(words).to_pylist() if kind == "numbers" else []
    if kind not in ("text", "booleans") and _is_amount(tally):
        raise RulekitError(
            f"{target} holds many different {kind}, but rules predict classes. Cut it into a few "
            "ranges with target_bins= (--target-bins), or give it the category dtype "
            "(--categorical)."
        )
    found = find_categories(raw.name, tally, raw.dtype, missing)
    classes = found.column.categories
    if not classes:
        raise RulekitError(f"{target} has no values. Choose a column that holds the outcome.")
    if len(classes) == 1:
        raise RulekitError(
            f"{target} has a single class, {classes[0]!r}. Rules need more than one class."
        )
    what = "classes" if len(tally) < _MOST_SPELLINGS else "classes or more"
    check_limit(len(classes), MAX_CLASSES, what, "Group them, or choose another target.")
    losses = loss_remarks(pa.array(missing, pa.string()), kind)
    notify_grouped((raw.name, remark) for remark in (*found.remarks, *losses))
    return found.column


def _first_values(raw: pd.Series) -> Tally:
    """Count the values, but keep no more than it takes to refuse the column."""
    tally = Tally.of(raw)
    return Tally(tally.values[:_MOST_SPELLINGS], tally.counts[:_MOST_SPELLINGS])


def _is_amount(tally: Tally) -> bool:
    """Tell measurements from the numbers of classes, which are whole and few, or count up."""
    if len(tally) <= _FEW_NUMBERS:
        return False
    written = pd.to_numeric(tally.values.astype(str), errors="coerce").dropna()
    numbers = np.sort(written.to_numpy(float))
    if not len(numbers) or (numbers != np.rint(numbers)).any():
        return True
    counts_up = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
    most = _MOST_NUMBERED if counts_up else _MOST_WHOLE
    return len(tally) > min(most, tally.counts.sum() / 2)
