"""How a column's source held its values, which SQL for that same source must allow for.

``read_table`` strips and converts text, but a database that loads the same file may not.
"""

import unicodedata
from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rulekit.text.arrays import BLANKS, MISSING_WORDS, Text, as_text, matches, spread, surely_clean
from rulekit.text.cells import Notation, kind_of, zone_of

SAMPLE = 1000
_DATE_FORMS = (r":[\d.]+ ?(Z|UTC|[-+][\d:]+)\s*$", r"^\s*\d{4}-(\d\d-)?\d\b", r"\dT\d")


@dataclass(frozen=True)
class Storage:
    """What sets a column's source apart from a clean, typed column. It holds no cell's value."""

    padding: str = ""  # the white space that stood around values
    blanks: tuple[str, ...] = ()  # which of the usual words for a missing value occurred
    strays: bool = False  # other text counted as missing too
    as_text: bool = False  # numbers, dates or booleans that a database may have left as text
    loose_dates: bool = False  # such as 2024-1-5, which do not sort as text
    zoned: bool = False  # dates came with a time zone
    infinite: bool = False  # some numbers were written as "inf"
    whole: bool = False  # all are whole numbers
    short: bool = False  # all have so few digits that a 32-bit float could stand for them
    durations: bool = False
    twins: bool = False  # some categories differ only in letter case or accents

    def __or__(self, other: "Storage") -> "Storage":
        """Allow for both sources.

        >>> (Storage(blanks=("?",)) | Storage(blanks=("",))).blanks
        ('', '?')
        """
        either = Storage(*(a or b for a, b in zip(astuple(self), astuple(other), strict=True)))
        return replace(
            either,
            padding=padding_of([self.padding + other.padding]),
            blanks=tuple(sorted({*self.blanks, *other.blanks})),
            whole=self.whole and other.whole,
            short=self.short and other.short,
        )


def text_storage(text: Text, missing: Text, kind: str) -> Storage:
    """Describe text that means this ``kind`` of value, given its cells that count as missing.

    >>> import pyarrow as pa
    >>> found = text_storage(pa.array([" 7", " n/a", "ask"]), pa.array([" n/a", "ask"]), "numbers")
    >>> found.padding, found.blanks, found.strays
    (' ', ('n/a',), True)
    """
    padding = ""
    if not surely_clean(text):
        unequal = pc.not_equal(text, pc.utf8_trim_whitespace(text))
        padding = padding_of(pc.unique(text.filter(unequal))[:SAMPLE].to_pylist())
    words = pc.unique(pc.utf8_trim_whitespace(missing)).drop_null().to_pylist()
    usual = tuple(sorted(filter(is_usual_blank, words)))
    zoned = loose = with_t = False
    if kind == "dates":
        sample = spread(text, SAMPLE)
        zoned, loose, with_t = (bool(matches(sample, form).any()) for form in _DATE_FORMS)
    is_odd = bool(padding or words or zoned or loose or with_t or kind == "booleans")
    infinite = is_odd and kind == "numbers" and bool(matches(text, "(?i)inf(inity)? *$").any())
    strays = len(usual) < len(words)
    return Storage(padding, usual, strays, is_odd and kind != "text", loose, zoned, infinite)


def is_usual_blank(text: str) -> bool:
    return text.strip().lower() in (*BLANKS, *MISSING_WORDS)


def padding_of(values: Iterable[str]) -> str:
    """Return the characters that stripping takes off these values."""
    return "".join(sorted({c for value in values for c in value.replace(value.strip(), "", 1)}))


def frame_storage(raw: pd.Series, notation: Notation | None, file: Storage | None) -> Storage:
    """Describe a frame's column, and add that to what is known of the file that it came from.

    >>> found = frame_storage(pd.Series([0.7, 12.25]), None, None)
    >>> found.whole, found.short
    (False, True)
    """
    storage, kind = file or Storage(), kind_of(raw)
    if kind == "numbers" and raw.dtype.kind in "iu":
        return replace(storage, whole=True, short=True)
    sample = raw.iloc[:: len(raw) // SAMPLE + 1]
    if kind == "numbers":
        values = sample.to_numpy(float, na_value=np.nan)
        whole = bool((values == np.floor(values)).all())  # NaN is not
        return replace(storage, whole=whole, short=are_short(values))
    if kind == "text" and notation:
        text, blanks = as_text(sample.dropna()), as_text(pd.Series(notation.blanks))
        found = text_storage(text, blanks, "dates" if notation.date_format else "numbers")
        return storage | replace(found, as_text=True)
    zoned = storage.zoned or zone_of(raw) is not None
    return replace(storage, zoned=zoned, durations=kind == "durations")


def are_short(values: np.ndarray) -> bool:
    """Tell whether no value has more than the seven digits that a 32-bit float keeps apart."""
    values = np.abs(values[np.isfinite(values) & (values != 0)])
    scale = 10.0 ** np.clip(6 - np.floor(np.log10(values)), 0, 22)
    return bool((values < 1e7).all() and (np.rint(values * scale) / scale == values).all())


def have_twins(spellings: Iterable[Iterable[Any]]) -> bool:
    """Tell whether a collation that ignores case and accents would merge some of these categories.

    >>> have_twins([["85123A"], ["85123a"]]), have_twins([["yes", "YES"], ["no"]])
    (True, False)
    """
    keys = [key for group in spellings for key in {_collated(str(value)) for value in group}]
    return len(set(keys)) < len(keys)


def _collated(text: str) -> str:
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return text.strip().casefold()
