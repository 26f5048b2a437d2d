"""Kernels that search projections for itemsets, depth first, by AND and popcount.

Each search returns when its stack or its output is full, or it has done a share of work, and goes
on from there at the next call.
"""

from typing import NamedTuple

import numpy as np

from rulekit.core.kernels import lean_kernel, meet, overlap, subroutine
from rulekit.mining.buffers import (
    COUNT,
    CURSOR,
    DEPTH,
    FIRST_ITEM,
    FIRST_WORD,
    KEPT,
    LENGTH,
    N_FOUND,
    N_ITEMS,
    N_RANKS,
    PROJECTION,
    ROOT,
    STOP,
    WORDS,
    WORK_A_CALL,
    Batch,
    Harvest,
    Stack,
)


class Wanted(NamedTuple):
    min_count: int
    max_length: int
    maximal: bool


@subroutine
def _start(batch: Batch, head: np.ndarray, stack: Stack) -> None:
    """Make the root the only choice at depth 0."""
    root, words, level = head[ROOT], head[WORDS], stack.levels[0]
    for slot in range(head[N_ITEMS]):
        stack.slots[0, slot] = slot
        stack.counts[0, slot] = batch.counts[head[FIRST_ITEM] + slot]
    for word in range(words):
        stack.covers[0, word] = batch.bits[head[FIRST_WORD] + (root + 1) * words + word]
    level[CURSOR], level[STOP], level[KEPT] = root, root + 1, head[N_ITEMS]
    level[COUNT], level[LENGTH] = stack.counts[0, root], 0


@lean_kernel
def search_all(batch: Batch, stack: Stack, found: Harvest, wanted: Wanted) -> None:
    """Find every frequent itemset, in dictionary order of descending ranks.

    Only an itemset's last rank is written: the rest is the latest itemset that is one shorter.
    """
    projection, depth = stack.state[PROJECTION], stack.state[DEPTH]
    n_found = work = 0
    while projection < len(batch.heads):
        head = batch.heads[projection]
        words, bits, ranks = (
            head[WORDS],
            batch.bits[head[FIRST_WORD] :],
            batch.ranks[head[FIRST_ITEM] :],
        )
        if depth < 0:
            _start(batch, head, stack)
            depth = 0
        while depth >= 0:
            level = stack.levels[depth]
            at = level[CURSOR]
            if at == level[STOP]:
                depth -= 1
                continue
            full = n_found == len(found.lengths) or depth + 2 >= len(stack.levels)
            if full or work > WORK_A_CALL:
                break
            level[CURSOR] += 1
            slots, counts = stack.slots[depth], stack.counts[depth]
            count, parent = counts[at], level[COUNT]
            found.lengths[n_found], found.ranks[n_found] = depth + 1, ranks[slots[at]]
            found.figures[n_found, 0] = count
            n_found += 1
            if at == 0 or depth + 1 == wanted.max_length:
                continue
            cover, kept = stack.covers[depth + 1], 0
            next_slots, next_counts = stack.slots[depth + 1], stack.counts[depth + 1]
            meet(stack.covers[depth], bits[(slots[at] + 1) * words :][:words], cover)
            for other in range(at):
                # An item that is in all of the parent's rows changes no count.
                both = min(count, counts[other])
                if max(count, counts[other]) < parent:
                    both = overlap(cover, bits[(slots[other] + 1) * words :], bits[:words])
                next_slots[np.uint64(kept)], next_counts[np.uint64(kept)] = slots[other], both
                kept += both >= wanted.min_count
            work += at * (words + 8)
            depth += 1
            level = stack.levels[depth]
            level[CURSOR], level[STOP], level[COUNT] = 0, kept, count
        if depth >= 0:
            break
        projection += 1
    stack.state[PROJECTION], stack.state[DEPTH] = projection, depth
    found.used[N_FOUND] = found.used[N_RANKS] = n_found


@lean_kernel
def spell_out(
    offsets: np.ndarray, last: np.ndarray, ids: np.ndarray, starts: np.ndarray, out: np.ndarray
) -> None:
    """Write in full the itemsets of :func:`search_all`, each with its ids in ascending order."""
    for i in range(len(last)):
        start, size = np.uint64(offsets[i]), np.uint64(offsets[i + 1] - offsets[i] - 1)
        parent, carried = starts[size], ids[last[i]]
        starts[size + np.uint64(1)] = start
        for k in range(size):
            held = out[parent + k]
            out[start + k], carried = min(held, carried), max(held, carried)
        out[start + size] = carried


@subroutine
def _close(bits: np.ndarray, words: int, ranks: np.ndarray, stack: Stack, min_count: int) -> bool:
    """Add the next item, and all that come with it in every row.

    The items before it may still be added. Those after it belong to other branches, and are kept
    only to tell whether an itemset is closed or maximal. Return False if none here can be.
    """
    depth = stack.state[DEPTH]
    level, below = stack.levels[depth], stack.levels[depth + 1]
    slots, counts, cover = stack.slots[depth], stack.counts[depth], stack.covers[depth + 1]
    at, length, kept = level[CURSOR] - 1, level[LENGTH], 0
    meet(stack.covers[depth], bits[(slots[at] + 1) * words :][:words], cover)
    for other in range(level[KEPT]):
        both = counts[other]
        if depth > 0:
            both = overlap(cover, bits[(slots[other] + 1) * words :], bits[:words])
        if both == counts[at]:
            if other > at:
                return False
            stack.path[length] = ranks[slots[other]]
            length += 1
        elif both >= min_count:
            stack.slots[depth + 1, kept], stack.counts[depth + 1, kept] = slots[other], both
            kept += 1
        if other == at:
            below[STOP] = kept
    below[CURSOR], below[KEPT], below[COUNT], below[LENGTH] = 0, kept, counts[at], length
    return True


@subroutine
def _look_ahead(
    bits: np.ndarray, words: int, ranks: np.ndarray, stack: Stack, min_count: int
) -> bool:
    """Take all the items that may be added at once, if that is frequent. Tell if it is maximal."""
    depth = stack.state[DEPTH]
    level, slots = stack.levels[depth], stack.slots[depth]
    cover, count, n_more = stack.covers[depth], level[COUNT], level[STOP]
    for at in range(n_more - 1, -1, -1):
        meet(cover, bits[(slots[at] + 1) * words :][:words], stack.covers[depth + 1])
        cover = stack.covers[depth + 1]
        count = overlap(cover, cover, bits[:words])
        if count < min_count:
            return False
        stack.path[level[LENGTH] + at] = ranks[slots[at]]
    level[STOP], level[COUNT] = 0, count
    level[LENGTH] += n_more
    for at in range(n_more, level[KEPT]):
        if overlap(cover, bits[(slots[at] + 1) * words :], bits[:words]) >= min_count:
            return False
    return True


@lean_kernel
def search_closed(batch: Batch, stack: Stack, found: Harvest, wanted: Wanted) -> None:
    """Find the closed itemsets, or the maximal ones."""
    state, used, work = stack.state, found.used, 0
    while state[PROJECTION] < len(batch.heads):
        head = batch.heads[state[PROJECTION]]
        words, bits, ranks = (
            head[WORDS],
            batch.bits[head[FIRST_WORD] :],
            batch.ranks[head[FIRST_ITEM] :],
        )
        if state[DEPTH] < 0:
            _start(batch, head, stack)
            state[DEPTH] = 0
        level = stack.levels[state[DEPTH]]
        if level[CURSOR] == level[STOP] or level[LENGTH] >= wanted.max_length:
            state[DEPTH] -= 1
            state[PROJECTION] += state[DEPTH] < 0
            continue
        full = used[N_FOUND] == len(found.lengths) or used[N_RANKS] + head[N_ITEMS] > len(
            found.ranks
        )
        if full or state[DEPTH] + 2 >= len(stack.levels) or work > WORK_A_CALL:
            return
        level[CURSOR] += 1
        work += level[KEPT] * (words + 8)
        if not _close(bits, words, ranks, stack, wanted.min_count):
            continue
        state[DEPTH] += 1
        if wanted.maximal and not _look_ahead(bits, words, ranks, stack, wanted.min_count):
            continue
        level = stack.levels[state[DEPTH]]
        if level[LENGTH] <= wanted.max_length:
            for k in range(level[LENGTH]):
                found.ranks[used[N_RANKS] + k] = stack.path[k]
            found.lengths[used[N_FOUND]] = level[LENGTH]
            found.figures[used[N_FOUND], 0] = level[COUNT]
            used[N_FOUND] += 1
            used[N_RANKS] += level[LENGTH]
