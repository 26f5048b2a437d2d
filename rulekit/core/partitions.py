"""Data in parts. Every stage maps a function over the parts and adds up the counts.

Data in memory is the case of one part, so each algorithm is written once. For a Dask frame the
parts are delayed, and Dask does all the scheduling.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add, call
from typing import Any

from rulekit.core.errors import RulekitError

_FAN_IN = 8


def is_dask(data: Any) -> bool:
    """Tell whether ``data`` is a Dask collection, without importing Dask.

    >>> is_dask([])
    False
    """
    return hasattr(data, "__dask_graph__")


def check_in_memory(data: Any, **options: Any) -> None:
    """Refuse by name each option that is given, if ``data`` is a Dask collection or in parts.

    >>> check_in_memory([["tea"]], weights=[2])
    """
    in_parts = len(data) > 1 if isinstance(data, Partitions) else is_dask(data)
    for name, value in options.items():
        if value is not None and in_parts:
            raise RulekitError(
                f"{name}= needs the data in memory. Call compute() on the frame, or read one file."
            )


@dataclass(frozen=True, eq=False)
class Partitions:
    """Parts of the data, in row order.

    >>> parts = Partitions([[1, 2], [3]])
    >>> parts.map(len).gather(), parts.map(sum).sum()
    ([2, 1], 6)
    """

    parts: list[Any]
    lazy: bool = False

    @classmethod
    def of(cls, data: Any) -> "Partitions":
        if isinstance(data, cls):
            return data
        return cls(list(data.to_delayed()), lazy=True) if is_dask(data) else cls([data])

    def __len__(self) -> int:
        return len(self.parts)

    def map(
        self, function: Callable[..., Any], *shared: Any, each: Sequence[Any] | None = None
    ) -> "Partitions":
        """Call ``function(part, *shared)``, or ``function(part, each[i], *shared)``."""
        own = (
            [(part,) for part in self.parts] if each is None else zip(self.parts, each, strict=True)
        )
        if not self.lazy:
            return Partitions([function(*first, *shared) for first in own])
        from dask import delayed

        # Wrapped up, the shared arguments enter the graph once, and Dask does not search them.
        task = delayed(partial(_call, function, shared), traverse=False)
        return Partitions([delayed(call)(task, *first) for first in own], lazy=True)

    def gather(self) -> list[Any]:
        """Bring every part into this process."""
        if not self.lazy:
            return self.parts
        from dask import compute

        return list(compute(*self.parts))

    def sum(self, combine: Callable[[Any, Any], Any] = add) -> Any:
        """Add up the parts, in a fixed order."""
        if not self.lazy:
            return reduce(combine, self.parts)
        from dask import delayed

        level = self.parts
        while len(level) > 1:
            starts = range(0, len(level), _FAN_IN)
            level = [delayed(reduce)(combine, level[i : i + _FAN_IN]) for i in starts]
        return level[0].compute()

    def persist(self) -> "Partitions":
        """Compute the parts now and keep them where they are, for work that takes many passes."""
        if not self.lazy:
            return self
        from dask import persist

        return Partitions(list(persist(*self.parts)), lazy=True)


def _call(function: Callable[..., Any], shared: tuple[Any, ...], *own: Any) -> Any:
    return function(*own, *shared)
