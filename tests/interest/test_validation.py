"""The tests of a rule, against SciPy and against simulation; and the held-out rows."""

import numpy as np
import pytest

import rulekit as rk
from rulekit.interest import validation
from rulekit.interest.holdout import choose_holdout
from rulekit.interest.units import Units
from tests.interest import naive


@pytest.mark.parametrize("seed", range(3))
def test_the_three_tests_are_fishers_times_the_number_of_choices(seed):
    baskets, held = naive.random_baskets(seed, n=300), np.arange(300) % 3 == 0
    rules = rk.association_rules(baskets, min_count=5, consequent="a", max_length=2)
    tests = naive.evidence_of(baskets, held, price=np.log(5)).test(rules)
    cases, everyone, aside = (
        naive.rows_holding(baskets, "a"),
        set(range(300)),
        set(range(0, 300, 3)),
    )
    for position, (left, _) in enumerate(naive.sides(rules)):
        rows = naive.rows_holding(baskets, left)
        simpler = [naive.rows_holding(baskets, left - {item}) for item in left]
        expected = (
            min(naive.fisher(rows, everyone, cases) * [5, 25 / 2][len(left) - 1], 1),
            min(max(naive.fisher(rows, wider, cases) for wider in simpler) * 5, 1),
            naive.fisher(rows & aside, aside, cases),
        )
        assert [p[position] for p in tests] == pytest.approx(expected)


@pytest.mark.parametrize("size", [5, 40, 400])
@pytest.mark.parametrize("kind", ["lognormal", "pareto", "mostly zero", "normal"])
def test_p_values_of_skewed_amounts_are_not_too_small(kind, size):
    random = np.random.default_rng(0)
    amounts = {
        "lognormal": random.lognormal(0, 2, 2000),
        "pareto": random.pareto(1.1, 2000),
        "mostly zero": random.pareto(1.5, 2000) * (random.random(2000) < 0.02),
        "normal": random.normal(size=2000),
    }[kind]
    scores = validation.capped(amounts)
    scores = (scores - scores.min()) / np.ptp(scores)
    drawn = np.array([random.choice(scores, size, replace=False) for _ in range(20_000)])
    inner = validation.Sums(np.full(20_000, size), drawn.sum(axis=1), (drawn**2).sum(axis=1))
    wider = validation.Sums(*np.outer([2000, scores.sum(), scores @ scores], np.ones(20_000)))
    p_values = validation.p_values(inner, wider)
    assert np.mean(p_values <= 0.025) <= 0.04 and np.mean(p_values <= 0.001) <= 0.002


def test_verdicts():
    rules = naive.rules_of([(10, 4), (3, 3), (50, 30), (50, 30), (50, 30), (50, 5)], 40, 200)
    tests = np.full((3, 6), 0.02)
    tests[1, 2] = tests[2, 3:5] = 0.03
    verdicts = validation.verdicts(rules, validation.Tests(*tests), np.arange(6) == 4)
    assert verdicts.tolist() == [
        *("broad", "niche but confirmed", "unconfirmed", "unconfirmed", "history", "unconfirmed")
    ]


CLASSES = np.random.default_rng(0).choice(3, 500, p=[0.8, 0.18, 0.02])


def test_the_holdout_is_stratified_and_the_seed_picks_it():
    one, other = (choose_holdout(CLASSES, CLASSES == 1, 0.3, seed) for seed in (0, 1))
    assert np.abs(np.bincount(CLASSES[one]) - 0.3 * np.bincount(CLASSES)).max() <= 0.5
    assert 0.2 < (one & other).sum() / one.sum() < 0.4


def test_a_unit_stays_on_one_side():
    units = Units.of(np.arange(500) % 100, 0.5)
    held = choose_holdout(CLASSES, CLASSES == 1, 0.3, 0, units)
    assert not set(units.numbers[held]) & set(units.numbers[~held])
    assert 140 <= held.sum() <= 160
