"""Recommending items for carts."""

from collections import Counter, defaultdict
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls
from typer.testing import CliRunner

import rulekit as rk
from rulekit.cli import app
from rulekit.core.partitions import Partitions
from rulekit.rules import recommending


def random_baskets(n_baskets, seed=0):
    """Items come in three themes, and some are more common than others."""
    random = np.random.default_rng(seed)
    themes = random.random((3, 12)) ** 3
    held = random.random((n_baskets, 12)) < themes[random.integers(3, size=n_baskets)]
    return [[f"i{item}" for item in np.flatnonzero(row)] for row in held]


def sides(rules):
    names = rules.vocabulary.entries
    ifs, thens = (side.tolist() for side in (rules.antecedents, rules.consequents))
    return [({names[i] for i in a}, [names[i] for i in c]) for a, c in zip(ifs, thens, strict=True)]


def naive_weights(baskets):
    """Regress each item on the others with SciPy, from the baskets themselves."""
    items = sorted({item for basket in baskets for item in basket})
    cells = np.array([[item in basket for item in items] for basket in baskets], float)
    ridge, weights = np.sqrt(recommending._PRIOR_BASKETS) * np.eye(len(items) - 1), {}
    for at, item in enumerate(items):
        design = np.vstack([np.delete(cells, at, axis=1), ridge])
        fitted = nnls(design, np.append(cells[:, at], np.zeros(len(ridge))))[0]
        weights |= {(o, item): w for o, w in zip(np.delete(items, at), fitted, strict=True)}
    return weights


@pytest.mark.parametrize("lengths", [{"max_length": 1}, {"max_length": 3, "max_consequent": 2}])
def test_the_items_and_reasons_are_those_of_a_plain_regression(lengths):
    baskets, carts = random_baskets(300), [*random_baskets(40, seed=1), [], ["unknown", "i3"]]
    rules = rk.association_rules(baskets, min_count=1, **lengths)
    weights, found = naive_weights(baskets), rules.recommend(carts, 3)
    shrunk = rules.n_both / (rules.n_antecedent + recommending._PRIOR_BASKETS)
    described = list(zip(sides(rules), shrunk, rules.texts(), strict=True))
    counts = Counter(item for basket in baskets for item in basket)
    for position, cart in enumerate(carts):
        offers = defaultdict(dict)
        for (antecedent, consequent), confidence, text in described:
            for item in set(consequent) - set(cart) if antecedent <= set(cart) else ():
                offers[item][text] = confidence
        scores = {
            item: sum(weights.get((other, item), 0) for other in cart)
            + (max(reasons.values()) + counts[item] / 300) / 4
            for item, reasons in offers.items()
        }
        own = found[found["basket"] == position]
        assert own["rank"].tolist() == list(range(1, min(3, len(scores)) + 1))
        best = sorted(scores.values(), reverse=True)[:3]
        assert [scores[item] for item in own["item"]] == pytest.approx(best, abs=2e-3)
        for item, text in zip(own["item"], own["rule"], strict=True):
            assert offers[item][text] == max(offers[item].values())


def test_items_that_always_come_together_are_one_piece_of_evidence():
    cutlery = ["knife", "fork", "spoon"]
    baskets = (
        [[*cutlery, "plate"]] * 300 + [cutlery] * 700 + [["tea", "jam"]] * 600 + [["tea"]] * 400
    )
    found = rk.association_rules(baskets, min_count=3, max_length=1).recommend([[*cutlery, "tea"]])
    assert found["item"].tolist() == ["jam", "plate"]


def test_a_column_of_the_rules_can_rank_the_items(tmp_path):
    rules = rk.association_rules([["tea", "jam"]] * 9 + [["tea", "pot"]], min_count=1)
    worth = {"IF tea THEN pot": 40.0, "IF tea THEN jam": 9.0}
    rules = rules.with_extras(worth=np.array([worth.get(text, np.nan) for text in rules.texts()]))
    assert rules.recommend([["tea"]])["item"].tolist() == ["jam", "pot"]
    assert rules.recommend([["tea"], ["jam"]], by="worth")["item"].tolist() == ["pot", "jam"]


def test_saved_rules_batches_and_long_tables_give_the_same(tmp_path):
    rules = rk.association_rules(random_baskets(300), min_count=3, max_length=2)
    carts = [cart for cart in random_baskets(60, seed=2) if cart]
    expected = rules.recommend(carts)
    rules.save(tmp_path / "rules.json")
    lines = pd.DataFrame(
        [(-at, i) for at, cart in enumerate(carts) for i in cart], columns=["b", "i"]
    )
    for found in (
        rk.load(tmp_path / "rules.json").recommend(carts),
        rules.recommend(Partitions([carts[:7], carts[7:]])),
        rules.recommend(lines, basket="b", item="i"),
    ):
        pd.testing.assert_frame_equal(found, expected)


def test_items_keep_their_type_and_match_in_any_spelling():
    rules = rk.association_rules([list(pair) for pair in permutations([7, 8, 9], 2)], min_count=1)
    assert rules.recommend([["7", "8"]])["item"].tolist() == [9]
    rules = rk.association_rules([["green tea", "jam"]], min_count=1)
    assert rules.recommend([["green\xa0tea"], ["jam", "green\xa0tea"]])["item"].tolist() == ["jam"]


def test_nothing_to_recommend_is_an_empty_frame():
    rules = rk.association_rules([["tea", "jam"]], min_count=1)
    for found in (rules.recommend([]), rules[:0].recommend([["tea"]]), rules.recommend([["x"]])):
        assert found.empty and found.columns.tolist() == ["basket", "rank", "item", "rule"]


def test_what_cannot_work_is_refused():
    table = pd.DataFrame({"plan": ["a", "b"] * 5, "left": ["y", "n"] * 5})
    with pytest.raises(rk.RulekitError, match="about a table"):
        rk.association_rules(table, min_count=1).recommend(table)
    with pytest.raises(rk.RulekitError, match="n must be"):
        rk.association_rules([["tea", "jam"]], min_count=1).recommend([["tea"]], 0)


@pytest.mark.parametrize("name", ["carts/a.csv", "carts"])
def test_the_command_names_each_cart_as_its_file_does(name, tmp_path):
    rk.association_rules([["tea", "jam"]], min_count=1).save(tmp_path / "rules.json")
    (tmp_path / "carts").mkdir()
    for file, numbers in (("a.csv", range(12)), ("b.csv", range(12, 15))):
        lines = "".join(f"A{number},tea\n" for number in numbers)
        (tmp_path / "carts" / file).write_text("order,product\n" + lines)
    files = [str(tmp_path / "rules.json"), str(tmp_path / name)]
    ran = CliRunner().invoke(app, ["recommend", *files, "--basket", "order", "--item", "product"])
    expected = [f"A{at},1,jam,IF tea THEN jam" for at in range(12 if "." in name else 15)]
    assert ran.stdout.replace('"', "").splitlines()[1:] == expected
