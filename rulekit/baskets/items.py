"""Turning items as users hold them into codes, and codes into ids in the order of their labels."""

import ast
import re
import unicodedata
import warnings
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import count
from numbers import Real
from operator import iadd, itemgetter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rulekit.core._lists import rename_once
from rulekit.core.errors import RulekitError, listed
from rulekit.core.id_lists import id_counts
from rulekit.core.kernels import frozen
from rulekit.core.limits import MAX_ITEMS, check_limit
from rulekit.core.notices import notify
from rulekit.core.ragged import Ragged

# As programs write a missing value. Other letter cases, such as "Nan" and "Na", can be products.
PLACEHOLDERS = frozenset(
    ["", "?", "-", "--", "NA", "N/A", "n/a", "#N/A", "<NA>", "\\N", "NaN", "nan", "NAN"]
    + [spell(word) for word in ("none", "null") for spell in (str.lower, str.title, str.upper)]
)

_BRACKETED = re.compile(
    r"(?s)(?:frozenset|set|list|c)?(?:\(\{(.*)\}\)|\((.*)\)|\[(.*)\]|\{(.*)\})"
    r"|<\w+Array>\s+\[(.*)\]\s+Length:.*"  # as pandas prints what unique() gives
)
_QUOTED = r"'(?:[^'\\]|\\.)*'" + r'|"(?:[^"\\]|\\.)*"'
# An item, without NumPy's np.str_() around it or a dictionary's quantity after it.
_TOKEN = re.compile(rf"\s*(?:np\.\w+\((.*?)\)(?=,|$)|({_QUOTED})(?::\s*[\d.]+)?|([^,;|]+))")
_ENTRIES_A_CHUNK = 2**13  # so that each object is fetched from memory only once
_SIZED = {list, tuple, set, frozenset}


def encode_lists(lists: Sequence[Any]) -> tuple[Ragged, list[Any]]:
    """Return lists of hashable items as codes, and the label of each code.

    >>> codes, labels = encode_lists([["tea"], ["jam", "tea"]])
    >>> codes.tolist(), labels
    ([[0], [1, 0]], ['tea', 'jam'])
    """
    lengths, entries = array("I"), _Entries()
    for sizes, chunk in _chunks(lists):
        lengths.fromlist(sizes)
        entries.add(chunk)
    codes, labels = entries.coded()
    return Ragged.from_lengths(np.asarray(lengths), codes), labels


class _Entries:
    """Items in the quickest form that has held them all so far: bytes, numbers or codes."""

    def __init__(self) -> None:
        self.values = array("B")
        self.codes: dict[Any, int] | None = None

    def add(self, chunk: list[Any]) -> None:
        if self.values.typecode == "B":
            with suppress(TypeError, ValueError):
                return self.values.frombytes(bytearray(chunk))
            self.values = array("I", np.asarray(self.values, np.uintc).tobytes())
        if self.codes is None:
            with suppress(TypeError, OverflowError):
                return self.values.fromlist(chunk)
            numbers, labels = encode_values(np.array(self.values))
            self.values = array("I", numbers.tobytes())
            self.codes = defaultdict(
                count(len(labels)).__next__, zip(labels, count(), strict=False)
            )
        try:
            # itemgetter gives a tuple only for two keys or more.
            found = (
                itemgetter(*chunk)(self.codes) if chunk[1:2] else map(self.codes.__getitem__, chunk)
            )
            self.values.fromlist(list(found))
        except TypeError as error:
            raise RulekitError(f"Items must be text, numbers or the like ({error}).") from error

    def coded(self) -> tuple[np.ndarray, list[Any]]:
        numbers = np.asarray(self.values)
        largest = int(numbers.max(initial=0))
        if self.codes is None and largest >= len(numbers) // 16:
            return encode_values(numbers)
        codes = numbers.astype(np.int32) if numbers.itemsize == 1 else numbers.view(np.int32)
        if self.codes is not None:
            return codes, list(self.codes)
        # Small numbers are their own codes. One that never occurs gets no label.
        counts = id_counts(Ragged(np.array([0, len(codes)]), codes), largest + 1)
        labels = np.full(len(counts), None)
        labels[counts > 0] = np.flatnonzero(counts)
        return codes, labels.tolist()


def _chunks(lists: Sequence[Any]) -> Iterator[tuple[list[int], list[Any]]]:
    """Yield the lengths and the entries of a few lists at a time."""
    start, size = 0, 64
    while chunk := lists[start : start + size]:
        if odd := set(map(type, chunk)) - _SIZED:
            for kind in odd:
                if issubclass(kind, str | bytes) or not issubclass(kind, Iterable):
                    raise RulekitError(
                        f"Each basket must be a list of items, not a {kind.__name__}. "
                        "Write a basket of one item as [item], and an empty one as []."
                    )
            chunk = list(map(list, chunk))
        entries: list[Any] = reduce(iadd, chunk, [])
        yield list(map(len, chunk)), entries
        start += size
        size = _ENTRIES_A_CHUNK * size // (len(entries) + 3 * size) + 1


def encode_values(values: Any) -> tuple[np.ndarray, list[Any]]:
    """Return a column's values as fresh ``int32`` codes, -1 for null, and each code's label.

    >>> encode_values(pa.array(["tea", None, "tea"]))
    (array([ 0, -1,  0], dtype=int32), ['tea'])
    """
    if isinstance(values, pa.Array | pa.ChunkedArray):
        is_coded = pa.types.is_dictionary(values.type)
        values = values.to_pandas() if is_coded else pd.arrays.ArrowExtensionArray(values)
    try:
        codes, distinct = pd.factorize(values)
    except (TypeError, pa.ArrowNotImplementedError) as error:
        raise RulekitError(f"Items must be text, numbers or the like ({error}).") from error
    return codes.astype(np.int32), distinct.tolist()


def is_bracketed(cell: str) -> bool:
    return bool(_BRACKETED.fullmatch(cell))


def split_cell(cell: str, sep: str | None = None) -> list[str]:
    """Return the items that a cell lists, as Python, JSON, R, SQL or a person writes them.

    >>> split_cell("['tea', 'jam, red']"), split_cell("{tea,jam}"), split_cell("tea; jam, red")
    (['tea', 'jam, red'], ['tea', 'jam'], ['tea', 'jam, red'])
    """
    if bracketed := _BRACKETED.fullmatch(cell := cell.strip()):
        cell = bracketed[bracketed.lastindex or 0]
    elif not re.search(r"""(^|[,;|] *)["']""", cell):
        sep = sep or next((mark for mark in "|;\t\n" if mark in cell), ",")
        return list(filter(None, map(str.strip, cell.split(sep))))
    items = ("".join(forms).strip() for forms in _TOKEN.findall(cell))
    return [_unquoted(item) for item in items if item]


def split_cells(cells: pd.Series) -> list[Any]:
    """Return the items of each cell in a column of lists, or of texts with one separator."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    spread = {mark: sum(mark in text for text in texts) for mark in "|;\t\n,"}
    sep = max(spread, key=spread.__getitem__) if any(spread.values()) else " "
    split = {text: split_cell(text, sep) for text in set(texts)}
    return [c if pd.api.types.is_list_like(c) else split.get(c, [c]) for c in cells]


def _unquoted(token: str) -> str:
    with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
        if token[0] in "'\"":
            return str(ast.literal_eval(token))  # for its escapes
    return token


def plain_spelling(label: Any) -> Any:
    r"""Return what the spellings of an item that look alike have in common.

    >>> plain_spelling(" green\xa0tea"), plain_spelling("cafe\u0301") == "caf\xe9"
    ('green tea', True)
    """
    if not isinstance(label, str):
        return label
    if not label.isascii():
        label = re.sub(r"\s", " ", unicodedata.normalize("NFC", label))
        label = re.sub("[\u200b\u2060\ufeff]", "", label)  # these have no width
    return label.strip()


def tidy_labels(labels: list[Any], no_items: frozenset[Any]) -> list[Any]:
    """Put None for each placeholder, and one spelling for items that look alike.

    An item that is always spelt one way keeps that spelling, so it still joins to other tables.

    >>> tidy_labels(["tea ", "tea", "jam ", ""], PLACEHOLDERS)
    ['tea', 'tea', 'jam ', None]
    """
    texts = [label for label in labels if isinstance(label, str)]
    joined = "\0".join(["", *texts, ""])
    is_plain = joined.isascii() and not re.search(r"\0\s", joined + joined[::-1])
    if is_plain and no_items.isdisjoint(labels):
        return labels
    spellings = Counter(map(plain_spelling, set(labels)))
    if found := sorted(no_items.intersection(spellings) - {""}, key=str):
        notify(f"Took {listed(found)} for no item; placeholders=[] (--placeholder '') keeps it.")
    tidy = {
        label: None if plain in no_items else plain
        for label in labels
        if (plain := plain_spelling(label)) in no_items or spellings[plain] > 1
    }
    if unseen := {new for old, new in tidy.items() if new and new != str(old).strip() != str(new)}:
        notify(f"Joined the spellings that look alike of {listed(sorted(unseen))}.")
    return [tidy.get(label, label) for label in labels]


def notify_near_twins(items: list[Any]) -> None:
    """Point out items such as ``Tea`` and ``tea``, which stay apart: codes may so differ."""
    spellings = defaultdict(list)
    for item in items:
        if isinstance(item, str):
            spellings[unicodedata.normalize("NFKC", item).casefold().rstrip(".")].append(item)
    if twins := [tuple(alike) for alike in spellings.values() if len(alike) > 1]:
        notify(f"Kept apart items that are spelt nearly alike: {listed(twins, 2)}.")


def sort_labels(labels: Iterable[Any]) -> list[Any]:
    """Return the distinct labels but for nulls: numbers, then text, then the rest, each in order.

    >>> sort_labels(["b", 10, None, 9, "a", 9])
    [9, 10, 'a', 'b']
    """
    distinct = set(labels) - {None}
    check_limit(len(distinct), MAX_ITEMS, "distinct items", "Check that they are items, not IDs.")
    if set(map(type, distinct)) in ({str}, {int}):
        return sorted(distinct)
    plain = (x.item() if isinstance(x, np.number | np.str_ | np.bool_) else x for x in distinct)
    return sorted((label for label in plain if pd.isna(label) is not True), key=_label_key)


def _label_key(label: Any) -> tuple[int, Any]:
    if isinstance(label, Real):
        return 0, label
    return (1, label) if isinstance(label, str) else (2, repr(label))


def ids_of(labels: Iterable[Any], items: Sequence[Any]) -> np.ndarray:
    """Give each label its position in ``items``, or -1.

    >>> ids_of(["tea", None], ["jam", "tea"]).tolist()
    [1, -1]
    """
    ids = dict(zip(items, count(), strict=False))
    return np.array([ids.get(label, -1) for label in labels], np.int32)


def relabel(codes: Ragged, labels: Sequence[Any]) -> tuple[Ragged, list[Any]]:
    """Rewrite ``codes`` in place as ids into the sorted items, without nulls or repeats.

    >>> rows, items = relabel(Ragged.from_lists([[0, 0, -1], [1]]), ["tea", "jam"])
    >>> rows.tolist(), items
    ([[1], [0]], ['jam', 'tea'])
    """
    items = sort_labels(labels)
    return rewrite(codes, ids_of([*labels, None], items), len(items)), items  # -1 picks the last


def rewrite(codes: Ragged, new_ids: np.ndarray, n_ids: int) -> Ragged:
    """Rewrite ``codes`` in place as their ``new_ids``, without repeats in a list, or -1.

    >>> rewrite(Ragged.from_lists([[0, 1, 2]]), np.array([1, 1, -1]), 2).tolist()
    [[1]]
    """
    rename_once(codes.offsets, codes.ids, frozen(new_ids, np.int32), np.full(n_ids, -1, np.int64))
    return Ragged(codes.offsets, codes.ids[: codes.offsets[-1]])
