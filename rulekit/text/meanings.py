"""Deciding whether a column of text means numbers, dates, true and false, or just text."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulekit.core.errors import RulekitError, check_choice, listed
from rulekit.core.notices import Remark, counted
from rulekit.text import dates, numerals
from rulekit.text.arrays import Text, cleaned, matches, narrowed, says_missing, spread
from rulekit.text.notation import Notation

NUMBER_OR_DATE = f"{numerals.ANY_NUMBER}|{dates.ANY_DATE}"
# Much quicker to compile than the above, which counts in a table of thousands of columns.
_COULD_BE_VALUE = r"^\W*(USD|EUR|GBP|CHF|[A-Z]{1,2}[^\w -])?\W*\d|^[A-Za-z]{3,9} \d\d?,? \d{4}"
RETYPED = Remark("Converted {}", "the values were stored as text")
_FEW_NUMBERS = 10  # so few distinct numbers also make good categories


@dataclass(frozen=True)
class Style:
    """What settles ``1,234`` and ``01/02/2024`` where a column's own values do not."""

    decimal: str | None = None
    dayfirst: bool | None = None

    def __post_init__(self) -> None:
        check_choice("decimal", self.decimal, [".", ",", None])
        check_choice("dayfirst", self.dayfirst, [True, False, None])


@dataclass(frozen=True)
class Meaning:
    kind: str = "text"  # or "numbers", "dates" or "booleans"
    notation: Notation = Notation()
    remarks: tuple[Remark, ...] = ()
    has_numbers: bool = False  # text in which a few common words stand beside many numbers

    def convert(self, text: Text, name: Hashable) -> Text:
        """Give cleaned text the type that it means. Each distinct value is read once."""
        if self.kind == "text":
            return text
        if self.kind == "booleans":
            return pc.equal(pc.ascii_lower(text), "true")
        if self.notation == Notation() and (numbers := numerals.plain_numbers(text)) is not None:
            return numbers
        encoded = _encoded(text)
        values = pa.array(self.notation.read(encoded.dictionary, name), from_pandas=True)
        return values.take(encoded.indices)


def interpret(text: Text, name: Hashable, style: Style, force: bool) -> tuple[Text, Meaning]:
    """Find what a whole cleaned column means, and convert it. ``force`` rules out plain text.

    >>> interpret(pa.array(["1.200,5", "n/a"]), "fee", Style(), False)[0].to_pylist()
    [1200.5, None]
    """
    if plain := _plain(text, name, style):
        return plain
    sample = spread(text)
    sample = sample.filter(~says_missing(sample)).drop_null()
    if len(sample) and _plain(sample, name, Style(".")):
        gaps = says_missing(text)
        lost = pc.unique(text.filter(gaps)).drop_null()
        if plain := _plain(pc.if_else(gaps, None, text), name, style):
            values, meaning = plain
            notation = replace(meaning.notation, blanks=tuple(sorted(lost.to_pylist())))
            return values, Meaning(meaning.kind, notation, (*loss_remarks(lost, meaning.kind),))
    if not force and plainly_text(text):
        return text, Meaning()
    encoded = _encoded(text)
    counts = np.bincount(encoded.indices.drop_null(), minlength=len(encoded.dictionary))
    meaning = find_meaning(encoded.dictionary, counts, name, style, force)
    if meaning.kind == "text":
        return text, meaning
    values = meaning.convert(encoded.dictionary, name)
    if meaning.kind == "numbers":
        with suppress(pa.ArrowInvalid):  # raised unless all are whole
            values = values.cast(pa.int64())
    return values.take(encoded.indices), meaning


def _plain(text: Text, name: Hashable, style: Style) -> tuple[Text, Meaning] | None:
    """Take the short way for numbers and dates as programs write them."""
    if (numbers := numerals.plain_numbers(text)) is None:
        days = dates.plain_dates(text)
        return None if days is None else (days, Meaning("dates", Notation.plain(True)))
    if numbers.type != pa.int64() and style.decimal is None:
        numerals.check_points(text, name)
    fits = numbers.type == pa.int64() or style.decimal != ","
    return (numbers, Meaning("numbers", Notation(style.decimal or "."))) if fits else None


def _encoded(text: Text) -> pa.DictionaryArray:
    whole = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    return whole.dictionary_encode()


def find_style(columns: Sequence[Text], given: Style) -> Style:
    """Fill in what the user left open from a sample of all columns, where they agree.

    >>> find_style([pa.array(["1,234"]), pa.array(["0,5"])], Style())
    Style(decimal=',', dayfirst=None)
    """
    size = int(np.clip(50_000 // max(len(columns), 1), 25, 1000))
    samples = [spread(column, size).cast(pa.large_string()) for column in columns]
    text = narrowed(cleaned(pa.chunked_array(samples, pa.large_string()).combine_chunks()))
    owners = np.repeat(np.arange(len(samples)), list(map(len, samples)))
    # A "1,2" among words shows nothing about how the numbers are written.
    votes = np.where(matches(text, NUMBER_OR_DATE), 1, np.where(says_missing(text), 0, -4))
    text = text.filter((np.bincount(owners, votes) > 0)[owners])
    decimals = [mark for mark, shown in numerals.decimal_evidence(text).items() if shown.any()]
    orders = [order for order, shown in dates.order_evidence(text).items() if shown.any()]
    return Style(
        given.decimal or (decimals[0] if len(decimals) == 1 else None),
        orders[0] if given.dayfirst is None and len(orders) == 1 else given.dayfirst,
    )


def depends_on_style(text: Text) -> bool:
    """Tell whether the decimal mark or the order of day and month could matter to a column.

    >>> depends_on_style(pa.array(["1,234"])), depends_on_style(pa.array(["size 1,5", "12"]))
    (True, False)
    """
    text = narrowed(text)
    marked = text.filter(matches(text, r"\d[.,/-]\d"))
    return len(marked) > 0 and bool(matches(cleaned(marked), _COULD_BE_VALUE).any())


def plainly_text(text: Text) -> bool:
    """Tell from a sample that a column of words, names or codes needs no closer look."""
    rows = narrowed(cleaned(spread(text)))
    sample = pc.unique(rows)
    enough = np.count_nonzero(~says_missing(rows)) >= 100
    if enough and not matches(sample, f"{_COULD_BE_VALUE}|(?i)^(true|false)$").any():
        return True
    if len(sample) < 100 or numerals.find_unit(sample.drop_null()):
        return False
    return bool(matches(sample, NUMBER_OR_DATE).mean() < 0.25)


def find_meaning(
    raw: pa.Array, counts: np.ndarray, name: Hashable, style: Style, force: bool = False
) -> Meaning:
    """Judge a column by its distinct values and their counts. ``force`` rules out plain text.

    >>> meaning = find_meaning(pa.array(["$5", "$1,200", "n/a"]), np.ones(3), "fee", Style())
    >>> meaning.kind, meaning.notation.dropped, meaning.notation.blanks
    ('numbers', ('$', ','), ('n/a',))
    """
    if not force and plainly_text(raw):
        return Meaning()
    text = cleaned(raw)
    present = ~says_missing(text)
    words, rows = narrowed(text.filter(present)), counts[present]
    if not force and not matches(words, _COULD_BE_VALUE).any():
        truths = matches(text, "(?i)^(true|false)$") | np.asarray(text.is_null())
        return Meaning("booleans" if len(words) and truths.all() else "text")
    n_gaps = int(counts[~present & np.asarray(text.is_valid())].sum())
    unit = numerals.find_unit(words)
    units = (unit,) if unit else ()
    bare = numerals.without_unit(words, units)
    numbers, days = matches(bare, numerals.ANY_NUMBER), matches(bare, dates.ANY_DATE)
    kind, fits = ("dates", days) if days.sum() > numbers.sum() else ("numbers", numbers)
    if not force and (refusal := _stays_text(words, rows, fits, kind, n_gaps)):
        return refusal
    if kind == "dates":
        notation = Notation(date_format=dates.choose_format(words, style.dayfirst, name))
    else:
        decimal = numerals.choose_decimal(bare, style.decimal, name)
        if decimal == "." and style.decimal is None:
            numerals.check_points(bare, name)
        written = bare.filter(matches(bare, numerals.NUMBER[decimal]))
        dropped, negative = numerals.find_marks(written, decimal)
        if not force and len(signs := numerals.currencies(dropped)) > 1:
            return Meaning(remarks=(Remark("Kept {} as text", f"it mixes {listed(signs)}"),))
        notation = Notation(decimal, units + dropped, negative=negative)
    fits = ~np.isnan(notation.parse(words))
    if not force and (refusal := _stays_text(words, rows, fits, kind, n_gaps)):
        return refusal
    if len(words) and not fits.any():
        raise RulekitError(
            f"The column {name!r} has no numbers or dates, only values such as "
            f"{words[0].as_py()!r}. Take it out of numeric= (--numeric)."
        )
    present[present] = fits
    notation = notation.with_missing(raw.filter(~present).drop_null())
    notation = replace(notation, wide=numerals.wide_signs(text.filter(present)))
    lost = ~present & np.asarray(text.is_valid())
    losses = loss_remarks(text.filter(lost), kind, int(counts[lost].sum()))
    remarks = [*_notation_remarks(notation), *losses]
    return Meaning(kind, notation, tuple(remarks))


def _stays_text(
    words: pa.Array, rows: np.ndarray, fits: np.ndarray, kind: str, n_gaps: int
) -> Meaning | None:
    """Refuse codes, and numbers among which the other values are more than a few strays."""
    if not fits.any() or numerals.are_codes(words.filter(fits)):
        return Meaning()
    strays = words.filter(~fits)
    n_fit, share = int(fits.sum()), rows[~fits].sum() / rows.sum()
    wordy = ~matches(strays, r"\d")
    if n_fit > _FEW_NUMBERS:
        few = len(strays) <= min(5, n_fit / 4) or (
            share <= 0.1 and len(strays) <= max(20, n_fit / 10)
        )
    else:  # the "3+" among 0, 1 and 2 is a category of its own
        few = wordy.all() and n_fit >= 3 and (share <= 0.05 or rows[~fits].sum() == 1)
    # One common word can stand for "missing", but two would no longer be told apart.
    sizes, n_rows = np.append(rows[~fits], n_gaps), rows.sum() + n_gaps
    blurred = sizes.sum() - sizes.max() > max(0.1 * n_rows, 5)
    if (few and not blurred) or not len(strays):
        return None
    stand_out = wordy.mean() >= 0.5 or kind == "dates" or n_fit > 10 * len(strays)
    if few or (share <= 0.25 and stand_out):
        detail = f"among its {kind}; numeric= (--numeric) counts those as missing"
        quoted = f"it has {listed(sorted(strays[:1000].to_pylist()), 3)} {detail}"
        remark = Remark("Kept {} as text", quoted, f"it has words {detail}")
        return Meaning(remarks=(remark,), has_numbers=bool(few) and kind == "numbers")
    return Meaning()


def _notation_remarks(notation: Notation) -> list[Remark]:
    if notation.date_format and notation.date_format != dates.ISO:
        return [Remark("Read {} as dates", f"written like {notation.example}")]
    details = ["with a decimal comma"] * (notation.decimal == ",")
    details += [f"ignoring {listed(notation.dropped)}"] * bool(notation.dropped)
    details += [f"with {listed(notation.negative)} for minus"] * bool(notation.negative)
    return [Remark("Read {} as numbers", ", ".join(details))] if details else []


def loss_remarks(lost: pa.Array, kind: str, n_rows: int = 0) -> list[Remark]:
    """Quote the words that count as missing; for any but the usual ones, give their rows."""
    if not len(lost):
        return []
    action = f"Counted words among the {kind} of {{}} as missing"
    quoted = listed(sorted(set(lost.to_pylist())))
    if says_missing(lost).all():
        return [Remark(action, quoted)]
    detail = f"in {counted(n_rows, 'row')}; categorical= (--categorical) keeps them"
    return [Remark(action, f"{quoted} {detail}", f"they are {detail}")]
