"""``analyze()`` of a table in Parquet: with Dask, and in memory."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import judge, measure_process

from rulekit.core.threads import spans

ROWS_A_FILE = 1_000_000


def write_table(folder, n_rows):
    """Write six numeric and four text columns, and a class that depends on some of them."""
    folder.mkdir()
    for number, rows in enumerate(spans(n_rows, min(ROWS_A_FILE, n_rows // 4 + 1))):
        random, size = np.random.default_rng(number), rows.stop - rows.start
        table = pd.DataFrame(random.normal(size=(size, 6)).round(3)).add_prefix("x")
        for k, n_values in enumerate((2, 3, 6, 12)):
            names = pd.array([f"kind {letter}" for letter in "abcdefghijkl"[:n_values]], "str")
            table[f"c{k}"] = names.take(random.integers(n_values, size=size))
        both = (table["x1"] > 0.5) & (table["c1"] == "kind a")
        score = table["x0"] + 2 * both + (table["c3"] == "kind b") + random.logistic(size=size)
        table.assign(y=score > 2).to_parquet(folder / f"part-{number:04}.parquet")


def analyse(where, folder):
    """Return the seconds, and a digest of the rules."""
    import dask.dataframe as dd

    import rulekit as rk

    read = dd.read_parquet if where == "dask" else pd.read_parquet
    rk.analyze(read(Path(folder).with_name("warm-up")), "y")
    start = time.perf_counter()
    rules = rk.analyze(read(folder), "y").rules
    return time.perf_counter() - start, len(rules), int(rules.n_both.sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="?", default=50_000_000)
    parser.add_argument("--dask-only", action="store_true", help="for a table that does not fit")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "table")
        write_table(folder, given.rows)
        write_table(folder.with_name("warm-up"), 20_000)
        seconds, peak, result = measure_process("dask", analyse, "dask", folder)
        judge(f"GB for {given.rows:,} rows", peak / 1e9, at_most=4)
        if not given.dask_only:
            in_memory, _, expected = measure_process("memory", analyse, "memory", folder)
            if result != expected:
                raise SystemExit(f"Dask found {result}, and the run in memory {expected}.")
            judge("time over the in-memory time", seconds / in_memory, at_most=2)


if __name__ == "__main__":
    main()
