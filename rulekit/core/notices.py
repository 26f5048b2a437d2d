"""Telling the user what was done to their data, and how far a long job has come."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from rulekit.core.errors import listed

T = TypeVar("T")
Watcher = Callable[[str, float | None], None]

_collector: ContextVar[list[str] | None] = ContextVar("collector", default=None)
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


class RulekitNotice(UserWarning):
    """A row was dropped, or a column retyped or left out."""

    __module__ = "rulekit"


class _Quoting(str):
    """A notice that quotes cells, which can be private, with a form that does not."""

    public: str


def notify(message: str, public: str | None = None) -> None:
    """Give a notice: to the innermost :func:`collect_notices`, or else as a warning.

    If ``message`` quotes cells of the data, ``public`` says the same without them.

    >>> with collect_notices() as notices:
    ...     notify("Left out 'id'.")
    >>> notices
    ["Left out 'id'."]
    """
    if public is not None:
        message = _Quoting(message)
        message.public = public
    notices = _collector.get()
    if notices is None:
        warnings.warn(message, RulekitNotice, stacklevel=2)
    elif message not in notices:
        notices.append(message)


def public(notices: Iterable[str]) -> list[str]:
    """Return the forms of these notices that are fit for a report that is sent on.

    >>> with collect_notices() as notices:
    ...     notify("Skipped 'Ann is off sick'.", "Skipped a footnote.")
    >>> public(notices)
    ['Skipped a footnote.']
    """
    return list(dict.fromkeys(getattr(notice, "public", notice) for notice in notices))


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


def watch_progress(watcher: Watcher | None) -> AbstractContextManager[None]:
    """Send the progress made inside the block to ``watcher``."""
    return _setting(_watcher, watcher)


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
    public: str | None = None  # the detail without the cells that it quotes


def notify_grouped(remarks: Iterable[tuple[Hashable, Remark]]) -> None:
    """Give one notice for all the columns that share a remark.

    >>> with collect_notices() as notices:
    ...     notify_grouped((name, Remark("Left out {}", "no values")) for name in "ab")
    >>> notices
    ["Left out 'a', 'b': no values."]
    """
    grouped: dict[str, dict[Remark, list[Hashable]]] = {}
    for name, remark in remarks:
        grouped.setdefault(remark.action, {}).setdefault(remark, []).append(name)
    for action, kinds in grouped.items():
        lead = ""
        if len(kinds) > _MOST_LINES:
            remark, (first, *_) = next(iter(kinds.items()))
            lead = f"in {first!r}, for example, "
            kinds = {remark: [name for names in kinds.values() for name in names]}
        for (_, detail, unquoted), names in kinds.items():
            start = f"{action.format(listed(names))}: {lead}"
            notify(f"{start}{detail}.", unquoted and f"{start}{unquoted}.")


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
