"""A row's result depends on that row alone, whatever stands beside it."""

import io

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import rulekit as rk
from rulekit.cli import app
from rulekit.table.columns import NumericColumn
from rulekit.text.notation import Notation

DAYS = pd.date_range("2024-01-01", "2024-12-30")
FEES = np.arange(len(DAYS)) * 7 % 365 * 10.5
HISTORY = pd.DataFrame(
    {
        "day": DAYS.strftime("%d/%m/%Y"),
        "fee": [f"{fee:,.2f}" for fee in FEES],
        "y": np.where((DAYS.month <= 6) & (FEES > 1000), "yes", "no"),
    }
)
DATE_CELLS = [
    *("11/02/2024", "02/11/2024", "25/02/2024", "02/25/2024", "3/4/2024 9:30", "2024-11-02", ""),
    *("2024-02-11T10:00+02:00", "2024-02-11 10:00", "25.02.2024", "01.02.2024", "3 Jan 2024"),
]
NUMBER_CELLS = ["2,500", "2,50", "2.500", "2.5", "1.234,5", "1,234.5", "7", "$1,200", "n/a", 1.234]


def result(function, rows):
    try:
        return np.asarray(function(rows))
    except rk.RulekitError:
        return None


@pytest.mark.parametrize(
    "notation",
    [
        None,
        Notation(dropped=(",",)),
        Notation(","),
        Notation(",", (".",)),
        Notation(date_format="ISO8601"),
        Notation(date_format="%d/%m/%Y"),
        Notation(date_format="%m/%d/%Y"),
    ],
)
@settings(max_examples=25)
@given(data=st.data())
def test_a_cell_has_one_value_in_any_batch(notation, data):
    dates = bool(notation and notation.date_format)
    column = NumericColumn("x", dates=dates, notation=notation)
    cells = data.draw(st.lists(st.sampled_from(DATE_CELLS if dates else NUMBER_CELLS), max_size=3))
    together = result(column.values, pd.Series(cells, dtype=object))
    if together is not None:
        alone = [column.values(pd.Series([cell], dtype=object))[0] for cell in cells]
        np.testing.assert_array_equal(together, alone)


@pytest.fixture(scope="module", params=["text", "read_table"])
def models(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("history") / "history.csv"
    HISTORY.to_csv(path, index=False)
    table = HISTORY if request.param == "text" else rk.read_table(path)
    tree = rk.EntropyTree().fit(table[["day", "fee"]], table["y"]).tree_
    tree.save(path.with_suffix(".json"))
    return rk.load(path.with_suffix(".json")), tree.rules_, path.with_suffix(".json")


@settings(max_examples=10, deadline=None)
@given(
    rows=st.lists(
        st.tuples(st.sampled_from(DATE_CELLS), st.sampled_from(NUMBER_CELLS[:-1])),
        min_size=2,
        max_size=3,
    )
    | st.lists(st.sampled_from(HISTORY[["day", "fee"]].to_numpy().tolist()), min_size=2, max_size=4)
)
def test_predictions_and_matches_do_not_depend_on_batch_or_partition(models, rows):
    tree, rules, _ = models
    table = pd.DataFrame(rows, columns=["day", "fee"])
    for function in (tree.predict, lambda part: rules.apply(part)["matches"]):
        alone = [result(function, table.iloc[[row]]) for row in range(len(table))]
        expected = None if any(one is None for one in alone) else np.concatenate(alone)
        for batch in (table, dd.from_pandas(table, npartitions=2)):
            np.testing.assert_array_equal(result(function, batch), expected)


def test_new_text_is_read_as_the_fitted_text_was(models, tmp_path):
    tree, _, saved = models
    new = pd.DataFrame({"day": ["11/02/2024", "2024-11-02"], "fee": "2,500"})
    assert tree.predict(new).tolist() == ["yes", "no"]
    for odd in ({"day": "02/25/2024"}, {"fee": "2,50"}):
        with pytest.raises(rk.RulekitError, match=repr(*odd.values())):
            tree.predict(pd.concat([new, new[:1].assign(**odd)]))

    def applied(rows, *options):
        rows.to_csv(tmp_path / "new.csv", index=False)
        run = CliRunner().invoke(app, ["apply", str(saved), str(tmp_path / "new.csv"), *options])
        return (
            run.stderr if run.exit_code else list(pd.read_csv(io.StringIO(run.stdout)).prediction)
        )

    american = new.assign(day=["11/02/2024", "02/25/2024"])
    assert applied(new) == ["yes", "no"]
    assert "'02/25/2024'" in applied(american)
    assert applied(american, "--monthfirst") == ["no", "yes"]


def test_counting_on_other_data_leaves_the_notation_as_it_is(models):
    _, rules, _ = models
    recounted = rules.evaluate(HISTORY.assign(day=DAYS.strftime("%Y-%m-%d"), fee=FEES))
    np.testing.assert_array_equal(recounted.covers(HISTORY), rules.covers(HISTORY))


@pytest.mark.parametrize(
    ("notation", "cells"),
    [
        (Notation(dropped=("$",)), ["€5"]),
        (None, ["1.234", "0,5"]),
        (Notation(","), ["1.234", "0.5"]),
    ],
)
def test_what_could_mislead_is_refused(notation, cells):
    with pytest.raises(rk.RulekitError, match=cells[0]):
        NumericColumn("x", notation=notation).values(pd.Series(cells))
