"""Words among numbers: strays count as missing and stay private, and common words are values."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import rulekit as rk
from rulekit.table.roles import assign_roles
from tests.sql.databases import sqlite

STRAYS = ["ask Ann", "Ann is away", "n/a"]
VALUES = {
    "numbers": [str(k) for k in range(120)],
    "flags": ["0"] * 60 + ["1", "1.0"] * 30,
    "dates": list(pd.date_range("2024-01-01", periods=120).strftime("%Y-%m-%d")),
}
WIDE = str.maketrans("0123456789.,-", "０１２３４５６７８９．，－")


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize("kind", VALUES)
def test_strays_reach_no_saved_file_and_still_count_as_missing(kind, from_file, write, tmp_path):
    raw = pd.DataFrame({"x": VALUES[kind] + STRAYS, "y": ["a"] * 60 + ["b"] * 60 + ["c"] * 3})
    table = rk.read_table(write(raw.to_csv(index=False))) if from_file else raw
    tree = rk.EntropyTree(pruning=None, min_rows=1).fit(table, "y").tree_
    own = rk.parse_rules("IF x is missing THEN y = c", table)
    for model in (tree, tree.rules_.evaluate(raw), own):
        model.save(tmp_path / "saved.json")
        written = (tmp_path / "saved.json").read_text() + str(model.to_sql("duckdb", stored="text"))
        assert "Ann" not in written
    assert rk.load(tmp_path / "saved.json").covers(raw)[:, 0].tolist() == list(raw["y"] == "c")
    tree.save(tmp_path / "saved.json")
    assert rk.load(tmp_path / "saved.json").predict(raw).tolist() == raw["y"].tolist()


@pytest.mark.parametrize("cell", ["2,50", "5 lb"])
def test_a_number_in_another_notation_is_no_stray(cell):
    fees = pd.DataFrame({"fee": [f"{k},000.50" for k in range(1, 60)] + STRAYS})
    (column,) = assign_roles(fees).columns
    assert np.isnan(column.values(pd.Series(["Cy, 555-1234"]))).all()
    with pytest.raises(rk.RulekitError, match="must hold numbers"):
        column.values(pd.Series([cell]))


@pytest.mark.parametrize("n_numbers", [200, 2000])
def test_common_words_beside_distinct_numbers_are_values(n_numbers, write):
    cells = ["none"] * 400 + ["some"] * 400 + [f"{k / 7:.2f}" for k in range(n_numbers)]
    table = pd.DataFrame({"experience": cells, "y": ["bad"] * 400 + ["good"] * (400 + n_numbers)})
    for rows in (table, rk.read_table(write(table.to_csv(index=False))), dd.from_pandas(table, 3)):
        rule = "IF experience = none THEN y = bad"
        assert rk.association_rules(rows, consequent="y = bad", top_k=1).texts() == [rule]
        assert rule in rk.EntropyTree().fit(rows, "y").rules_.texts()


def test_the_numbers_beside_common_words_still_make_rules(tmp_path):
    numbers = np.arange(1200) / 8
    table = pd.DataFrame({"pay": [*map(str, numbers), *["refused", "unsure"] * 300]})
    table["y"] = [*np.where(numbers < 50, "bad", "good"), *["bad", "good"] * 300]
    is_bad, X = (table["y"] == "bad").tolist(), table[["pay"]]
    rules = rk.analyze(table, "y", positive="bad").shortlist
    rules.save(tmp_path / "rules.json")
    for same in (rules, rk.load(tmp_path / "rules.json"), rk.parse_rules(rules.texts(), table)):
        assert same.covers(table).any(axis=1).tolist() == is_bad
    with sqlite() as database:
        database.load(table)
        database.check(rules, table)
    tree = rk.EntropyTree().fit(X, table["y"])
    assert tree.score(X, table["y"]) == 1 and tree.feature_importances_.tolist() == [1]
    assert rk.GainSelector().fit(X, table["y"]).transform(X).shape == X.shape
    assert rk.find_clashes(table, "y").empty


@pytest.mark.parametrize("n_wide", [2, 200])
def test_full_width_digits_are_numbers(n_wide, write):
    numbers = np.arange(200) * 12.5 - 30
    cells = [f"{x:,}".translate(WIDE if k < n_wide else {}) for k, x in enumerate(numbers)]
    table = pd.DataFrame({"x": cells, "k": 1})
    assert rk.read_table(write(table.to_csv(index=False)))["x"].tolist() == numbers.tolist()
    assert assign_roles(table).columns[0].values(table["x"]).tolist() == numbers.tolist()
