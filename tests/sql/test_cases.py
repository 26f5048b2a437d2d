"""Trees, lists of rules and sums of points as one expression each, and .sql files."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import rulekit as rk
from rulekit.cli import app
from rulekit.export.sql import first_match_sql, points_sql
from rulekit.table.columns import NumericColumn
from rulekit.table.target import find_classes
from rulekit.table.vocabulary import Conditions
from tests.rules.naive import rule_set
from tests.sql.naive import rules_on

TABLE = pd.DataFrame({"Plan": ["basic"] * 150 + ["plus"] * 150, "age": [20, 30, 40] * 100})
TABLE["y"] = np.where((TABLE["Plan"] == "basic") & (TABLE["age"] > 20), "yes", "no")


@pytest.mark.parametrize("splits", ["multiway", "binary"])
@pytest.mark.parametrize("clash", ["majority", "delete"])
def test_a_trees_case_predicts_what_the_tree_does(database, splits, clash):
    rng = np.random.default_rng(3)

    def draw(colours, sizes):
        return pd.DataFrame({"colour": rng.choice(colours, 150), "size": rng.choice(sizes, 150)})

    table = draw(["red", "blue", "O'Brien", "?"], [1, 2, 3, 4.5])
    y = (table["size"] + table["colour"].str.len()).astype(int) % 3
    y[:4] = 0
    model = rk.EntropyTree(splits=splits, clash=clash, pruning=None, min_rows=1).fit(table, y)
    assert model.n_leaves_ > 4
    new = draw(["red", "blue", "O'Brien", "?", "green", None], [-9, 2, 3, 4.5, np.nan])
    database.load(new)
    for dialect in database.dialects:
        assert database.run([model.to_sql(dialect)])[:, 0].tolist() == model.predict(new).tolist()


def test_a_very_deep_tree_stays_within_the_engines_limits(database):
    column, nodes = NumericColumn("x", tuple(map(float, range(1200)))), np.arange(1201)
    tests = Conditions([column.condition(range(i + 1, 1201)) for i in range(1200)])
    target, counts = find_classes(pd.Series([0, 1], name="y")), np.eye(2, dtype=int)[nodes % 2]
    sql = rk.Tree(tests, target, nodes - 1, nodes - 1, counts, nodes < 0).to_sql(database.dialect)
    database.load(pd.DataFrame({"x": [-1, 0, 1, 600, 1199, None]}))
    assert database.run([sql])[:, 0].tolist() == [0, 1, 0, 1, 0, 0]


def test_a_very_long_rule_stays_within_the_engines_limits(database):
    cells = pd.DataFrame(np.ones((2, 1200), int)).add_prefix("item")
    cells.iloc[1, 700] = 0
    database.load(cells, **dict.fromkeys(cells, "SMALLINT"))
    database.check(rule_set([(list(cells), [])]), cells, [database.dialect])


def test_a_tree_that_never_changes_its_mind_is_a_constant():
    assert rk.EntropyTree().fit(TABLE[["age"]][150:], ["no"] * 149 + ["yes"]).to_sql() == "'no'"


def test_the_first_match_wins_and_points_add_up(database):
    rules, table = rules_on(TABLE["age"])[1:6], pd.DataFrame({"age": [10, 20, 30, 40, None]})
    sides, covers = (rules.vocabulary, rules.antecedents), rules.covers(table)
    points = np.array([1, -2, 4, 8, -16])
    database.load(table)
    for dialect in database.dialects:
        first, total, label = database.run(
            [
                first_match_sql(*sides, range(5), -1, dialect),
                points_sql(*sides, points, 3, dialect),
                points_sql(*sides, points, 3, dialect, classes=("no", "yes"), threshold=2),
            ]
        ).T
        assert first.tolist() == np.where(covers.any(axis=1), covers.argmax(axis=1), -1).tolist()
        assert total.tolist() == (covers @ points + 3).tolist()
        assert label.tolist() == np.where(covers @ points + 3 > 2, "yes", "no").tolist()


def test_a_file_of_rules_names_the_first_that_matches(database, tmp_path):
    rules = rk.association_rules(TABLE, min_count=50, min_confidence=0.6, consequent="y = yes")
    expected = [rules.texts()[row.argmax()] if row.any() else None for row in rules.covers(TABLE)]
    assert None in expected and len(set(expected)) > 1
    database.load(TABLE)
    for dialect in database.dialects:
        rules.write(tmp_path / "rules.sql", dialect=dialect)
        assert database.run([(tmp_path / "rules.sql").read_text()])[:, 0].tolist() == expected


@pytest.fixture
def command(write, tmp_path):
    path, output = write(TABLE.to_csv(index=False)), tmp_path / "out.sql"

    def command(name, *options):
        result = CliRunner().invoke(app, [name, str(path), "-t", "y", *options, str(output)])
        assert result.exit_code == 0, result.output
        return output.read_text()

    return command


@pytest.mark.parametrize(
    ("name", "option"), [("tree", "-o"), ("rules", "-o"), ("report", "--shortlist")]
)
def test_commands_take_a_dialect(database, command, name, option):
    database.load(TABLE)
    found = database.run([command(name, "--dialect", database.dialect, option)])[:, 0]
    assert all(str(text).endswith("yes") for text in found[TABLE["y"] == "yes"]) or name == "report"
    assert len(set(found)) > 1


def test_a_file_of_standard_sql_is_right_or_does_not_run(database, command):
    database.load(TABLE)
    sql = command("tree", "-o")
    if database.dialect == "mysql":  # it would take each quoted name for a string
        with pytest.raises(Exception, match="need their own dialect"):
            database.run([sql])
    else:
        assert database.run([sql])[:, 0].tolist() == TABLE["y"].tolist()


def test_a_dialect_needs_a_sql_file(write, tmp_path):
    path = write(TABLE.to_csv(index=False))
    result = CliRunner().invoke(app, ["tree", str(path), "-t", "y", "--dialect", "mysql"])
    assert result.exit_code and "for a .sql file" in result.output
    with pytest.raises(rk.RulekitError, match="for a .sql file"):
        rules_on(TABLE["age"]).write(tmp_path / "rules.csv", dialect="mysql")
