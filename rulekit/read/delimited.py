"""Splitting delimited text into cells."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import accumulate, chain, islice, tee

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from rulekit.core.errors import RulekitError
from rulekit.core.limits import MAX_LINE_BYTES
from rulekit.text.numerals import NUMBER

LINES = pa.large_list(pa.large_string())
_SEPARATORS = "\t;|,"  # where two fit equally, the comma is the likelier one to be part of a value
NO_SEPARATOR = "\x1f"
_HEAD_LINES = 100


def find_separator(data: bytes, sep: str | None, *, ragged: bool = False) -> tuple[bytes, str]:
    r"""Return the text without Excel's ``sep=`` line, and its separator.

    ``ragged`` lines, such as baskets, differ in their number of cells.

    >>> find_separator(b"a;b\n1,5;2,5", None)[1]
    ';'
    """
    if stated := re.match(rb'"?sep=([\t;|,])"?[\t;|,]*[\r\n]', data):
        data, sep = data[stated.end(1) :].lstrip(b'"\t;|,'), sep or stated[1].decode()
    if sep is not None:
        sep = "\t" if sep in ("\\t", "tab") else sep
        if not isinstance(sep, str) or len(sep.encode()) != 1 or sep in '"\r\n\0':
            raise RulekitError(f"sep must be one character, such as ';' or '\\t', not {sep!r}.")
        return data, sep
    head = "".join(islice(_lines(data), _HEAD_LINES))
    lines = re.sub(r'(?<![^\t;|,\r\n]) *"(?:[^"]|"")*+"', "x", head).strip().splitlines()
    spread = {mark: sum(mark in line for line in lines) for mark in _SEPARATORS}
    marks = "".join(mark for mark, n in spread.items() if n and 2 * n > max(spread.values()))
    if ragged and not marks:  # the first baskets may all have a single item
        marks = "".join(mark for mark in _SEPARATORS if mark.encode() in data)
    if len(marks) < 2:
        return data, marks or NO_SEPARATOR
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    # The sniffer sees only where the marks are: apostrophes and titles lead it astray.
    shapes = [re.sub(f"[^{marks}]+", "x", line) for line in lines]
    shapes = [shape for shape in shapes if shape.strip("x")]
    try:
        return data, sniffer.sniff("\n".join(shapes), marks).delimiter
    except csv.Error:
        raise RulekitError(
            f"The separator could be {' or '.join(map(repr, marks))}. Name it with sep= (--sep)."
        ) from None


def is_one_column(data: bytes) -> bool:
    """Tell whether the only commas are decimal commas under a single name."""
    name, *values = [line.strip() for line in islice(_lines(data), _HEAD_LINES)]
    numbers = all(re.match(NUMBER[","], value) for value in values if value)
    return numbers and "," not in name and not re.match(NUMBER[","], name)


def head_rows(data: bytes, sep: str, count: int) -> tuple[list[list[str]], list[int]]:
    """Return the first rows, and the byte at which each starts, and the next one too."""
    head = list(islice(_rows(data, sep), min(count, len(data))))
    sizes = (len("".join(lines).encode()) for _, lines in head)
    return [row for row, _ in head], [0, *accumulate(sizes)]


def split_rows(data: bytes, sep: str) -> pa.LargeListArray:
    """Split each row into as many cells as it has.

    >>> split_rows(b'tea, "jam, red"\\nmilk', ",").to_pylist()
    [['tea', 'jam, red'], ['milk']]
    """
    if b'"' not in data:
        text = pa.array([data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")], pa.large_string())
        lines = pc.split_pattern(text, "\n").flatten()
        if sep == " ":
            return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines)).cast(LINES)
        return pc.split_pattern(lines, sep).cast(LINES)
    rows = (row for row, _ in _rows(data, sep))
    batches = iter(lambda: list(islice(rows, 10_000)), [])
    return pa.concat_arrays([pa.array(batch, LINES) for batch in batches])


def split_columns(data: bytes, start: int, sep: str, width: int) -> list[pa.ChunkedArray] | None:
    """Parse rows of exactly ``width`` cells on all cores; give None for any other text."""
    if sep == " " or (quoted := b'"' in data) and f'{sep} "'.encode() in data:
        return None  # Arrow takes a quote after a space for part of the value
    names = list(map(str, range(width)))
    block = max(2**20, 4096 * width, min(len(data) // 16, 2**23))
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:]),
            arrow_csv.ReadOptions(column_names=names, block_size=block),
            arrow_csv.ParseOptions(
                delimiter=sep, newlines_in_values=quoted, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    if quoted and len(table) <= (data.count(b"\n", start) or data.count(b"\r", start)):
        return None  # a value spans lines, and Arrow does not object to a stray quote
    return table.columns


def as_columns(rows: pa.LargeListArray, width: int) -> list[pa.ChunkedArray]:
    """Turn rows into columns, with nulls where a row is short."""
    offsets = np.asarray(rows.offsets)
    lengths = np.diff(offsets)
    picks = (pa.array(offsets[:-1] + place, mask=lengths <= place) for place in range(width))
    return [pa.chunked_array([rows.values.take(pick)]) for pick in picks]


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def _rows(data: bytes, sep: str) -> Iterator[tuple[list[str], list[str]]]:
    """Yield each row with the lines that it was on."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    lines, copies = tee(chain(_lines(data), [""]))  # an open quote takes in the added line
    reader, done = csv.reader(lines, delimiter=sep, skipinitialspace=True), 0
    try:
        for row in reader:
            own = list(islice(copies, reader.line_num - done))
            if len(own) > 1:  # a stray quote must not swallow the rows below it
                next(csv.reader(own, delimiter=sep, skipinitialspace=True, strict=True))
            if own != [""]:
                yield row, own
            done = reader.line_num
    except csv.Error:
        raise RulekitError(
            f"A quote that opens on line {done + 1:,} is never closed. Close or remove it."
        ) from None
