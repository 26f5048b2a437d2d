"""A line for each item: keys, returns, placeholders, values, basket columns and categories."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from typer.testing import CliRunner

import rulekit as rk
from rulekit.baskets.parts import basket_partitions, in_line_order
from rulekit.cli import app
from rulekit.core.notices import collect_notices
from rulekit.core.partitions import Partitions

NAMED = {"basket": ["member", "day"], "item": "product"}
EVERYTHING = {**NAMED, "value": "revenue", "columns": ["town", "member"], "hierarchy": "aisle"}


def random_lines(n_lines=400, seed=0):
    random = np.random.default_rng(seed)
    lines = pd.DataFrame(
        {
            "member": random.integers(12, size=n_lines),
            "day": random.choice(list("MTWFS"), n_lines),
            "product": random.choice(["tea", "jam", "bun", "egg", "ham", "NONE"], n_lines),
            "qty": random.choice([-1, 0, 1, 1, 2, 3], n_lines),
            "price": random.integers(1, 9, n_lines) / 4,
        }
    )
    return lines.assign(
        revenue=lines["qty"] * lines["price"],
        town=np.where(lines["member"] % 2, "Ayr", "Bude"),
        aisle=np.where(lines["product"].isin(["tea", "jam"]), "shelf", "fresh"),
    )


def by_hand(lines):
    """Give each basket's values by item, and its town, in the order of first purchases."""
    baskets = {}
    for line in lines.itertuples():
        if line.qty > 0 and line.product != "NONE":
            values, _ = baskets.setdefault((line.member, line.day), ({}, line.town))
            values[line.product] = values.get(line.product, 0) + line.revenue
    return list(baskets.values())


def contents(baskets):
    values = np.split(baskets.values, baskets.rows.offsets[1:-1])
    priced = [dict(zip(*pair, strict=True)) for pair in zip(baskets, values, strict=False)]
    return list(zip(priced, baskets.columns["town"], strict=True))


@pytest.mark.parametrize("form", ["frame", "arrow", "csv", "parquet"])
def test_values_columns_and_categories_come_with_the_baskets(form, tmp_path):
    lines = random_lines()
    if form in ("frame", "arrow"):
        baskets = rk.as_baskets(lines if form == "frame" else pa.table(lines), **EVERYTHING)
    else:
        getattr(lines, f"to_{form}")(tmp_path / f"a.{form}", index=False)
        baskets = rk.read_baskets(tmp_path / f"a.{form}", **EVERYTHING)
    expected = by_hand(lines)
    assert contents(baskets) == expected
    assert contents(baskets.take(np.array([5, 0, 5]))) == [expected[5], expected[0], expected[5]]
    assert baskets.columns["member"].dtype.kind == "i"
    purchases = lines[lines["product"] != "NONE"]
    assert baskets.hierarchy == purchases.groupby("product")["aisle"].first().to_dict()


def test_partitions_hold_the_same_baskets_and_give_the_same_notices():
    lines = random_lines()
    with collect_notices() as in_memory:
        whole = rk.as_baskets(lines, **EVERYTHING)
    with collect_notices() as notices:
        frames = Partitions([lines[:0], lines[:90], lines[90:91], lines[91:]])
        parts = in_line_order(basket_partitions(frames, **EVERYTHING)).gather()
    assert [basket for part in parts for basket in contents(part)] == by_hand(lines)
    assert all(part.hierarchy == whole.hierarchy for part in parts)
    assert sorted(notices) == sorted(in_memory) and len(notices) == 2


def test_a_price_is_multiplied_by_the_quantity():
    lines = random_lines()
    baskets = rk.as_baskets(lines, **NAMED, price="price", columns="town")
    assert contents(baskets) == by_hand(lines)


def test_returns_and_placeholders_can_be_kept():
    lines = pd.DataFrame(
        {"b": [1, 2, 3], "i": ["tea", "jam", "NONE"], "Quantity": ["2", "(1)", ""]}
    )

    def read(**options):
        return list(rk.as_baskets(lines, basket="b", item="i", **options))

    assert read() == [["tea"]]
    assert read(keep_empty=True) == [["tea"], [], []]
    assert read(quantity=False) == [["tea"], ["jam"]]
    assert read(placeholders=[]) == [["tea"], ["NONE"]]


def test_a_basket_option_given_twice_is_combined_and_any_other_refused(tmp_path):
    lines = random_lines()
    lines.to_csv(path := tmp_path / "a.csv", index=False)
    command = ["rules", str(path), "--basket", "member", "--basket", "day", "--item", "product"]
    assert f"on {len(by_hand(lines))} rows" in CliRunner().invoke(app, command).output
    twice = CliRunner().invoke(app, [*command, "--item", "aisle"])
    assert twice.exit_code and "--item takes one value" in twice.output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({**NAMED, "columns": "price"}, "differs from line to line"),
        ({**NAMED, "value": "town"}, "numbers"),
        ({**NAMED, "quantity": "town"}, "should hold quantities"),
        ({**NAMED, "value": "revenue", "price": "price"}, "not both"),
        ({**NAMED, "price": "price", "quantity": False}, "needs quantity="),
        ({**NAMED, "layout": "rows"}, "does not apply"),
        ({**NAMED, "hierarchy": ["aisle", "town"]}, "one column"),
        ({"value": "revenue"}, "for a long table"),
        ({"basket": "member"}, "go together"),
        ({"item": "product"}, "go together"),
    ],
)
def test_an_option_that_cannot_work_is_refused(options, message):
    with pytest.raises(rk.RulekitError, match=message):
        rk.as_baskets(random_lines(), **options)


def test_weights_in_a_column_outlast_the_returns():
    lines = pd.DataFrame({"order": [1, 1, 2, 3], "product": list("abab"), "qty": [1, 1, -1, 2]})
    baskets = rk.as_baskets(
        lines.assign(w=[5, 5, 6, 7]), basket="order", item="product", weights="w"
    )
    assert (list(baskets), baskets.weights.tolist()) == ([["a", "b"], ["b"]], [5, 7])


def test_a_command_refuses_the_options_that_it_would_not_use():
    result = CliRunner().invoke(app, ["rules", "lines.csv", "--value", "revenue"])
    assert result.exit_code == 2 and "are for 'report'" in result.stderr
    assert "--value" not in CliRunner().invoke(app, ["rules", "--help"]).stdout
