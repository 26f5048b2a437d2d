"""The text of the SQL: plain for clean columns, and for engines that are not run."""

import pandas as pd
import pytest
import sqlglot

import rulekit as rk
from rulekit.table.date_parts import DatePart
from tests.rules.naive import rule_set
from tests.sql.naive import rules_of, rules_on
from tests.sql.test_conditions import AWKWARD, STAMPS

NOT_RUN = ["tsql", "bigquery", "snowflake", "oracle", "trino"]


@pytest.mark.parametrize("dialect", [None, "postgres", "duckdb", "sqlite", "snowflake", "oracle"])
def test_clean_columns_are_plain(write, dialect):
    rows = [
        f"{plan},{n},{'yes' if plan == 'Monthly' and n > 5 else 'no'}"
        for plan in ("Monthly", "Yearly")
        for n in (5, 6, 7)
    ]
    table = rk.read_table(write("\n".join(["Contract,tenure,y", *rows * 30])))
    rules = rk.EntropyTree().fit(table, "y").rules_
    plain = '"Contract" = \'Monthly\' AND "tenure" >= 6'
    assert plain in rules.to_sql(dialect, stored="typed")
    # SQLite may hold a file's numbers as text.
    expected = plain.replace(" >=", " + 0 >=") if dialect in (None, "sqlite") else plain
    assert expected in rules.to_sql(dialect)


@pytest.mark.parametrize("dialect", ["mysql", "spark", *NOT_RUN])
def test_text_reads_back_as_written(dialect):
    wheres = rules_on(pd.Series(AWKWARD, name="a b")).to_sql(dialect)[: len(AWKWARD)]
    assert {sqlglot.parse_one(where, dialect).expression.name for where in wheres} == set(AWKWARD)


@pytest.mark.parametrize(
    ("dialect", "naive", "zoned"),
    [
        ("tsql", "CAST('{}T23:59:00' AS DATETIME2)", "CAST('{}T23:59:00+00:00' AS DATETIMEOFFSET)"),
        ("bigquery", "'{} 23:59:00'", "'{} 23:59:00+00:00'"),
        ("oracle", "TIMESTAMP '{} 23:59:00'", "TIMESTAMP '{} 23:59:00 +00:00'"),
    ],
)
def test_dates_are_the_engines_own_literals(dialect, naive, zoned):
    for zone, bound in ((None, naive), ("UTC", zoned)):
        where = rules_on(pd.Series(STAMPS.tz_localize(zone), name="x")).to_sql(dialect)[0]
        assert where.split(" < ")[1] == bound.format("1999-12-31")


def test_tsql_has_no_booleans_and_marks_unicode():
    table = pd.DataFrame({"town": ["Łódź", "Oslo"] * 9})
    sql = rk.EntropyTree().fit(table, table["town"] == "Oslo").to_sql("tsql")
    assert sql == "CASE\n  WHEN [town] = 'Oslo' THEN 1\n  ELSE 0\nEND"
    assert "[town] = N'Łódź'" in rules_on(table).to_sql("tsql")


@pytest.mark.parametrize("dialect", NOT_RUN)
def test_what_cannot_be_checked_is_refused(dialect):
    for cells in (["$5", "$7.50"], ["25/12/2024", "26/12/2024"]):
        rules = rules_on(pd.Series(cells, name="x"), numeric=["x"])
        with pytest.raises(rk.RulekitError, match="stored='typed'"):
            rules.to_sql(dialect)
        assert "REPLACE" not in rules.to_sql(dialect, stored="typed")[0]
    weekday = DatePart.of(rules.vocabulary.entries[0].column, "weekday").column
    waits = pd.Series(pd.to_timedelta(["5s", "9s"]), name="x")
    for rules in (rules_of([weekday.condition([0])]), rules_on(waits)):
        with pytest.raises(rk.RulekitError, match=f"cannot write for {dialect}"):
            rules.to_sql(dialect, stored="typed")


def test_dates_are_refused_where_their_form_is_not_known():
    with pytest.raises(rk.RulekitError, match="holds dates.* clickhouse"):
        rules_on(pd.Series(STAMPS, name="x")).to_sql("clickhouse")


@pytest.mark.parametrize(
    ("items", "options", "message"),
    [
        (["a"], {"dialect": "postgresql"}, "Did you mean 'postgres'"),
        (["a"], {"stored": "raw"}, "'typed'"),
        (["a"], {"stored": "text"}, "about a table"),
        (["a"], {"basket": "order"}, "go together"),
        (["85123A", "85123a"], {}, "letter case"),
        (["a\0"], {}, "NUL"),
    ],
)
def test_what_sql_cannot_say_is_refused(items, options, message):
    with pytest.raises(rk.RulekitError, match=message):
        rule_set([(items, [])]).to_sql(**options)
