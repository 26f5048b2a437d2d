"""Baskets in partitions that share one list of items, each basket whole in one of them."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rulekit.baskets.baskets import Baskets, as_baskets, group_lines
from rulekit.baskets.items import ids_of, rewrite, sort_labels
from rulekit.core.errors import find_name
from rulekit.core.partitions import Partitions, is_dask
from rulekit.core.ragged import Ragged, firsts

_ENTRIES_A_PART = 2**22
_FEWEST_PARTS = 4  # if the data came in as many: enough to share small data among cores


class _Piece(NamedTuple):
    """What one partition of a long table sends to another."""

    keys: pd.Index
    positions: np.ndarray  # of the baskets in the sender
    lengths: np.ndarray  # in the smallest type that holds them
    codes: np.ndarray  # into the sender's own items


def basket_partitions(
    data: Any, basket: Hashable | None = None, item: Hashable | None = None
) -> Partitions:
    """Return ``data`` as partitions of :class:`Baskets`; one partition, if it is in memory.

    The lines of a long Dask frame are shuffled by the hash of their basket.

    >>> basket_partitions([["tea"], ["jam", "tea"]]).gather()
    [Baskets(2 baskets, 2 items)]
    """
    if is_dask(data) and basket is not None and item is not None:
        names = (find_name(name, data.columns, "column") for name in (basket, item))
        data = data[list(dict.fromkeys(names))]
    frames = Partitions.of(data)
    if len(frames) > 1 and basket is not None:
        return _shuffled(frames, basket, item)
    parts = frames.map(_as_baskets, basket, item).persist()
    if len(parts) == 1:
        return parts
    items = sort_labels(chain.from_iterable(parts.map(attrgetter("items")).gather()))
    return parts.map(_with_items, items).persist()


def in_line_order(baskets: Partitions) -> Partitions:
    """Put shuffled baskets in the order of their first lines, which is their order in memory.

    >>> lines = pd.DataFrame({"order": [9, 7, 8, 7], "product": ["egg", "jam", "ham", "tea"]})
    >>> parts = basket_partitions(Partitions([lines[:2], lines[2:]]), "order", "product")
    >>> [list(part) for part in in_line_order(parts).gather()]
    [[['egg'], ['jam', 'tea']], [['ham']]]
    """
    n_homes = (baskets.map(_last_place).sum(max) >> 32) + 1
    if not n_homes:
        return baskets
    return exchange(baskets.map(_send_home, n_homes), n_homes, _in_order)


def key_hashes(keys: pd.Index) -> np.ndarray:
    """Give each basket's key a ``uint64`` that is the same in any partition and any process.

    >>> key_hashes(pd.Index([7, 8]))[0] == key_hashes(pd.Index([7.0]))[0]
    np.True_
    """
    values = np.asarray(keys)
    if values.dtype.kind == "O":
        values = pd.Series(values).infer_objects().to_numpy()
    # A partition in which one key is missing holds the others as floats.
    values = values.astype(np.float64) + 0.0 if values.dtype.kind in "biuf" else values
    return pd.util.hash_array(values, categorize=False)


def part_count(n_entries: int, n_given: int) -> int:
    """Choose how many partitions to spread this many entries over.

    >>> part_count(100, 50), part_count(100_000_000, 8)
    (4, 24)
    """
    return max(-(-n_entries // _ENTRIES_A_PART), min(n_given, _FEWEST_PARTS))


def exchange(
    pieces: Partitions, n_parts: int, join: Callable[..., Any], *shared: Any
) -> Partitions:
    """Make part ``j`` by calling ``join`` on the ``j``-th piece of every part, and ``shared``.

    >>> exchange(Partitions([[1, 2], [30, 40]]), 2, sum).gather()
    [31, 42]
    """
    columns = [[part[j] for part in pieces.parts] for j in range(n_parts)]
    return Partitions(columns, pieces.lazy).map(join, *shared).persist()


def _as_baskets(part: Any, basket: Hashable, item: Hashable) -> Baskets:
    return as_baskets(part, basket=basket, item=item)


def _with_items(baskets: Baskets, items: list[Any]) -> Baskets:
    same = baskets.items == items
    rows = baskets.rows if same else baskets.rows.renamed(ids_of(baskets.items, items))
    return replace(baskets, rows=rows, items=items)


def _shuffled(frames: Partitions, basket: Hashable, item: Hashable) -> Partitions:
    # Counting the lines would mean reading them twice, so two partitions stand for all.
    first = Partitions(frames.parts[:: -(-len(frames) // 2)], frames.lazy).map(len).gather()
    n_parts = part_count(max(first) * len(frames), len(frames))
    split = frames.map(_split, basket, item, n_parts).persist()
    own_items = split.map(itemgetter(-1)).gather()
    items = sort_labels(chain.from_iterable(own_items))
    return exchange(split, n_parts, _join, [ids_of(own, items) for own in own_items], items)


def _split(frame: pd.DataFrame, basket: Hashable, item: Hashable, n_parts: int) -> tuple[Any, ...]:
    """Return a piece for each partition, and then the items that their codes stand for."""
    baskets = _as_baskets(frame, basket, item)
    keys = pd.Index(baskets.keys)
    if isinstance(keys, pd.CategoricalIndex):
        keys = keys.astype(keys.categories.dtype)
    homes = key_hashes(keys) % np.uint64(n_parts)
    pieces = []
    for home in range(n_parts):
        positions = np.flatnonzero(homes == home)
        rows = baskets.rows.take(positions)
        lengths = rows.lengths.astype(np.min_scalar_type(rows.lengths.max(initial=0)))
        pieces.append(_Piece(keys[positions], positions.astype(np.int32), lengths, rows.ids))
    return *pieces, baskets.items


def _join(pieces: list[_Piece], new_ids: list[np.ndarray], items: list[Any]) -> Baskets:
    ids = np.concatenate([own[piece.codes] for piece, own in zip(pieces, new_ids, strict=True)])
    first, *others = [piece.keys for piece in pieces if len(piece.keys)] or [pieces[0].keys]
    numbers, keys = pd.factorize(first.append(others))
    lengths = np.concatenate([piece.lengths for piece in pieces])
    rows = group_lines(np.repeat(numbers.astype(np.int32), lengths), len(keys), ids)
    places = np.concatenate([piece.positions + np.int64(i << 32) for i, piece in enumerate(pieces)])
    rows = rewrite(rows, np.arange(len(items)), len(items))
    return Baskets(rows, items, keys=keys, places=places[firsts(numbers)])


def _last_place(baskets: Baskets) -> int:
    return -1 if baskets.places is None else int(baskets.places.max(initial=0))


def _send_home(baskets: Baskets, n_homes: int) -> list[Baskets]:
    assert baskets.places is not None
    ends = np.searchsorted(baskets.places >> 32, np.arange(n_homes + 1)).tolist()
    runs = map(slice, ends, ends[1:])
    return [
        Baskets(baskets.rows.span(run), baskets.items, places=baskets.places[run]) for run in runs
    ]


def _in_order(pieces: list[Any]) -> Baskets:
    order = np.argsort(np.concatenate([piece.places for piece in pieces]), kind="stable")
    return Baskets(Ragged.concat(piece.rows for piece in pieces).take(order), pieces[0].items)
