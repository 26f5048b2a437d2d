import io

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from typer.testing import CliRunner

import rulekit as rk
from rulekit.cli import app
from rulekit.rules import marking
from tests.rules.naive import COLOUR, OUTCOME, SIZE, YES, rows_meeting, rule_pairs, rule_set, tables

PAIRS = [([COLOUR.condition([1])], [YES]), ([SIZE.condition([3])], [OUTCOME.condition([0])])]


def customers(seed, red_rate=0.8):
    rng = np.random.default_rng(seed)
    red, size = rng.random(600) < 0.3, rng.integers(0, 6, 600)
    hit = rng.random(600) < np.where(red, red_rate, 0.1)
    return pd.DataFrame(
        {"colour": np.where(red, "red", "blue"), "size": size, "y": np.where(hit, "yes", "no")}
    )


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rule_set(PAIRS, customers(0)).save("rules.json")
    customers(1, red_rate=0.5).to_csv("new.csv", index=False)
    return lambda line: CliRunner().invoke(app, ["apply", *line.split()])


@given(rule_pairs(), tables())
def test_each_row_gets_its_matches_and_the_most_confident_prediction(pairs, table):
    rules = rule_set(pairs, table)
    table = table.set_axis(["same"] * len(table))
    marked = rules.apply(table)
    pd.testing.assert_frame_equal(marked[list(table)], table)
    order, covered = rules.order("confidence"), [rows_meeting(x, table) for x, _ in pairs]
    for row, marks in enumerate(marked.itertuples()):
        matches = [i for i in order if covered[i][row]]
        assert marks.matches == "; ".join(map(str, sorted(matches)))
        if matches:
            assert f"y = {marks.prediction}" == str(pairs[matches[0]][1][0])
            assert marks.rule == rules.texts()[matches[0]]
        else:
            assert pd.isna([marks.prediction, marks.rule, marks.confidence]).all()


def test_blocks_and_partitions_make_no_difference(monkeypatch):
    table = customers(0)
    rules = rule_set(PAIRS, table)
    whole = rules.apply(table)
    monkeypatch.setattr(marking, "_CELLS_A_BLOCK", 1)
    assert rules.apply(table).equals(whole)
    parted = rules.apply(dd.from_pandas(table, npartitions=3))
    assert parted.iloc[:, 3:].equals(whole.iloc[:, 3:])
    monkeypatch.setattr(marking, "MAX_MATCHES", 100)
    with pytest.raises(rk.RulekitError, match="fewer rules"):
        rules.apply(table)


def test_the_rows_own_columns_are_never_replaced():
    marked = rule_set(PAIRS).apply(pd.DataFrame({"colour": ["red"], "size": 0, "prediction": "x"}))
    assert marked.loc[0, ["prediction", "rulekit_prediction"]].tolist() == ["x", "yes"]


def test_a_real_fall_is_found():
    frame = rule_set(PAIRS, customers(0)).recheck(customers(1, red_rate=0.5))
    assert frame["status"].tolist() == ["weakened", "not weakened"]


def with_rates(inside, outside, n_red=1000, n_blue=7000):
    groups = [("red", n_red, inside), ("blue", n_blue, outside)]
    rows = [(c, "yes" if i < n * rate else "no") for c, n, rate in groups for i in range(n)]
    return pd.DataFrame(rows, columns=["colour", "y"])


@pytest.mark.parametrize(
    ("old", "new", "status", "moved"),
    [
        ((0.2, 0.114), (0.2, 0.314), "weakened", True),  # the base rate goes from 0.125 to 0.3
        ((0.4, 0.2), (0.2, 0.1), "not weakened", True),  # the lift holds
        ((0.9, 0.1), (0.97, 0.25), "not weakened", True),  # the lift has no room to hold
        ((0.3, 0.2), (0.2, 0.2), "weakened", False),
    ],
)
def test_a_rule_is_judged_against_the_new_base_rate(old, new, status, moved, recwarn):
    frame = rule_set(PAIRS[:1], with_rates(*old)).recheck(with_rates(*new))
    assert frame.loc[0, ["status", "base_rate_moved"]].tolist() == [status, moved]
    assert any("base rate of 'y = yes' moved" in str(w.message) for w in recwarn) == moved


def test_noise_seldom_weakens_a_rule():
    frames = [rule_set(PAIRS, customers(i)).recheck(customers(100 + i)) for i in range(60)]
    assert sum((frame["confidence"] < frame["old_confidence"]).any() for frame in frames) > 25
    assert sum((frame["status"] == "weakened").any() for frame in frames) <= 5


def test_a_rule_that_cannot_be_tested_is_not_called_weakened():
    rules = rule_set([(["a"], ["b"]), (["z"], ["a"]), (["a"], ["z"])], [["a", "b", "z"]] * 50)
    statuses = rules.recheck([["a", "b"]] * 50)["status"].tolist()
    assert statuses == ["not weakened", "covers no rows", "consequent absent"]
    with pytest.raises(rk.RulekitError, match="No row of the new data has 'b'"):
        rules.recheck([["A", "B"]])


def test_the_command_prints_csv_or_writes_it(run, tmp_path):
    result = run("rules.json new.csv")
    expected = rk.load("rules.json").apply(pd.read_csv("new.csv"))
    printed = pd.read_csv(io.StringIO(result.stdout))
    frames = (frame.drop(columns="matches") for frame in (printed, expected))
    pd.testing.assert_frame_equal(*frames, check_dtype=False)  # pandas 2 reads text as objects
    assert run("rules.json new.csv -o out.csv").stdout == ""
    assert (tmp_path / "out.csv").read_text() == result.stdout
    assert "y = no" not in run("rules.json new.csv --top 1").stdout


MESSY = (
    "colour,size,day,fee,phone,n,small\n"
    ' red,n/a,01/02/2024,"1,200",+4412,1.50,-1e-3\n'
    "blue ,$5,03/02/2024,?,+4413,,-.5\n"
)


def test_the_command_gives_back_the_rows_as_they_were_written(run, tmp_path):
    (tmp_path / "messy.csv").write_text(MESSY)
    given, printed = (
        pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
        for text in (MESSY, run("rules.json messy.csv").stdout)
    )
    pd.testing.assert_frame_equal(printed[list(given)], given)
    clean = pd.DataFrame({"colour": ["red", "blue"], "size": [None, 5]})
    assert printed["matches"].tolist() == rk.load("rules.json").apply(clean)["matches"].tolist()


def test_a_format_with_types_gets_plain_numbers_as_numbers(run, tmp_path):
    (tmp_path / "messy.csv").write_text(MESSY)
    run("rules.json messy.csv -o out.parquet")
    first = pd.read_parquet("out.parquet").iloc[0, :7].tolist()
    assert first == [" red", "n/a", "01/02/2024", "1,200", "+4412", 1.5, -0.001]


def test_the_command_gives_a_trees_fallback_prediction(run, tmp_path):
    table = pd.DataFrame({"code": ["01", "01", "01", "1", "1"]})
    rk.EntropyTree(pruning=None, min_rows=1).fit(table, list("aaabb")).tree_.save("tree.json")
    (tmp_path / "codes.csv").write_text("code,name\n1,x\n7,y\n")
    printed = pd.read_csv(io.StringIO(run("tree.json codes.csv").stdout))
    assert printed["prediction"].tolist() == ["b", "a"]
    assert printed["rule"].isna().tolist() == [False, True]


def test_the_command_reads_baskets_for_basket_rules(run, tmp_path):
    rule_set([(["jam"], ["tea"])]).save("pairs.json")
    (tmp_path / "wide.csv").write_text("ham\njam,ham\n")
    (tmp_path / "long.csv").write_text("order,what\n7,ham\n9,jam\n9,ham\n")
    for line, keys in (("wide.csv", [0, 1]), ("long.csv --basket order --item what", [7, 9])):
        printed = pd.read_csv(io.StringIO(run(f"pairs.json {line}").stdout))
        assert printed["basket"].tolist() == keys
        assert printed["prediction"].fillna("").tolist() == ["", "tea"]


def test_an_item_in_the_cart_is_never_predicted():
    pairs = [(["ham"], ["milk"]), (["ham"], ["egg", "bun"]), (["ham"], ["jam"])]
    rules = rule_set(pairs, [["ham", "milk", "egg", "bun"], ["ham", "milk"], ["ham"]])
    carts = [["ham"], ["ham", "milk"], ["ham", "milk", "bun"], ["ham", "milk", "egg", "jam"]]
    predictions = rules.apply(carts)["prediction"].fillna("").tolist()
    assert predictions == ["milk", "egg AND bun", "jam", ""]


def test_the_command_applies_written_rules_to_rows_with_no_outcome(run, tmp_path):
    text = "# Ours\nIF size >= 3 AND colour != green THEN y = no\nIF colour = red THEN y = yes\n"
    (tmp_path / "rules.txt").write_text(text, "utf-8-sig")
    (tmp_path / "few.csv").write_text("colour,size\nred,3.0\nred,1\nblue,1\n")
    printed = pd.read_csv(io.StringIO(run("rules.txt few.csv").stdout), dtype=str).fillna("")
    assert printed.drop(columns=["colour", "rule"]).to_numpy().tolist() == [
        ["3.0", "0; 1", "no"],
        ["1", "1", "yes"],
        ["1", "", ""],
    ]
    (tmp_path / "bare.txt").write_text("size < 2")
    printed = pd.read_csv(io.StringIO(run("bare.txt few.csv --target y --positive yes").stdout))
    assert printed["prediction"].fillna("").tolist() == ["", "yes", "yes"]


def test_the_command_scores_written_rules_together(run, tmp_path):
    (tmp_path / "rules.txt").write_text("colour = 'red'\nsize <= 2\n")
    result = run("rules.txt new.csv --recount --target y --benefit size --cost 1 -o out.csv")
    table = pd.read_csv("new.csv")
    rules = rk.parse_rules(["colour = red", "size < 3"], table, "y", "yes")
    expected = rules.together(table, benefit="size", cost=1).iloc[:, 2:]
    assert np.allclose(pd.read_csv("out.csv")[list(expected)], expected)
    assert "profit so far" in result.stdout


def test_the_command_recounts(run):
    result = run("rules.json new.csv --recount -o recount.parquet")
    assert "Recounted 2 rules" in result.stdout and "1 weakened" in result.stdout
    assert pd.read_parquet("recount.parquet")["status"].tolist() == ["weakened", "not weakened"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rules.json stops.csv --recount", "has only 'no.', 'yes.'"),
        ("rules.json narrow.csv", "no column 'size'"),
        ("rules.json new.csv -o new.csv", "is the input file"),
        ("rules.json new.csv -o out.html", "Cannot tell the format"),
        ("rules.json new.csv --baskets", "about a table"),
        ("new.csv new.csv", "line 1, character 1"),
        ("rules.json new.csv --target y", "know their outcome"),
        ("rules.json new.csv --benefit 3", "go with --recount"),
    ],
)
def test_a_mistake_gets_one_message(run, line, message):
    table = customers(2).sort_values("y")
    table.assign(y=table["y"] + ".").to_csv("stops.csv", index=False)
    table.drop(columns="size").to_csv("narrow.csv", index=False)
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr
