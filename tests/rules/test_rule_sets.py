from dataclasses import replace

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulekit.core.errors import RulekitError
from rulekit.rules.ruleset import TREE
from rulekit.table.columns import RARE, CategoricalColumn
from tests.rules.naive import COLOUR, SIZE, YES, rows_meeting, rule_pairs, rule_set, tables

BASKETS = [["a", "b"], ["a"], ["a", "b", "c"], ["c"], [], ["b"]]
PAIRS = [(["a"], ["b"]), (["c"], ["a"]), (["a", "c"], ["b"]), (["z"], ["a"]), ([], ["a"])]
COUNTS = ["n_antecedent", "n_consequent", "n_both", "n_rows"]
LINES = pd.DataFrame({"order": [9, 4, 9, 4, 7, 9], "what": ["a", "a", "b", "a", "c", "c"]})


@given(rule_pairs(), tables())
def test_covers_selects_the_rows_of_a_plain_filter(pairs, table):
    before = table.copy()
    expected = np.column_stack([rows_meeting(antecedent, table) for antecedent, _ in pairs])
    assert np.array_equal(rule_set(pairs).covers(table), expected)
    pd.testing.assert_frame_equal(table, before)


@given(rule_pairs(), tables(), st.sampled_from([None, (3, 1, 0), (0.5, 2.25)]))
def test_evaluate_equals_a_plain_recount(pairs, table, pattern):
    weights = np.resize(pattern or 1, len(table))
    rules = rule_set(pairs, table, weights=weights if pattern else None)
    expected = [
        [weights[rows_meeting(side, table)].sum() for side in (x, y, x + y, [])] for x, y in pairs
    ]
    assert rules.to_frame()[COUNTS].to_numpy().tolist() == expected
    assert rules.n_both.dtype.kind == weights.dtype.kind


def test_weights_set_the_confidence():
    rules = rule_set([(["a"], ["yes"])], [["a", "yes"], ["a", "no"]], weights=[3, 1])
    assert rules.measure("confidence").tolist() == [0.75]


def test_partitions_add_up_with_their_spellings():
    table = pd.DataFrame({"colour": ["red", "Red", "blue", "RED "], "y": ["yes", "no"] * 2})
    rules = rule_set([([COLOUR.condition([1])], [YES])])
    whole, parted = rules.evaluate(table), rules.evaluate(dd.from_pandas(table, npartitions=3))
    assert parted.to_frame().equals(whole.to_frame())
    assert parted.to_sql() == ["LOWER(TRIM(\"colour\")) = 'red'"]
    with pytest.raises(RulekitError, match="in memory"):
        rules.evaluate(dd.from_pandas(table, npartitions=3), np.ones(4))


def test_a_long_table_is_grouped_into_baskets():
    rules, baskets = rule_set(PAIRS), [["a", "b", "c"], ["a"], ["c"]]
    names = {"basket": "order", "item": "what"}
    assert np.array_equal(rules.covers(LINES, **names), rules.covers(baskets))
    for lines in (LINES, dd.from_pandas(LINES, npartitions=3)):
        assert rules.evaluate(lines, **names).to_frame().equals(rules.evaluate(baskets).to_frame())
    assert rules.evaluate(LINES, [5, 2, 1], **names).n_antecedent.tolist() == [7, 6, 5, 0, 8]
    with pytest.raises(RulekitError, match="about baskets"):
        rule_set([([], [YES])]).covers(LINES, **names)


@pytest.mark.parametrize(
    "which", [slice(1, 3), slice(None, None, -2), [4, 0, 0], [-1], [], np.arange(5) % 2 == 0]
)
def test_selection_picks_the_same_rows_as_pandas(which):
    rules = rule_set(PAIRS, BASKETS).with_extras(note=np.array(list("vwxyz")))
    expected = rules.to_frame().iloc[which].reset_index(drop=True)
    pd.testing.assert_frame_equal(rules[which].to_frame(), expected, check_dtype=len(expected) > 0)


def test_a_bad_selection_is_refused():
    rules = rule_set(PAIRS, BASKETS)
    with pytest.raises(RulekitError, match="to_frame"):
        rules["lift"]
    with pytest.raises(IndexError):
        rules[5]
    with pytest.raises(RulekitError, match="one value for each"):
        rules.with_extras(note=np.zeros(2))


@given(rule_pairs(), tables(), st.sampled_from(["lift", "conviction", "fisher_p", "n10"]))
def test_rank_sorts_as_pandas_does(pairs, table, by):
    rules = rule_set(pairs, table)
    ascending = [by in ("fisher_p", "n10"), False, True]
    expected = rules.to_frame(by).sort_values([by, "n_both", "length"], ascending=ascending)
    assert rules.rank(by).to_frame(by).equals(expected.reset_index(drop=True))


def test_rank_by_an_extra_column():
    rules = rule_set(PAIRS, BASKETS).with_extras(p=[0.3, np.nan, 0.1, 0.9, 0.5], note=list("vwxyz"))
    assert rules.order("p").tolist() == [3, 4, 0, 2, 1]
    assert rules.order("p", ascending=True).tolist() == [2, 0, 4, 3, 1]
    with pytest.raises(RulekitError, match="does not hold numbers"):
        rules.rank("note")


@given(rule_pairs(), rule_pairs(), tables())
def test_union_keeps_each_rule_once_with_its_sources(first, second, table):
    one = rule_set(first, table, TREE)
    other = rule_set([(x[::-1], y) for x, y in first[:1]] + second, table)
    sources = {}
    for pairs, name in ((first, "tree"), (first[:1] + second, "association")):
        for x, y in pairs:
            key = frozenset(x), y[0]
            sources[key] = name if sources.get(key, name) == name else "both"
    joined = one.union(other)
    assert joined.to_frame()["source"].tolist() == list(sources.values())
    assert joined.n_both.tolist() == [rows_meeting([*x, y], table).sum() for x, y in sources]
    assert joined.evaluate(table).to_frame().equals(joined.to_frame())


def test_union_matches_categories_by_value_and_not_by_code():
    table = pd.DataFrame({"colour": ["red", "blue", "amber", "amber"], "y": ["yes"] * 4})
    other = CategoricalColumn("colour", ("amber", "blue"), (("amber",), ("blue",)))
    one, two = ([([c.condition([i])], [YES]) for i in (0, 1)] for c in (COLOUR, other))
    joined = rule_set(one, table).union(rule_set(two, table)).evaluate(table).to_frame()
    assert joined["antecedent"].tolist() == ["colour = blue", "colour = red", "colour = amber"]
    assert joined["n_antecedent"].tolist() == [1, 1, 2]


def test_union_keeps_groups_of_rare_values_apart():
    table = pd.DataFrame({"colour": ["red", "blue", "blue", "amber"], "y": "yes"})
    columns = [CategoricalColumn("colour", (c, RARE), ((c,), ())) for c in ("red", "blue")]
    one, other = (rule_set([([column.condition([1])], [YES])], table) for column in columns)
    assert one.union(other).evaluate(table).n_antecedent.tolist() == [3, 2]


def test_union_refuses_counts_from_other_rows():
    with pytest.raises(RulekitError, match="different data"):
        rule_set(PAIRS, BASKETS).union(rule_set(PAIRS, BASKETS[1:]))


def test_an_empty_set_works_throughout():
    rules = rule_set(PAIRS, BASKETS)
    none = replace(rules[:0], reason="Nothing is frequent.")
    more = ["fisher_p", "hyper_lift", "boost", "lift_low"]
    assert none.rank("lift").to_frame(more).dtypes.equals(rules.to_frame(more).dtypes)
    assert none.covers(BASKETS).shape == (6, 0)
    assert none.evaluate(BASKETS[:2]).n_rows == 2
    assert none.to_sql() == none.texts() == list(none) == []
    assert none.union(rules).texts() == rules.texts()
    assert "Nothing is frequent." in repr(none.union(none))
    assert none.apply(BASKETS)["prediction"].isna().all() and none.recheck(BASKETS).empty


def test_no_rows_give_zero_counts():
    rules = rule_set([([SIZE.condition([0])], [YES])], pd.DataFrame({"size": [], "y": []}))
    assert rules.to_frame()[COUNTS].to_numpy().tolist() == [[0, 0, 0, 0]]
    assert np.isnan(rules.measure("support")).all()


def test_display_keeps_text_as_text():
    rules = rule_set([(["<script>\x1b"], ["b"])])
    assert "<script>\\x1b" in repr(rules)
    assert "&lt;script&gt;" in rules._repr_html_() and "<script>" not in rules._repr_html_()


def test_changing_the_frame_leaves_the_rules_alone():
    rules = rule_set(PAIRS, BASKETS, weights=np.full(6, 0.5))
    frame = rules.to_frame("count")
    frame.loc[0, ["n_both", "count"]] = 99
    assert rules.n_both[0] == 1
