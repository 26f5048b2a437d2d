import datetime as dt
import json
import re
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings

import rulekit as rk
from tests.rules.naive import SIZE, YES, rule_pairs, rule_set, tables

SAVED = Path(__file__).with_name("saved")
TABLE = pd.DataFrame(
    {
        "fee": ["$5", "$1,200", "n/a", "$7", "$900", "$8"],
        "colour": ["red", " red", "blue", "blue", "?", "red"],
        "y": ["no", "yes", "no", "no", "yes", "no"],
    }
)
LABELS = [
    *(
        7,
        True,
        -0.5,
        float("inf"),
        2**70,
        "é\ud800\n",
        ("a", (1, None)),
        frozenset({1, "b"}),
        b"\0",
    ),
    *(dt.date(2024, 5, 1), dt.datetime(2024, 5, 1, 8), dt.time(8, 30), dt.timedelta(1, 2, 3)),
    *(pd.Timestamp("2024-05-02", tz="Europe/Paris"), pd.Timedelta("1ns"), pd.Period("2024Q1")),
    *(pd.Interval(0, 1.5), Decimal("1.10"), UUID(int=5), np.float32(0.1), np.datetime64("2020")),
]


def reloaded(model, folder):
    model.save(folder / "saved.json")
    json.loads((folder / "saved.json").read_text("utf-8"), parse_constant=pytest.fail)
    return rk.load(folder / "saved.json")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(rule_pairs(), tables())
def test_rules_load_to_identical_results(tmp_path, pairs, table):
    rules = rule_set(pairs, table, weights=np.resize([0.1, 0.7], len(table)))[::-2]
    loaded = reloaded(rules, tmp_path)
    pd.testing.assert_frame_equal(loaded.to_frame(), rules.to_frame(), check_exact=True)
    assert np.array_equal(loaded.covers(table), rules.covers(table))
    assert loaded.to_sql() == rules.to_sql()


def test_items_keep_their_types(tmp_path):
    loaded = reloaded(rule_set([(LABELS, [])]), tmp_path).vocabulary.entries

    def described(label):  # the text of a set depends on the hash seed
        return type(label), label, sorted(str(label))

    assert list(map(described, loaded)) == list(map(described, LABELS))


@pytest.mark.parametrize("name", [0, ("a", 1), dt.date(2024, 5, 1)], ids=str)
def test_a_tree_loads_to_identical_results(tmp_path, name):
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=40), "on": [True, False] * 20})
    table.columns = pd.Index([name, "on"], tupleize_cols=False)
    y = np.where(table["on"], np.arange(40) // 20, 2)
    tree = rk.EntropyTree(pruning=None).fit(table, y, sample_weight=np.full(40, 1.5)).tree_
    loaded = reloaded(tree, tmp_path)
    assert loaded.predict(table).tolist() == y.tolist()
    assert np.array_equal(loaded.predict_proba(table), tree.predict_proba(table))
    assert loaded.rules_.to_frame().equals(tree.rules_.to_frame())
    assert loaded.to_sql() == tree.to_sql()


def test_extras_and_the_reason_are_kept(tmp_path):
    rules = rule_set([(["a"], ["b"])] * 2).with_extras(
        p=[np.nan, np.inf],
        verdict=["broad", ""],
        mixed=np.array([None, "x"], object),
        flag=[True, False],
        n=np.array([1, 2], np.uint8),
        day=np.array(["2024-05-01", "NaT"], "M8[s]"),
    )
    pd.testing.assert_frame_equal(reloaded(rules, tmp_path).to_frame(), rules.to_frame())
    none = replace(rules[:0], reason="Nothing is frequent.")
    loaded = reloaded(none, tmp_path)
    assert loaded.reason == none.reason and loaded.to_frame().dtypes.equals(none.to_frame().dtypes)


def test_columns_that_no_rule_uses_stay_out_of_the_file(tmp_path):
    rule_set([([SIZE.condition([0])], [YES]), ([], [YES])])[1].save(tmp_path / "r.json")
    assert "size" not in (tmp_path / "r.json").read_text()


def test_a_value_with_no_json_form_is_refused(tmp_path):
    with pytest.raises(rk.RulekitError, match="Cannot save"):
        rule_set([([object()], [])]).save(tmp_path / "r.json")
    assert not list(tmp_path.iterdir())


def test_a_saved_file_holds_only_the_values_that_its_rules_need(tmp_path):
    owners = ["none"] * 300 + [f"p{i}@example.org" for i in range(200) for _ in range(1 + i % 6)]
    table = pd.DataFrame({"owner": owners, "y": np.where(np.arange(len(owners)) < 300, "a", "b")})
    texts = ["owner = none", "owner != none", "owner is missing", "owner = (rare values)"]
    new = pd.DataFrame({"owner": [*owners, "NA", "new", None]})
    for rules in rk.parse_rules(texts, table, "y"):
        rules.save(tmp_path / "rules.json")
        saved = (tmp_path / "rules.json").read_text()
        assert len(set(re.findall(r"p\d+@", saved))) == (
            66 if "rare" in rules.texts()[0] else 0
        )  # those not rare
        loaded = rk.load(tmp_path / "rules.json")
        assert np.array_equal(loaded.covers(new), rules.covers(new))
        assert (loaded.texts(), loaded.to_sql()) == (rules.texts(), rules.to_sql())
    carts = [["jam", "tea", f"gift for {i}"] for i in range(50)]
    rk.association_rules(carts, 0.5).save(tmp_path / "rules.json")
    assert "gift" not in (tmp_path / "rules.json").read_text()


def test_version_2_files_still_load():
    table = TABLE.assign(sold=pd.date_range("2024-05-01", periods=len(TABLE)))
    rules = rk.load(SAVED / "amounts-2.json")
    assert rules.texts() == [
        "IF colour != red AND weekday(sold) in {Thu, Fri, Sat} THEN fee is low",
        "IF sold not in {2024-05-01, 2024-05-02} THEN fee is low",
    ]
    assert rules.evaluate(table, np.arange(len(table))).to_frame().equals(rules.to_frame())
    assert set(rules.to_frame()["source"]) == {"own"} and "effective rows" in repr(rules)


def test_version_1_files_still_load():
    rules = rk.load(SAVED / "rules-1.json")
    assert rules.texts() == [
        "IF fee >= 100 AND (colour = red or missing) THEN y = yes",
        "IF (fee < 100 or missing) THEN y = no",
    ]
    assert rules.n_both.tolist() == rules.evaluate(TABLE).n_both.tolist() == [2, 4]
    assert rk.load(SAVED / "baskets-1.json").texts() == ["IF tea AND 7 THEN jam"]
    assert rk.load(SAVED / "tree-1.json").predict(TABLE).tolist() == TABLE["y"].tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: "[1]", "no saved rules"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "Upgrade rulekit"),
        (lambda text: text.replace('"n_both": [2', '"n_both": [5'), "contradict"),
        (lambda text: text.replace('"ids": [0', '"ids": [99'), "out of range"),
    ],
)
def test_a_bad_file_gets_a_clear_error(tmp_path, change, message):
    (tmp_path / "bad.json").write_text(change((SAVED / "rules-1.json").read_text()))
    with pytest.raises(rk.RulekitError, match=message):
        rk.load(tmp_path / "bad.json")


def test_a_missing_file_gets_a_clear_error(tmp_path):
    with pytest.raises(rk.RulekitError, match="Cannot read"):
        rk.load(tmp_path / "none.json")


def damaged_versions(part):
    """Yield copies in which one value, at any depth, is wrong or gone."""
    yield from (None, -1, 2**40, 1e308, 0.5, "x", [], {})
    if isinstance(part, dict):
        for key, value in part.items():
            yield {other: part[other] for other in part if other != key}
            yield from ({**part, key: bad} for bad in damaged_versions(value))
    elif isinstance(part, list):
        for i, value in enumerate(part):
            yield part[:i] + part[i + 1 :]
            yield from ([*part[:i], bad, *part[i + 1 :]] for bad in damaged_versions(value))


@pytest.mark.parametrize("name", ["rules-1.json", "baskets-1.json", "tree-1.json"])
def test_any_damage_ends_in_an_error_or_a_working_model(tmp_path, name):
    refused = []
    for document in damaged_versions(json.loads((SAVED / name).read_text())):
        (tmp_path / "bad.json").write_text(json.dumps(document))
        try:
            model = rk.load(tmp_path / "bad.json")
            rules = getattr(model, "rules_", model)
            data = [["tea"]] if name.startswith("baskets") else TABLE
            assert len(rules.texts()) == len(rules.to_sql()) == rules.covers(data).shape[1]
            refused.append(False)
        except rk.RulekitError:
            refused.append(True)
    assert np.mean(refused) > 0.7
