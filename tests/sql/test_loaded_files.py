"""Rules from ``read_table`` select the same rows in the cleaned table and in the file as loaded."""

import numpy as np
import pandas as pd
import pytest

import rulekit as rk
from rulekit.read.grids import ReadOptions
from rulekit.read.many_files import read_many_tables
from rulekit.table.date_parts import DatePart
from rulekit.table.roles import assign_roles
from rulekit.text.meanings import Style
from tests.rules.naive import every_condition
from tests.sql.databases import sqlite
from tests.sql.naive import rules_of, rules_on
from tests.sql.test_conditions import STAMPS


@pytest.fixture
def forms(write):
    """Write a column to a file; return what ``read_table`` makes of it, and its text."""

    def forms(cells, **options):
        text = pd.DataFrame({"x": cells, "other": "z"})
        path = write(text.to_csv(index=False, sep="|"))
        return rk.read_table(path, sep="|", header_row=1, **options), text

    return forms


@pytest.mark.parametrize(
    "cells",
    [
        [" Private", " State-gov", " ?", " Private"],
        ["Yes", "YES", " yes", "no", "No\t", ""],
        ["north", "south", "", "?"],
        ["29.85", " ", "108.15", "0.7", "1889.5"],
        ["22", "", "38", "4", "NA"],
        [" 40", " 13", " 7"],
        ["0", "1", " ", "1"],
        ["True", "false", "", "TRUE"],
        ["$1,200.50", "$5", "($7)", "n/a"],
        ["0,7", "12,25", "3"],
        ["１２", "３．５", "7", "－２"],
        ["2024-01-05", "", "2023-11-30", "n/a"],
        ["2024-01-05", "2023-11-30", "2024-02-01"],
        [*STAMPS.strftime("%Y-%m-%d %H:%M"), ""],
        list(STAMPS.strftime("%Y-%m-%dT%H:%M:%S")),
    ],
    ids=str,
)
def test_one_expression_serves_both(database, forms, cells, tmp_path):
    table, text = forms(cells)
    rules_on(table).save(tmp_path / "rules.json")
    for held in (table, text):
        database.load(held)
        for rules in (rules_on(table), rk.load(tmp_path / "rules.json")):
            database.check(rules, table)


def test_stray_text_counts_as_missing_and_is_not_quoted(database, forms):
    table, text = forms([*map(str, range(8)), "ask Ann", "555-1234"], numeric=["x"])
    rules = rules_on(table)
    assert not any("Ann" in where for where in rules.to_sql() + rules.to_sql(database.dialect))
    for held in (table, text):
        database.load(held)
        database.check(rules, table)


def test_stray_text_among_flags_is_not_quoted(database, forms):
    table, text = forms(["0", "1", "1.0"] * 20 + ["ask Ann"])
    for fitted_on in (table, text):
        rules = rules_on(fitted_on)
        assert not any("Ann" in where for where in rules.to_sql(database.dialect))
        database.load(text)
        database.check(rules, fitted_on)


def test_codes_for_missing_values(database, forms):
    for cells in (["5", "-999", "12", "30"], ["low", "unknown", "high", "low"]):
        table, text = forms(cells, missing=[-999, "unknown"])
        for held in (table, text.replace({"5": 5, "-999": -999, "12": 12, "30": 30})):
            database.load(held)
            database.check(rules_on(table), table)


@pytest.mark.parametrize(
    "cells",
    [
        ["1.234,5 €", "0,7 €", "12 €", "n/a"],
        [*STAMPS.strftime("%d.%m.%y"), ""],
        [*STAMPS.strftime("%d-%b-%Y"), "n/a"],
        [*STAMPS.strftime("%B %d, %Y"), "n/a"],
        [*STAMPS[2:].strftime("%b %d, %Y %I:%M %p"), "?"],
        ["12/1/2010 8:26", "1/25/2011 10:05", "12/1/2010", " "],
    ],
    ids=str,
)
def test_the_caller_says_which_where_none_serves_both(database, forms, cells):
    table, text = forms(cells)
    rules = rules_on(table)
    with pytest.raises(rk.RulekitError, match="stored='typed'.*stored='text'"):
        rules.to_sql(database.dialect)
    database.load(table)
    database.check(rules, table, stored="typed")
    database.load(text)
    database.check(rules, table, [database.dialect], stored="text")
    column = rules.vocabulary.entries[0].column
    if column.dates:
        weekdays = rules_of(every_condition(DatePart.of(column, "weekday").column))
        database.check(weekdays, table, [database.dialect], stored="text")


@pytest.mark.parametrize("form", ["%Y-%m-%dT%H:%M:%S+05:30", "%Y-%m-%d %H:%M:%S UTC"])
def test_text_with_a_time_zone(database, forms, form):
    table, text = forms([*STAMPS.strftime(form), "?"])
    rules = rules_on(table)
    database.load(table)
    database.check(rules, table, stored="typed")
    if database.dialect == "mysql":
        with pytest.raises(rk.RulekitError, match="time zones"):
            rules.to_sql("mysql")
        return
    for held in (table, text, table.assign(x=table["x"].dt.tz_localize("UTC"))):
        database.load(held)
        database.check(rules, table, [database.dialect])


@pytest.mark.parametrize("cells", [["5", "12", "100", "7.5"], STAMPS.strftime("%Y-%m-%d %H:%M")])
def test_a_file_loaded_with_every_column_as_text(database, forms, cells):
    table, text = forms(cells)
    database.load(text)
    database.check(rules_on(table), table, stored="text")


@pytest.mark.parametrize("cells", [["5", "12", "100", "7.5"], ["5", "12", "-3"], ["0", "1.0", "1"]])
def test_sqlite_compares_numbers_as_numbers_after_its_import(forms, cells, tmp_path):
    table, text = forms(cells)
    rules_on(table).save(tmp_path / "rules.json")
    with sqlite() as database:
        for held in (table, text):
            database.load(held)
            database.check(rk.load(tmp_path / "rules.json"), table)


def test_a_folder_of_which_one_file_is_padded(database, write):
    first, second = (
        write("work,fee\nown,5\nstate,7\n", "a.csv"),
        write("work,fee\n own, \n", "b.csv"),
    )
    parts = read_many_tables(
        [str(first), str(second)], ReadOptions("utf-8", None, None, 1), Style()
    )
    columns = assign_roles(parts, tidy=False).columns
    rules = rules_of(column.condition([0]) for column in columns)
    database.load(pd.DataFrame({"work": ["own", "state", " own"], "fee": ["5", "7", " "]}))
    database.check(rules, parts.compute())


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """A padded file with blanks, as text and as read, and what was found in it, saved or not."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("fitted")
    work = rng.choice([" Private", " private", " State", " ?"], 400)
    fee = rng.choice(["5", "70.35", " "], 400)
    text = pd.DataFrame({"work": work, "fee": fee})
    text["y"] = np.where((work == " ?") | ((work == " State") & (fee != "5")), "yes", "no")
    text.to_csv(folder / "rows.csv", index=False)
    table = rk.read_table(folder / "rows.csv")
    own = ["fee <= 70.35", "fee in {5, 70.35}", "fee != 5", "work != State", "work is missing"]
    rules = [
        rk.association_rules(table, min_count=10, consequent="y"),
        rk.analyze(table, "y").rules,
        rk.parse_rules(own, table, target="y", positive="yes"),
    ]
    kinds = (rk.EntropyTree, rk.RuleList, rk.Scorecard)
    models = [kind().fit(table.drop(columns="y"), table["y"]) for kind in kinds]
    for found in (rules, models):
        for one in list(found):
            getattr(one, "tree_", one).save(folder / "saved.json")
            found.append(rk.load(folder / "saved.json"))
    return text, table, rules, models


def test_rules_from_every_source(database, fitted):
    text, table, rules, _ = fitted
    for held in (table, text):
        database.load(held)
        for found in rules:
            database.check(found, table)


def test_every_model(database, fitted):
    text, table, _, models = fitted
    for held in (table, text):
        database.load(held)
        for model in models:
            expected = model.predict(table.drop(columns="y")).tolist()
            assert set(expected) == {"yes", "no"}
            for dialect in database.dialects:
                assert database.run([model.to_sql(dialect)])[:, 0].tolist() == expected
            if database.dialect == "mysql":  # where standard SQL would compare names, not cells
                with pytest.raises(Exception, match="error in your SQL syntax"):
                    database.run([model.to_sql()])
