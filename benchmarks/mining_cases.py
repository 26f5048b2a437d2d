"""The basket sets and thresholds of the mining benchmarks, and running a miner under caps."""

import ctypes
import gc
import gzip
import multiprocessing
import os
import re
import time
import warnings
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
from harness import best_time

from rulekit.baskets.baskets import as_baskets

# The least counts: a higher and a lower one for each set.
THRESHOLDS = {
    "retail": (88, 18),
    "T10I4D100K": (250, 50),
    "BMS-WebView-1": (60, 36),
    "BMS-WebView-2": (78, 16),
    "mushroom": (1625, 813),
    "chess": (2238, 1918),
    "connect": (60802, 57424),
    "online_retail": (259,),
}
MEMORY_CAP = 6 * 2**30


class BasketSet:
    """One set of baskets, as lists and as a one-hot frame."""

    def __init__(self, name, lists):
        self.name, self.lists = name, lists

    @classmethod
    def read(cls, folder, name):
        if name == "online_retail":
            lines = pd.read_csv(folder / "baskets/online_retail.csv.gz", dtype=str)
            return cls(name, list(as_baskets(lines, basket="InvoiceNo", item="StockCode")))
        with gzip.open(folder / f"baskets/{name}.dat.gz", "rt") as file:
            return cls(name, [list(map(int, line.split())) for line in file])

    @cached_property
    def frame(self):
        baskets = as_baskets(self.lists)
        cells = np.zeros((len(baskets), len(baskets.items)), bool)
        cells[baskets.rows.owners, baskets.rows.ids] = True
        return pd.DataFrame(cells, columns=list(map(str, baskets.items)))

    def share(self, count):
        """A support between two counts, so that no miner's rounding matters."""
        return (count - 0.5) / len(self.lists)


def basket_sets(folder, names=THRESHOLDS):
    """Read each set in turn. ``SETS=chess,retail`` in the environment picks some of them."""
    chosen = os.environ.get("SETS")
    for name in names:
        if not chosen or name in chosen.split(","):
            yield BasketSet.read(folder, name)


class Outcome(NamedTuple):
    """Seconds or bytes. With no size, the miner was stopped, and would have needed more."""

    cost: float
    size: int | None = None

    def __str__(self):
        return f"{'>' * (self.size is None)}{self.cost:.3f} s"


def timed(function, cap=60.0, budget=0.7):
    """Time ``function``, which returns the number of results, in a child process."""
    return _in_child(lambda: Outcome(*best_time(function, budget=budget)), cap, budget)


def peak_memory(function, warm_up, cap=20.0):
    """Return the most bytes that ``function`` holds beyond its input, or None if it was stopped."""

    def status(field):
        return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    def measure():
        warm_up()
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)  # or memory that is free but resident would be a gift
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before, size = status("VmRSS"), function()
        return Outcome(status("VmHWM") - before, size)

    outcome = _in_child(measure, cap, 0)
    return None if outcome.size is None else outcome.cost


def _in_child(measure, cap, grace):
    """Fork, so that the input is shared and a miner that takes too much can be stopped."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run():
        warnings.simplefilter("ignore")
        try:
            sender.send(measure())
        except MemoryError:
            sender.send(Outcome(time.perf_counter() - start))

    most, start = psutil.Process().memory_info().rss + MEMORY_CAP, time.perf_counter()
    child = context.Process(target=run)
    child.start()
    try:
        while not receiver.poll(0.1):
            elapsed = time.perf_counter() - start
            if not child.is_alive() and not receiver.poll():
                print(f"  a miner ended with status {child.exitcode}")
                return Outcome(elapsed)
            if elapsed > cap + grace or psutil.Process(child.pid).memory_info().rss > most:
                return Outcome(max(elapsed - grace, 0.0))
        return receiver.recv()
    finally:
        child.kill()
        child.join()


def fastest(miners, cap):
    """Return the name and outcome of the quickest miner. Later ones get only time to beat it."""
    outcomes = {}
    for name, function in miners.items():
        outcomes[name] = timed(function, cap)
        if outcomes[name].size is not None:
            cap = min(cap, 1.5 * outcomes[name].cost + 0.2)
    finished = {name: outcome for name, outcome in outcomes.items() if outcome.size is not None}
    # Of those stopped, one that soon ran out of memory would never have finished.
    choose = min if finished else max
    return choose((finished or outcomes).items(), key=lambda entry: entry[1].cost)
