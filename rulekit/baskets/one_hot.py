"""Recognising and reading frames and matrices with a column for each item."""

from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError
from rulekit.core.id_lists import transposed, true_cells
from rulekit.core.ragged import Ragged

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
    if (
        cells.dtype.kind not in "biuf"
        and pd.api.types.infer_dtype(np.asarray(cells[:100])) not in _NUMBERS
    ):
        return False
    return not cells.isna().any() and is_binary(np.asarray(cells))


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
    columns = [_true_rows(column.array) for _, column in frame.items()]
    lengths = np.array([len(rows) for rows in columns])
    return transposed(Ragged.from_lengths(lengths, np.concatenate(columns)), len(frame))


def _true_rows(cells: Any) -> np.ndarray:
    if isinstance(cells, pd.arrays.SparseArray) and _gaps_are_absent(cells):
        return cells.sp_index.indices[cells.sp_values != 0]
    return np.flatnonzero(np.asarray(cells, bool))


def matrix_rows(matrix: Any) -> Ragged:
    """List the columns above zero in each row of a SciPy matrix, which may hold quantities."""
    rows = matrix.tocsr(copy=True)
    if not (rows.data >= 0).all():
        raise RulekitError("The matrix has negative or missing entries. Use 0 for an absent item.")
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return Ragged(rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False))
