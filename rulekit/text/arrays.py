"""Whole columns of text at a time, in Arrow, so that no Python loop runs over rows."""

from functools import lru_cache
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulekit.core.errors import RulekitError
from rulekit.core.sampling import sample_positions, split_positions

Text: TypeAlias = pa.Array | pa.ChunkedArray

_LONG = 10_000
BLANKS = ("", "?")
# These are missing only among numbers or dates: "None" and "NA" can be real categories.
MISSING_WORDS = (
    *("na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "none", "null", "nil"),
    *("\\n", "-", "--", "\u2013", "\u2014", ".", "0000-00-00", "0000-00-00 00:00:00"),
)


def as_text(values: pd.Series) -> pa.Array:
    """Write values, none of them missing, as text."""
    try:
        text = pa.array(values.astype(str), pa.large_string())
    except UnicodeError as error:
        raise RulekitError(
            f"The column {values.name!r} holds text that is not valid Unicode. "
            "Read its file again with the right encoding."
        ) from error
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def cleaned(text: Text) -> Text:
    """Strip the spaces around each value, and make blanks null.

    >>> cleaned(pa.array([" a ", " ?", ""])).to_pylist()
    ['a', None, None]
    """
    if surely_clean(text):
        return text
    text = pc.utf8_trim_whitespace(text)
    blank = pc.is_in(text, pa.array(BLANKS, text.type))
    return pc.if_else(blank, None, text) if pc.any(blank).as_py() else text


def surely_clean(text: Text) -> bool:
    """Tell that a long column has no blank and nothing to strip, from each value's two ends.

    That is several times faster than stripping it.

    >>> surely_clean(pa.array(["tea"] * 10_000, pa.large_string()))
    True
    """
    return len(text) >= _LONG and all(map(_has_clean_ends, getattr(text, "chunks", [text])))


def _has_clean_ends(chunk: pa.Array) -> bool:
    if chunk.type != pa.large_string() or not len(chunk) or chunk.null_count:
        return False
    _, offsets, octets = chunk.buffers()
    starts = np.frombuffer(offsets, np.int64, len(chunk) + 1, 8 * chunk.offset)
    if (starts[1:] == starts[:-1]).any():
        return False
    signed = np.frombuffer(octets, np.int8)  # so that bytes past ASCII sort below the space
    firsts, lasts = signed.take(starts[:-1]), signed.take(starts[1:] - 1)
    return bool(min(firsts.min(), lasts.min()) > ord(" ") and not (firsts == ord("?")).any())


def narrowed(text: Text) -> Text:
    """Write values that have full-width digits, as East Asian keyboards give them, in ASCII.

    >>> narrowed(pa.array(["\\uff11\\uff0e\\uff15", "½"])).to_pylist()
    ['1.5', '½']
    """
    wide = matches(text, "[\uff10-\uff19]")
    return pc.if_else(wide, pc.utf8_normalize(text, "NFKC"), text) if wide.any() else text


def says_missing(text: Text) -> np.ndarray:
    """Find the nulls, and the words that stand for a missing number or date."""
    return np.asarray(pc.is_in(pc.ascii_lower(text), pa.array([*MISSING_WORDS, None], text.type)))


def matches(text: Text, pattern: str) -> np.ndarray:
    """Find the values in which a regular expression (RE2) matches."""
    return np.asarray(pc.match_substring_regex(text, pattern).fill_null(False), bool)


# All the columns of a table have one length, so each would work out the same positions.
_spread_positions = lru_cache(8)(sample_positions)


def spread(text: Text, size: int = 200) -> pa.Array:
    """Take at most ``size`` values from all along a column."""
    positions = _spread_positions(len(text), size)
    if not isinstance(text, pa.ChunkedArray):
        return text.take(positions)
    if text.num_chunks < 2:
        return text.take(positions).combine_chunks()
    # Taking from the whole would first copy its chunks into one.
    picks = split_positions(positions, list(map(len, text.chunks)))
    return pa.concat_arrays([c.take(pick) for c, pick in zip(text.chunks, picks, strict=True)])
