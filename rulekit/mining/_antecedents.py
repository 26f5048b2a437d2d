"""The kernel that searches for antecedents of given consequents, by branch and bound.

As in Webb's OPUS, an item that leads nowhere from a node is not tried again below that node.
"""

from typing import NamedTuple

import numpy as np

from rulekit.core.kernels import advantage, lean_kernel, meet, overlap, subroutine
from rulekit.mining.buffers import (
    COUNT,
    CURSOR,
    DEPTH,
    FIRST_ITEM,
    FIRST_WORD,
    KEPT,
    N_FOUND,
    N_ITEMS,
    N_LIVE,
    N_RANKS,
    PROJECTION,
    ROOT,
    STOP,
    UNMET,
    WORDS,
    WORK_A_CALL,
    Batch,
    Harvest,
    Stack,
)

EXTRA_CASES, LIFT, CONFIDENCE = range(3)
# The columns of Space.items.
COLUMN, ALLOWED, MEETS, REACH, FIRST_CONSEQUENT = range(5)
# The columns of Space.consequents.
FIRST_RANK, N_CONSEQUENT, MIN_COUNT = range(3)


class Space(NamedTuple):
    """What rules are made of. Both tables end in a row that only closes the last run.

    For each rank, ``items`` has its column, whether an antecedent may hold it, the requirements
    that it meets (a bit each), those that lower ranks meet, and the first consequent that starts
    with it.
    """

    items: np.ndarray  # int64
    consequents: np.ndarray  # int64
    ranks: np.ndarray  # int32: of the consequents


class Goal(NamedTuple):
    n_rows: float
    min_length: int
    max_length: int
    required: int  # a bit for each requirement on the antecedent
    min_confidence: float
    min_lift: float
    productive: bool  # keep only the rules that beat all before them on their path
    min_z: float  # and that beat their parent by this much
    measure: int


class Memory(NamedTuple):
    """What one thread keeps from call to call."""

    heap: np.ndarray  # float64: the best (value, n_both, -length) so far, the worst of them first
    slots: np.ndarray  # int32: for each rank, its slot in the projection, if it is there


class Place(NamedTuple):
    """The projection being searched, and the column of the antecedent's newest item."""

    bits: np.ndarray
    shifts: np.ndarray
    slots: np.ndarray
    column: int


@subroutine
def score(goal: Goal, counts: tuple[float, float, float]) -> float:
    n_antecedent, n_consequent, n_both = counts
    if goal.measure == EXTRA_CASES:
        return (n_both * goal.n_rows - n_antecedent * n_consequent) / goal.n_rows
    if goal.measure == LIFT:
        return n_both * goal.n_rows / (n_antecedent * n_consequent)
    return n_both / n_antecedent


@subroutine
def _is_below(value: float, n_both: float, brevity: float, entry: np.ndarray) -> bool:
    if value != entry[0]:
        return value < entry[0]
    return n_both < entry[1] if n_both != entry[1] else brevity < entry[2]


@subroutine
def _replace_worst(heap: np.ndarray, value: float, n_both: float, brevity: float) -> None:
    at = 0
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        if child + 1 < len(heap):
            child += _is_below(
                heap[child + 1, 0], heap[child + 1, 1], heap[child + 1, 2], heap[child]
            )
        if _is_below(value, n_both, brevity, heap[child]):
            break
        for k in range(3):
            heap[at, k] = heap[child, k]
        at = child
    heap[at, 0], heap[at, 1], heap[at, 2] = value, n_both, brevity


@subroutine
def _start(
    ranks: np.ndarray, root: int, stack: Stack, space: Space, goal: Goal, slots: np.ndarray
) -> None:
    """Make the root the only choice at depth 0, with the consequents in its projection alive."""
    n_slots = n_live = 0
    for slot in range(len(ranks)):
        slots[ranks[slot]] = slot
        if slot <= root and space.items[ranks[slot], ALLOWED]:
            stack.slots[0, n_slots] = slot
            n_slots += 1
    for first in ranks:
        for c in range(
            space.items[first, FIRST_CONSEQUENT], space.items[first + 1, FIRST_CONSEQUENT]
        ):
            present = True
            for at in range(space.consequents[c, FIRST_RANK], space.consequents[c + 1, FIRST_RANK]):
                slot = slots[space.ranks[at]]
                present &= slot < len(ranks) and ranks[slot] == space.ranks[at]
            if present:
                count = space.consequents[c, N_CONSEQUENT]
                stack.live[0, n_live], stack.counts[0, n_live] = c, count
                stack.best[0, n_live] = count / goal.n_rows
                n_live += 1
    for word in range(stack.covers.shape[1]):
        stack.covers[0, word] = ~np.uint64(0)
    level = stack.levels[0]
    level[CURSOR], level[KEPT], level[STOP] = n_slots - 1, n_slots - 1, n_slots
    level[COUNT], level[N_LIVE], level[UNMET] = goal.n_rows, n_live, goal.required


@subroutine
def _hits(place: Place, cover: np.ndarray, c: np.intp, space: Space, spare: np.ndarray) -> int:
    """Count the rows of ``cover`` with consequent ``c``; none if it shares the newest column."""
    words, last = len(place.shifts), space.consequents[c + 1, FIRST_RANK] - 1
    for at in range(space.consequents[c, FIRST_RANK], last + 1):
        if space.items[space.ranks[at], COLUMN] == place.column:
            break
        item = place.bits[place.slots[space.ranks[at]] * words :][:words]
        if at == last:
            return overlap(cover, item, place.shifts)
        meet(cover, item, spare)
        cover = spare
    return 0


@subroutine
def _qualifies(
    goal: Goal, counts: tuple[float, float, float], length: int, to_beat: float, bar: np.ndarray
) -> bool:
    """Test a rule's counts against the thresholds, its simpler versions and the bar."""
    n_antecedent, n_consequent, n_both = counts
    confidence = n_both / n_antecedent
    if confidence < goal.min_confidence or (goal.productive and confidence <= to_beat):
        return False
    if n_both * goal.n_rows / (n_antecedent * n_consequent) < goal.min_lift:
        return False
    return not _is_below(score(goal, counts), n_both, float(-length), bar)


@subroutine
def _record(path: np.ndarray, n_both: int, n_antecedent: int, c: np.intp, found: Harvest) -> None:
    row, start = found.used[N_FOUND], found.used[N_RANKS]
    for k in range(len(path)):
        found.ranks[start + k] = path[k]
    found.lengths[row] = len(path)
    found.figures[row, 0], found.figures[row, 1], found.figures[row, 2] = n_both, n_antecedent, c
    found.used[N_FOUND], found.used[N_RANKS] = row + 1, start + len(path)


@subroutine
def _visit(
    place: Place, stack: Stack, space: Space, goal: Goal, heap: np.ndarray, found: Harvest
) -> int:
    """Judge the newest antecedent's rules. Return how many consequents a superset may predict."""
    depth = stack.state[DEPTH]
    length, n_live, n_covered = depth + 1, 0, stack.levels[depth + 1, COUNT]
    complete = length >= goal.min_length and stack.levels[length, UNMET] == 0
    for i in range(stack.levels[depth, N_LIVE]):
        c = np.intp(stack.live[depth, i])
        hits = _hits(place, stack.covers[length], c, space, stack.covers[length + 1])
        if hits < space.consequents[c, MIN_COUNT]:
            continue
        n_both, n_consequent = float(hits), float(space.consequents[c, N_CONSEQUENT])
        counts, best = (float(n_covered), n_consequent, n_both), stack.best[depth, i]
        if complete and _qualifies(goal, counts, length, best, heap[0]):
            size, parent_hits = float(stack.levels[depth, COUNT]), float(stack.counts[depth, i])
            parent = size, parent_hits, parent_hits
            if goal.min_z <= 0 or advantage(counts[0], n_both, parent) >= goal.min_z:
                _record(stack.path[:length], hits, n_covered, c, found)
                if len(heap) > 1:
                    _replace_worst(heap[:-1], score(goal, counts), n_both, float(-length))
        # At best, a longer antecedent keeps all of the hits and none of the misses.
        best = max(best, n_both / n_covered)
        if _qualifies(goal, (n_both, n_consequent, n_both), length + 1, best, heap[0]):
            stack.live[length, n_live], stack.counts[length, n_live] = c, hits
            stack.best[length, n_live] = best
            n_live += 1
    return n_live


@subroutine
def _tighten(place: Place, stack: Stack, space: Space, goal: Goal, bar: np.ndarray) -> None:
    """Drop the consequents for which too many misses hold every item that may still be added.

    This is what ends the search on dense data, where most items are in almost every row.
    """
    depth, words = stack.state[DEPTH], len(place.shifts)
    level, core, n_core, n_live = stack.levels[depth], stack.covers[depth], 0, 0
    for at in range(level[STOP] - 1, -1, -1):
        meet(core, place.bits[stack.slots[depth, at] * words :][:words], stack.covers[depth + 1])
        core = stack.covers[depth + 1]
        n_core = overlap(core, core, place.shifts)
        if n_core == 0:
            return
    for i in range(level[N_LIVE]):
        c, hits, best = np.intp(stack.live[depth, i]), stack.counts[depth, i], stack.best[depth, i]
        misses = n_core - _hits(place, core, c, space, stack.covers[depth + 2])
        counts = float(hits + misses), float(space.consequents[c, N_CONSEQUENT]), float(hits)
        if _qualifies(goal, counts, depth + 1, best, bar):
            stack.live[depth, n_live], stack.counts[depth, n_live] = c, hits
            stack.best[depth, n_live] = best
            n_live += 1
    level[N_LIVE] = n_live
    if n_live == 0:
        level[STOP] = 0


@subroutine
def _descend(ranks: np.ndarray, slot: np.intp, stack: Stack, space: Space, goal: Goal) -> bool:
    """Keep ``slot`` for its later siblings, and go down to it if anything may be found there."""
    depth, item, n_slots = stack.state[DEPTH], space.items[ranks[slot]], 0
    level, below = stack.levels[depth], stack.levels[depth + 1]
    for other in stack.slots[depth][: level[KEPT]]:
        stack.slots[depth + 1, n_slots] = other
        n_slots += space.items[ranks[other], COLUMN] != item[COLUMN]
    stack.slots[depth, level[KEPT]] = slot
    level[KEPT] += 1
    if below[UNMET] & ~item[REACH] or n_slots < max(goal.min_length - depth - 1, 1):
        return False
    below[CURSOR], below[KEPT], below[STOP] = 0, 0, n_slots
    stack.state[DEPTH] += 1
    return True


@lean_kernel
def search_rules(
    batch: Batch, stack: Stack, found: Harvest, space: Space, goal: Goal, memory: Memory
) -> None:
    """Find the rules that meet the goal and are not below the heap's worst entry.

    The heap has a spare last row. With no other, that row is a floor that never rises.
    """
    state, used, work = stack.state, found.used, 0
    while state[PROJECTION] < len(batch.heads):
        head = batch.heads[state[PROJECTION]]
        words, bits = head[WORDS], batch.bits[head[FIRST_WORD] :]
        ranks = batch.ranks[head[FIRST_ITEM] :][: head[N_ITEMS]]
        if state[DEPTH] < 0:
            _start(ranks, head[ROOT], stack, space, goal, memory.slots)
            state[DEPTH] = 0
        depth = state[DEPTH]
        level, below = stack.levels[depth], stack.levels[depth + 1]
        if level[CURSOR] == level[STOP]:
            state[DEPTH] -= 1
            state[PROJECTION] += depth == 0
            continue
        full = used[N_FOUND] + level[N_LIVE] > len(found.lengths)
        full |= used[N_RANKS] + level[N_LIVE] * (depth + 1) > len(found.ranks)
        if full or depth + 3 >= len(stack.levels) or work > WORK_A_CALL:
            return
        slot, cover = np.intp(stack.slots[depth, level[CURSOR]]), stack.covers[depth + 1]
        level[CURSOR] += 1
        work += (level[N_LIVE] + 2) * (words + 16)
        place = Place(bits[words:], bits[:words], memory.slots, space.items[ranks[slot], COLUMN])
        meet(stack.covers[depth], place.bits[slot * words :][:words], cover)
        stack.path[depth] = ranks[slot]
        below[COUNT] = overlap(cover, cover, place.shifts)
        below[UNMET] = level[UNMET] & ~space.items[ranks[slot], MEETS]
        if below[COUNT] == 0 or (goal.productive and below[COUNT] == level[COUNT]):
            continue
        below[N_LIVE] = _visit(place, stack, space, goal, memory.heap, found)
        if (
            below[N_LIVE]
            and depth + 1 < goal.max_length
            and _descend(ranks, slot, stack, space, goal)
        ):
            _tighten(place, stack, space, goal, memory.heap[0])
