"""Dates as people write them, and which of day and month comes first."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulekit.core.errors import RulekitError
from rulekit.text.arrays import Text, matches, spread

ISO = "ISO8601"

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*"
_CLOCK = r"(?:[ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?)?"
_ZONE = r"(?: UTC| ?(?:Z|[-+]\d\d(?::?\d\d)?))?"
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
# Each way to write a day, with its formats. Where there are two, the day is first in the first.
_DAYS: dict[str, tuple[str, ...]] = {
    **{rf"\d\d?[{s}]\d\d?[{s}]\d{{4}}": (f"%d{s}%m{s}%Y", f"%m{s}%d{s}%Y") for s in "/.-"},
    **{rf"\d{{4}}[{s}]\d\d?[{s}]\d\d?": (f"%Y{s}%m{s}%d",) for s in "/."},
    r"\d\d?/\d\d?/\d\d": ("%d/%m/%y", "%m/%d/%y"),
    r"\d\d\.\d\d\.\d\d": ("%d.%m.%y",),
    **{rf"\d\d?{s}{_MONTH}{s}\d{{4}}": (f"%d{s}%b{s}%Y",) for s in " -"},
    rf"\d\d?-{_MONTH}-\d\d": ("%d-%b-%y",),
    **{rf"{_MONTH} \d\d?{s} \d{{4}}": (f"%b %d{s} %Y",) for s in (",", "")},
}
_SHAPES = {rf"\d{{4}}-\d\d?-\d\d?{_CLOCK}{_ZONE}": (ISO,)} | {
    day + _CLOCK: formats for day, formats in _DAYS.items()
}
ANY_DATE = f"^(?:{'|'.join(_SHAPES)})$"


def plain_dates(text: Text) -> Text | None:
    """Convert a column that holds nothing but ISO dates without a zone; else give None."""
    try:
        spread(text).cast(pa.timestamp("us"))  # a cast that fails on most rows is slow
        return text.cast(pa.timestamp("us"))
    except pa.ArrowInvalid:
        return None


def order_evidence(text: Text) -> dict[bool, np.ndarray]:
    """For day first and for month first, find the dates that can be read only that way."""
    high, low, year = r"(?:1[3-9]|2\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:[/.-]\d{4}|/\d\d)\b"
    return {
        True: matches(text, f"^{high}[/.-]{low}{year}"),
        False: matches(text, f"^{low}[/.-]{high}{year}"),
    }


def choose_format(text: Text, dayfirst: bool | None, name: object) -> str:
    """Find the format of most of these dates. ``dayfirst`` settles what they leave open.

    >>> choose_format(pa.array(["01/02/2024", "25/02/2024"]), None, "sold")
    '%d/%m/%Y'
    """
    sample = spread(text.filter(matches(text, ANY_DATE)), 30).to_pylist()
    shapes = Counter(s for s in _SHAPES for value in sample if re.fullmatch(s, value))
    if not shapes:
        return ISO
    shape = shapes.most_common(1)[0][0]
    day, *month_first = _SHAPES[shape]
    if day == ISO:
        return ISO
    alike = text.filter(matches(text, f"^{shape}$"))
    if month_first and not _day_is_first(alike, dayfirst, name):
        day = month_first[0]
    sample = spread(alike, 30)
    return max(variants(day), key=lambda form: (~np.isnat(_parse(sample, form))).sum())


def _day_is_first(dates: Text, hint: bool | None, name: object) -> bool:
    day, month = (dates.filter(shown) for shown in order_evidence(dates).values())
    if bool(len(day)) != bool(len(month)):
        return bool(len(day))
    if hint is not None:
        return hint
    if not len(day) and matches(dates, r"^\d+\.").all():
        return True  # no country writes the month first with full stops
    raise RulekitError(
        f"In the column {name!r}, {dates[0].as_py()!r} could have the day or the month first. "
        "Say which: read_table's dayfirst=True or dayfirst=False (--dayfirst, --monthfirst)."
    )


def parse_dates(text: Text, date_format: str) -> np.ndarray:
    """Read values as ``datetime64[us]``, in UTC if they have a zone; NaT for what is no date.

    >>> parse_dates(pa.array(["2/1/2024", "2/1/2024 9:30", "soon"]), "%d/%m/%Y").astype("M8[h]")
    array(['2024-01-02T00', '2024-01-02T09', 'NaT'], dtype='datetime64[h]')
    """
    stamps = np.full(len(text), np.datetime64("NaT", "us"))
    dated = matches(text, ANY_DATE)
    # Spreadsheets leave the time out at midnight, so one column can hold several variants.
    for form in [ISO] if date_format == ISO else [date_format, *variants(date_format), ISO]:
        unread = dated & np.isnat(stamps)
        if unread.any():
            stamps[unread] = _parse(text.filter(unread), form)
    return stamps


def parse_other_dates(text: Text, known_format: str) -> np.ndarray:
    """Read dates of other shapes than that of ``known_format``, where each has a single meaning.

    >>> parse_other_dates(pa.array(["25/02/2024", "01/02/2024"]), ISO).astype("M8[D]")
    array(['2024-02-25', 'NaT'], dtype='datetime64[D]')
    """
    stamps = np.full(len(text), np.datetime64("NaT", "us"))
    for shape, formats in _SHAPES.items():
        # In 24/01/15, the year could be at either end.
        if variants(known_format)[0] not in formats and "%y" not in formats[0]:
            alike = matches(text, f"^{shape}$")
            readings = [parse_dates(text.filter(alike), form) for form in formats]
            earliest, latest = np.fmin.reduce(readings), np.fmax.reduce(readings)
            stamps[alike] = np.where(earliest == latest, earliest, np.datetime64("NaT", "us"))
    return stamps


def variants(date_format: str) -> list[str]:
    """List a format's day with each way to write a time, and to name the month."""
    day = re.sub(" %[HI].*", "", date_format).replace("%B", "%b")
    days = dict.fromkeys([day, day.replace("%b", "%B")])
    return [day + clock for day in days for clock in _CLOCKS]


def _parse(text: Text, date_format: str) -> np.ndarray:
    if date_format == ISO:
        text = pc.replace_substring(text, " UTC", "")  # as BigQuery and R write it
        if (plain := plain_dates(text)) is not None:
            return np.asarray(plain)
    stamps = pd.to_datetime(text.to_pandas(), format=date_format, errors="coerce", utc=True)
    return stamps.dt.tz_localize(None).to_numpy("datetime64[us]")
