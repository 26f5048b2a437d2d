"""Mining a coded table: where its numbers are cut, which conditions are tried, and the search."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from rulekit.analysis.settings import Settings
from rulekit.analysis.study import MOST_FOUND
from rulekit.core.errors import TooManyResults
from rulekit.core.id_lists import pack
from rulekit.core.kernels import advantage
from rulekit.core.ragged import Ragged
from rulekit.core.sampling import sample_positions
from rulekit.discretize.binning import Binned
from rulekit.discretize.coding import Coding
from rulekit.discretize.groups import Groups
from rulekit.interest._redundancy import MIN_Z
from rulekit.interest.validation import ALPHA, capped, fewest_hits
from rulekit.mining.amounts import amount_rules
from rulekit.mining.targeted import class_rules
from rulekit.report.findings import Thresholds
from rulekit.rules.ruleset import ASSOCIATION, RuleSet
from rulekit.table.coded import CodedTable
from rulekit.table.columns import Column, Condition, NumericColumn
from rulekit.table.target import Target
from rulekit.table.vocabulary import Conditions

USUAL_LENGTH = 3
MOST_VALUES = 4  # in a set of categories that a person can read
# Words of bitset that the miner may AND together, were every triple of conditions frequent.
_WORK = 3e7
_BEST_FOR_AMOUNTS = 200
# Looking for joint effects takes the square of the columns, times the rows.
_JOINT_ROWS, _JOINT_COLUMNS, _JOINT_CLASSES, _JOINT_CATEGORIES = 20_000, 100, 8, 4


def cut_for_mining(coding: Coding, explored: CodedTable) -> list[Column]:
    """Give each numeric column ChiMerge's cuts.

    One that has none is tried again within the group of rows where it says most, as two columns
    can matter only together.
    """
    features = list(coding.features)
    uncut = [
        j
        for j, f in enumerate(features[:_JOINT_COLUMNS])
        if isinstance(f, Binned) and not len(f.cuts)
    ]
    few = explored.take(sample_positions(len(explored), _JOINT_ROWS))
    for j, rows in _telling_groups(few, uncut):
        binned = features[j]
        assert isinstance(binned, Binned)
        counts = few.take(np.flatnonzero(rows)).tally(j, binned.groups.counts.shape[1])[:-1]
        ranges = np.where(
            counts.any(axis=1, keepdims=True), binned.groups.ranges, [np.inf, -np.inf]
        )
        features[j] = replace(binned, groups=Groups(counts, ranges))
    return [f.cut_column() if isinstance(f, Binned) else f for f in features]


def _telling_groups(table: CodedTable, uncut: list[int]) -> Iterator[tuple[int, np.ndarray]]:
    """Give each column the group in which a side of one of its quartiles has most cases, if any."""
    marks = [
        (j, rows) for j in range(len(table.codes))[:_JOINT_COLUMNS] for rows in _groups(table, j)
    ]
    if not (uncut and marks):
        return
    owners, groups = np.array([j for j, _ in marks]), np.array([rows for _, rows in marks])
    is_side, classes = np.isin(owners, uncut), np.argsort(-np.bincount(table.y))[:_JOINT_CLASSES]
    # Counts of up to _JOINT_ROWS are exact in float32, whatever the order of adding.
    members = [groups[:, table.y == k].astype(np.float32) for k in range(table.y.max() + 1)]
    hits = np.array([own[is_side] @ own.T for own in members], float)
    cases = np.array([own.sum(axis=1) for own in members], float)[:, None]
    wider = cases.sum(axis=0), cases[classes], cases[classes]
    z = advantage(hits.sum(axis=0), hits[classes], wider).max(axis=0)
    z[owners[is_side, None] == owners] = 0
    needed = math.sqrt(2 * math.log(max(z.size, 1) / ALPHA))
    for j in uncut:
        by_group = z[owners[is_side] == j].max(axis=0, initial=0)
        if by_group.max() > needed:
            yield j, groups[by_group.argmax()]


def _groups(table: CodedTable, j: int) -> Iterator[np.ndarray]:
    """Mark the rows on either side of each quartile, or those of each common category."""
    column, codes = table.columns[j], table.codes[j]
    sizes = np.bincount(codes, minlength=column.missing_code)
    if not isinstance(column, NumericColumn):
        yield from (codes == code for code in np.argsort(-sizes, kind="stable")[:_JOINT_CATEGORIES])
        return
    below = sizes[: column.missing_code].cumsum()
    for code in np.unique(np.searchsorted(below, below[-1] * np.array([0.25, 0.5, 0.75]))).tolist():
        yield codes <= code
        yield (codes > code) & (codes < column.missing_code)


def mine_table(
    table: CodedTable, columns: Sequence[Column], target: Target, settings: Settings
) -> tuple[RuleSet, Thresholds]:
    """Mine every class, each with a least number of hits of its own; or an amount's best rules."""
    n_rows, n_cases = len(table), np.bincount(table.y, minlength=target.n_classes)
    if settings.min_support is None:
        # No more than a tenth of a class, so that a small table still shows what it suggests.
        least = fewest_hits(n_cases / n_rows, table.prices.min(initial=np.inf if columns else 0))
        least = np.minimum(least, np.maximum(n_cases // 10, 2))
    else:
        # Rounded down, as the threshold is enforced later, on all rows.
        least = np.full(len(n_cases), max(int(settings.min_support * n_rows), 1))
    most = int(np.clip(np.cbrt(6 * _WORK / (n_rows / 64 + 16)), 60, 300))
    conditions = _conditions(table, columns, least * (not target.direction), most)
    vocabulary, bits = Conditions([*conditions, *target.conditions]), table.bits(conditions)
    length = settings.max_length or USUAL_LENGTH
    if target.direction:
        rules = _mine_amount(vocabulary, bits, table, target, length, int(least.min()))
    else:
        bits = np.vstack([bits, *(pack(table.y == k) for k in range(target.n_classes))])
        rules, length = _mine_classes(vocabulary, bits, n_rows, least, settings)
    counts = dict(zip(map(str, target.conditions), least.tolist(), strict=False))
    return rules, Thresholds(counts, length, settings.min_support, settings.min_confidence)


def _mine_classes(
    vocabulary: Conditions, bits: np.ndarray, n_rows: int, least: np.ndarray, settings: Settings
) -> tuple[RuleSet, int]:
    classes = np.arange(len(vocabulary))[-len(least) :]
    length, limit = (
        settings.max_length or USUAL_LENGTH,
        MOST_FOUND * (10 if settings.max_length else 1),
    )
    while True:
        try:
            options = {"max_length": length, "max_results": limit}
            return class_rules(
                vocabulary, bits, n_rows, classes, least, min_z=MIN_Z, **options
            ), length
        except TooManyResults as error:
            if settings.max_length:
                raise TooManyResults(
                    f"Too many rules have up to {length} conditions. "
                    "Lower max_length, or raise min_support."
                ) from error
            length -= 1


def _mine_amount(
    vocabulary: Conditions,
    bits: np.ndarray,
    table: CodedTable,
    target: Target,
    length: int,
    least: int,
) -> RuleSet:
    """Take the best rules of each length by their excess, as yet without counts."""
    amounts, conditions = (
        target.direction * capped(table.amounts),
        Conditions(vocabulary.entries[:-1]),
    )
    lefts = Ragged.concat(
        amount_rules(
            conditions,
            bits,
            amounts,
            k=_BEST_FOR_AMOUNTS,
            max_length=n,
            min_rows=least,
            productive=True,
        )
        for n in range(1, length + 1)
    )
    rights, zeros = Ragged.singles(np.full(len(lefts), len(conditions))), np.zeros(len(lefts))
    source = np.full(len(lefts), ASSOCIATION, np.uint8)
    return RuleSet(
        vocabulary, lefts, rights, zeros, zeros, zeros, 0, source, direction=target.direction
    )


def _conditions(
    table: CodedTable, columns: Sequence[Column], least: np.ndarray, most: int
) -> list[Condition]:
    """List the conditions with enough cases of some class; of too many, the most telling."""
    options: list[tuple[Column, range]] = []
    tables = [np.zeros((0, len(least)))]
    for j, column in enumerate(columns):
        end, fine = column.missing_code, table.columns[j]
        if (
            isinstance(column, NumericColumn)
            and end == 1
            and table.codes[j].max() < fine.missing_code
        ):
            continue
        below = np.vstack([0 * least, table.tally(j, len(least)).cumsum(axis=0)])
        if isinstance(column, NumericColumn) and isinstance(fine, NumericColumn):
            below = below[[0, *np.searchsorted(fine.cuts, column.cuts) + 1, -3, -2]]
        runs = np.array([*_runs(column, below), (end, end + 1)])
        counts = below[runs[:, 1]] - below[runs[:, 0]]
        useful = (counts >= np.maximum(least, 1)).any(axis=1) & (counts.sum(axis=1) < len(table))
        options += [(column, range(*run)) for run in runs[useful].tolist()]
        tables.append(counts[useful])
    if len(options) > most:
        hits, cases = np.concatenate(tables), np.bincount(table.y, minlength=len(least))
        telling = advantage(hits.sum(axis=1, keepdims=True), hits, (len(table), cases, cases))
        # Each class takes its turn, so that a rare one is not crowded out.
        turn = np.argsort(np.argsort(-telling, axis=0, kind="stable"), axis=0).min(axis=1)
        options = [options[i] for i in np.sort(np.argsort(turn, kind="stable")[:most])]
    return [column.condition(codes) for column, codes in options]


def _runs(column: Column, below: np.ndarray) -> list[tuple[int, int]]:
    """List the runs of codes to try; ``below[code]`` counts each class below that code.

    A range with two ends is tried only if some class is more common in it than in both of the
    one-ended ranges around it, which are simpler and find more cases.
    """
    end = column.missing_code
    if not isinstance(column, NumericColumn):
        return [(code, code + 1) for code in range(end)]
    runs = np.array(list(combinations(range(end + 1), 2)))

    def rates(counts: np.ndarray) -> np.ndarray:
        return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    low, high = below[runs[:, 0]], below[runs[:, 1]]
    peaks = rates(high - low) > np.maximum(rates(high), rates(below[end] - low))
    return runs[(runs[:, 0] == 0) | (runs[:, 1] == end) | peaks.any(axis=1)].tolist()
