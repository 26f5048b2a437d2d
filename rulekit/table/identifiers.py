"""Recognising columns that name their rows and say nothing about them."""

import re
from collections.abc import Hashable

import pyarrow.compute as pc

from rulekit.core.sampling import sample_positions
from rulekit.table.columns import NumericColumn
from rulekit.table.tallies import Survey, Tally
from rulekit.text.arrays import as_text, cleaned

_TINY = 10  # values; so few are never an ID
_FEW = 50  # values; so few are categories if each has many rows
_MANY_ROWS = 20
_MOST_SPELLINGS = 1000
_FEWEST_NUMBERED = 50  # rows, for a column that counts up to be taken for row numbers
_MARGIN = 0.03  # well above the error of an estimated count
_KEY_NAME = re.compile(
    r"(?i:^(id|uuid|guid)[\W_]|(^|[\W_])(id|uuid|guid)$"
    r"|^(customer|client|user|order|row|record|passenger|patient|employee|account)"
    r"[ _.]?(id|no\.?|number)$)|[a-z]I[dD]$"
)
# These are weaker signs, which count only if no value repeats.
_ROW_NAME = re.compile(r"(?i)[\W_](id|uuid|guid)[\W_]|^(unnamed: \d+|index|row ?(number|names)?|)$")


def is_id_name(name: Hashable) -> bool:
    """Tell whether a column is named like an ID.

    >>> is_id_name("PassengerId"), is_id_name("paid")
    (True, False)
    """
    return is_key_name(name) or bool(_ROW_NAME.search(str(name).strip()))


def is_key_name(name: Hashable) -> bool:
    """Tell whether a name marks an ID even if its values repeat, as ``customer_id`` does."""
    return bool(_KEY_NAME.search(str(name).strip()))


def are_few(n_values: int, n_rows: int) -> bool:
    """Tell the IDs of a few stores or plans, which make good categories, from those of people."""
    return n_values <= max(_TINY, min(_FEW, n_rows / _MANY_ROWS))


def is_text_id(tally: Tally, n_rows: int) -> bool:
    """Tell whether a column has more distinct values than half its rows."""
    most = max(n_rows / 2, _TINY)
    if len(tally) <= most or _has_categories(tally):
        return False
    if len(tally) > _MOST_SPELLINGS:
        return True
    # In a small table, spellings of a few words can look like many values.
    return len(pc.unique(pc.utf8_lower(cleaned(as_text(tally.values))))) > most


def is_surely_text_id(name: Hashable, survey: Survey) -> bool:
    """Tell the same of a Dask column without gathering its values, where that is beyond doubt."""
    if survey.is_whole or _has_categories(Tally.of(survey.sample[name])):
        return False
    return survey.estimate_distinct(name) > (0.5 + _MARGIN) * survey.n_rows


def _has_categories(tally: Tally) -> bool:
    """Tell whether several values are common. Among IDs one may be, such as "none"."""
    return (tally.counts > max(tally.counts.sum() / _FEW, _TINY)).sum() > 1


def is_number_id(name: Hashable, survey: Survey) -> bool:
    """Tell whether whole numbers are named like an ID, and differ in each row."""
    if not is_id_name(name) or survey.n_rows < 3:
        return False
    raw = survey.sample[name]
    # Long IDs that differ can be equal as floats, so the raw values decide.
    if raw.hasnans or not raw.is_unique:
        return False
    return survey.is_whole or survey.estimate_distinct(name) > (1 - _MARGIN) * survey.n_rows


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
