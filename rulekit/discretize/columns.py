"""Giving the numeric columns of a table their cuts."""

from collections.abc import Sequence
from typing import Any

from rulekit.core.errors import RulekitError
from rulekit.discretize.binning import Binned, bin_columns
from rulekit.discretize.methods import ChiMergeMethod, EqualFrequencyMethod, Method, methods_for
from rulekit.table.columns import Column, NumericColumn
from rulekit.table.labelled import Labelled, label_rows


def cut_columns(
    frame: Any, columns: Sequence[Column], method: Any = None, y: Any = None, weights: Any = None
) -> list[Column]:
    """Return ``columns`` with the cuts of each numeric one fitted.

    ``y`` holds class codes from 0. For a Dask frame or partitions, it is the target's column.
    ``method`` is a name, a method, a discretizer or ``{column: cuts}``; by default guarded
    ChiMerge, or equal frequency without ``y``.

    >>> import numpy as np, pandas as pd
    >>> frame = pd.DataFrame({"age": range(20, 60)})
    >>> cut_columns(frame, [NumericColumn("age")], y=np.arange(40) // 25)[0].cuts
    (45.0,)
    """
    default = EqualFrequencyMethod() if y is None else ChiMergeMethod()
    fitted = iter(bin_numeric(label_rows(frame, y, weights), columns, method, default))
    return [next(fitted).cut_column() if isinstance(c, NumericColumn) else c for c in columns]


def bin_numeric(
    data: Labelled, columns: Sequence[Column], method: Any, default: Method
) -> list[Binned]:
    """Fit ``method``, or ``default`` where it says nothing, to the numeric ones of ``columns``."""
    numeric = [column for column in columns if isinstance(column, NumericColumn)]
    methods = methods_for(method, [column.name for column in numeric], default)
    if not default.supervised and any(chosen.supervised for chosen in methods):
        raise RulekitError(
            "ChiMerge needs a target. Give one, or use 'equal_frequency' or 'equal_width'."
        )
    return bin_columns(data, numeric, methods)
