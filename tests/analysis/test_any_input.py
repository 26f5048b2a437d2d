"""Whatever comes in, analyze() and its reports end in a right result or a RulekitError."""

import re

import numpy as np
import pandas as pd
import pytest

import rulekit as rk

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NAMES = ["a", "b c", 0, 7, 2.5, ("x", 1), "n_rows", "column", "é", ""]
COLUMNS = [
    lambda k: k,
    lambda k: k * 1e-7,
    lambda k: k * 10**15,
    lambda k: np.where(k == 0, np.inf, k / 3),
    lambda k: pd.Series(k, dtype="Int64").mask(k == 1),
    lambda k: pd.Series(k / 2, dtype="float64[pyarrow]").mask(k == 2),
    lambda k: k > 1,
    lambda k: pd.Series(k > 0, dtype="boolean").mask(k == 3),
    lambda k: np.array(["no", "yes", "<b>", "a|b", "None", "$x$"])[k],
    lambda k: pd.Series(np.array(["u", 1, None, 2.5, "v", True], object)[k]),
    lambda k: pd.Categorical.from_codes(k, [*"zyxwvu", "unused"], ordered=True),
    lambda k: pd.Categorical.from_codes(k % 2 + 1, ["unused", "p", "q"]),
    lambda k: pd.to_datetime(k * 40, unit="D", utc=True),
    lambda k: pd.to_timedelta(k, unit="h"),
    lambda k: np.full(len(k), np.nan),
    lambda k: np.ones(len(k)),
    lambda k: [f"id{i}" for i in range(len(k))],
]
OPTIONS = [
    {},
    {},
    {"holdout": 0},
    {"holdout": 0.5},
    {"holdout": 0.9},
    {"holdout": 0.01},
    {"benefit": 10, "cost": 3},
    {"benefit": 1, "cost": 0},
    {"benefit": 1, "cost": 2},
    {"budget": 0.3},
    {"min_support": 0.2},
    {"min_support": 1},
    {"min_confidence": 1},
    {"min_confidence": 0.6, "max_length": 1},
]


def pick(random, options):
    return options[random.integers(len(options))]


def any_table(random):
    n = pick(random, [1, 2, 3, 8, 40, 300, 700, 700])
    hidden = random.integers(pick(random, [2, 3, 6]), size=n)
    columns = {}
    for name in random.permutation(len(NAMES))[: random.integers(1, 6)]:
        noisy = np.where(random.random(n) < random.random(), random.integers(6, size=n), hidden)
        columns[NAMES[name]] = pick(random, COLUMNS)(noisy if columns else hidden)
    table = pd.DataFrame(dict(enumerate(columns.values())))
    table.columns = pd.Index(list(columns), dtype=object, tupleize_cols=False)
    return table.set_axis(random.integers(3, size=n)), next(iter(columns))


def any_baskets(random):
    items = pick(random, [[*"abcdef"], [0, 1, 2, 3, 4, 5], ["<b>", 1, "a|b", 2.5, " ", "x\ny"]])
    held = random.random((pick(random, [1, 2, 8, 60, 700, 700]), 6)) < random.random(6) * 1.2
    held[:, 1] |= held[:, 0] & (random.random() < 0.7)
    return [[items[i] for i in np.flatnonzero(row)] for row in held], items


def check(analysis, data, options, folder):
    rules, frame = analysis.rules, analysis.rules.to_frame()
    recounted = rules.evaluate(data)
    assert frame["n_both"].tolist() == recounted.n_both.tolist()
    assert frame["n_antecedent"].tolist() == recounted.n_antecedent.tolist()
    assert recounted.n_rows == rules.n_rows or not len(rules)
    mined = frame[frame["source"] == "association"]
    assert (mined["support"] >= options.get("min_support", 0)).all()
    assert (mined["confidence"] >= options.get("min_confidence", 0)).all()
    shortlist = analysis.shortlist.to_frame()
    assert shortlist["verdict"].isin(["broad", "niche but confirmed"]).all()
    assert (shortlist["lift"] > 1).all()
    assert (shortlist["cumulative_coverage"] <= options.get("budget", 1)).all()
    assert (
        shortlist["added_cases"].tolist()
        == analysis.shortlist.together(data)["added_cases"].tolist()
    )
    for pair in analysis.reversals.itertuples():
        broad, narrow = frame.iloc[pair.broad], frame.iloc[pair.narrow]
        assert broad["consequent"] == narrow["consequent"]
        assert broad["support"] > narrow["support"] and broad["lift"] < narrow["lift"]
        assert broad["extra_cases"] > narrow["extra_cases"]
    analysis.write(folder / "report.html", folder / "report.md")
    for text in (analysis.summary(), (folder / "report.md").read_text(encoding="utf-8")):
        assert not re.search(r"\bnan\b", text)
    return len(shortlist)


def try_table(seed, folder):
    random = np.random.default_rng(seed)
    table, target = any_table(random)
    options = pick(random, OPTIONS) | pick(random, [{}, {}, {}, {"target_bins": 3}])
    before = table.copy()
    try:
        return check(rk.analyze(table, target=target, **options), table, options, folder)
    except rk.RulekitError as error:
        assert re.search("target|class", str(error), re.IGNORECASE)
    finally:
        pd.testing.assert_frame_equal(table, before)


def try_baskets(seed, folder):
    random = np.random.default_rng(seed)
    baskets, items = any_baskets(random)
    options = pick(random, OPTIONS) | pick(random, [{}, {"positive": items[1]}])
    try:
        return check(rk.analyze(baskets, **options), baskets, options, folder)
    except rk.RulekitError as error:
        assert re.search("empty|item", str(error))


@pytest.mark.parametrize(("attempt", "runs"), [(try_table, 40), (try_baskets, 16)])
def test_any_input_and_some_of_it_confirms_rules(attempt, runs, tmp_path):
    shortlisted = [attempt(seed, tmp_path) for seed in range(runs)]
    assert sum(map(bool, shortlisted)) >= runs // 8
