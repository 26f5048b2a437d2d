"""Telling the user what was done to their data, and how far a long job has come."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from rulekit.core.errors import listed

T = TypeVar("T")
Watcher = Callable[[str, float | None], None]

_collector: ContextVar[list[str] | None] = ContextVar("collector", default=None)
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


class RulekitNotice(UserWarning):
    """A row was dropped, or a column retyped or left out."""


def notify(message: str) -> None:
    """Give a notice: to the innermost :func:`collect_notices`, or else as a warning.

    >>> with collect_notices() as notices:
    ...     notify("Left out 'id'.")
    >>> notices
    ["Left out 'id'."]
    """
    notices = _collector.get()
    if notices is None:
        warnings.warn(message, RulekitNotice, stacklevel=2)
    elif message not in notices:
        notices.append(message)


@contextmanager
def collect_notices() -> Iterator[list[str]]:
    """Gather the notices given inside the block, in place of warnings."""
    notices: list[str] = []
    with _setting(_collector, notices):
        yield notices


def progress(step: str, share: float | None = None) -> None:
    """Say which step is under way and, where known, what share of it is done.

    >>> with watch_progress(print):
    ...     progress("Mining", 0.5)
    Mining 0.5
    """
    watcher = _watcher.get()
    if watcher is not None:
        watcher(step, share)


@contextmanager
def watch_progress(watcher: Watcher | None) -> Iterator[None]:
    """Send the progress made inside the block to ``watcher``."""
    with _setting(_watcher, watcher):
        yield


@contextmanager
def _setting(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


_MOST_LINES = 4  # for one kind of remark


class Remark(NamedTuple):
    action: str  # with {} for the columns
    detail: str


def notify_grouped(remarks: Iterable[tuple[Hashable, Remark]]) -> None:
    """Give one notice for all the columns that share a remark.

    >>> with collect_notices() as notices:
    ...     notify_grouped((name, Remark("Left out {}", "no values")) for name in "ab")
    >>> notices
    ["Left out 'a', 'b': no values."]
    """
    grouped: dict[str, dict[str, list[Hashable]]] = {}
    for name, (action, detail) in remarks:
        grouped.setdefault(action, {}).setdefault(detail, []).append(name)
    for action, details in grouped.items():
        if len(details) > _MOST_LINES:
            detail, (first, *_) = next(iter(details.items()))
            everyone = [name for names in details.values() for name in names]
            details = {f"in {first!r}, for example, {detail}": everyone}
        for detail, names in details.items():
            notify(f"{action.format(listed(names))}: {detail}.")


@contextmanager
def recorded() -> Iterator[list[str]]:
    """Keep a copy of the notices given inside the block, and pass them on when it ends."""
    with collect_notices() as notices:
        yield notices
    for notice in notices:
        notify(notice)


def counted(count: float, noun: str) -> str:
    """Write a count with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
