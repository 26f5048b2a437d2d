"""Recognising columns that name their rows and say nothing about them."""

import re
from collections.abc import Hashable

import numpy as np
import pyarrow.compute as pc

from rulekit.core.sampling import sample_positions
from rulekit.table.columns import NumericColumn
from rulekit.table.tallies import Survey, Tally
from rulekit.text.arrays import as_text, cleaned

_TINY = 10  # values; so few are never an ID
_MOST_SPELLINGS = 1000
_FEWEST_NUMBERED = 50  # rows, for a column that counts up to be taken for row numbers
_MARGIN = 0.03  # well above the error of an estimated count
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)($|[\W_])|^(unnamed: \d+|index|row ?(number|names)?|)$"
    r"|^(customer|client|user|order|row|record|passenger|patient|employee|account)"
    r"[ _.]?(id|no\.?|number)$)|[a-z]I[dD]$"
)


def is_id_name(name: Hashable) -> bool:
    """Tell whether a column is named like an ID.

    >>> is_id_name("PassengerId"), is_id_name("paid")
    (True, False)
    """
    return bool(_ID_NAME.search(str(name).strip()))


def is_text_id(tally: Tally, n_rows: int) -> bool:
    """Tell whether a column has more distinct values than half its rows."""
    most = max(n_rows / 2, _TINY)
    if not most < len(tally) <= _MOST_SPELLINGS:
        return len(tally) > most
    # In a small table, spellings of a few words can look like many values.
    return len(pc.unique(pc.utf8_lower(cleaned(as_text(tally.values))))) > most


def is_surely_text_id(name: Hashable, survey: Survey) -> bool:
    """Tell the same of a Dask column without gathering its values, where that is beyond doubt."""
    return survey.estimate_distinct(name) > (0.5 + _MARGIN) * survey.n_rows


def is_number_id(column: NumericColumn, survey: Survey) -> bool:
    """Tell whether a column is named like an ID and has another whole number in each row."""
    if not is_id_name(column.name) or survey.n_rows < 3:
        return False
    raw = survey.sample[column.name]
    values = column.values(raw)
    if (values != np.rint(values)).any() or not raw.is_unique:
        return False
    return survey.is_whole or survey.estimate_distinct(column.name) > (1 - _MARGIN) * survey.n_rows


def counts_up(column: NumericColumn, survey: Survey) -> bool:
    """Tell whether each row holds the whole number after that of the row before."""
    raw = survey.sample[column.name]
    if survey.n_rows < _FEWEST_NUMBERED:
        return False
    head = column.values(raw.iloc[:10])
    if not (head[1:] >= head[:-1] + 1).all():
        return False
    starts = column.values(raw) - sample_positions(survey.n_rows, len(raw))
    return bool(starts[0].is_integer() and (starts == starts[0]).all())
