"""Seconds for every public function, estimator method and command, on data of several shapes.

There is no peer and no target here. The table shows where time is out of proportion to the job.
"""

import argparse
import tempfile
import warnings
from contextlib import chdir
from functools import partial

import numpy as np
import pandas as pd
from harness import best_time
from typer.testing import CliRunner

import rulekit as rk
from rulekit.cli import app

# Rows, columns, categories a text column, classes.
SHAPES = {
    "small": (200, 8, 4, 2),
    "wide": (3000, 2000, 4, 2),
    "long": (1_000_000, 8, 4, 2),
    "many classes": (50_000, 8, 12, 150),
    "many categories": (100_000, 8, 5000, 2),
}
# Baskets, items, and the mean items in a basket.
BASKET_SHAPES = {
    "few baskets": (500, 40, 4),
    "many baskets": (500_000, 500, 6),
    "many items": (50_000, 30_000, 10),
    "big baskets": (10_000, 2000, 60),
}


def make_table(n_rows, n_columns, n_categories, n_classes):
    """Half numbers and half text, of which two columns each bear on the class."""
    random = np.random.default_rng(n_rows)
    numbers = random.gamma(2, 10, (n_columns // 2, n_rows)).round(2)
    codes = (n_categories * random.random((n_columns // 2, n_rows)) ** 2).astype(int)
    names = pd.array([f"kind {k}" for k in range(n_categories)], "str")
    table = {f"x{i}": column for i, column in enumerate(numbers)}
    table |= {f"c{i}": names.take(column) for i, column in enumerate(codes)}
    score = numbers[0] + 15 * (numbers[1] > 30) + 20 * (codes[0] % 3 == 0) * (codes[1] % 2)
    classes = pd.qcut(score + random.normal(0, 5, n_rows), n_classes, labels=False)
    return pd.DataFrame({**table, "y": [f"class {k}" for k in classes]})


def make_lines(n_baskets, n_items, size):
    """A line for each item bought. Every third brings its neighbour, and customers come back."""
    random = np.random.default_rng(n_baskets)
    basket = np.sort(random.integers(0, n_baskets, n_baskets * size))
    item = (n_items * random.random(len(basket)) ** 3).astype(int)
    brings = random.random(len(basket)) < 1 / 3
    basket, item = np.append(basket, basket[brings]), np.append(item, item[brings] ^ 1)
    lines = pd.DataFrame({"basket": basket, "customer": basket // 5, "value": 1.0 + item % 17})
    names = {"item": item, "category": item // 20}
    lines = lines.assign(
        **{name: f"{name} " + pd.Series(own, dtype=str) for name, own in names.items()}
    )
    return lines.sort_values("basket", kind="stable")


def command(line):
    def run():
        result = CliRunner().invoke(app, line.split())
        assert result.exit_code == 0, result.output

    return run


def table_jobs(table):
    X, y, few = table.drop(columns="y"), table["y"], table[:20_000]
    table.to_csv("table.csv", index=False)
    yield "read_table", lambda: rk.read_table("table.csv")
    analysis = yield "analyze", lambda: rk.analyze(table, "y")
    yield "  write HTML", lambda: analysis.write("report.html")
    rules, best = analysis.rules, analysis.shortlist
    yield "  to_frame, rank", lambda: rules.rank("lift").to_frame(["fisher_p"])
    yield "  evaluate", lambda: rules.evaluate(table)
    yield "  covers (20,000 rows)", lambda: rules.covers(few)
    yield "  to_sql", rules.to_sql
    yield "  save, load", lambda: (rules.save("rules.json"), rk.load("rules.json"))
    yield "  write Excel", lambda: rules.write("rules.xlsx")
    yield "  together, recheck", lambda: (best.together(table), best.recheck(table))
    yield "parse_rules", lambda: rk.parse_rules(rules[:100].texts(), table)
    more = table.assign(who=np.arange(len(y)) // 3, day=np.arange(len(y)) % 360, gain=X["x1"] + 1)
    for name, options in {
        "budget": {"budget": 0.1},
        "money by the row": {"benefit": "gain", "cost": 0.2},
        "group": {"group": "who"},
        "time": {"time": "day"},
        "own rules": {"rules": ["x0 > 40", "x1 < 10 AND x0 > 25"]},
    }.items():
        yield f"analyze, {name}", partial(rk.analyze, more, "y", positive=y.max(), **options)
    amounts = X.assign(y=X["x0"] * X["x1"])
    yield "analyze, an amount", lambda: rk.analyze(amounts, "y")
    yield "frequent_itemsets", lambda: rk.frequent_itemsets(table, 0.3, max_length=2).to_frame()
    yield (
        "association_rules, top 50",
        lambda: rk.association_rules(table, consequent="y", top_k=50, max_length=2),
    )
    yield (
        "  for an amount",
        lambda: rk.association_rules(
            amounts, consequent="y", direction="high", top_k=50, max_length=2
        ),
    )
    for name in ("ChiMerge", "EqualFrequency", "EqualWidth", "GainSelector"):
        yield f"{name}.fit_transform", lambda name=name: getattr(rk, name)().fit_transform(X, y)
    for name in ("RuleList", "Scorecard", "NaiveBayes", "EntropyTree"):
        classes = y == y.max() if name == "Scorecard" else y  # it takes only two
        model = yield f"{name}.fit", partial(getattr(rk, name)().fit, X, classes)
        yield "  predict", lambda model=model: model.predict(X)
    yield "  rules_, to_sql", lambda: (model.rules_.to_frame(), model.tree_.to_sql())
    yield "information_gain", lambda: rk.information_gain(X, y)
    yield "find_clashes", lambda: rk.find_clashes(X, y)
    yield "diagnose_overfitting", lambda: rk.diagnose_overfitting(X, y)
    analysis.shortlist.save("best.json")
    for line in ("report -t y", "tree -t y", "bins -t y", "rules --consequent y --max-length 2"):
        name, _, options = line.partition(" ")
        yield f"rulekit {name}", command(f"{name} table.csv {options}")
    yield "rulekit apply", command("apply best.json table.csv -o marked.parquet")
    yield "  --recount", command("apply best.json table.csv --recount")


def basket_jobs(lines):
    keys = {"basket": "basket", "item": "item"}
    lines.to_csv("lines.csv", index=False)
    baskets = yield "read_baskets", lambda: rk.read_baskets("lines.csv", **keys)
    yield "as_baskets", lambda: rk.as_baskets(lines, **keys)
    analysis = yield "analyze", lambda: rk.analyze(baskets)
    yield "  write HTML", lambda: analysis.write("report.html")
    for name, options in {
        "one product": {"positive": "item 1"},
        "revenue": {"value": "value"},
        "categories": {"hierarchy": "category"},
        "group": {"group": "customer"},
    }.items():
        yield f"analyze, {name}", partial(rk.analyze, lines, **keys, **options)
    rules = yield (
        "association_rules",
        lambda: rk.association_rules(baskets, min_count=5, max_length=1),
    )
    yield "  recommend", lambda: rules.recommend(baskets, n=5)
    analysis.rules.save("rules.json")
    for line in ("report", "rules", "recommend rules.json"):
        words = f"{line} lines.csv --basket basket --item item"
        yield f"rulekit {line.split()[0]}", command(words)


def run_all(steps):
    """Time each job, and hand its result back to the list of jobs."""
    seconds, result = [], None
    while True:
        try:
            name, job = steps.send(result)
        except StopIteration:
            return seconds
        taken, result = best_time(job, repeats=2, budget=0.5)
        seconds.append((name, taken))


def sweep(jobs, make, shapes, chosen):
    if not (names := [name for name in shapes if not chosen or name in chosen]):
        return
    run_all(jobs(make(*next(iter(shapes.values())))))  # compiles, on the smallest shape
    times = {name: run_all(jobs(make(*shapes[name]))) for name in names}
    frame = pd.DataFrame({name: [taken for _, taken in own] for name, own in times.items()})
    frame.index = [job for job, _ in times[names[0]]]
    print(frame.to_string(float_format="{:.2f}".format), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help=f"any of: {', '.join(SHAPES | BASKET_SHAPES)}")
    given = parser.parse_args().shapes
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        sweep(table_jobs, make_table, SHAPES, given)
        sweep(basket_jobs, make_lines, BASKET_SHAPES, given)
