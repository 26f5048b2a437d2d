"""What is recorded about a measure, and the register that holds them all."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

F = TypeVar("F", bound=Callable[..., np.ndarray])
INF = math.inf

# What a measure gives where its denominator is zero.
NAN = "NaN"
INFINITE = "inf; NaN for 0/0"
NEGATIVE_INFINITE = "-inf; NaN for 0/0"
NEVER = "never zero"

# A test or an interval needs counts of rows, where other measures take any sums of weights.
ROWS, WHOLE_ROWS = "rows", "whole rows"

# Sources that several measures share.
AGRAWAL = "Agrawal, Imielinski and Swami 1993"
BRIN = "Brin, Motwani, Ullman and Tsur 1997"
HAHSLER = "Hahsler 2015"
TAN = "Tan, Kumar and Srivastava 2004"
WU = "Wu, Chen and Han 2010"


@dataclass(frozen=True)
class Measure:
    """A measure of interest. The docstring of ``function`` is its definition."""

    function: Callable[..., np.ndarray]
    low: float
    high: float
    source: str
    at_zero: str
    larger_is_better: bool
    aliases: tuple[str, ...]  # besides the name in another letter case or without underscores
    compares: bool  # the function also takes the confidence of the best simpler rule
    needs: str  # ROWS, WHOLE_ROWS or nothing


MEASURES: dict[str, Measure] = {}


def measure(
    low: float,
    high: float,
    source: str,
    at_zero: str = NAN,
    *,
    larger_is_better: bool = True,
    aliases: tuple[str, ...] = (),
    compares: bool = False,
    needs: str = "",
) -> Callable[[F], F]:
    """Enter a function of :class:`Counts` in the catalogue, under its own name."""

    def register(function: F) -> F:
        facts = low, high, source, at_zero, larger_is_better, aliases, compares, needs
        MEASURES[function.__name__] = Measure(function, *facts)
        return function

    return register
