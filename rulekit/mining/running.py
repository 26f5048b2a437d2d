"""Driving a search kernel on threads, with progress, Ctrl-C and the limit on results."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event, Lock
from time import perf_counter
from typing import NamedTuple

import numpy as np

from rulekit.core.errors import TooManyResults
from rulekit.core.limits import MAX_RESULTS
from rulekit.core.notices import progress
from rulekit.core.threads import spans, thread_count
from rulekit.mining.buffers import PROJECTION, Batch, Harvest, Stack

Step = Callable[[Batch, Stack, Harvest], None]
Batches = Callable[[np.ndarray], Iterable[Batch]]

_FOUND_A_CALL = 2**15
_TASKS_A_THREAD = 6
_FEW_ROOTS, _HEAD_START = 256, 0.008  # seconds
_ITEMS_A_RESULT = 32  # the mean length past which the limit on results is reached early

_REMEDIES = {
    "itemsets": "Raise min_support or min_count, set max_length, or ask for closed itemsets",
    "rules": "Raise min_support, min_count or min_confidence, or set max_length or top_k",
}


@dataclass(frozen=True)
class Budget:
    """What a search may use."""

    max_results: int = MAX_RESULTS
    n_jobs: int | None = None

    @property
    def interim(self) -> "Budget":
        """The budget for results that are only a step on the way to those asked for."""
        return Budget(max(self.max_results, MAX_RESULTS), self.n_jobs)

    def check(self, what: str, n_results: int, n_items: int = 0) -> None:
        """Refuse too many results, or results with too many items in all."""
        most_items = _ITEMS_A_RESULT * self.interim.max_results
        if n_results > self.max_results:
            excess = f"There are more than {self.max_results:,} {what}"
        elif n_items > most_items:
            excess = f"The {what} hold more than {most_items:,} items in all"
        else:
            return
        raise TooManyResults(
            f"{excess}, which is the limit. {_REMEDIES[what]}; or raise max_results."
        )


class RootedSearch(NamedTuple):
    """A search. Each thread calls ``batches`` and ``step`` once, to get buffers of its own."""

    batches: Callable[[], Batches]
    step: Callable[[], Step]
    roots: np.ndarray
    n_consequents: int = 0  # none in a search for itemsets

    @property
    def what(self) -> str:
        return "rules" if self.n_consequents else "itemsets"

    @property
    def n_figures(self) -> int:
        return 3 if self.n_consequents else 1


def run_search(search: RootedSearch, budget: Budget) -> Harvest:
    """Return all that the search finds, in the order of its roots."""
    threads = min(thread_count(budget.n_jobs), max(len(search.roots), 1))
    run = _Run(search, budget, threads)
    # Few roots are often done in less time than threads lose in starting and taking turns.
    alone_until = perf_counter() + _HEAD_START * (len(search.roots) <= _FEW_ROOTS)
    helpers: list[Future[None]] = []
    with ThreadPoolExecutor(max(threads - 1, 1)) as pool:

        def recruit() -> None:
            if not helpers and perf_counter() >= alone_until:
                helpers.extend(pool.submit(run.work) for _ in range(threads - 1))

        try:
            recruit()
            run.work(recruit)
            for helper in helpers:
                helper.result()
        finally:
            run.stopped.set()
    return Harvest.concat([piece for task in run.pieces for piece in task], search.n_figures)


class _Run:
    def __init__(self, search: RootedSearch, budget: Budget, threads: int) -> None:
        self.search, self.budget = search, budget
        size = len(search.roots) // (_TASKS_A_THREAD * threads if threads > 1 else 1) + 1
        # Taken from the end: on dense data the last roots are by far the most work.
        self.tasks = list(enumerate(spans(len(search.roots), size)))
        self.pieces: list[list[Harvest]] = [[] for _ in self.tasks]
        self.n_found = self.n_items = self.n_roots = 0
        self.stopped, self.lock = Event(), Lock()

    def work(self, between_pieces: Callable[[], None] = lambda: None) -> None:
        try:
            for task, piece in self._pieces():
                self.pieces[task].append(piece)
                with self.lock:
                    self.n_found += len(piece.lengths)
                    self.n_items += int(piece.lengths.sum())
                self.budget.check(self.search.what, self.n_found, self.n_items)
                if self.stopped.is_set():
                    return
                between_pieces()
                progress(f"Mining {self.search.what}", self.n_roots / len(self.search.roots))
        except BaseException:
            self.stopped.set()
            raise

    def _next_task(self) -> tuple[int, slice] | None:
        with self.lock:
            return self.tasks.pop() if self.tasks else None

    def _pieces(self) -> Iterator[tuple[int, Harvest]]:
        search = self.search
        batches, step = search.batches(), search.step()
        found = Harvest.with_capacity(0, 0, search.n_figures)
        for task, span in iter(self._next_task, None):
            for batch in batches(search.roots[span]):
                stack = Stack.for_batch(batch, search.n_consequents)
                while stack.state[PROJECTION] < len(batch.heads):
                    stack = stack.with_room()
                    found = self._roomy(found, stack)
                    step(batch, stack, found)
                    yield task, found.drain()
                with self.lock:
                    self.n_roots += len(batch.heads)

    def _roomy(self, found: Harvest, stack: Stack) -> Harvest:
        """Make sure that the output has room for all that one node can add."""
        n_consequents = self.search.n_consequents
        n_ranks = _FOUND_A_CALL + len(stack.path) + n_consequents * len(stack.levels)
        if len(found.ranks) >= n_ranks:
            return found
        n_found = _FOUND_A_CALL + n_consequents
        return Harvest.with_capacity(n_found, 2 * n_ranks, self.search.n_figures)
