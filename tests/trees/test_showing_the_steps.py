import numpy as np
import pandas as pd
import pytest

import rulekit as rk
from tests.trees import naive
from tests.trees.tables import DEGREES, TEXTBOOK, TRAINS, mixed_table


def test_gain_ratio_divides_by_the_split_information():
    ratios = rk.information_gain(TRAINS.assign(same=1), "class", criterion="gain_ratio")
    for name in TRAINS.columns[:-1]:
        (split,) = naive.possible_splits(TRAINS[name], TRAINS["class"], True)
        assert ratios[name] == pytest.approx(naive.gain(split) / naive.split_information(split))
    assert ratios["same"] == 0


def test_the_gains_at_a_node_are_those_of_its_rows():
    model = rk.EntropyTree(**TEXTBOOK).fit(DEGREES, "Class")
    assert model.to_text().splitlines()[0] == "SoftEng = A"
    for node, rows in enumerate([DEGREES, DEGREES[DEGREES["SoftEng"] == "A"]]):
        gains, expected = (
            model.gains(DEGREES, "Class", node=node),
            rk.information_gain(rows, "Class"),
        )
        assert gains["gain"].to_dict() == pytest.approx(expected[gains.index].to_dict())
        assert gains.index[gains["chosen"]].tolist() == [expected.idxmax()]
    assert "SoftEng" not in gains.index
    with pytest.raises(rk.RulekitError, match="node must be"):
        model.gains(DEGREES, "Class", node=99)


def test_the_table_of_gains_explains_every_choice():
    X, y = mixed_table(0, 500)
    model = rk.EntropyTree(criterion="gain").fit(X, y)
    tree = model.tree_
    for node in np.unique(tree.parents[1:]):
        gains = model.gains(X, y, node=node)
        best = gains.loc[(gains["gain"] - gains["cost"]).idxmax()]
        branches = [str(tree.vocabulary.entries[i]) for i in tree.conditions[tree.parents == node]]
        assert (best["chosen"], best["split"]) == (True, "; ".join(branches))


@pytest.mark.parametrize("guard", [False, True])
def test_each_merge_takes_the_least_chi_square_of_the_table_before_it(guard):
    X, y = mixed_table(0, 60)
    model = rk.ChiMerge(0.1, guard=guard).fit(X, y)
    trace = model.trace("size")
    for n, merge in trace.merges.iterrows():
        before, after = trace.after(n), trace.after(n + 1)
        assert merge["chi_square"] == pytest.approx(before["chi_square"].min())
        assert set(before["value"]) - set(after["value"]) == {merge["value"]}
    last = model.intervals().query("column == 'size'")[:-1]
    assert trace.after()["n_c1"].tolist() == last["n_c1"].tolist()
    with pytest.raises(rk.RulekitError, match="n_merges"):
        trace.after(len(trace.merges) + 1)


def test_a_trace_displays_as_tables_with_users_text_as_text():
    trace = rk.ChiMerge().fit(pd.DataFrame({"<b>": range(200)}), ["<i>", "x"] * 100).trace("<b>")
    page = trace._repr_html_()
    assert page.count("<table") == 3
    assert "<b>" not in page
    assert "<i>" not in page
    assert repr(trace).startswith("<b>: 199 merges")
    assert len(repr(trace).splitlines()) < 80
