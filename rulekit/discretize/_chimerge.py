"""The ChiMerge kernel."""

import math

import numpy as np

from rulekit.core.kernels import kernel


@kernel
def chi_square(counts: np.ndarray, left: int, right: int, guard: np.ndarray) -> float:
    """Compare two intervals. An expected count is floored at 0.5, in the denominator only.

    ``guard`` is empty for the plain statistic. Otherwise the likelihood-ratio statistic is taken
    where it is smaller, as Pearson's overstates a few rows of a rare class, and the result is
    multiplied by ``guard[c]`` for a pair that holds ``c`` classes.
    """
    n_left, n_right, n_present = 0.0, 0.0, 0
    for k in range(counts.shape[1]):
        n_left += counts[left, k]
        n_right += counts[right, k]
        n_present += counts[left, k] + counts[right, k] > 0
    pearson, likelihood, n = 0.0, 0.0, n_left + n_right
    for k in range(counts.shape[1]):
        a, b = counts[left, k], counts[right, k]
        expected_a, expected_b = n_left * (a + b) / n, n_right * (a + b) / n
        excess = (a * n_right - b * n_left) / n
        pearson += excess * excess * (1 / max(expected_a, 0.5) + 1 / max(expected_b, 0.5))
        if len(guard) and excess != 0:
            likelihood += a * math.log(a / expected_a) if a else 0.0
            likelihood += b * math.log(b / expected_b) if b else 0.0
    return min(pearson, 2 * likelihood) * guard[n_present] if len(guard) else pearson


@kernel
def score_neighbours(counts: np.ndarray, guard: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(counts) - 1):
        out[i] = chi_square(counts, i, i + 1, guard)


@kernel
def _set_score(scores: np.ndarray, position: int, score: float) -> None:
    """Change a leaf of the tournament, in which each parent holds the lesser of its children."""
    at = len(scores) // 2 + position
    scores[at] = score
    while at > 1:
        at //= 2
        scores[at] = min(scores[2 * at], scores[2 * at + 1])


@kernel
def merge_intervals(
    counts: np.ndarray,
    limits: tuple[float, int, int, np.ndarray],
    links: np.ndarray,
    scores: np.ndarray,
    removed: np.ndarray,
    statistics: np.ndarray,
) -> int:
    """Merge the most alike neighbours, the lowest pair in a tie, and return how many times.

    ``limits`` are the threshold, the least and most intervals, and the guard. Merge
    ``i`` joins the interval that starts at ``removed[i]`` to the one before, in ``counts``.
    ``links`` (2 x n + 1) and ``scores`` (infinite; twice a power of two) are working space.
    """
    threshold, least, most, guard = limits
    n, half = len(counts), len(scores) // 2
    before, after = links[0], links[1]
    for i in range(n):
        before[i], after[i] = i - 1, i + 1
    for i in range(1, n):
        _set_score(scores, i, chi_square(counts, before[i], i, guard))
    merges = 0
    while n - merges > least and (scores[1] < threshold or n - merges > most):
        at = 1
        while at < half:
            at = 2 * at + (scores[2 * at] > scores[2 * at + 1])
        right = at - half
        left, following = before[right], after[right]
        removed[merges], statistics[merges] = right, scores[1]
        merges += 1
        for k in range(counts.shape[1]):
            counts[left, k] += counts[right, k]
        after[left], before[following] = following, left
        _set_score(scores, right, np.inf)
        if left > 0:
            _set_score(scores, left, chi_square(counts, before[left], left, guard))
        if following < n:
            _set_score(scores, following, chi_square(counts, left, following, guard))
    return merges
