"""Finding and counting the raw rows that hold lists of ids."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from rulekit.core.errors import RulekitError
from rulekit.core.id_lists import pack, unpack
from rulekit.core.kernels import frozen
from rulekit.core.partitions import Partitions
from rulekit.core.ragged import Ragged, used_ids
from rulekit.core.threads import spans, thread_map
from rulekit.rules._matching import BLOCK, count_lists, match_lists
from rulekit.table.vocabulary import Vocabulary

_WORDS_A_TASK = 2**23  # a few milliseconds: worth a thread, and short enough for Ctrl-C


def matching_rows(vocabulary: Vocabulary, lists: Ragged, data: Any) -> tuple[np.ndarray, int]:
    """Return a bitset of the rows that hold each list (lists x words), and the number of rows.

    >>> from rulekit.table.vocabulary import Items
    >>> matching_rows(Items("ab"), Ragged.from_lists([[0, 1]]), [["a"], ["a", "b"]])
    (array([[2]], dtype=uint64), 2)
    """
    rows: Any = vocabulary.prepare(data)
    ids, lists = used_ids(lists, len(vocabulary))
    blocks = [np.empty((len(lists), 0), np.uint64)]
    for block, bits in vocabulary.bitsets(rows, ids):
        blocks.append(np.empty((len(lists), bits.shape[1]), np.uint64))
        everyone = pack(np.ones(block.stop - block.start, bool))
        inputs = frozen(bits), frozen(lists.offsets), frozen(lists.ids), frozen(everyone)
        match_lists(*inputs, blocks[-1])
    return blocks[1] if len(blocks) == 2 else np.hstack(blocks), len(rows)


def covered_rows(vocabulary: Vocabulary, lists: Ragged, data: Any) -> np.ndarray:
    """Tell which rows of any number of partitions hold each list: rows x lists."""
    try:
        parts = Partitions.of(data).map(_match_part, vocabulary, lists).gather()
        _check_memory(len(lists) * sum(n_rows for _, n_rows in parts))
        masks = [unpack(*part) for part in parts]
        return (masks[0] if len(masks) == 1 else np.hstack(masks)).T
    except MemoryError as error:
        raise RulekitError(
            f"A table of these rows by {len(lists):,} rules does not fit in memory. Take fewer "
            "rules or rows at a time, or count them with evaluate()."
        ) from error


def _match_part(data: Any, vocabulary: Vocabulary, lists: Ragged) -> tuple[np.ndarray, int]:
    rows = vocabulary.prepare(data)
    _check_memory(len(lists) * len(rows))
    return matching_rows(vocabulary, lists, rows)


def _check_memory(n_bytes: int) -> None:
    """Unix grants more memory than it has, and later kills the process. Windows refuses at once."""
    is_unix = hasattr(os, "sysconf")
    if is_unix and n_bytes > os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"):
        raise MemoryError


def sum_rows(
    vocabulary: Vocabulary, lists: Ragged, rows: Any, terms: Sequence[np.ndarray | None]
) -> np.ndarray:
    """Add up each of ``terms`` over the prepared rows that hold each list. None counts the rows."""
    ids, lists = used_ids(lists, len(vocabulary))
    sums = np.zeros((len(terms), len(lists)))  # float64 holds whole numbers exactly up to 2**53
    for block, bits in vocabulary.bitsets(rows, ids):
        everyone = pack(np.ones(block.stop - block.start, bool))
        for total, term in zip(sums, terms, strict=True):
            total += count_bits(bits, lists, everyone, None if term is None else term[block])
    return sums


def count_bits(
    bits: np.ndarray, lists: Ragged, among: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Count, as floats, the rows of the bitset ``among`` that are in all of a list's ``bits``.

    >>> bits = np.array([[0b111], [0b110]], np.uint64)
    >>> count_bits(bits, Ragged.from_lists([[0, 1]]), np.array([0b011], np.uint64)).tolist()
    [1.0]
    """
    counts = np.zeros(len(lists))
    row_weights = frozen(() if weights is None else weights, np.float64)

    def count(task: slice) -> None:
        offsets = lists.offsets[task.start : task.stop + 1]
        inputs = frozen(bits), frozen(offsets), frozen(lists.ids), frozen(among)
        count_lists(*inputs, row_weights, np.empty(BLOCK, np.uint64), counts[task])

    thread_map(count, spans(len(lists), _WORDS_A_TASK // (len(among) + 8) + 1))
    return counts
