"""Checking the settings that itemsets and rules share."""

from rulekit.core.errors import RulekitError, check_number, check_whole
from rulekit.core.threads import thread_count
from rulekit.mining._splits import Limits
from rulekit.mining.database import Database
from rulekit.mining.frequent import ANY_LENGTH
from rulekit.mining.running import Budget

Lengths = tuple[int, int | None]


def checked_budget(max_results: int, n_jobs: int | None) -> Budget:
    thread_count(n_jobs)
    return Budget(check_whole("max_results", max_results), n_jobs)


def checked_length(name: str, length: int | None) -> int:
    return ANY_LENGTH if length is None else min(check_whole(name, length), ANY_LENGTH)


def checked_limits(
    database: Database,
    antecedent: Lengths,
    consequent: Lengths,
    min_confidence: float | None,
    min_lift: float | None,
) -> Limits:
    return Limits(
        *_checked_range("length", *antecedent),
        *_checked_range("consequent", *consequent),
        0.0 if min_confidence is None else check_number("min_confidence", min_confidence, 0, 1),
        0.0 if min_lift is None else check_number("min_lift", min_lift),
        float(database.total),
    )


def _checked_range(name: str, least: int, most: int | None) -> tuple[int, int]:
    low, high = check_whole(f"min_{name}", least), checked_length(f"max_{name}", most)
    if low > high:
        raise RulekitError(f"min_{name} is {low}, which is above max_{name}. Raise max_{name}.")
    return low, high
