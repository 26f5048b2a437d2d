"""The kernel that adds up a value over the rows that meet several conditions."""

from typing import NamedTuple

import numpy as np

from rulekit.core.kernels import lean_kernel, lowest_bit, meet, popcount

BELOW = np.iinfo(np.int64).min


class RowTerms(NamedTuple):
    """A whole number for each row, 64 rows to a word."""

    values: np.ndarray  # int64
    tops: np.ndarray  # int64: the largest value of each word
    uneven: np.ndarray  # int64: the words whose values differ, the most unequal first


@lean_kernel
def sum_rows(
    lists: np.ndarray,
    bits: np.ndarray,
    terms: RowTerms,
    bar: int,
    cover: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the sum over the rows that hold each list, or ``BELOW`` if it is under ``bar``.

    Each row first counts as the top of its word, which takes one popcount for 64 rows. Words are
    then corrected only while the sum still reaches the bar.
    """
    last = lists.shape[1] - 1
    for i in range(len(lists)):
        same_start = i > 0
        for k in range(last):
            same_start &= lists[i, k] == lists[i - 1, k]
        if not same_start:
            for word in range(len(cover)):
                cover[word] = ~np.uint64(0)
            for k in range(last):
                meet(cover, bits[lists[i, k]], cover)
        own, total = bits[lists[i, last]], 0
        for word in range(len(cover)):
            total += popcount(cover[word] & own[word]) * terms.tops[word]
        for word in terms.uneven:
            if total < bar:
                break
            rest = cover[word] & own[word]
            while rest:
                total += terms.values[64 * word + lowest_bit(rest)] - terms.tops[word]
                rest &= rest - np.uint64(1)
        out[i] = total if total >= bar else BELOW
