"""The sizes past which input is refused. ``docs/limits.md`` lists them for users."""

from rulekit.core.errors import RulekitError

MAX_COLUMNS = 20_000
MAX_CLASSES = 200
MAX_CATEGORIES = 250  # in a column; past it the smallest are grouped, not refused
MAX_ITEMS = 5_000_000
MAX_LINE_BYTES = 16 * 2**20
MAX_RESULTS = 10_000_000


def check_limit(count: int, limit: int, what: str, remedy: str) -> None:
    """Refuse a ``count`` of ``what`` that is past ``limit``.

    >>> check_limit(300, 200, "classes", "Group them.")
    Traceback (most recent call last):
    rulekit.RulekitError: There are 300 classes, and the limit is 200. Group them.
    """
    if count > limit:
        raise RulekitError(f"There are {count:,} {what}, and the limit is {limit:,}. {remedy}")
