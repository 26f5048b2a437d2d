"""Recognising and reading frames and matrices with a column for each item."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from rulekit.core.errors import RulekitError, listed
from rulekit.core.id_lists import transposed, true_cells
from rulekit.core.notices import counted, notify
from rulekit.core.ragged import Ragged
from rulekit.text.arrays import as_text, matches, says_missing
from rulekit.text.cells import distinct_values, kind_of
from rulekit.text.numerals import ANY_NUMBER

ANSWERS = {"1": "0", "true": "false", "t": "f", "yes": "no", "y": "n", "x": ""}  # held: not held
TOTAL = re.compile(r"(?i)(grand )?totals?|sum|all")
_NUMBERS = ("boolean", "integer", "floating", "mixed-integer-float", "empty")


def is_one_hot(frame: pd.DataFrame) -> bool:
    """Tell whether every cell is a boolean, 0 or 1.

    >>> is_one_hot(pd.DataFrame({"tea": [0, 1]})), is_one_hot(pd.DataFrame({"age": [0, 2]}))
    (True, False)
    """
    dtypes = set(frame.dtypes.tolist())
    if dtypes <= {np.dtype(bool), pd.SparseDtype(bool, False)}:
        return True
    if len(dtypes) == 1 and isinstance(dtype := dtypes.pop(), np.dtype) and dtype.kind in "iuf":
        return is_binary(frame.to_numpy())
    return all(_is_binary_column(column.array) for _, column in frame.items())


def _is_binary_column(cells: Any) -> bool:
    if isinstance(cells, pd.arrays.SparseArray):
        gaps = [cells.fill_value] if cells.sp_index.ngaps and not _gaps_are_absent(cells) else []
        cells = pd.array([*np.unique(cells.sp_values), *gaps], object)
    is_numeric = cells.dtype.kind in "biuf" or infer_dtype(np.asarray(cells[:100])) in _NUMBERS
    return is_numeric and not cells.isna().any() and is_binary(np.asarray(cells))


def _gaps_are_absent(cells: pd.arrays.SparseArray) -> bool:
    # A frame made from a SciPy matrix of floats has NaN where the matrix had no entry.
    return pd.isna(cells.fill_value) or cells.fill_value == 0


def is_binary(values: np.ndarray) -> bool:
    """Tell whether an array holds only booleans, 0 and 1.

    >>> is_binary(np.array([0.0, 1.0])), is_binary(np.array([0.5]))
    (True, False)
    """
    if values.dtype.kind in "iu":
        return bool(values.min(initial=0) >= 0 and values.max(initial=0) <= 1)
    return values.dtype.kind == "b" or bool(((values == 0) | (values == 1)).all())


def dense_cells(frame: pd.DataFrame) -> np.ndarray | None:
    """Return a one-hot frame as a boolean matrix, or None if that would make sparse data dense.

    >>> dense_cells(pd.DataFrame({"tea": [0, 1]})).tolist()
    [[False], [True]]
    """
    if any(isinstance(dtype, pd.SparseDtype) for dtype in set(frame.dtypes.tolist())):
        return None
    return frame.to_numpy(bool)


def frame_rows(frame: pd.DataFrame) -> Ragged:
    """List the true columns of each row of a one-hot frame.

    >>> frame_rows(pd.DataFrame({"jam": [0, 1], "tea": [1, 1]})).tolist()
    [[1], [0, 1]]
    """
    if (cells := dense_cells(frame)) is not None:
        return true_cells(cells)
    return _by_row([_true_rows(column.array) for _, column in frame.items()], len(frame))


def _by_row(columns: list[np.ndarray], n_rows: int) -> Ragged:
    lengths = np.array([len(rows) for rows in columns])
    return transposed(Ragged.from_lengths(lengths, np.concatenate(columns)), n_rows)


def _true_rows(cells: Any) -> np.ndarray:
    if isinstance(cells, pd.arrays.SparseArray) and _gaps_are_absent(cells):
        return cells.sp_index.indices[cells.sp_values != 0]
    return np.flatnonzero(np.asarray(cells, bool))


def answer_pair(words: Iterable[str]) -> bool:
    """Tell whether words are one way to say yes and no.

    >>> answer_pair(["Yes", "no"]), answer_pair(["yes", "x"])
    (True, False)
    """
    keys = {word.lower().removesuffix(".0") for word in words}
    return any(keys <= {yes, no} for yes, no in ANSWERS.items())


def are_positive(quantities: pd.Series) -> np.ndarray:
    """Give 1 for a yes or a number above zero, whatever its decimal mark, and NaN for a blank.

    >>> are_positive(pd.Series(["1,5", "(2)", "0.00", "yes", None])).tolist()
    [1.0, 0.0, 0.0, 1.0, nan]
    """
    if kind_of(quantities) in ("numbers", "booleans"):
        numbers = quantities.to_numpy(np.float64, na_value=np.nan)
        return np.where(np.isnan(numbers), np.nan, numbers > 0)
    positions, values = distinct_values(quantities)
    words = values.astype(str).str.strip().str.lower()
    text = as_text(words)
    numbers, blank = matches(text, f"(?i){ANY_NUMBER}"), says_missing(text) | words.isin(["", "?"])
    if (odd := ~(numbers | blank | words.isin([*ANSWERS, *ANSWERS.values()]))).any():
        raise RulekitError(
            f"The column {quantities.name!r} should hold quantities, but has "
            f"{listed(values[odd].tolist(), 3)}. Correct those cells, or say what the columns are "
            "with layout= (--layout) or quantity= (--quantity, --keep-returns)."
        )
    positive = numbers & matches(text, "[1-9]") & ~matches(text, "^\\D*[-(\u2212\u2013]|-$")
    return np.append(np.where(blank, np.nan, positive | words.isin(ANSWERS)), np.nan)[positions]


def pivot_rows(frame: pd.DataFrame) -> Ragged:
    """List the columns that hold a yes or a quantity above zero in each row.

    >>> pivot_rows(pd.DataFrame({"jam": [None, 3], "tea": ["x", "x"]})).tolist()
    [[1], [0, 1]]
    """
    numbers = frame.select_dtypes("number")
    if returns := int((numbers < 0).to_numpy(bool, na_value=False).sum()):
        notify(f"Took {counted(returns, 'cell')} below 0 for returns, not purchases.")
    columns = [np.flatnonzero(are_positive(column) == 1) for _, column in frame.items()]
    return _by_row(columns, len(frame))


def matrix_rows(matrix: Any) -> Ragged:
    """List the columns above zero in each row of a SciPy matrix, which may hold quantities."""
    rows = matrix.tocsr(copy=True)
    if not (rows.data >= 0).all():
        raise RulekitError("The matrix has negative or missing entries. Use 0 for an absent item.")
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return Ragged(rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False))
