"""``rulekit rules`` mines a file to the terminal or to another file."""

import pandas as pd
import pytest
from typer.testing import CliRunner

import rulekit as rk
from rulekit.cli import app
from tests.mining import naive

ROWS = [row for row in naive.shop(300, 20) if row]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "baskets.csv").write_text("".join(",".join(row) + "\n" for row in ROWS))
    naive.customers(300).assign(zone=range(300)).eval("zone = zone % 13").to_csv(
        "table.csv", index=False
    )


def run(arguments):
    return CliRunner().invoke(app, ["rules", *arguments.split()], env={"COLUMNS": "200"})


def test_no_threshold_is_needed():
    result = run("baskets.csv --baskets")
    best = rk.association_rules(ROWS, top_k=1).to_frame().iloc[0]
    lines = result.stdout.splitlines()
    assert lines[0].startswith("The best 20 rules by leverage")
    assert lines[4].split()[:3] == [best["antecedent"], best["consequent"], str(best["n_both"])]


def test_a_file_gets_every_rule_best_first():
    assert run("baskets.csv --baskets --min-count 5 --by lift -t i3 -o out.csv").exit_code == 0
    expected = rk.association_rules(ROWS, min_count=5, consequent="i3").rank("lift").to_frame()
    assert pd.read_csv("out.csv")["antecedent"].tolist() == expected["antecedent"].tolist()


def test_a_table_with_roles_given():
    shown = run("table.csv -t churn --ignore age --categorical zone --antecedent-has zone").stdout
    assert "zone = " in shown and "age" not in shown.replace("leverage", "")


def test_nothing_found_gives_the_reason():
    result = run("baskets.csv --baskets --min-support 1")
    assert result.exit_code == 0 and "No item is in" in result.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        "--min-support 5 -o out.csv",
        "-t chrun -o out.csv",
        "-o out.doc",
        "-o table.csv",
        "--baskets --ignore age",
    ],
)
def test_bad_arguments_get_one_message_and_no_file(arguments, tmp_path):
    result = run(f"table.csv {arguments}")
    assert result.exit_code == 2 and result.stderr.count("Error: ") == 1
    assert not list(tmp_path.glob("out.*"))


def test_counts_are_rows_and_weights_are_not():
    pd.DataFrame({"x": list("aabb"), "y": list("uvuv"), "n": [90, 10, 10, 90]}).to_csv(
        "tally.csv", index=False
    )
    assert "on 200 rows" in run("tally.csv --counts n").stdout
    weighted = run("tally.csv --weights n").stdout
    assert "200 rows" not in weighted and "2 effective rows" in weighted


def test_an_amount_is_shown_in_its_own_units():
    shown = run("table.csv -t age --direction low --max-length 1 --show 1").stdout
    assert "by excess" in shown and "overall_mean" in shown and "churn = no" in shown
