import subprocess
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

import rulekit as rk
from rulekit.cli import app
from tests.trees.tables import DEGREES, mixed_table


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = mixed_table(0, 400)
    X.assign(y=y).to_csv("rows.csv", index=False)
    DEGREES.to_csv("degrees.csv", index=False)


def run(command):
    return CliRunner().invoke(app, command.split())


def test_tree_prints_the_textbook_tree():
    done = run(
        "tree degrees.csv -t class --criterion gain --splits multiway --pruning none --min-rows 1"
    )
    assert "5 leaves" in done.stdout
    assert "SoftEng = B: S (12 of 12)" in done.stdout


def test_a_saved_tree_is_the_estimator_s():
    done = run("tree rows.csv -t y -o tree.json --rules --trace --overfitting")
    assert all(word in done.stdout for word in ("antecedent", "backed_up_errors", "Naive Bayes"))
    assert (
        rk.load("tree.json").to_text()
        == rk.EntropyTree().fit(rk.read_table("rows.csv"), "y").to_text()
    )


@pytest.mark.parametrize(
    ("name", "mark"),
    [("t.svg", b"<svg"), ("t.png", b"PNG"), ("t.sql", b"CASE"), ("t.csv", b"lift")],
)
def test_the_suffix_picks_the_format(tmp_path, name, mark):
    assert run(f"tree rows.csv -t y --max-depth 2 -o {name}").exit_code == 0
    assert mark in (tmp_path / name).read_bytes()


def test_a_tree_for_an_amount_is_printed_saved_and_applied():
    pd.DataFrame({"x": range(100), "pay": [k % 10 + 50 * (k >= 60) for k in range(100)]}).to_csv(
        "pay.csv", index=False
    )
    command = "tree pay.csv -t pay --numeric x --numeric pay --max-leaves 2"
    assert "x >= 60: mean 54.5 (40 rows)" in run(f"{command} --rules").stdout
    assert run(f"{command} -o pay.json").exit_code == run(f"{command} -o pay.svg").exit_code == 0
    run("apply pay.json pay.csv -o marked.csv")
    assert pd.read_csv("marked.csv")["prediction"].tolist() == [4.5] * 60 + [54.5] * 40


def test_the_rules_for_a_binned_number_are_about_the_raw_column():
    run("tree rows.csv -t size --target-bins 2 -o tree.json")
    rules = rk.load("tree.json").rules_
    assert rules.evaluate(rk.read_table("rows.csv")).n_both.tolist() == rules.n_both.tolist()


def test_bins_lists_the_intervals_of_the_estimators():
    table = rk.read_table("rows.csv")
    for options, model in (
        ("-t y", rk.ChiMerge()),
        ("--method equal_width --intervals 3", rk.EqualWidth(3)),
    ):
        run(f"bins rows.csv -o bins.parquet {options}")
        expected = model.fit(table.drop(columns="y"), table["y"]).intervals()
        assert pd.read_parquet("bins.parquet").to_dict() == expected.to_dict()
    assert "intervals_left" in run("bins rows.csv -t y --column day --trace").stdout


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("tree rows.csv", "--target"),
        ("tree rows.csv -t colur", "Did you mean 'colour'"),
        ("tree rows.csv -t size --overfitting", "--target-bins"),
        ("tree rows.csv -t size --clash delete", "--clash is for classes"),
        ("tree rows.csv -t size --pruning pessimistic", "--pruning pessimistic is for classes"),
        ("tree rows.csv -t size --balanced", "--balanced is for classes"),
        ("tree rows.csv -t y --pruning none --max-leaves 3", "max_leaves"),
        ("bins rows.csv -t size", "--target-bins"),
        ("tree rows.csv -t y -o rows.csv", "input file"),
        ("tree rows.csv -t y -o t.doc", "format"),
        ("tree rows.csv -t y --clash 3", "clash"),
        ("tree rows.csv --baskets", "takes a table"),
        ("bins rows.csv --method chimerge", "--target"),
        ("bins rows.csv --method equal_width --alpha 0.1", "--alpha"),
        ("bins rows.csv --column colour", "numeric column"),
    ],
)
def test_a_mistake_gets_one_message_and_status_2(command, message):
    done = run(command)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_the_command_loads_no_scikit_learn():
    script = (
        "import sys; from rulekit.cli import app;"
        "app('tree rows.csv -t y --overfitting'.split(), standalone_mode=False);"
        "sys.exit(bool({'sklearn', 'matplotlib', 'scipy.stats'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
