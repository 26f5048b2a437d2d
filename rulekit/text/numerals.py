"""Numbers as people write them: with decimal commas, thousands separators, signs and units."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulekit.core.errors import RulekitError
from rulekit.text.arrays import Text, matches, spread

CURRENCY = "(?:[A-Z]{0,2}[$¢£¥\u20a0-\u20bf]|USD|EUR|GBP|CHF)"
_GAPS = " \u00a0\u2009\u202f"
_MINUS = "\u2212\u2013"
_WIDE = "[\u3000\uff01-\uffe6]"
THOUSANDS = {".": ",", ",": "."}
ENGLISH = r"^[-(]?[$£].*,"  # after these signs, a comma separates thousands
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_UNIT = re.compile(r"[-+]?\d[\d.,]*( (?:[^\W\d]|[°/])\S{0,11})")
_FEWEST_WITH_UNIT = 10  # "36 months" and "60 months" read better as categories


def _pattern(decimal: str) -> str:
    between = f"[{THOUSANDS[decimal]}'\u2019{_GAPS}]"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{between}\d{{3}})+"
    if decimal == ".":
        whole += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # lakhs and crores
    fraction = r"\.\d*" if decimal == "." else r",\d+"
    digits = rf"(?:(?:{whole})(?:{fraction})?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    before = f"{CURRENCY}[{_GAPS}]*"
    amount = f"(?:{before})?{digits}(?:[{_GAPS}]?(?:{CURRENCY}|%))?"
    forms = (
        f"[-+{_MINUS}]?{amount}",
        f"{before}[-{_MINUS}]{digits}",
        rf"\({amount}\)|{before}\({digits}\)|{amount}-",
        "(?i:[-+]?inf(?:inity)?)",
    )
    return f"^(?:{'|'.join(forms)})$"


NUMBER = {decimal: _pattern(decimal) for decimal in THOUSANDS}
ANY_NUMBER = "|".join(NUMBER.values())


def plain_numbers(text: Text) -> Text | None:
    """Convert a column that holds nothing but numbers as programs write them; else give None.

    >>> plain_numbers(pa.array(["7", "1.5"])).to_pylist(), plain_numbers(pa.array(["007"]))
    ([7.0, 1.5], None)
    """
    sample = spread(text)
    for kind in (pa.int64(), pa.float64()):
        try:
            sample.cast(kind)  # a cast that fails on most rows is slow
            numbers = text.cast(kind)
        except pa.ArrowInvalid:
            continue
        # Arrow also takes 007 and 0x1F, which are codes. Both sort from "00" to just below "1".
        coded = pc.any(pc.and_(pc.greater_equal(text, "00"), pc.less(text, "1"))).as_py()
        if kind == pa.float64() and not coded:
            largest = pc.max(pc.abs(numbers)).as_py()
            coded = largest is None or not largest < 2**63
        return None if coded else numbers
    return None


def are_codes(numbers: Text) -> bool:
    """Tell whether any of these would lose a leading zero, or digits, as a number."""
    return bool(matches(numbers, r"^(?:0\d+|\d{16,})$").any())


def decimal_evidence(text: Text) -> dict[str, np.ndarray]:
    """For each decimal mark, find the values that are numbers only with that mark."""
    point, comma = (matches(text, NUMBER[decimal]) for decimal in ".,")
    return {".": point & (~comma | matches(text, ENGLISH)), ",": comma & ~point}


def choose_decimal(text: Text, hint: str | None, name: object) -> str:
    """Find a column's decimal mark. ``hint`` settles it where the values do not.

    >>> choose_decimal(pa.array(["1,234", "0,5"]), None, "price")
    ','
    """
    if hint != "," and plain_numbers(text) is not None:
        return "."
    point, comma = (int(shown.sum()) for shown in decimal_evidence(text).values())
    if point != comma:
        return "." if point > comma else ","
    if hint:
        return hint
    unclear = text.filter(matches(text, NUMBER[","]) & matches(text, ","))
    if len(unclear):
        raise _unclear_decimal(unclear[0].as_py(), name)
    return "."


def check_points(text: Text, name: object) -> None:
    """Refuse 1.200 beside 950: a program writes 1.2 and 950, or 1.200 and 950.000.

    Refuse 1.234 € too: money seldom has three decimals, and thousands of euros look just so.
    """
    sample = spread(text)
    dotted = sample.filter(matches(sample, r"^[^\d.]*[1-9]\d{0,2}\.\d{3}\D*$"))
    if not len(dotted):
        return
    beside_whole = matches(sample, r"^[^\d.]*\d+\D*$").any()
    unclear = dotted.filter(matches(dotted, r"€|EUR|0\D*$" if beside_whole else "€|EUR"))
    if len(unclear) and not decimal_evidence(text)["."].any():
        raise _unclear_decimal(unclear[0].as_py(), name)


def _unclear_decimal(value: str, name: object) -> RulekitError:
    return RulekitError(
        f"In the column {name!r}, {value!r} could hold a decimal mark or a thousands separator. "
        "Name the decimal mark: read_table's decimal='.' or decimal=',' (--decimal)."
    )


def find_unit(distinct: Text) -> str | None:
    """Return the unit, with its space, that follows the number in most values.

    >>> find_unit(pa.array([f"{weight} kg" for weight in range(20)]))
    ' kg'
    """
    found = [_UNIT.fullmatch(value) for value in spread(distinct, 50).to_pylist()]
    units = [match[1] for match in found if match]
    alike = len(set(units)) == 1 and len(units) > max(_FEWEST_WITH_UNIT, 0.8 * len(found))
    return units[0] if alike else None


def without_unit(text: Text, dropped: tuple[str, ...]) -> Text:
    for mark in dropped:
        if mark.startswith(" ") and mark != " ":
            text = pc.replace_substring(text, mark, "")
    return text


def find_marks(numbers: Text, decimal: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the marks to drop from these numbers, and the unusual ones that mean minus.

    >>> find_marks(pa.array(["$1,200", "(5)"]), ".")
    (('$', ')', ','), ('(',))
    """
    # With every digit made a zero, a column has only a few shapes to search.
    shapes = "\n".join(numbers.to_pylist()).encode().translate(_ZEROS).split(b"\n")
    joined = b"\n".join(set(shapes)).decode()
    found = set(re.findall(rf"{CURRENCY}|[^\w\n{decimal}+-]", joined))
    negative = found & {"(", *_MINUS} | ({"-"} if "-\n" in joined + "\n" else set())
    dropped = sorted(found - negative, key=lambda mark: (-len(mark), mark))  # "US$" before "$"
    return tuple(dropped), tuple(sorted(negative))


def wide_signs(values: Text) -> tuple[str, ...]:
    """List the full-width characters in these values."""
    wide = values.filter(matches(values, _WIDE))
    return tuple(sorted(set(re.findall(_WIDE, "".join(wide.to_pylist())))))


def currencies(dropped: tuple[str, ...]) -> list[str]:
    return [mark for mark in dropped if re.fullmatch(CURRENCY, mark)]


def parse_numbers(text: Text, decimal: str) -> np.ndarray:
    """Read values as ``float64``, with NaN for those that are not numbers.

    >>> parse_numbers(pa.array(["1.234,5 €", "(7)", "many"]), ",").tolist()
    [1234.5, -7.0, nan]
    """
    if decimal == "." and (plain := plain_numbers(text)) is not None:
        return np.asarray(plain, float)
    fits = matches(text, NUMBER[decimal])
    numbers = text.filter(fits)
    signs = np.where(matches(numbers, rf"^\D*[-({_MINUS}]|-$"), -1.0, 1.0)
    for mark in find_marks(numbers, decimal)[0]:
        numbers = pc.replace_substring(numbers, mark, "")
    digits = pc.replace_substring(pc.utf8_trim(numbers, f"-+({_MINUS}"), decimal, ".")
    values = np.full(len(text), np.nan)
    values[fits] = signs * np.asarray(digits.cast(pa.float64()))
    return values
