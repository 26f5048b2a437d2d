"""Check that the ``spark`` dialect selects the rows that rules cover, in local Spark.

It needs PySpark and Java. The session's time zone is not UTC.
"""

import os
import sys
import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from pyspark.sql import SparkSession

import rulekit as rk
from rulekit.core.frames import column_of
from rulekit.core.ragged import Ragged
from rulekit.table.columns import NumericColumn
from rulekit.table.date_parts import PARTS, DatePart
from rulekit.table.roles import assign_roles
from rulekit.table.vocabulary import Conditions

STAMPS = pd.to_datetime(
    ["1999-12-31 23:59", "2024-01-05", "2024-01-05 00:30:00.25", "2024-07-07 12:00", None],
    format="ISO8601",
)
TYPED = {
    "awkward text": ["O'Brien", "back\\slash", "é€", "two\nlines", None],
    "booleans": pd.array([True, False, None]),
    "doubles": [0.1 + 0.2, 0.3, 1 / 3, 1e22, np.inf, None],
    "times": STAMPS,
    "times in a zone": STAMPS.tz_localize("Europe/London"),
    "durations": pd.to_timedelta(["45s", "90.5s", "30h", None]),
}
FILES = {
    "padded words": [" Private", " private", " State-gov", " ?"],
    "blanks among numbers": ["29.85", " ", "108.15", "n/a"],
    "currency": ["$1,200.50", "$5", "($7)", ""],
    "booleans as text": ["True", "false", ""],
    "ISO dates with blanks": ["2024-01-05", "", "2023-11-30T10:30:00"],
}


def rules_on(table, part=None):
    """Make a rule for each value of the first column or of its dates' part, and for missing."""
    column = assign_roles(table, tidy=False).columns[0]
    column = DatePart.of(column, part).column if part else column
    if isinstance(column, NumericColumn):
        values = column.values(column_of(table, column.name))
        column = replace(column, cuts=tuple(np.unique(values[np.isfinite(values)]).tolist()))
    tests = Conditions([column.condition([code]) for code in range(column.missing_code + 1)])
    ifs, thens = (Ragged.from_lists([[i] * n for i in range(len(tests))]) for n in (1, 0))
    ones = np.ones(len(tests), np.int64)
    return rk.RuleSet(tests, ifs, thens, ones, ones, ones, 1, ones.astype(np.uint8))


def cases(folder):
    """Yield a name, rules, the table that they read, and the table that Spark holds."""
    for name, values in TYPED.items():
        table = pd.DataFrame({"x": values})
        yield name, rules_on(table), table, table
        for part in PARTS if name.startswith("times") else ():
            yield f"{part} of {name}", rules_on(table, part), table, table
    table = pd.DataFrame({"x": [0.1, 0.7, 70.35]})
    yield "32-bit floats", rules_on(table), table, table.astype(np.float32)
    for name, cells in FILES.items():
        text = pd.DataFrame({"x": cells, "other": "z"})
        text.to_csv(folder / "cells.csv", index=False)
        table = rk.read_table(folder / "cells.csv", header_row=1)
        yield f"{name}, cleaned", rules_on(table), table, table
        yield f"{name}, as loaded", rules_on(table), table, text


def selected(spark, held, wheres, path):
    held.to_parquet(path, coerce_timestamps="us")
    frame = spark.read.parquet(str(path))
    if held["x"].dtype.kind == "m":  # Parquet holds durations as whole numbers
        unit = np.timedelta64(1, held["x"].dt.unit) / np.timedelta64(1, "s")
        frame = frame.selectExpr(f"make_dt_interval(0, 0, 0, x * {unit}) AS x")
    flags = (f"CASE WHEN {where} THEN 1 ELSE 0 END" for where in wheres)
    return np.array(frame.selectExpr(*flags).collect()) == 1


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    settings["spark.sql.session.timeZone"] = "America/St_Johns"
    spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    n_wrong = 0
    with TemporaryDirectory() as folder:
        for i, (name, rules, table, held) in enumerate(cases(Path(folder))):
            found = selected(spark, held, rules.to_sql("spark"), Path(folder, f"{i}.parquet"))
            wrong = (found != rules.covers(table)).any(axis=0).sum()
            print(f"Spark {spark.version}, {name}: {wrong} of {len(rules)} conditions wrong")
            n_wrong += wrong
    spark.stop()
    sys.exit(bool(n_wrong))
