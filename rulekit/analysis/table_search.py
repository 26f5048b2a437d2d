"""Mining a table for each of its classes, within a budget."""

from itertools import combinations

import numpy as np
import pandas as pd

from rulekit.analysis.settings import Settings
from rulekit.analysis.study import MOST_FOUND
from rulekit.analysis.target import Target
from rulekit.core.errors import TooManyResults
from rulekit.core.notices import notify
from rulekit.core.ragged import Ragged
from rulekit.interest.redundancy import required_z
from rulekit.interest.validation import evidence, fewest_hits
from rulekit.mining.targeted import class_rules
from rulekit.report.findings import Thresholds
from rulekit.rules.counts import Counts
from rulekit.rules.matching import matching_rows
from rulekit.rules.ruleset import RuleSet
from rulekit.table.columns import Column, Condition, NumericColumn
from rulekit.table.vocabulary import Conditions

_TESTABLE_HITS = 30
_USUAL_LENGTH = 3
# Words of bitset that one search may AND together, were every triple of conditions frequent.
_WORK = 2e9
_WORK_WHEN_SHUFFLING = 1e7


def mine_classes(
    sample: pd.DataFrame, columns: list[Column], target: Target, settings: Settings, shuffling: bool
) -> tuple[RuleSet, Thresholds]:
    """Find rules for every class, with a support threshold of its own for each."""
    y, classes = target.codes(sample), target.conditions
    n_cases = np.bincount(y, minlength=len(classes))
    if settings.min_support is None:
        min_counts = least_hits(n_cases)
    else:
        # Rounded down, as the threshold is enforced later, on all rows.
        min_counts = np.full(len(classes), max(int(settings.min_support * len(sample)), 1))
    work = _WORK_WHEN_SHUFFLING if shuffling else _WORK
    most = int(np.clip(np.cbrt(6 * work / (len(sample) / 64 + 16)), 60, 300))
    conditions = _conditions(sample, columns, y, min_counts, most)

    vocabulary = Conditions([*conditions, *classes])
    ids = np.arange(len(vocabulary))
    bits, n_rows = matching_rows(vocabulary, Ragged.singles(ids), sample)
    length = settings.max_length or _USUAL_LENGTH
    while True:
        try:
            rules = class_rules(
                vocabulary,
                bits,
                n_rows,
                ids[len(conditions) :],
                min_counts,
                max_length=length,
                min_z=required_z(n_rows),
                max_results=MOST_FOUND * (10 if settings.max_length else 1),
            )
            break
        except TooManyResults as error:
            if settings.max_length:
                raise TooManyResults(
                    f"Too many rules have up to {length} conditions. "
                    "Lower max_length, or raise min_support."
                ) from error
            length -= 1
    if settings.min_confidence is not None:
        rules = rules[rules.measure("confidence") >= settings.min_confidence]
    counts = dict(zip(map(str, classes), min_counts.tolist(), strict=True))
    return rules, Thresholds(counts, length, settings.min_support, settings.min_confidence)


def least_hits(n_cases: np.ndarray) -> np.ndarray:
    """Pick each class's threshold: 1% of it, but not more than a test needs, or else 0.1%.

    >>> least_hits(np.array([6, 200, 2000, 20_000, 200_000])).tolist()
    [2, 10, 20, 30, 200]
    """
    share = np.maximum(np.minimum(-(-n_cases // 100), _TESTABLE_HITS), n_cases // 1000)
    return np.maximum(share, fewest_hits(n_cases))


def _conditions(
    sample: pd.DataFrame, columns: list[Column], y: np.ndarray, min_counts: np.ndarray, most: int
) -> list[Condition]:
    """List the conditions with enough cases of some class; of too many, the most telling."""
    n_classes, n_rows = len(min_counts), len(sample)
    options: list[tuple[Column, range]] = []
    tables = [np.zeros((0, n_classes), np.int64)]
    for column in columns:
        cells = column.codes(sample[column.name]).astype(np.int64) * n_classes + y
        table = np.bincount(cells, minlength=(column.missing_code + 2) * n_classes)
        below = np.cumsum(np.append(np.zeros(n_classes), table).reshape(-1, n_classes), axis=0)
        runs = np.array([*_runs(column, below), (column.missing_code, column.missing_code + 1)])
        counts = below[runs[:, 1]] - below[runs[:, 0]]
        useful = (counts >= min_counts).any(axis=1) & (counts.sum(axis=1) < n_rows)
        options += [(column, range(*run)) for run in runs[useful].tolist()]
        tables.append(counts[useful])
    if len(options) > most:
        hits = np.concatenate(tables)
        sizes, n_cases = hits.sum(axis=1, keepdims=True), np.bincount(y, minlength=n_classes)
        telling = evidence(Counts(sizes, n_cases, hits, n_rows))
        # Each class takes its turn, so that a rare one is not crowded out.
        turn = np.argsort(np.argsort(-telling, axis=0, kind="stable"), axis=0).min(axis=1)
        notify(f"The miner used the {most} most telling of {len(options):,} conditions.")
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
