"""The errors that a user can cause, and the checks of arguments that raise them."""

import math
from collections.abc import Collection, Hashable, Iterable
from difflib import get_close_matches
from numbers import Real
from typing import Any


class RulekitError(ValueError):
    """Bad input or a bad setting. The message names the cause and the remedy."""

    __module__ = "rulekit"  # tracebacks then show the name by which it is imported


class TooManyResults(RulekitError):
    """A search was stopped at its limit on results."""

    __module__ = "rulekit"


def find_name(name: Any, known: Iterable[Hashable], what: str) -> Any:
    """Return the known name that ``name`` means, whatever its letter case and outer spaces.

    >>> find_name("churn", ["age", "Churn"], "column")
    'Churn'
    >>> find_name("Chrun", ["age", "Churn"], "column")
    Traceback (most recent call last):
    rulekit.RulekitError: There is no column 'Chrun'. Did you mean 'Churn'?
    """
    names = list(known)
    if name in names:
        return names[names.index(name)]
    wanted = str(name).strip().casefold()
    keys = [str(other).strip().casefold() for other in names]
    alike = [other for other, key in zip(names, keys, strict=True) if key == wanted]
    if len(alike) == 1:
        return alike[0]
    if alike:
        raise RulekitError(
            f"The {what} {name!r} could be any of {listed(alike)}. Spell it exactly."
        )
    near = get_close_matches(wanted, keys, n=1)
    holding = [other for other, key in zip(names, keys, strict=True) if wanted in key]
    if holding and len(wanted) > 2:
        hint = f"Did you mean {'one of ' * (len(holding) > 1)}{listed(holding, 10)}?"
    elif near:
        hint = f"Did you mean {names[keys.index(near[0])]!r}?"
    else:
        hint = f"Choose from {listed(names, 30)}." if names else "There are none to choose from."
    raise RulekitError(f"There is no {what} {name!r}. {hint}")


def listed(values: Collection[Any], most: int = 5) -> str:
    """Quote the first few values for a message.

    >>> listed(["a", "b", "c"], most=2)
    "'a', 'b' and 1 more"
    """
    shown = ", ".join(repr(value) for value in list(values)[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def check_number(
    name: str, value: Any, low: float = 0, high: float = math.inf, *, above: bool = False
) -> float:
    """Return ``value`` if it is a finite number from ``low`` (or ``above`` it) to ``high``.

    >>> check_number("min_support", 5.0, 0, 1, above=True)
    Traceback (most recent call last):
    rulekit.RulekitError: min_support must be a number above 0 and at most 1, not 5.0.
    """
    if _is_number(value) and low <= value <= high and not (above and value == low):
        return float(value)
    start = f"above {low:g}" if above else f"of at least {low:g}"
    end = f" and at most {high:g}" if high < math.inf else ""
    raise RulekitError(f"{name} must be a number {start}{end}, not {value!r}.")


def check_whole(name: str, value: Any, low: int = 1) -> int:
    """Return ``value`` if it is a whole number of at least ``low``.

    >>> check_whole("max_depth", 3)
    3
    """
    if _is_number(value) and value >= low and value == int(value):
        return int(value)
    raise RulekitError(f"{name} must be a whole number of at least {low}, not {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> Any:
    """Return ``value`` if it is one of ``choices``.

    >>> check_choice("kind", "closed", ["all", "closed"])
    'closed'
    """
    if value not in list(choices):
        raise RulekitError(f"{name} must be one of {listed(choices, 12)}, not {value!r}.")
    return value


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
