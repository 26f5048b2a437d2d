"""What an analysis of baskets finds, and what it keeps quiet about."""

import numpy as np
import pandas as pd
import pytest

import rulekit as rk
from benchmarks import structures as made
from rulekit.interest.validation import is_confirmed


@pytest.fixture
def random():
    return np.random.default_rng(1)


def item_sets(rules):
    items, lists = rules.vocabulary.entries, rules.antecedents.joined(rules.consequents).tolist()
    return [{items[i] for i in ids} for ids in lists]


@pytest.mark.parametrize("name", made.STRUCTURES)
def test_dependent_rows_confirm_a_planted_rule_and_no_noise(name):
    def shortlist(seed, planted):
        given = made.STRUCTURES[name](np.random.default_rng(seed), planted)
        return rk.analyze(**given).shortlist.texts()

    assert sum(bool(shortlist(seed, False)) for seed in range(3)) <= 1
    assert any(made.names_the_planted_rule(shortlist(seed, True)) for seed in range(2))


def test_a_pair_is_found_among_items_that_nearly_everyone_buys(random):
    baskets = pd.DataFrame(random.random((5000, 15)) < 0.8).add_prefix("i")
    baskets["tea"] = baskets["jam"] = np.arange(5000) % 5 == 0
    assert item_sets(rk.analyze(baskets).shortlist) == [{"tea", "jam"}]


def test_dense_baskets_give_the_rule_that_top_k_ranks_first(random):
    baskets = pd.DataFrame(random.random((2000, 25)) < 0.9).add_prefix("i")
    baskets["z"] = baskets["i0"] & baskets["i1"] & baskets["i2"]
    assert rk.analyze(baskets).rules[0].texts() == rk.association_rules(baskets, top_k=1).texts()


@pytest.mark.parametrize("length", [1, 2, 3])
def test_a_planted_rule_comes_back_with_its_items_and_no_others(random, length):
    baskets, items = made.with_rule(random, length)
    found = rk.analyze(baskets)
    assert item_sets(found.shortlist) == [items]
    assert length == 1 or found.shortlist.texts()[0].endswith("THEN z")
    assert all(own <= items for own in item_sets(found.rules[is_confirmed(found.rules)]))


@pytest.mark.parametrize("n_noise", [0, 10])
@pytest.mark.parametrize("options", [{}, {"positive": "z", "benefit": 100, "cost": 10}])
def test_two_causes_of_one_item_are_two_rules(random, n_noise, options):
    names = ["A", "B", *(f"n{j}" for j in range(n_noise))]
    baskets = pd.DataFrame(random.random((5000, len(names))) < 0.4, columns=names)
    baskets["z"] = random.random(5000) < np.where(baskets["A"] | baskets["B"], 0.6, 0.02)
    found = item_sets(rk.analyze(baskets, **options).shortlist)
    assert sorted(map(sorted, found)) == [["A", "z"], ["B", "z"]]


def test_basket_size_alone_gives_neither_rules_nor_substitutes(random):
    found = rk.analyze(made.sized_baskets(random, 5000, 30))
    assert found.rules.measure("lift").max() > 2 and not is_confirmed(found.rules).any()
    assert not len(found.substitutes) and found.substitutes.reason


def test_a_planted_pair_of_substitutes_is_found(random):
    baskets = made.with_substitutes(random)
    found = rk.analyze(baskets).substitutes
    assert item_sets(found) == [{"i0", "i1"}]
    assert found.n_both[0] == (baskets["i0"] & baskets["i1"]).sum()
    assert found.measure("adjusted_lift")[0] < 0.6
    assert rk.analyze(baskets, positive="i1").substitutes.texts() == ["IF i1 THEN i0"]


def test_independent_bundles_are_not_substitutes(random):
    baskets = pd.DataFrame(random.random((5000, 6)) < 0.3).add_prefix("i")
    for bundle in ("abc", "xyz"):
        baskets[list(bundle)] = np.repeat(random.random((5000, 1)) < 0.3, 3, axis=1)
    assert not len(rk.analyze(baskets).substitutes)


def test_a_group_may_be_given_for_each_basket(random):
    baskets, owners = made.visits(random, made.random_baskets(random, False))
    found = rk.analyze(baskets, group=owners)
    assert not len(found.shortlist) and "600 groups" in found.method.grouping
    with pytest.raises(rk.RulekitError, match="each of the 3,000 baskets"):
        rk.analyze(baskets, group="customer")


def test_a_member_who_is_part_of_the_key_is_the_group(random):
    baskets, owners = made.visits(random, made.random_baskets(random, False))
    lines = pd.DataFrame({"member": owners, "item": baskets})
    lines = lines.assign(day=lines.groupby("member").cumcount()).explode("item").dropna()
    options = {"basket": ["member", "day"], "item": "item"}
    for found in (rk.analyze(lines, **options), rk.analyze(rk.as_baskets(lines, **options))):
        assert not len(found.shortlist) and "same member" in found.method.grouping


def test_a_rule_that_stopped_holding_is_not_confirmed_in_time(random):
    baskets, month = made.sized_baskets(random, 6000, 20), np.arange(6000) // 600
    baskets["lasting"] = baskets["i0"] & (random.random(6000) < 0.7)
    baskets["fad"] = np.where(month < 7, baskets["i1"], random.random(6000) < 0.1)
    assert {"i1", "fad"} in item_sets(rk.analyze(baskets).shortlist)
    found = rk.analyze(baskets, time=month)
    assert item_sets(found.shortlist) == [{"i0", "lasting"}]
    assert len(found.periods) == 10 and found.method.n_held == 1800


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"benefit": "price", "cost": 1}, "use value="),
        ({"value": "price"}, "for a long table"),
        ({"holdout": [True, False]}, "each of the 40 baskets"),
        ({"hierarchy": {"pear": "fruit"}}, "names none of the items"),
        ({"hierarchy": {"jam": "a", "a": "b", "b": "a"}}, "under itself"),
        ({"positive": "beer"}, "one of 'bottled beer', 'canned beer'"),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(rk.RulekitError, match=message):
        rk.analyze([["bottled beer", "jam"], ["canned beer"]] * 20, **options)


def test_a_bundle_is_found_even_if_no_other_basket_is_as_large():
    assert len(rk.analyze([["a", "b", "c"], ["d"], ["e"]] * 100).shortlist) == 1


def test_a_column_that_names_many_buyers_is_the_group_and_one_of_few_values_a_condition(random):
    baskets, owners = made.visits(random, made.random_baskets(random, False))
    lines = pd.DataFrame({"order": random.permutation(3000), "customer": owners, "item": baskets})
    lines = lines.sort_values("order").explode("item").dropna()
    found = rk.analyze(lines, basket="order", item="item")
    assert not len(found.shortlist) and "same customer" in found.method.grouping

    lines = pd.DataFrame({"order": range(600), "member": ["yes", "no"] * 300, "item": "bun"})
    lines = pd.concat([lines, lines[::2].assign(item="tea"), lines[1::2].assign(item="jam")])
    found = rk.analyze(lines, basket="order", item="item", columns="member", positive="tea")
    assert 'IF "member = yes" THEN tea' in found.rules.texts()


def test_a_long_rule_is_found_among_more_common_items_than_can_be_searched():
    random = np.random.default_rng(0)
    held = random.random((3000, 200)) < 0.5
    held[:, 0] |= held[:, 197:].all(axis=1)
    baskets = [[f"i{k}" for k in np.flatnonzero(row)] for row in held]
    assert rk.analyze(baskets).shortlist.texts() == ["IF i197 AND i198 AND i199 THEN i0"]
