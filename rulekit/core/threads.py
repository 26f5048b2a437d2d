"""Running kernels side by side, with the results in a fixed order."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rulekit.core.errors import check_whole

T = TypeVar("T")
R = TypeVar("R")


def thread_count(n_jobs: int | None = None) -> int:
    """Return the threads to use: ``n_jobs``, else ``RULEKIT_THREADS``, else every core.

    >>> thread_count(3)
    3
    """
    if n_jobs is not None and n_jobs != -1:
        return check_whole("n_jobs", n_jobs)
    if setting := os.environ.get("RULEKIT_THREADS"):
        return check_whole("RULEKIT_THREADS", int(setting) if setting.isdecimal() else setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_map(
    function: Callable[[T], R], tasks: Iterable[T], n_jobs: int | None = None
) -> list[R]:
    """Apply ``function`` to each task. The pool lasts for one call, so forking stays safe.

    >>> thread_map(abs, [-1, -2])
    [1, 2]
    """
    tasks = list(tasks)
    threads = min(thread_count(n_jobs), len(tasks))
    if threads <= 1:
        return [function(task) for task in tasks]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, tasks))


def spans(length: int, size: int) -> list[slice]:
    """Cut ``range(length)`` into slices of at most ``size``.

    >>> spans(5, 3)
    [slice(0, 3, None), slice(3, 5, None)]
    """
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
