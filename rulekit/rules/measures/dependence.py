"""How far the two sides of a rule are from independence."""

import numpy as np

from rulekit.rules.counts import Counts
from rulekit.rules.measures.catalogue import BRIN, INF, INFINITE, NEVER, ROWS, TAN, measure

PIATETSKY_SHAPIRO = "Piatetsky-Shapiro 1991"


@measure(0, INF, BRIN)
def lift(t: Counts) -> np.ndarray:
    """`a n / (x y)`"""
    # One division of exact products, so that equal ratios are equal floats and tie in a ranking.
    return t.n_both * t.n_rows / (t.n_antecedent * t.n_consequent)


@measure(-0.25, 0.25, PIATETSKY_SHAPIRO)
def leverage(t: Counts) -> np.ndarray:
    """`a / n - x y / n²`"""
    return t.excess / t.n_rows**2


@measure(-INF, INF, PIATETSKY_SHAPIRO, aliases=("ri", "rule_interest", "piatetsky_shapiro"))
def extra_cases(t: Counts) -> np.ndarray:
    """`a - x y / n`, the hits beyond chance: Piatetsky-Shapiro's RI"""
    return t.excess / t.n_rows


@measure(-0.25, 0.25, "Lavrač, Flach and Zupan 1999", aliases=("wracc",))
def weighted_relative_accuracy(t: Counts) -> np.ndarray:
    """`coverage * (confidence - y / n)`, which equals leverage"""
    return leverage(t)


@measure(-1, 1, TAN, aliases=("centered_confidence",))
def added_value(t: Counts) -> np.ndarray:
    """`confidence - y / n`"""
    return t.excess / (t.n_antecedent * t.n_rows)


@measure(-1, INF, "Bernard and Charron 1996")
def varying_liaison(t: Counts) -> np.ndarray:
    """`lift - 1`"""
    return t.excess / (t.n_antecedent * t.n_consequent)


@measure(-INF, 1, "McNicholas, Murphy and O'Regan 2008", "1; NaN if a = 0", aliases=("stdLift",))
def standardized_lift(t: Counts) -> np.ndarray:
    """`(a - m) / (min(x, y) - m)` with `m = max(x + y - n, 1)`; below 0 only where `a = 0`"""
    least = np.maximum(t.n_antecedent + t.n_consequent - t.n_rows, 1)
    room = np.minimum(t.n_antecedent, t.n_consequent) - least
    # With no room, the one possible count of hits is the best, and having none is undefined.
    return np.where(room > 0, (t.n_both - least) / room, np.where(t.n_both > 0, 1.0, np.nan))


@measure(0, INF, BRIN, INFINITE)
def conviction(t: Counts) -> np.ndarray:
    """`(1 - y / n) / (1 - confidence)`"""
    _, b, _, d = t.cells
    return t.n_antecedent * (b + d) / (t.n_rows * b)


@measure(-INF, 1, "Galiano, Blanco, Sánchez and Vila 2002")
def certainty(t: Counts) -> np.ndarray:
    """`(confidence - y / n) / (1 - y / n)`"""
    return t.excess / (t.n_antecedent * (t.n_rows - t.n_consequent))


@measure(-1, 1, "mlxtend 0.25", "0", aliases=("zhang",))
def zhangs_metric(t: Counts) -> np.ndarray:
    """`(a n - x y) / max(a (n - x), x c)`"""
    a, _, c, d = t.cells
    scale = np.maximum(a * (c + d), t.n_antecedent * c)
    return np.where(scale > 0, t.excess / scale, 0.0)


@measure(-1, 1, "Hofmann and Wilhelm 2001", aliases=("doc",))
def difference_of_confidence(t: Counts) -> np.ndarray:
    """`a / x - c / (c + d)`"""
    return t.excess / (t.n_antecedent * (t.n_rows - t.n_antecedent))


@measure(0, INF, "Sistrom and Garvan 2004", INFINITE)
def relative_risk(t: Counts) -> np.ndarray:
    """`(a / x) / (c / (c + d))`"""
    a, _, c, d = t.cells
    return a * (c + d) / (t.n_antecedent * c)


@measure(-INF, INF, "Microsoft Association Algorithm Technical Reference", NEVER)
def importance(t: Counts) -> np.ndarray:
    """`log10(laplace / ((c + 1) / (c + d + 2)))`"""
    a, b, c, d = t.cells
    return np.log10((a + 1) * (c + d + 2) / ((c + 1) * (a + b + 2)))


@measure(0, INF, TAN, INFINITE)
def odds_ratio(t: Counts) -> np.ndarray:
    """`a d / (b c)`"""
    a, b, c, d = t.cells
    return a * d / (b * c)


@measure(-1, 1, TAN)
def yule_q(t: Counts) -> np.ndarray:
    """`(a d - b c) / (a d + b c)`"""
    a, b, c, d = t.cells
    return (a * d - b * c) / (a * d + b * c)


@measure(-1, 1, TAN)
def yule_y(t: Counts) -> np.ndarray:
    """`(sqrt(a d) - sqrt(b c)) / (sqrt(a d) + sqrt(b c))`"""
    a, b, c, d = t.cells
    agreeing, differing = np.sqrt(a * d), np.sqrt(b * c)
    return (agreeing - differing) / (agreeing + differing)


@measure(-1, 1, TAN)
def phi(t: Counts) -> np.ndarray:
    """`(a d - b c) / sqrt(x y (n - x) (n - y))`, the correlation of the two sides"""
    x, y, _, n = t
    return t.excess / np.sqrt(x * (n - x) * y * (n - y))


@measure(-1, 1, TAN)
def kappa(t: Counts) -> np.ndarray:
    """`2 (a d - b c) / (x (n - y) + y (n - x))`, Cohen's kappa"""
    return 2 * t.excess / _chance_disagreement(t)


@measure(0, INF, "Aggarwal and Yu 1998", INFINITE)
def collective_strength(t: Counts) -> np.ndarray:
    """The odds `(a + d) / (b + c)` over the same odds under independence"""
    a, b, c, d = t.cells
    chance = _chance_disagreement(t)
    return (a + d) * chance / ((b + c) * (t.n_rows**2 - chance))


@measure(0, 1, "Kenett and Salini 2008", aliases=("RLD",))
def relative_linkage_disequilibrium(t: Counts) -> np.ndarray:
    """`D / (D + min(b, c))` if `D > 0`, else `D / (D - min(a, d))`; `D` is extra_cases"""
    a, b, c, d = t.cells
    size = np.abs(extra_cases(t))
    return size / (size + np.where(t.excess > 0, np.minimum(b, c), np.minimum(a, d)))


@measure(-INF, INF, "Lerman 1981", needs=ROWS)
def lerman(t: Counts) -> np.ndarray:
    """`(a - e) / sqrt(e)` with `e = x y / n`"""
    return t.excess / np.sqrt(t.n_antecedent * t.n_consequent * t.n_rows)


@measure(-INF, INF, "Gras 1996", larger_is_better=False, needs=ROWS)
def implication_index(t: Counts) -> np.ndarray:
    """`(b - e) / sqrt(e)` with `e = x (n - y) / n`"""
    return -t.excess / np.sqrt(t.n_antecedent * (t.n_rows - t.n_consequent) * t.n_rows)


@measure(0, 1, TAN, aliases=("lambda",))
def goodman_kruskal_lambda(t: Counts) -> np.ndarray:
    """`1 - (min(a, b) + min(c, d)) / min(y, n - y)`, the share of guessing errors saved"""
    a, b, c, d = t.cells
    return 1 - (np.minimum(a, b) + np.minimum(c, d)) / np.minimum(a + c, b + d)


@measure(0, 0.5, TAN)
def gini(t: Counts) -> np.ndarray:
    """The fall in the consequent's Gini impurity when rows are split by the antecedent"""
    return 2 * leverage(t) * difference_of_confidence(t)


@measure(0, 1, "Smyth and Goodman 1991")
def j_measure(t: Counts) -> np.ndarray:
    """`(a ln(lift) + b ln(b n / (x (n - y)))) / n`"""
    hits, misses, _, _ = log_ratios(t)
    return (hits + misses) / t.n_rows


@measure(0, 1, TAN)
def mutual_information(t: Counts) -> np.ndarray:
    """The mutual information of the two sides, over the smaller of their entropies"""
    x, y, _, n = t
    # A side's entropy is its mutual information with itself.
    of_x, of_y = (sum(log_ratios(Counts(side, side, side, n))) for side in (x, y))
    return sum(log_ratios(t)) / np.minimum(of_x, of_y)


def log_ratios(t: Counts) -> list[np.ndarray]:
    """Return ``observed * ln(observed / expected)`` for each cell, and 0 for an empty one."""
    x, y, _, n = t
    # Every cell is off its expected count by the same amount, so log1p loses no digits.
    margins = (x * y, -x * (n - y), -(n - x) * y, (n - x) * (n - y))
    excess = t.excess
    return [
        np.where(cell > 0, cell * np.log1p(excess / margin), 0.0)
        for cell, margin in zip(t.cells, margins, strict=True)
    ]


def _chance_disagreement(t: Counts) -> np.ndarray:
    x, y, _, n = t
    return x * (n - y) + y * (n - x)
