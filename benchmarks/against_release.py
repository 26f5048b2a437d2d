"""This checkout beside release 0.1.0, which is taken from git: speed, first runs, extra cases."""

import compileall
import io
import os
import pickle
import subprocess
import sys
import tarfile
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import arguments, best_time, judge

import rulekit as rk

RELEASE = "80e2f66"
HERE = Path(__file__).parents[1]
# Times as fast as the release. Everything else should be no slower, give or take the noise.
TARGETS = {
    "analyze Adult": 2,
    "analyze 3,000 x 2,000": 5,
    "analyze 300 x 200": 10,
    "analyze 5,000 x 30, 49 cases": 10,
}
NO_SLOWER = 0.8


def numbers(n_rows, n_columns, n_cases):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(n_rows, n_columns)).round(2)).add_prefix("x")
    score = table["x0"] + random.normal(size=n_rows)
    return table.assign(y=np.where(score.rank(ascending=False) <= n_cases, "yes", "no"))


def jobs(folder):
    from sweep import SHAPES, make_table

    path = folder / "tables/adult.csv.gz"
    adult = rk.read_table(path)
    yield "read_table Adult", partial(rk.read_table, path)
    yield "EntropyTree.fit Adult", partial(rk.EntropyTree().fit, adult, "income")
    yield "ChiMerge.fit Adult", partial(rk.ChiMerge().fit, adult.iloc[:, :-1], adult["income"])
    yield (
        "best 100 rules, Adult",
        partial(rk.association_rules, adult, consequent="income", top_k=100, max_length=3),
    )
    tables = {
        "Adult": (adult, "income"),
        "Telco": (rk.read_table(folder / "tables/Telco-Customer-Churn.csv.gz"), "Churn"),
        "bank": (rk.read_table(folder / "tables/bank-full.csv.gz"), "y"),
        "3,000 x 2,000": (make_table(*SHAPES["wide"]), "y"),
        "1,000,000 x 8": (make_table(*SHAPES["long"]), "y"),
        "300 x 200": (numbers(300, 200, 100), "y"),
        "5,000 x 30, 49 cases": (numbers(5000, 30, 49), "y"),
    }
    for name, (table, target) in tables.items():
        yield f"analyze {name}", partial(rk.analyze, table, target)
    for name in ("groceries.csv", "retail.dat", "connect.dat"):
        path = folder / f"baskets/{name}.gz"
        baskets, name = rk.read_baskets(path), name.partition(".")[0]
        yield f"read_baskets {name}", partial(rk.read_baskets, path)
        yield f"analyze {name}", partial(rk.analyze, baskets)


def seconds(folder):
    rk.analyze(numbers(1000, 4, 300), "y")  # compiles, so that a slow job is timed only once
    return {name: best_time(job, repeats=9)[0] for name, job in jobs(folder)}


def extra_cases(folder):
    """The shortlist's extra cases on unseen rows, as a share of all cases there."""
    from peers import splits
    from public_sets import TWO_CLASS_CONFIRMING, TWO_CLASS_TUNING

    def share(X, y, unseen, answers):
        shortlist = rk.analyze(X.assign(outcome=y), "outcome", positive=True).shortlist
        flagged = shortlist.covers(unseen).any(axis=1)
        return (answers[flagged] - answers.mean()).sum() / answers.sum()

    return {
        name: np.mean([share(*split) for split in splits(*load(folder))])
        for name, load in (TWO_CLASS_TUNING | TWO_CLASS_CONFIRMING).items()
    }


def python(tree, *words, **environment):
    environment |= {"PYTHONPATH": os.pathsep.join(map(str, (tree, HERE / "benchmarks")))}
    command = [sys.executable, "-W", "ignore", *map(str, words)]
    options = {"cwd": tree, "env": os.environ | environment, "stdout": subprocess.PIPE}
    return subprocess.run(command, check=True, **options).stdout


def in_both(trees, function, folder):
    code = (
        f"import against_release as m, pickle, sys; found = m.{function.__name__}"
        "(m.Path(sys.argv[1])); sys.stdout.buffer.write(pickle.dumps(found))"
    )
    found = {name: pickle.loads(python(tree, "-c", code, folder)) for name, tree in trees.items()}
    return pd.DataFrame(found)


def speed(trees, folder):
    times = np.minimum(*(in_both(trees, seconds, folder) for _ in range(2)))
    for name, (old, new) in times.iterrows():
        judge(
            f"{name}, {old:.3f} s to {new:.3f} s", old / new, at_least=TARGETS.get(name, NO_SLOWER)
        )


def cases(trees, folder):
    found = in_both(trees, extra_cases, folder)
    print(pd.concat([found, found.mean().to_frame("mean").T]).round(3).to_string())
    judge("extra cases over the release's", found["now"].sum() / found["release"].sum(), at_least=1)


def first_runs(trees, folder):
    """A report on a table with an empty cache, then one on baskets, then the first again."""
    table = folder / "tables/Telco-Customer-Churn.csv.gz", "-t", "Churn"
    lines = {
        "first table": table,
        "first baskets": (folder / "baskets/groceries.csv.gz", "--baskets"),
        "table again": table,
    }
    runs = []
    for name, tree in [*trees.items()] * 3:
        with tempfile.TemporaryDirectory() as cache:
            for job, words in lines.items():
                run = partial(
                    python, tree, "-m", "rulekit", "report", *words, NUMBA_CACHE_DIR=cache
                )
                runs.append((job, name, best_time(run, repeats=1)[0]))
    times = pd.DataFrame(runs).pivot_table(2, 0, 1, "min")[list(trees)]
    for job, (old, new) in times.iterrows():
        judge(
            f"{job}, {old:.1f} s to {new:.1f} s", old / new, at_least=2 if "first" in job else 0.8
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    data, parts = arguments(__doc__, {part.__name__: part for part in (speed, cases, first_runs)})
    archive = subprocess.check_output(["git", "archive", RELEASE, "rulekit"], cwd=HERE)
    with tempfile.TemporaryDirectory() as release, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(release, filter="data")
        both = {"release": Path(release), "now": HERE}
        for place in (sys.prefix, release, HERE / "rulekit"):
            compileall.compile_dir(place, quiet=2, workers=0)
        for part in parts:
            part(both, data.resolve())
