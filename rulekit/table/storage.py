"""How a column's source held its values, which SQL for that same source must allow for.

``read_table`` strips and converts text, but a database that loads the same file may not.
"""

import json
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rulekit.table.missing import Codes
from rulekit.text.arrays import (
    BLANKS,
    MISSING_WORDS,
    Text,
    as_text,
    cleaned,
    matches,
    spread,
    surely_clean,
)
from rulekit.text.cells import kind_of, zone_of
from rulekit.text.notation import Notation

SAMPLE = 1000
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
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
    cased: bool = False  # some category is spelt in more than one letter case
    in_file: bool = False  # clean numbers from a file, which SQLite's .import leaves as text

    def __or__(self, other: "Storage") -> "Storage":
        """Allow for both sources.

        >>> (Storage(blanks=("?",)) | Storage(blanks=("",))).blanks
        ('', '?')
        """
        either = Storage(
            *(a or b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )
        return replace(
            either,
            padding=padding_of([self.padding + other.padding]),
            blanks=tuple(sorted({*self.blanks, *other.blanks})),
            whole=self.whole and other.whole,
            short=self.short and other.short,
        )


CLEAN = Storage()


@dataclass(frozen=True)
class Origins:
    """How the file wrote each column, so that a model can later read that file's raw text.

    >>> frame = pd.DataFrame({"fee": [0.5]})
    >>> Origins({"fee": Notation(",")}, {}).attach(frame)
    >>> Origins.of(frame[["fee"]]).notations["fee"].decimal
    ','
    """

    notations: dict[Any, Notation]
    codes: Codes  # that were named as missing
    storages: dict[Any, Storage] = field(default_factory=dict)

    def attach(self, frame: pd.DataFrame) -> None:
        # As one text: pandas copies ``attrs`` deeply at each step, and saves them as JSON.
        saved = [_unusual(self.notations, Notation()), self.codes, _unusual(self.storages, CLEAN)]
        if any(saved):
            frame.attrs["origins"] = json.dumps(saved)

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Origins":
        notations, codes, storages = json.loads(frame.attrs.get("origins", "[{}, {}, {}]"))
        return cls(
            {name: Notation(**_tuples(way)) for name, way in notations.items()},
            _tuples(codes),
            {name: Storage(**_tuples(way)) for name, way in storages.items()},
        )

    def with_codes(self, more: Codes) -> "Origins":
        both = {name: self.codes.get(name, ()) + codes for name, codes in more.items()}
        return replace(self, codes=self.codes | both)


def _unusual(ways: dict[Any, Any], usual: Any) -> dict[Any, dict[str, Any]]:
    changes = {name: vars(way).items() - vars(usual).items() for name, way in ways.items()}
    return {name: dict(sorted(fields)) for name, fields in changes.items() if fields}


def _tuples(saved: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in saved.items()}


def clean_text(text: Text) -> tuple[Text, Storage]:
    """Return text as ``cleaned`` does, and the padding and the blanks that this takes out.

    >>> import pyarrow as pa
    >>> text, found = clean_text(pa.array([" 7", " ?"]))
    >>> text.to_pylist(), found.padding, found.blanks
    (['7', None], ' ', ('?',))
    """
    if surely_clean(text):
        return text, CLEAN
    unspaced = pc.ascii_trim(text, " ")  # the usual padding, which needs no closer look
    clean = cleaned(unspaced)
    rest = pc.unique(unspaced.filter(pc.not_equal(unspaced, clean).fill_null(True))).drop_null()
    padding = padding_of([" " * (not unspaced.equals(text)), *rest.to_pylist()])
    blanks = set(BLANKS).intersection(map(str.strip, rest.to_pylist()))
    return clean, Storage(padding, tuple(sorted(blanks)))


def converted_storage(storage: Storage, text: Text, kind: str, notation: Notation) -> Storage:
    """Add what matters of text that means this ``kind`` of value.

    >>> import pyarrow as pa
    >>> notation = Notation(blanks=("n/a",), strays=True)
    >>> found = converted_storage(Storage(), pa.array(["7"]), "numbers", notation)
    >>> found.as_text, found.blanks, found.strays
    (True, ('n/a',), True)
    """
    if kind == "text":
        return storage
    if notation.blanks or notation.strays:
        storage |= missing_words(notation.blanks, notation.strays)
    if kind == "dates":
        sample = spread(text, SAMPLE)
        zoned, loose, with_t = (bool(matches(sample, form).any()) for form in _DATE_FORMS)
        odd = storage != CLEAN or zoned or loose or with_t
        return replace(storage, as_text=odd, loose_dates=loose, zoned=zoned)
    if kind == "numbers" and storage == CLEAN:
        return Storage(in_file=True)
    return replace(storage, as_text=True, infinite=bool(matches(text, "(?i)inf(inity)? *$").any()))


def missing_words(missing: Iterable[Any], strays: bool) -> Storage:
    """Describe numbers or dates among which these values, and any ``strays``, stood for missing."""
    words = {word.strip() for word in missing if isinstance(word, str)}
    words = {word for word in words if not _NUMBER.fullmatch(word)}  # codes such as -999
    usual = {word for word in words if word.lower() in (*BLANKS, *MISSING_WORDS)}
    strays = strays or usual != words
    return Storage("", tuple(sorted(usual)), strays, strays or bool(words), whole=True, short=True)


def padding_of(values: Iterable[str]) -> str:
    """Return the characters that stripping takes off these values."""
    return "".join(sorted({c for value in values for c in value.replace(value.strip(), "", 1)}))


def frame_storage(raw: pd.Series, notation: Notation | None, file: Storage) -> Storage:
    """Add what a sample of a frame's column shows to what is known of the file that it came from.

    >>> found = frame_storage(pd.Series([0.7, 12.25]), None, Storage())
    >>> found.whole, found.short
    (False, True)
    """
    if raw.dtype.kind in "iu":
        return replace(file, whole=True, short=True)
    kind, step = kind_of(raw), len(raw) // SAMPLE + 1
    if kind == "numbers":
        values = raw.array[::step].to_numpy(float, na_value=np.nan)
        whole = bool((values == np.floor(values)).all()) and not raw.hasnans
        return replace(file, whole=whole, short=are_short(values))
    if kind == "text" and notation:
        text = as_text(raw.iloc[::step].dropna())
        kind = "dates" if notation.date_format else "numbers"
        found = converted_storage(file | clean_text(text)[1], text, kind, notation)
        return replace(found, as_text=True)
    return replace(
        file, zoned=file.zoned or zone_of(raw) is not None, durations=kind == "durations"
    )


def are_short(values: np.ndarray) -> bool:
    """Tell whether no value has more than the seven digits that a 32-bit float keeps apart."""
    if any(float(f"{value:.7g}") != value == value for value in values[:1].tolist()):
        return False  # as for most measurements, at a small part of the cost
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
