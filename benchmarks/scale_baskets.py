"""Itemsets of a long table in Parquet: with Dask, in memory, and with Spark's FPGrowth.

Each run is a process of its own, and its memory is that of all its processes together.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import judge, measure_process

from rulekit.core.threads import spans, thread_count

MIN_SUPPORT = 0.0005
N_ITEMS = 10_000
LINES_A_FILE = 2_000_000
COLUMNS = {"basket": "basket", "item": "item"}


def write_lines(folder, n_lines):
    """Write baskets of about ten lines, some cut in two by the end of a file."""
    folder.mkdir()
    basket = 0
    for number, lines in enumerate(spans(n_lines, min(LINES_A_FILE, n_lines // 4 + 1))):
        random, size = np.random.default_rng(number), lines.stop - lines.start
        baskets = basket + np.cumsum(random.random(size) < 0.1)
        items = (N_ITEMS * random.random(size) ** 3).astype(np.int32)
        for _ in range(2):  # an item often brings a particular other one with it
            follows = np.flatnonzero(random.random(size - 1) < 0.25) + 1
            items[follows] = (items[follows - 1] * 31 + 7) % N_ITEMS
        frame = pd.DataFrame({"basket": baskets, "item": items})
        frame.to_parquet(folder / f"part-{number:04}.parquet")
        basket = baskets[-1]


def with_rulekit(read, folder):
    import rulekit as rk

    def mine(path, min_support):
        return rk.frequent_itemsets(read(path), min_support, **COLUMNS).to_frame()["count"]

    mine(folder.with_name("warm-up"), 0.002)
    start = time.perf_counter()
    counts = mine(folder, MIN_SUPPORT)
    return time.perf_counter() - start, len(counts), int(counts.sum())


def with_dask(folder):
    import dask.dataframe as dd

    return with_rulekit(dd.read_parquet, folder)


def in_memory(folder):
    return with_rulekit(pd.read_parquet, folder)


def with_spark(folder):
    from pyspark.ml.fpm import FPGrowth
    from pyspark.sql import SparkSession, functions

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.memory": "8g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    spark = (
        SparkSession.builder.master(f"local[{thread_count()}]").config(map=settings).getOrCreate()
    )

    def mine(path, min_support):
        lines = spark.read.parquet(str(path))
        baskets = lines.groupBy("basket").agg(functions.collect_set("item").alias("items")).cache()
        found = FPGrowth(minSupport=min_support).fit(baskets).freqItemsets
        return [row.freq for row in found.collect()]

    mine(folder.with_name("warm-up"), 0.002)
    start = time.perf_counter()
    counts = mine(folder, MIN_SUPPORT)
    return time.perf_counter() - start, len(counts), sum(counts)


RUNS = {"memory": in_memory, "spark": with_spark}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lines", type=int, nargs="?", default=100_000_000)
    parser.add_argument("--against", nargs="*", choices=["memory", "spark"], default=["memory"])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "lines")
        write_lines(folder, given.lines)
        write_lines(folder.with_name("warm-up"), 500_000)
        seconds, peak, result = measure_process("dask", with_dask, folder)
        judge(f"GB for {given.lines:,} lines", peak / 1e9, at_most=4)
        for name in given.against:
            other_seconds, _, other_result = measure_process(name, RUNS[name], folder)
            if other_result != result:
                raise SystemExit(f"Dask found {result}, and {name} found {other_result}.")
            if name == "memory":
                judge("time over the in-memory time", seconds / other_seconds, at_most=2)
            else:
                judge("speed-up on Spark's FPGrowth", other_seconds / seconds, at_least=3)


if __name__ == "__main__":
    main()
