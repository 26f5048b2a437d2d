"""Baskets in partitions that share one list of items, each basket whole in one of them."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from itertools import chain, pairwise
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rulekit.baskets.baskets import Baskets, checked_baskets, lists_items, make_baskets
from rulekit.baskets.items import ids_of, sort_labels, tidy_labels
from rulekit.baskets.long_tables import (
    LineNotices,
    gather_lines,
    group_lines,
    notify_lines,
    number_keys,
)
from rulekit.baskets.one_hot import is_one_hot
from rulekit.baskets.options import BasketOptions, ColumnNames
from rulekit.core.errors import RulekitError
from rulekit.core.notices import collect_notices, notify
from rulekit.core.partitions import Partitions, is_dask
from rulekit.core.ragged import Ragged, firsts

_ENTRIES_A_PART = 2**22
_FEWEST_PARTS = 4  # if the data came in as many: enough to share small data among cores
_IN_MEMORY = (
    "Baskets in a Dask frame must be one-hot, or have a line for each item, in the columns basket= "
    "and item=. For any other layout=, call compute() on the frame first."
)


class _Piece(NamedTuple):
    """What one partition of a long table sends to another."""

    keys: pd.DataFrame
    positions: np.ndarray  # of the baskets in the sender
    lengths: np.ndarray  # in the smallest type that holds them
    codes: np.ndarray  # into the sender's own items
    values: np.ndarray | None
    columns: pd.DataFrame | None


class _Summary(NamedTuple):
    """What one partition of a long table sends to the caller."""

    items: list[Any]
    hierarchy: dict[Any, Any] | None
    told: LineNotices
    notices: list[str]


def basket_partitions(
    data: Any,
    basket: ColumnNames = None,
    item: Hashable = None,
    *,
    carts: bool = False,
    **given: Any,
) -> Partitions:
    """Return ``data`` as partitions of :class:`Baskets`; one partition, if it is in memory.

    The options are those of ``as_baskets``. The lines of a long Dask frame are shuffled by the
    hash of their basket. ``carts``, to which rules are applied, may each hold a single item.

    >>> basket_partitions([["tea"], ["jam", "tea"]]).gather()
    [Baskets(2 baskets, 2 items)]
    """
    options = BasketOptions(basket=basket, item=item, **given)
    if is_dask(data) and options.is_long:
        options = options.found_in(data.columns)
        data = data[options.used]
    frames = Partitions.of(data)
    if len(frames) == 1:
        return frames.map(make_baskets if carts else checked_baskets, options).persist()
    if options.is_long:
        return _shuffled(frames, options)
    parts = frames.map(_part_baskets, options).persist()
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
    if isinstance(keys, pd.MultiIndex):
        levels = {at: key_hashes(keys.get_level_values(at)) for at in range(keys.nlevels)}
        return pd.util.hash_pandas_object(pd.DataFrame(levels), index=False).to_numpy()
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


def _part_baskets(part: Any, options: BasketOptions) -> Baskets:
    if isinstance(part, pd.DataFrame):
        named = options.found_in(part.columns).used
        if options.layout not in (None, "one-hot") or not is_one_hot(part.drop(columns=named)):
            raise RulekitError(_IN_MEMORY)
    return make_baskets(part, options)


def _with_items(baskets: Baskets, items: list[Any]) -> Baskets:
    same = baskets.items == items
    rows = baskets.rows if same else baskets.rows.renamed(ids_of(baskets.items, items))
    return replace(baskets, rows=rows, items=items)


def _shuffled(frames: Partitions, options: BasketOptions) -> Partitions:
    # Counting the lines would mean reading them twice, so two partitions stand for all.
    first = Partitions(frames.parts[:: -(-len(frames) // 2)], frames.lazy).map(len).gather()
    n_parts = part_count(max(first) * len(frames), len(frames))
    split = frames.map(_split, options, n_parts).persist()
    summaries: list[_Summary] = split.map(itemgetter(-1)).gather()
    notify_lines(sum((summary.told for summary in summaries), LineNotices()))
    for notice in dict.fromkeys(chain.from_iterable(summary.notices for summary in summaries)):
        notify(notice)

    # Two partitions may each spell an item in their own way.
    labels = sort_labels(chain.from_iterable(summary.items for summary in summaries))
    tidy = dict(zip(labels, tidy_labels(labels, options.no_items), strict=True))
    items = sort_labels(tidy.values())
    new_ids = [ids_of(map(tidy.get, summary.items), items) for summary in summaries]
    hierarchy = options.categories
    if options.hierarchy is not None and hierarchy is None:
        pairs = chain.from_iterable((own.hierarchy or {}).items() for own in reversed(summaries))
        hierarchy = {tidy[item]: category for item, category in pairs}
    return exchange(split, n_parts, _join, new_ids, items, hierarchy)


def _split(frame: pd.DataFrame, options: BasketOptions, n_parts: int) -> tuple[Any, ...]:
    """Return a piece for each partition, and then a summary."""
    options = options.found_in(frame.columns)
    if lists_items(frame, options):
        raise RulekitError(_IN_MEMORY)
    with collect_notices() as notices:
        fields, told = gather_lines(frame, options)
    baskets = Baskets(**fields)
    homes = key_hashes(fields["keys"]) % np.uint64(n_parts)
    pieces = []
    for home in range(n_parts):
        positions = np.flatnonzero(homes == home).astype(np.int32)
        sent = baskets.take(positions)
        keys = fields["keys"][positions].to_frame(index=False)
        lengths = sent.rows.lengths.astype(np.min_scalar_type(sent.rows.lengths.max(initial=0)))
        pieces.append(_Piece(keys, positions, lengths, sent.rows.ids, sent.values, sent.columns))
    return *pieces, _Summary(baskets.items, fields["hierarchy"], told, notices)


def _join(
    pieces: list[_Piece], new_ids: list[np.ndarray], items: list[Any], hierarchy: Any
) -> Baskets:
    ids = np.concatenate([own[piece.codes] for piece, own in zip(pieces, new_ids, strict=True)])
    numbers, keys = number_keys(_stacked(piece.keys for piece in pieces))
    owners = np.repeat(numbers.astype(np.int32), _stacked(piece.lengths for piece in pieces))
    values = _stacked(piece.values for piece in pieces)
    rows, values = group_lines(owners, len(keys), ids, len(items), values)
    starts = firsts(numbers)
    places = np.concatenate([piece.positions + np.int64(i << 32) for i, piece in enumerate(pieces)])
    columns = _stacked(piece.columns for piece in pieces)
    return Baskets(
        rows,
        items,
        keys=keys,
        places=places[starts],
        values=values,
        columns=None if columns is None else columns.iloc[starts].reset_index(drop=True),
        hierarchy=hierarchy,
    )


def _stacked(pieces: Iterable[Any]) -> Any:
    """Put arrays or frames end to end. An empty one has no say in the types; None stays None."""
    first, *others = pieces
    if first is None:
        return None
    filled = [piece for piece in (first, *others) if len(piece)] or [first]
    if isinstance(first, pd.DataFrame):
        return pd.concat(filled, ignore_index=True)
    return np.concatenate(filled)


def _last_place(baskets: Baskets) -> int:
    return -1 if baskets.places is None else int(baskets.places.max(initial=0))


def _send_home(baskets: Baskets, n_homes: int) -> list[Baskets]:
    assert baskets.places is not None
    ends = np.searchsorted(baskets.places >> 32, np.arange(n_homes + 1)).tolist()
    return [baskets.take(np.arange(start, stop)) for start, stop in pairwise(ends)]


def _in_order(pieces: list[Any]) -> Baskets:
    whole = replace(
        pieces[0],
        rows=Ragged.concat(piece.rows for piece in pieces),
        places=None,
        keys=number_keys(_stacked(piece.keys.to_frame(index=False) for piece in pieces))[1],
        values=_stacked(piece.values for piece in pieces),
        columns=_stacked(piece.columns for piece in pieces),
    )
    return whole.take(np.argsort(_stacked(piece.places for piece in pieces), kind="stable"))
