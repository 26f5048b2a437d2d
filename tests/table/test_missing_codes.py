"""Codes such as -999 are kept apart from the values, and rules say so."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import rulekit as rk
from rulekit.cli.reading import Source
from rulekit.core.notices import collect_notices
from rulekit.table.columns import NumericColumn
from rulekit.table.roles import assign_roles

SCORES = list(range(100)) * 3


def column_of(values, **options):
    (column,) = assign_roles(pd.DataFrame({"x": values}), **options).columns
    return column


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (SCORES, [-999]),
        (SCORES, [-99]),
        (SCORES, [-1000]),
        (SCORES, [-999, 9999]),
        (SCORES, [997, 998, 999]),
        ([1, 2, 3, 4, 5] * 20, [99]),
        (range(300, 850, 2), [-1]),
        (range(0, 200_000, 700), [-999]),
        (range(-17_000, 0, 90), [365_243]),
        (np.linspace(-3, 3, 200), [-9999]),
        (np.linspace(0, 40, 200), [999.9]),
    ],
)
def test_a_code_far_outside_the_values_is_missing(values, codes):
    cells = pd.Series([*values, *codes * 10])
    for raw in (cells, cells.astype(str), cells.astype("Float64")):
        with collect_notices() as notices:
            column = column_of(raw)
        assert column.sentinels == tuple(codes) and f"{codes[0]:g}" in " ".join(notices)
        assert np.isnan(column.values(raw)).sum() == 10 * len(codes)
    (parted,) = assign_roles(dd.from_pandas(cells.to_frame("x"), npartitions=3)).columns
    assert parted.sentinels == tuple(codes)
    assert not column_of(cells, numeric=["x"]).sentinels


@pytest.mark.parametrize(
    "values",
    [
        [0] * 900 + list(range(100, 41_000, 400)) + [99_999] * 20,  # a cap on a long tail
        [0] * 900 + list(range(1000, 1100)),
        [5, 8, 10, 12, 20, 500] * 20,
        [9, 19, 99] * 20,
        [-1, 0, 1, 2, 3, 4, 5] * 20,
        list(range(-99, 100)) * 6,
        SCORES * 3,
        [*SCORES, -999],
        [*SCORES, *[np.inf, -np.inf] * 9],
    ],
)
def test_real_values_stay(values):
    assert column_of(values).sentinels == ()


def test_a_condition_names_the_codes_that_its_plain_reading_would_get_wrong():
    score = NumericColumn("score", (30,), sentinels=(-999,))
    assert [str(score.condition(codes)) for codes in ([0], [1], [2], [0, 2], [1, 2])] == [
        "score < 30 except -999",
        "score >= 30",
        "(score is missing or -999)",
        "(score < 30 or missing)",
        "(score >= 30 or missing or -999)",
    ]


def test_low_scores_are_found_without_the_code_and_saved_so(tmp_path):
    table = pd.DataFrame({"score": [*SCORES * 3, *[-999] * 100]})
    table["y"] = np.where(table["score"].between(0, 29), "bad", "good")
    rk.analyze(table, "y", positive="bad").shortlist.save(tmp_path / "rules.json")
    rules = rk.load(tmp_path / "rules.json")
    assert "except -999" in rules.texts()[0]
    assert rules.covers(pd.DataFrame({"score": [-999, 5, 70]}))[:, 0].tolist() == [0, 1, 0]


def test_the_user_names_codes_for_all_columns_or_for_some():
    table = pd.DataFrame({"n": [0, 3, 4, 5], "fee": ["$5", "ask", "$7", "0"], "k": list("ab0a")})
    n, fee, k = assign_roles(table, missing=[0, "ask"]).columns
    assert np.isnan(n.values(table["n"])).tolist() == [True, False, False, False]
    assert np.isnan(n.values(pd.Series(["ask"]))).all()
    assert np.isnan(fee.values(table["fee"])).tolist() == [False, True, False, True]
    assert k.categories == ("a", "b") and k.code("0") == k.missing_code
    n, _, k = assign_roles(table, missing={"K": "b"}).columns
    assert (n.sentinels, k.categories) == ((), ("0", "a"))
    for bad, message in (({"m": 0}, "no column 'm'"), ([[0]], "missing must be")):
        with pytest.raises(rk.RulekitError, match=message):
            assign_roles(table, missing=bad)


@pytest.mark.parametrize("name", ["parts/a.csv", "parts"])
def test_codes_named_for_a_file_also_hold_for_its_raw_cells(name, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/a.csv").write_text("n,k\n7.0,a\n2,ask\n3,b\nask,7\n4,a\n")
    table = Source(str(tmp_path / name), missing=["ask", "n=7"]).read()
    rows = table.compute() if name == "parts" else table
    assert rows.isna().sum().tolist() == [2, 1]
    n, k = assign_roles(table).columns
    assert np.isnan(n.values(pd.Series(["7", "ask"]))).all()
    assert k.code("ask") == k.missing_code


def test_having_a_value_reads_as_not_being_the_code():
    random = np.random.default_rng(0)
    days = np.where(random.random(3000) < 0.8, 999, random.integers(0, 20, 3000))
    table = pd.DataFrame({"days": days, "y": random.random(3000) < np.where(days < 999, 0.6, 0.1)})
    table.loc[:50, "days"] = np.nan
    found = rk.analyze(table, "y").shortlist
    assert found.texts() == ["IF days != 999 THEN y = True"]
    assert (rk.parse_rules(found.texts(), table).covers(table) == found.covers(table)).all()
