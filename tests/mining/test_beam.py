"""The beam search against an exhaustive one, and the form of the rules that it finds."""

import math
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from rulekit.discretize.coding import code_table
from rulekit.mining.beam import Beam
from rulekit.table.coded import CodedTable
from rulekit.table.columns import Condition, NumericColumn
from rulekit.table.labelled import label_rows
from rulekit.table.roles import assign_roles


def coded(**columns):
    frame = pd.DataFrame(columns)
    return code_table(label_rows(frame), assign_roles(frame, row_numbers=False).columns).table


def search(table, y, max_length=3, **options):
    beam = Beam(table.columns, table.codes, table.prices, max_length)
    options = {"min_weight": 5, "scale": 1 / y.var(), **options}
    return beam.search(y - y.mean(), np.ones(len(y)), **options)


def text(rule):
    return " AND ".join(map(str, rule.conditions))


def every_condition(column):
    yield Condition(column, missing=True)
    for missing in (False, True):
        if isinstance(column, NumericColumn):
            for interval in combinations((-math.inf, *column.cuts, math.inf), 2):
                yield Condition(column, interval=interval, missing=missing)
        else:
            for size, negated in product(range(1, 5), (False, True)):
                for values in combinations(column.categories, size):
                    yield Condition(column, frozenset(values), None, missing, negated)


def naive_score(table, conditions, gradients, weights, min_weight, smoothing, power, both_signs):
    rows = np.all([weights > 0, *map(table.holds, conditions)], axis=0)
    total, weight = gradients[rows].sum(), weights[rows].sum()
    if weight < min_weight or rows.sum() == (weights > 0).sum() or not (both_signs or total > 0):
        return -math.inf
    fit = abs(total) if power == 1 else total**2 / (2 * (weight + smoothing))
    return fit - sum(map(table.price, conditions))


@pytest.mark.parametrize(("power", "both_signs"), [(0.5, False), (0.5, True), (1, False)])
def test_scores_are_true_and_the_best_is_that_of_an_exhaustive_search(power, both_signs):
    shortfalls = []
    for seed in range(8):
        random, n = np.random.default_rng(seed), 300
        table = coded(
            x=random.choice([1, 2, 3, 4, 5, np.nan], n),
            kind=random.choice(["a", "b", "c", None], n),
            flag=random.choice(["no", "yes"], n),
        )
        choices = [list(every_condition(column)) for column in table.columns]
        gradients, weights = random.normal(size=n), random.choice([0, 0.5, 1, 2], n)
        for _ in range(2):
            planted = [table.holds(own[random.integers(len(own))]) for own in choices[:2]]
            gradients += random.choice([-2, 2]) * np.all(planted, axis=0)
        gradients = (gradients - np.average(gradients, weights=weights)) * weights + (weights == 0)
        options = {"min_weight": 10, "smoothing": 3, "power": power, "both_signs": both_signs}
        found = Beam(table.columns, table.codes, table.prices, 2).search(
            gradients, weights, **options
        )
        scores = [naive_score(table, r.conditions, gradients, weights, **options) for r in found]
        assert [rule.score for rule in found] == pytest.approx(scores, abs=1e-4)
        assert [rule.score for rule in found] == sorted((r.score for r in found), reverse=True)
        rules = (rule for k in (1, 2) for own in combinations(choices, k) for rule in product(*own))
        best = max(naive_score(table, rule, gradients, weights, **options) for rule in rules)
        shortfalls.append(max(best, 0) - max(scores, default=0))
    # A beam may miss the best rule, and each round cut may cost half a nat.
    assert sorted(shortfalls)[-2] <= 1


def test_finds_a_range_a_set_and_a_negation_among_noise():
    random, n = np.random.default_rng(0), 6000
    age, town, plan = (
        random.integers(18, 80, n),
        random.choice(list("abcdefgh"), n),
        random.choice(list("pqrs"), n),
    )
    group = (age >= 30) & (age < 47) & np.isin(town, ["b", "e"]) & (plan != "q")
    table = coded(noise=random.normal(size=n), age=age, town=town, plan=plan)
    best = search(table, random.random(n) < 0.05 + 0.9 * group)[0]
    assert text(best) == "30 <= age < 47 AND town in {b, e} AND plan != q"


def test_a_sharp_step_is_kept_and_a_gentle_one_is_made_round():
    x = np.arange(1000, 1500, 10).repeat(20)
    assert text(search(coded(x=x), x >= 1240)[0]) == "x >= 1240"
    rise = np.clip((x - 1235) / 200, -1, 1) + np.resize([-3, 3], len(x))
    assert text(search(coded(x=x), rise)[0]) in ("x >= 1200", "x >= 1300")


def test_a_profitable_group_is_reached_through_groups_that_lose():
    a, b, c = np.random.default_rng(0).integers(0, 4, (3, 4000))
    profit = np.where((a == 0) & (b == 3) & (c == 0), 1.0, -1.0)
    table = coded(a=a, b=b, c=c)
    found = Beam(table.columns, table.codes, table.prices).search(
        profit, np.ones(4000), min_weight=1, power=1
    )
    assert list(map(text, found)) == ["a < 1 AND b >= 3 AND c < 1"]


def test_copies_of_a_column_take_one_place():
    x, z = np.random.default_rng(0).integers(0, 2, (2, 2000))
    table = coded(**{f"x{i}": x for i in range(8)}, z=z)
    found = search(table, 2 * x + z, max_length=1)
    assert [rule.conditions[0].name for rule in found] == ["x0", "z"]


def test_a_wide_table_is_screened_to_the_columns_that_matter():
    random = np.random.default_rng(0)
    columns = {f"x{i}": random.integers(0, 3, 2000) for i in range(150)}
    y = (columns["x140"] == 2) & (columns["x7"] == 0)
    assert text(search(coded(**columns), y)[0]) == "x7 < 1 AND x140 >= 2"


def test_a_column_may_have_more_codes_than_a_byte_holds():
    codes = np.arange(400, dtype=np.uint32).repeat(5)[None]
    table = CodedTable([NumericColumn("x", tuple(range(1, 400)))], codes, np.zeros(2000, np.uint8))
    assert text(search(table, codes[0] >= 321)[0]) == "x >= 321"


def test_noise_seldom_pays_and_no_rows_give_no_rules():
    random = np.random.default_rng(0)
    table = coded(**{f"x{i}": random.normal(size=1000) for i in range(10)})
    assert np.mean([bool(search(table, random.normal(size=1000))) for _ in range(40)]) < 0.3
    beam = Beam(table.columns, table.codes, table.prices)
    assert beam.search(np.ones(1000), np.zeros(1000), min_weight=0) == []
