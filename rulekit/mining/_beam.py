"""The kernel of the beam search.

A sum of gradients and a sum of weights travel together as one complex number, G + Hj. A condition
is a row of integers, a *test*: a column, a run of its codes, some listed codes, and whether it
holds inside or outside those. A rule is ``max_length`` tests, of which the first few are in use.
"""

import math
from typing import NamedTuple, cast

import numpy as np

from rulekit.core.kernels import lean_kernel, subroutine

MAX_VALUES = 4
COLUMN, NEGATED, LOW, HIGH, MISSING, VALUES = range(6)  # a listed code that is not in use is -1
TEST_SIZE = VALUES + MAX_VALUES

NOISE = 0.5  # nats; two scores this close are as good as each other
MISSING_PRICE = math.log(2)  # for the words "or missing"
_TIE = 1e-6  # makes "= b" win over "!= a" where they select the same rows
_EVERYTHING = -1  # in place of a test to skip: this is the first count, of all the rows
_UNPAID = -1e9  # puts the rules that do not pay behind all that do

# numba compiles a function again for each literal or narrower argument, unless it is converted.
_int, _bool = cast(type[int], np.int64), cast(type[bool], np.bool_)


class Codebook(NamedTuple):
    """The table. A *cell* is one code of one column."""

    codes: np.ndarray  # columns x rows
    starts: np.ndarray  # each column's first cell, and the end of the last
    missing: np.ndarray  # each column's code for a missing value
    listable: np.ndarray  # how many of its first codes a set may name; -1 if it is numeric
    prices: np.ndarray  # columns x 2: of a condition, and of each further bound or value in it
    roundness: np.ndarray  # by cell, of the cut below it


class Objective(NamedTuple):
    min_weight: float
    smoothing: float
    scale: float
    linear: bool
    mean: float  # the gradient per unit of weight, over all rows


class Members(NamedTuple):
    """The rules that have been in the beam. It starts with an empty one for each sign."""

    tests: np.ndarray  # members x max_length x TEST_SIZE
    lengths: np.ndarray
    signs: np.ndarray
    scores: np.ndarray
    sums: np.ndarray


class Workspace(NamedTuple):
    active: np.ndarray  # by row: 1 if it has a weight
    mask: np.ndarray  # by row
    rows: np.ndarray
    cells: np.ndarray  # the histograms
    overall: np.ndarray  # the histograms of all active rows
    columns: np.ndarray  # all columns, the most promising first once they are screened
    offers: np.ndarray  # the best test for each parent and column
    offer_scores: np.ndarray
    trial: np.ndarray  # one test


@subroutine
def _score(sums: complex, price: float, sign: float, goal: Objective) -> float:
    """Score a rule. One that does not pay may lead to one that does, if it beats the average."""
    gradient, weight = sign * sums.real, sums.imag
    rate = goal.scale if goal.linear else goal.scale / (2 * (weight + goal.smoothing))
    score = rate * gradient * (1.0 if goal.linear else abs(gradient)) - price
    if score > 0:
        return score
    excess = gradient - sign * goal.mean * weight
    return _UNPAID + rate * excess * (1.0 if goal.linear else abs(excess)) - price


@subroutine
def _allowed(sums: complex, total: complex, goal: Objective) -> bool:
    """A condition must keep enough rows, and must leave some out."""
    return goal.min_weight <= sums.imag < total.imag * (1 - 1e-10)


@subroutine
def _price(table: Codebook, test: np.ndarray) -> float:
    column = test[COLUMN]
    parts = int(test[LOW] > 0) + int(0 < test[HIGH] < table.missing[column])
    for slot in range(VALUES, TEST_SIZE):
        parts += test[slot] >= 0
    or_missing = parts > 0 and (test[MISSING] >= 0) != test[NEGATED]
    further = table.prices[column, 1] * max(parts - 1, 0)
    return table.prices[column, 0] + further + MISSING_PRICE * or_missing


@subroutine
def _count(
    table: Codebook,
    values: np.ndarray,
    tests: np.ndarray,
    skipped: int,
    columns: np.ndarray,
    work: Workspace,
) -> complex:
    """Make the histograms of ``columns`` over the rows that pass all tests but one; sum those."""
    mask, rows, cells, codes = work.mask, work.rows, work.cells, table.codes
    active, overall = work.active, work.overall
    for row in range(len(mask)):
        mask[row] = active[row]
    for i in range(len(tests)):
        if i == skipped:
            continue
        test, own = tests[i], codes[tests[i, COLUMN]]
        low, high, missing, negated = test[LOW], test[HIGH], test[MISSING], test[NEGATED] != 0
        a, b, c, d = test[VALUES], test[VALUES + 1], test[VALUES + 2], test[VALUES + 3]
        for row in range(len(mask)):
            code = np.int32(own[row])
            listed = (code == a) | (code == b) | (code == c) | (code == d) | (code == missing)
            mask[row] &= (listed | ((low <= code) & (code < high))) != negated
    # Where most rows pass, it is quicker to count the others and to subtract.
    surplus, n_rows = 0, 0
    for row in range(len(mask)):
        surplus += 2 * _int(mask[row]) - _int(active[row])
    opposite = surplus > 0 and skipped != _EVERYTHING
    for row in range(len(mask)):
        rows[np.uint64(n_rows)] = row
        n_rows += mask[row] ^ (active[row] & opposite)
    for column in columns:
        for cell in range(table.starts[column], table.starts[column + 1]):
            cells[cell] = 0
    # Three columns at a time, so that additions to a common cell do not wait for each other.
    starts, n_alone = table.starts, len(columns) % 3
    for k in range(n_alone, len(columns), 3):
        x, y, z = columns[k], columns[k + 1], columns[k + 2]
        of_x, of_y, of_z = cells[starts[x] :], cells[starts[y] :], cells[starts[z] :]
        for row in rows[:n_rows]:
            value = values[row]
            of_x[codes[x, row]] += value
            of_y[codes[y, row]] += value
            of_z[codes[z, row]] += value
    for x in columns[:n_alone]:
        of_x = cells[starts[x] :]
        for row in rows[:n_rows]:
            of_x[codes[x, row]] += values[row]
    for column in columns:
        for cell in range(starts[column], starts[column + 1]):
            if skipped == _EVERYTHING:
                overall[cell] = cells[cell]
            elif opposite:
                rest = overall[cell] - cells[cell]
                cells[cell] = rest if rest.imag > 1e-12 * overall[cell].imag else 0
    total = 0j
    for cell in range(table.starts[columns[0]], table.starts[columns[0] + 1]):
        total += cells[cell]
    return total


@subroutine
def _best_run(
    table: Codebook,
    cells: np.ndarray,
    base: complex,
    total: complex,
    paid: float,
    sign: float,
    goal: Objective,
    rounded: bool,
    test: np.ndarray,
) -> tuple[float, complex]:
    """Find the best interval, by holding one end and moving the other.

    Passes 0 and 1 hold an open end, 2 and 3 try for a range, and 4 and 5 make each end round.
    """
    column = test[COLUMN]
    end, roundness = table.missing[column], table.roundness[table.starts[column] :]
    best, best_sums, held, moved, floor = -np.inf, 0j, 0, 0, np.inf
    for turn in range(6 if rounded else 4):
        if turn >= 2 and best == -np.inf:
            break
        if turn == 3 and not 0 < moved < end:
            continue
        if turn == 4:
            floor = best - NOISE
        if turn >= 2:
            held, moved = moved, held
        anchor = turn * end if turn < 2 else held
        for step in range(-1, 2, 2):
            sums, edge = base, anchor
            while 0 <= edge + step <= end:
                cell = cells[min(edge, edge + step)]
                sums, edge = sums + cell, edge + step
                if (cell.imag == 0 and turn < 4) or not _allowed(sums, total, goal):
                    continue
                two_ends = 0 < anchor < end and 0 < edge < end
                price = paid + two_ends * (table.prices[column, 1] + _TIE)
                score = _score(sums, price, sign, goal)
                rounder = roundness[edge] - roundness[moved] if turn >= 4 else 0
                if (rounder > 0 and score >= floor) or (rounder == 0 and score > best + _TIE):
                    best, best_sums, held, moved = score, sums, anchor, edge
    test[LOW], test[HIGH] = min(held, moved), max(held, moved)
    return best, best_sums


@subroutine
def _best_set(
    table: Codebook,
    cells: np.ndarray,
    base: complex,
    total: complex,
    paid: float,
    sign: float,
    goal: Objective,
    test: np.ndarray,
) -> tuple[float, complex]:
    """Find the best few categories to add to ``base``, or to take from it, one at a time."""
    column, direction = test[COLUMN], -1.0 if test[NEGATED] else 1.0
    best, best_sums, size, last = -np.inf, 0j, 0, -1
    for n in range(MAX_VALUES):
        price, lead = paid + n * (table.prices[column, 1] + _TIE), -np.inf
        for code in range(table.listable[column]):
            fresh = cells[code].imag > 0
            for slot in range(VALUES, VALUES + n):
                fresh &= test[slot] != code
            sums = base + direction * cells[code]
            if not fresh or sums.imag <= 1e-10 * total.imag:
                continue
            score = _score(sums, price, sign, goal)
            if score > lead:  # a set that is too small may yet grow
                lead, test[VALUES + n] = score, code
            if score > best and _allowed(sums, total, goal):
                best, best_sums, size, last = score, sums, n, code
        if lead == -np.inf:
            break
        base += direction * cells[test[VALUES + n]]
    for n in range(size, MAX_VALUES):
        test[VALUES + n] = last if n == size else -1
    return best, best_sums


@subroutine
def _best_test(
    table: Codebook,
    column: int,
    total: complex,
    paid: float,
    sign: float,
    goal: Objective,
    rounded: bool,
    work: Workspace,
    out: np.ndarray,
) -> tuple[float, complex]:
    """Write the best test of a column whose histogram is made. Return the rule's score and sums."""
    cells, trial, missing = work.cells[table.starts[column] :], work.trial, table.missing[column]
    numeric, absent = table.listable[column] < 0, cells[missing]
    best, best_sums = -np.inf, 0j
    for form in range(5):  # plain, or missing; negated, or missing; is missing
        negated, with_missing = form == 2 or form == 3, form == 1 or form >= 3
        if (with_missing and absent.imag == 0) or (negated and numeric):
            continue
        for slot in range(TEST_SIZE):
            trial[slot] = 0 if slot < MISSING else -1
        trial[COLUMN], trial[NEGATED] = column, negated
        trial[MISSING] = missing if with_missing != negated else -1
        base = (total - absent) * negated + absent * with_missing
        price = paid + table.prices[column, 0]
        if form == 4:
            sums = absent
            score = _score(sums, price, sign, goal) if _allowed(sums, total, goal) else -np.inf
        else:
            price += MISSING_PRICE * with_missing
            if numeric:
                score, sums = _best_run(
                    table, cells, base, total, price, sign, goal, rounded, trial
                )
            else:
                score, sums = _best_set(table, cells, base, total, price, sign, goal, trial)
        if score > best + _TIE:
            best, best_sums = score, sums
            for slot in range(TEST_SIZE):
                out[slot] = trial[slot]
    return best, best_sums


@subroutine
def _refit(
    table: Codebook, values: np.ndarray, goal: Objective, beam: Members, new: int, work: Workspace
) -> None:
    """Fit each test of a member again, given the others, and drop any that no longer pays."""
    tests, sign, i = beam.tests[new], beam.signs[new], _int(0)
    while i < beam.lengths[new]:
        length, paid = beam.lengths[new], 0.0
        for other in range(length):
            paid += _price(table, tests[other]) if other != i else 0.0
        column = _int(tests[i, COLUMN])
        work.columns[-1] = column
        total = _count(table, values, tests[:length], i, work.columns[-1:], work)
        score, sums = _best_test(
            table, column, total, paid, sign, goal, _bool(True), work, tests[i]
        )
        beam.scores[new], beam.sums[new] = score, sums
        if length > 1 and score <= _score(total, paid, sign, goal) + _TIE:
            for slot in range(TEST_SIZE):
                tests[i, slot] = tests[length - 1, slot]
            beam.lengths[new], i = length - 1, 0
        else:
            i += 1


@subroutine
def _uses(tests: np.ndarray, column: int) -> bool:
    used = False
    for i in range(len(tests)):
        used |= tests[i, COLUMN] == column
    return used


@subroutine
def _is_new(beam: Members, new: int, first: int) -> bool:
    """Tell whether a member differs from those before it, in its columns and in its rows."""
    length = beam.lengths[new]
    for old in range(first, new):
        shared = 0
        for i in range(length):
            shared += _uses(beam.tests[old, : beam.lengths[old]], beam.tests[new, i, COLUMN])
        gap, sums = beam.sums[old] - beam.sums[new], beam.sums[new]
        same_rows = abs(gap.real) + abs(gap.imag) <= 1e-12 * (abs(sums.real) + sums.imag)
        alike = shared == length == beam.lengths[old] or same_rows
        if (
            alike
            and beam.signs[old] == beam.signs[new]
            and beam.scores[new] < beam.scores[old] + NOISE
        ):
            return False
    return True


@lean_kernel
def beam_search(
    table: Codebook,
    values: np.ndarray,
    goal: Objective,
    beam: Members,
    n_roots: int,
    width: int,
    n_screened: int,
    work: Workspace,
) -> int:
    """Fill ``beam`` level by level, and return the number of its members."""
    n_columns, offers, scores = len(table.missing), work.offers, work.offer_scores
    first, end = _int(0), n_roots
    for level in range(beam.tests.shape[1]):
        columns, total = work.columns[:n_columns], 0j
        for parent in range(first, end):
            tests, paid, sign = beam.tests[parent, : beam.lengths[parent]], 0.0, beam.signs[parent]
            for i in range(len(tests)):
                paid += _price(table, tests[i])
            if level > 0 or parent == 0:  # the roots share their rows
                skipped = len(tests) if level > 0 else _EVERYTHING
                total = _count(table, values, tests, skipped, columns, work)
            for k in range(n_columns):
                at, column, score = (parent - first) * n_columns + k, _int(columns[k]), -np.inf
                if not _uses(tests, column):
                    score, _ = _best_test(
                        table, column, total, paid, sign, goal, _bool(False), work, offers[at]
                    )
                scores[at] = score if score > beam.scores[parent] + _TIE else -np.inf
        n_offers, new, n_kept = (end - first) * n_columns, end, 0
        screening = level == 0 and n_columns > n_screened
        while new < end + width or (screening and n_kept < n_screened):
            at = 0
            for other in range(n_offers):
                at = other if scores[other] > scores[at] + _TIE else at
            if scores[at] == -np.inf:
                break
            scores[at], parent = -np.inf, first + at // n_columns
            if screening and n_kept < n_screened:
                k = 0
                while k < n_kept and columns[k] != offers[at, COLUMN]:
                    k += 1
                columns[k], n_kept = offers[at, COLUMN], max(n_kept, k + 1)
            if new < end + width:
                length = beam.lengths[parent]
                for i in range(length + 1):
                    for slot in range(TEST_SIZE):
                        test = beam.tests[parent, i] if i < length else offers[at]
                        beam.tests[new, i, slot] = test[slot]
                beam.lengths[new], beam.signs[new] = length + 1, beam.signs[parent]
                _refit(table, values, goal, beam, new, work)
                new += _is_new(beam, new, n_roots)
        first, end, n_columns = end, new, n_kept if screening else n_columns
        if first == end:
            break
    return end
