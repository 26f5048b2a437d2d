"""Kernels that find each node's best split.

A column is scored on its *table* at the node: a row for each interval or category that is present,
a column for each class. Gains here are in bits summed over rows, not bits a row. An amount is
two classes that share each row (see ``amounts.py``), and its gain is the fall in squared error.
"""

import math
from typing import NamedTuple

import numpy as np

from rulekit.core.kernels import lean_kernel, subroutine

ORDERED, GROUPED, MULTIWAY = 0, 1, 2  # how a column splits
_TIE = 1e-10  # scores this close, in bits a row, are equal whatever the platform's logarithm


class Slots(NamedTuple):
    """Where the columns' codes lie in a histogram."""

    starts: np.ndarray  # int64: each column's first slot, and last the number of slots
    missing: np.ndarray  # int64: each column's missing code; any code past it stops at the node
    kinds: np.ndarray  # int64
    intervals: np.ndarray  # int32, for each slot: equal for codes that no split may part


class Policy(NamedTuple):
    min_rows: float
    ratio: bool  # choose by gain ratio
    guarded: bool  # a split first pays the bits that naming it takes
    insist: bool  # split an impure node even if no split gains anything
    precision: float  # for an amount, the bits that a unit of squared error is worth; else 0


class NodeRows(NamedTuple):
    """Node ``i`` holds ``rows[offsets[i]:offsets[i + 1]]``. Empty where histograms are given."""

    codes: np.ndarray  # columns x rows
    y: np.ndarray
    weights: np.ndarray
    amounts: np.ndarray  # the weight that each row moves from the first class to the second
    rows: np.ndarray
    offsets: np.ndarray


class Work(NamedTuple):
    """Working space, as long as the widest column."""

    dense: np.ndarray  # codes x classes; all zero between uses
    sizes: np.ndarray  # the weight of each code; all zero between uses
    table: np.ndarray
    spans: np.ndarray  # 2 x table rows: the first and the last code
    order: np.ndarray
    keys: np.ndarray
    branches: np.ndarray  # of each table row
    sums: np.ndarray  # 2 x classes
    scores: np.ndarray  # columns x 3: gain, gain less the cost of choosing, split information
    x_log_x: np.ndarray  # of small whole numbers


class BestSplits(NamedTuple):
    """The splits of some nodes. Ranges and children are appended node by node."""

    nodes: np.ndarray  # nodes x 3: the column or -1, the number of ranges, the number of children
    ranges: np.ndarray  # first code, last code, branch
    counts: np.ndarray  # children x classes
    costs: np.ndarray  # of each node: the bits that naming its split within the column takes


@subroutine
def _x_log_x(x: float, known: np.ndarray) -> float:
    whole = np.uint64(x)
    return known[whole] if x < len(known) and whole == x else x * math.log2(x)


@subroutine
def _sort(order: np.ndarray, keys: np.ndarray, n: int) -> None:
    """Shell-sort the first ``n`` entries by their keys, and equal keys by the entries."""
    gap = 1
    while gap < n // 3:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, n):
            entry, key, j = order[i], keys[i], i
            while j >= gap and (
                keys[j - gap] > key or (keys[j - gap] == key and order[j - gap] > entry)
            ):
                order[j], keys[j] = order[j - gap], keys[j - gap]
                j -= gap
            order[j], keys[j] = entry, key
        gap //= 3


@subroutine
def _count_rows(codes: np.ndarray, rows: np.ndarray, held: NodeRows, width: int, work: Work) -> int:
    """Count rows into ``work.dense``; list in ``work.order`` the codes to read, ascending."""
    dense, sizes, order, keys = work.dense, work.sizes, work.order, work.keys
    y, weights, amounts, n = held.y, held.weights, held.amounts, 0
    if len(amounts):
        for row in rows:
            dense[codes[row], 0] -= amounts[row]
            dense[codes[row], 1] += amounts[row]
    if width < 8 * len(rows):
        for row in rows:
            dense[codes[row], y[row]] += weights[row] if len(weights) else 1.0
        return -1
    for row in rows:
        code = codes[row]
        dense[code, y[row]] += weights[row] if len(weights) else 1.0
        if not sizes[code]:
            order[n], keys[n], sizes[code] = code, code, 1.0
            n += 1
    _sort(order, keys, n)
    for i in range(n):
        sizes[order[i]] = 0.0
    return n


@subroutine
def _compact(n_listed: int, intervals: np.ndarray, missing: int, work: Work) -> int:
    """Move ``work.dense`` into the table, by interval; -1 codes listed means all. Return rows."""
    dense, table, spans, order = work.dense, work.table, work.spans, work.order
    n_classes, m = dense.shape[1], 0
    for i in range(len(intervals) if n_listed < 0 else n_listed):
        code = i if n_listed < 0 else order[i]
        size = 0.0
        for k in range(n_classes):
            size += dense[code, k]
        if size == 0:
            continue
        if code <= missing:
            if m == 0 or intervals[code] != intervals[spans[1, m - 1]]:
                spans[0, m] = code
                for k in range(n_classes):
                    table[m, k] = 0.0
                m += 1
            spans[1, m - 1] = code
            for k in range(n_classes):
                table[m - 1, k] += dense[code, k]
        for k in range(n_classes):
            dense[code, k] = 0.0
    return m


@subroutine
def _multiway(m: int, policy: Policy, work: Work) -> tuple[float, float]:
    """Return the impurity left after giving each table row a branch, and the sum of n log n."""
    table, branches, known = work.table, work.branches, work.x_log_x
    within, spread, explained, large = 0.0, 0.0, 0.0, 0
    for i in range(m):
        size = 0.0
        for k in range(table.shape[1]):
            size += table[i, k]
            within += _x_log_x(table[i, k], known)
        spread += _x_log_x(size, known)
        explained += table[i, -1] ** 2 / size
        large += size >= policy.min_rows
        branches[i] = i
    left = -policy.precision * explained if policy.precision else spread - within
    return left if large >= 2 else np.inf, spread


@subroutine
def _sweep(m: int, n: float, policy: Policy, best: float, work: Work) -> tuple[float, float]:
    """As :func:`_multiway`, for the best cut in ``work.order``, if that beats ``best``."""
    table, order, branches, known = work.table, work.order, work.branches, work.x_log_x
    sums, n_classes = work.sums, table.shape[1]
    for k in range(n_classes):
        sums[1, k] = 0.0
    n_left, at, best_spread = 0.0, -1, 0.0
    for i in range(m - 1):
        within = 0.0
        for k in range(n_classes):
            if sums[0, k] == 0:  # deep in a tree, most of many classes are absent
                continue
            count = table[order[i], k]
            n_left += count
            sums[1, k] += count
            within += _x_log_x(sums[1, k], known) + _x_log_x(sums[0, k] - sums[1, k], known)
        spread = _x_log_x(n_left, known) + _x_log_x(n - n_left, known)
        left = spread - within
        if policy.precision:  # the squared error, but for a part that no split changes
            below, above = sums[1, 1], sums[0, 1] - sums[1, 1]
            left = -policy.precision * (below**2 / n_left + above**2 / (n - n_left))
        if min(n_left, n - n_left) >= policy.min_rows and left < best - _TIE * n:
            best, best_spread, at = left, spread, i
    if at < 0:
        return np.inf, 0.0
    for i in range(m):
        branches[order[i]] = i > at
    return best, best_spread


@subroutine
def _arrange(m: int, shift: int, by_class: int, work: Work) -> None:
    """Order the table's rows by their share of a class, or else turn them by ``shift``."""
    table, order, keys = work.table, work.order, work.keys
    for i in range(m):
        order[i] = i - shift if i >= shift else m - 1
        if by_class >= 0:
            size = 0.0
            for k in range(table.shape[1]):
                size += table[i, k]
            keys[i] = table[i, by_class] / size
    if by_class >= 0:
        _sort(order, keys, m)


@subroutine
def _score(
    m: int, kind: int, has_missing: bool, policy: Policy, work: Work, out: np.ndarray
) -> None:
    """Score the table's best split of its ``kind``, and leave it in ``work.branches``."""
    table, sums, known = work.table, work.sums, work.x_log_x
    n, before, largest, n_present = 0.0, 0.0, 0.0, 0
    for k in range(table.shape[1]):
        total = 0.0
        for i in range(m):
            total += table[i, k]
        sums[0, k] = total
        n, largest, n_present = n + total, max(largest, total), n_present + (total > 0)
        before -= _x_log_x(total, known)
    best, spread, cost = np.inf, 0.0, 0.0
    if kind == MULTIWAY:
        best, spread = _multiway(m, policy, work)
    else:
        # Missing values go last, then first. For two classes, one order by share holds the best
        # grouping of categories (Breiman et al. 1984); for more, each common class gives an order.
        for attempt in range(1 + has_missing if kind == ORDERED else table.shape[1]):
            if kind == GROUPED and sums[0, attempt] < min(largest, n / 32):
                continue
            shift, by_class = (attempt, -1) if kind == ORDERED else (0, attempt)
            _arrange(m, shift, by_class, work)
            left, left_spread = _sweep(m, n, policy, best, work)
            if left < best:
                best, spread = left, left_spread
            if kind == GROUPED and (n_present == 2 or m == 2):
                break
        # The best of many splits gains by luck, so it pays the bits that naming it takes.
        cost = math.log2(m - 1) if kind == ORDERED else m - 2.0
    whole = _x_log_x(n, known)
    before = -policy.precision * sums[0, 1] ** 2 / n if policy.precision else before + whole
    out[0] = before - best
    out[1], out[2] = out[0] - cost, whole - spread


@subroutine
def _choose(scores: np.ndarray, n: float, policy: Policy) -> int:
    """Pick a column, the first in a tie.

    A ratio is also high where a split parts off next to nothing, so it counts only for a gain of
    average or more (Quinlan 1993). Many branches must not raise that average, so a gain is
    measured against at least one bit of split information a row.
    """
    tie, total, count, chosen, best = _TIE * n, 0.0, 0, -1, -np.inf
    for j in range(len(scores)):
        if scores[j, 0] > best + tie:
            chosen, best = j, scores[j, 0]
        if scores[j, 1] > tie:
            total, count = total + scores[j, 1] / max(scores[j, 2], n), count + 1
    if not policy.guarded or count == 0:
        return chosen if policy.insist or (best > tie and not policy.guarded) else -1
    best = -np.inf
    for j in range(len(scores)):
        gain, information = scores[j, 1], scores[j, 2] if policy.ratio else n
        enough = gain > tie and gain / max(information, n) >= total / count - _TIE
        if enough and gain / information > best + _TIE:
            chosen, best = j, gain / information
    return chosen


@subroutine
def _record(
    m: int, kind: int, missing: int, work: Work, ranges: np.ndarray, counts: np.ndarray
) -> tuple[int, int]:
    """Write the split in ``work.branches``; return its numbers of ranges and children."""
    table, spans, branches = work.table, work.spans, work.branches
    n_ranges, n_children = 0, 0
    # The lowest value leads. Missing values have the highest code, so they do not decide this.
    flip = branches[0]
    for i in range(m):
        branch = branches[i] ^ flip
        joins = kind == ORDERED and i > 0 and branches[i] == branches[i - 1]
        if not joins or spans[0, i] == missing:
            ranges[n_ranges, 0], ranges[n_ranges, 2] = spans[0, i], branch
            n_ranges += 1
        ranges[n_ranges - 1, 1] = spans[1, i]
        n_children = max(n_children, branch + 1)
        for k in range(table.shape[1]):
            counts[branch, k] += table[i, k]
    return n_ranges, n_children


@lean_kernel
def search(
    histograms: np.ndarray,
    held: NodeRows,
    sizes: np.ndarray,
    layout: Slots,
    policy: Policy,
    work: Work,
    found: BestSplits,
) -> None:
    """Split nodes of weights ``sizes``, from ``histograms`` (nodes x slots x classes) or rows."""
    n_columns, n_ranges, n_children = len(layout.kinds), np.int64(0), np.int64(0)
    dense, scores = work.dense, work.scores
    for node in range(len(sizes)):
        # One more turn than there are columns scores the winner again, to record it.
        for turn in range(n_columns + 1):
            j = turn if turn < n_columns else _choose(scores, sizes[node], policy)
            found.nodes[node, 0] = j
            if j < 0:
                break
            start, width = layout.starts[j], layout.starts[j + 1] - layout.starts[j]
            missing, kind = layout.missing[j], layout.kinds[j]
            if len(histograms):
                n_listed = -1
                for code in range(width):
                    for k in range(dense.shape[1]):
                        dense[code, k] = histograms[node, start + code, k]
            else:
                rows = held.rows[held.offsets[node] : held.offsets[node + 1]]
                n_listed = _count_rows(held.codes[j], rows, held, width, work)
            m = _compact(n_listed, layout.intervals[start : start + width], missing, work)
            scores[j, 0] = scores[j, 1] = -np.inf
            if m >= 2:
                _score(m, kind, work.spans[0, m - 1] == missing, policy, work, scores[j])
            if turn == n_columns:
                ranges, counts = found.ranges[n_ranges:], found.counts[n_children:]
                added = _record(m, kind, missing, work, ranges, counts)
                found.nodes[node, 1], found.nodes[node, 2] = added
                found.costs[node] = scores[j, 0] - scores[j, 1]
                n_ranges, n_children = n_ranges + added[0], n_children + added[1]
