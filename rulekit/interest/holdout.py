"""Setting rows aside, so that rules can be tested on rows that did not suggest them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rulekit.baskets.baskets import Baskets
from rulekit.core.partitions import Partitions
from rulekit.core.ragged import Ragged
from rulekit.core.sampling import is_sampled, sample_positions, split_positions

# The search for rules looks at no more rows than this. Every count in a result is of all rows.
MAX_SAMPLE = 500_000

Strata = Callable[[Any], np.ndarray]


@dataclass(frozen=True, eq=False)
class Split:
    exploration: Partitions
    held: Partitions | None
    sample: Any  # the exploration rows in this process; of very many, MAX_SAMPLE
    n_exploration: int
    n_held: int


def split_rows(
    rows: Partitions, strata: Strata, sizes: np.ndarray, share: float, seed: int
) -> Split:
    """Hold out ``share`` of each stratum.

    ``strata(part)`` gives each row's stratum, and ``sizes`` counts them, parts x strata. A row's
    fate depends on its number within its stratum alone, so partitioning makes no difference.

    >>> frame = pd.DataFrame({"y": [0] * 30 + [1] * 10})
    >>> split = split_rows(Partitions([frame]), lambda f: f["y"], np.array([[30, 10]]), 0.3, seed=0)
    >>> split.held.gather()[0]["y"].value_counts().tolist(), len(split.sample)
    ([9, 3], 28)
    """
    totals = sizes.sum(axis=0)
    # Every stratum keeps a row to learn from.
    wanted = np.clip(np.rint(totals * share).astype(np.int64), 0, np.maximum(totals - 1, 0))
    exploration, held = rows, None
    if wanted.any():
        before = list(np.cumsum(sizes, axis=0) - sizes)
        exploration, held = (
            rows.map(_side, strata, totals, wanted, seed, is_held, each=before)
            for is_held in (False, True)
        )
    n_held = int(wanted.sum())
    n_exploration = int(totals.sum()) - n_held
    sample = exploration
    if n_exploration > MAX_SAMPLE:
        positions = sample_positions(n_exploration, MAX_SAMPLE, seed)
        sample = exploration.map(
            _take, each=split_positions(positions, exploration.map(len).gather())
        )
    return Split(exploration, held, _concat(sample.gather()), n_exploration, n_held)


def _side(
    part: Any,
    before: np.ndarray,
    strata: Strata,
    totals: np.ndarray,
    wanted: np.ndarray,
    seed: int,
    is_held: bool,
) -> Any:
    stratum = np.asarray(strata(part))
    held = np.zeros(len(part), bool)
    for k in np.flatnonzero(wanted).tolist():
        members = np.flatnonzero(stratum == k)
        numbers = before[k] + np.arange(len(members))
        held[members] = is_sampled(numbers, totals[k], wanted[k], seed * len(totals) + k)
    return part.take(np.flatnonzero(held == is_held))


def _take(part: Any, positions: np.ndarray) -> Any:
    return part.take(positions)


def _concat(parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    if isinstance(parts[0], Baskets):
        return Baskets(Ragged.concat(part.rows for part in parts), parts[0].items)
    return pd.concat(parts, ignore_index=True)
