"""Kernels that split itemsets into antecedents and consequents.

An itemset's key is the sum of a random number for each of its ids, so a subset's key is a
subtraction away.
"""

from typing import NamedTuple

import numpy as np

from rulekit.core.kernels import lean_kernel, subroutine


class ItemsetIndex(NamedTuple):
    """Itemsets, and an open-addressed hash table of their positions."""

    offsets: np.ndarray
    ids: np.ndarray
    counts: np.ndarray  # float64
    id_keys: np.ndarray  # uint64
    keys: np.ndarray  # uint64, of each itemset
    cells: np.ndarray  # int32, -1 if empty; a power of two of them


class Limits(NamedTuple):
    """Which splits are wanted. The lengths are the antecedent's."""

    min_length: int = 1
    max_length: int = 2**31
    min_consequent: int = 1
    max_consequent: int = 1
    min_confidence: float = 0.0
    min_lift: float = 0.0
    n_rows: float = 1.0


class SplitBuffers(NamedTuple):
    """With no room in it, rules are only counted."""

    positions: np.ndarray  # int32, 3 x rules: the itemset, antecedent and consequent, or -1
    antecedent_ends: np.ndarray
    antecedent_ids: np.ndarray
    consequent_ends: np.ndarray
    consequent_ids: np.ndarray


@subroutine
def _cell_of(table: ItemsetIndex, key: np.uint64) -> np.uint64:
    mask = np.uint64(len(table.cells) - 1)
    cell = key & mask
    while table.cells[cell] >= 0 and table.keys[np.uint32(table.cells[cell])] != key:
        cell = (cell + np.uint64(1)) & mask
    return cell


@lean_kernel
def index_itemsets(table: ItemsetIndex) -> bool:
    """Fill in the keys and the cells. Return False if two itemsets have one key."""
    for i in range(len(table.keys)):
        key = np.uint64(0)
        for item in table.ids[table.offsets[i] : table.offsets[i + 1]]:
            key += table.id_keys[item]
        table.keys[i] = key
    for i in range(len(table.keys)):
        cell = _cell_of(table, table.keys[i])
        if table.cells[cell] >= 0:
            return False
        table.cells[cell] = i
    return True


@subroutine
def _write(ids: np.ndarray, picked: np.ndarray, cursor: np.ndarray, out: SplitBuffers) -> None:
    left, right, start = out.antecedent_ids[cursor[1] :], out.consequent_ids[cursor[2] :], 0
    for k in range(len(picked) + 1):
        stop = picked[k] if k < len(picked) else len(ids)
        for at in range(start, stop):
            left[np.uint64(at - k)] = ids[np.uint64(at)]
        if k < len(picked):
            right[k] = ids[stop]
        start = stop + 1
    out.antecedent_ends[cursor[0]] = cursor[1] + len(ids) - len(picked)
    out.consequent_ends[cursor[0]] = cursor[2] + len(picked)


@lean_kernel
def split(
    table: ItemsetIndex,
    task: np.ndarray,
    limits: Limits,
    picked: np.ndarray,
    cursor: np.ndarray,
    out: SplitBuffers,
) -> None:
    """Split the itemsets from ``task[0]`` to ``task[1]``, giving up past ``task[2]`` rules.

    ``cursor`` counts rules, antecedents' ids and consequents' ids. A side that is not in the table
    passes every threshold. Confidence only falls as a consequent grows, which prunes the search.
    """
    for i in range(task[0], task[1]):
        ids, n_both = table.ids[table.offsets[i] : table.offsets[i + 1]], table.counts[i]
        least = max(limits.min_consequent, len(ids) - limits.max_length)
        most = min(limits.max_consequent, len(ids) - limits.min_length)
        size, at, key = 0, 0, np.uint64(0)
        while least <= most and cursor[0] <= task[2]:
            if size == most or at == len(ids) or size + len(ids) - at < least:
                if size == 0:
                    break
                size -= 1
                key -= table.id_keys[ids[picked[size]]]
                at = picked[size] + 1
                continue
            grown = key + table.id_keys[ids[at]]
            antecedent = table.cells[_cell_of(table, table.keys[i] - grown)]
            picked[size] = at
            at += 1
            if antecedent >= 0 and n_both / table.counts[antecedent] < limits.min_confidence:
                continue
            size, key = size + 1, grown
            if size < least:
                continue
            consequent = -1
            if limits.min_lift > 0 or len(out.antecedent_ends):
                consequent = table.cells[_cell_of(table, key)]
            if limits.min_lift > 0 and min(antecedent, consequent) >= 0:
                expected = table.counts[antecedent] * table.counts[consequent]
                if n_both * limits.n_rows / expected < limits.min_lift:
                    continue
            if len(out.antecedent_ends):
                _write(ids, picked[:size], cursor, out)
                out.positions[0, cursor[0]] = i
                out.positions[1, cursor[0]], out.positions[2, cursor[0]] = antecedent, consequent
            cursor[0] += 1
            cursor[1] += len(ids) - size
            cursor[2] += size
