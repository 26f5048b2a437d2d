"""Measures of interest: vectorised functions of a rule's four counts.

A new measure is one decorated function in the file of its family. ``docs/measures.md`` is
generated from them.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from rulekit.core.errors import RulekitError, find_name, listed
from rulekit.core.kernels import frozen
from rulekit.core.ragged import Ragged
from rulekit.rules.counts import Counts
from rulekit.rules.measures import comparison, dependence, frequency, significance
from rulekit.rules.measures.catalogue import MEASURES, Measure

FAMILIES = (frequency, dependence, significance, comparison)

# A name, or a function of (n_antecedent, n_consequent, n_both, n_rows).
MeasureLike = str | Callable[..., Any]
Measures = MeasureLike | Iterable[MeasureLike] | Mapping[str, MeasureLike]

# With sums of an amount in place of counts of cases, these formulas give the measures of an amount.
AMOUNT_MEASURES = {
    "coverage": "coverage",
    "mean": "confidence",
    "overall_mean": "consequent_support",
    "excess": "extra_cases",
    "lift": "lift",
}


def _key(name: Any) -> str:
    return re.sub(r"[\W_]", "", str(name)).lower()


_BY_KEY = {
    _key(spelling): entry for name, entry in MEASURES.items() for spelling in (name, *entry.aliases)
}


def find_measure(name: str) -> Measure:
    """Look a measure up by its own name, or by arules' or mlxtend's.

    >>> find_measure("fishersExactTest").larger_is_better
    False
    """
    return _BY_KEY.get(_key(name)) or MEASURES[find_name(name, MEASURES, "measure")]


def compute(
    measure: MeasureLike, counts: Counts, sides: tuple[Ragged, Ragged] | None = None
) -> np.ndarray:
    """Return a measure for each rule. Those that compare rules need both ``sides`` of them.

    >>> counts = Counts(np.array([5.0]), np.array([4.0]), np.array([3.0]), 10.0)
    >>> compute("lift", counts), compute(lambda x, y, both, n: 5 * both - x, counts)
    (array([1.5]), array([10.]))
    """
    with np.errstate(all="ignore"):
        if callable(measure):
            return _compute_own(measure, counts)
        entry = find_measure(measure)
        if not entry.compares:
            return entry.function(counts)
        if sides is None:
            raise RulekitError(f"{measure!r} compares rules. Ask a RuleSet for it.")
        return entry.function(counts, comparison.simpler_confidence(counts, *sides))


def compute_for_amount(name: str, sums: Counts, has_negatives: bool) -> np.ndarray:
    """Return a measure of rules whose outcome is an amount.

    >>> sums = Counts(np.array([2.0]), np.array([100.0]), np.array([60.0]), 10.0)
    >>> [compute_for_amount(name, sums, False).item() for name in ("mean", "excess", "lift")]
    [30.0, 40.0, 3.0]
    """
    formula = find_measure(AMOUNT_MEASURES.get(name, name)).function.__name__
    if formula not in AMOUNT_MEASURES.values():
        raise RulekitError(
            f"{name!r} needs counts of cases, and these rules are about an amount. "
            f"Choose from {listed(AMOUNT_MEASURES)}."
        )
    values = compute(formula, sums)
    if formula != "lift":
        return values
    return np.where(has_negatives | (sums.n_consequent <= 0) | (sums.n_both < 0), np.nan, values)


def named_measures(measures: Measures) -> Mapping[str, MeasureLike]:
    """Give each measure the name of its column.

    >>> list(named_measures(["oddsRatio", min, lambda *counts: 0, lambda *counts: 1]))
    ['oddsRatio', 'min', 'measure_3', 'measure_4']
    """
    if isinstance(measures, Mapping):
        return measures
    named: dict[str, MeasureLike] = {}
    given = [measures] if isinstance(measures, str) or callable(measures) else measures
    for number, measure in enumerate(given, 1):
        if callable(measure):
            name = getattr(measure, "__name__", "")
            own_name = name.isidentifier() and name not in named
            named[name if own_name else f"measure_{number}"] = measure
        elif measure == "table":  # arules' name for the four cells
            named.update({cell: cell for cell in ("n11", "n01", "n10", "n00")})
        else:
            named[measure] = measure
    return named


def _compute_own(function: Callable[..., Any], counts: Counts) -> np.ndarray:
    arrays = map(frozen, counts[:3])  # the function must not change the rules' own counts
    try:
        values = np.asarray(function(*arrays, counts.n_rows), np.float64)
        return np.broadcast_to(values, counts.n_both.shape).copy()
    except (TypeError, ValueError) as error:
        raise RulekitError(
            "A measure takes (n_antecedent, n_consequent, n_both, n_rows), the first three as "
            f"arrays, and returns a number for each rule. This one failed: {error}"
        ) from error
