"""What the benchmarks share: the data folder, timing, and lines that judge a ratio."""

import argparse
import gc
import multiprocessing
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil


def arguments(description, parts):
    """Parse ``DATA [PART ...]``; return the data folder and the functions to run."""
    from rulekit.core.threads import thread_count  # against_release.py also runs on 0.1.0

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of data sets (docs/performance.md)")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    given = parser.parse_args()
    print(f"rulekit uses {thread_count()} threads unless a line says otherwise.")
    return given.data, [parts[name] for name in given.parts or parts]


def best_time(function, repeats=5, budget=3.0):
    """Return the least seconds of up to ``repeats`` calls, and the result.

    Calls stop once they have taken ``budget`` seconds. Warm rulekit up first, so that compiling is
    not the only call timed.
    """
    times = []
    while len(times) < repeats and sum(times) < budget:
        result = None
        gc.collect()
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def measure_process(name, function, *arguments):
    """Run ``function``, which returns its seconds and a digest, in a new process.

    Return the seconds, the peak bytes of that process and its children together, and the digest.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        child = psutil.Process(pool.submit(os.getpid).result())
        running, peak = pool.submit(function, *arguments), 0
        while not running.done():
            with suppress(psutil.NoSuchProcess):
                family = [child, *child.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in family))
            time.sleep(0.05)
        seconds, *digest = running.result()
    print(f"{name:7}{seconds:8.1f} s{peak / 1e9:6.2f} GB{digest[0]:>10,} results", flush=True)
    return seconds, peak, digest


def judge(name, value, *, at_least=None, at_most=None):
    met = value >= at_least if at_most is None else value <= at_most
    target = f"at least {at_least}" if at_most is None else f"at most {at_most}"
    print(f"{'met   ' if met else 'MISSED'} {name}: {value:.3g} (target: {target})", flush=True)


geometric_mean = statistics.geometric_mean
