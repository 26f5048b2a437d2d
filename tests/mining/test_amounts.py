"""The best rules for an amount are those that trying every rule finds."""

import numpy as np
import pytest

from rulekit.mining import amounts
from rulekit.mining.amounts import amount_rules
from rulekit.table.columns import NumericColumn
from rulekit.table.vocabulary import Conditions, Items
from tests.mining import naive

COLUMNS = "aabbcde"
VOCABULARY = Conditions([NumericColumn(c, (i,)).condition([0]) for i, c in enumerate(COLUMNS)])


def packed(cells):
    cells = np.pad(cells, ((0, 0), (0, -cells.shape[1] % 64)))
    return np.packbits(cells, axis=1, bitorder="little").view(np.uint64)


@pytest.mark.parametrize("seed", range(40))
def test_the_best_rules_equal_brute_force(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(amounts, "WORK_A_CALL", int(rng.choice([2**10, 2**25])))
    n_rows, k, longest, least = (
        int(rng.choice(options)) for options in ([5, 64, 200], [1, 6, 99], [1, 2, 3, 9], [1, 4, 20])
    )
    cells = rng.random((7, n_rows)) < rng.choice([0.3, 0.7, 1], (7, 1))
    values = [rng.integers(0, 2, n_rows), rng.pareto(1, n_rows), -rng.lognormal(9, 2, n_rows)]
    values = np.where(rng.random(n_rows) < 0.1, np.nan, values[seed % 3])
    weights = rng.integers(0, 4, n_rows) if seed % 4 == 0 else np.ones(n_rows, int)
    productive = seed % 5 < 2
    options = {"min_rows": least, "productive": productive, "weights": weights}
    found = amount_rules(VOCABULARY, packed(cells), values, k=k, max_length=longest, **options)
    every = naive.amount_rules(
        cells.tolist(), COLUMNS, values.tolist(), weights.tolist(), longest, least, productive
    )
    assert len(set(map(tuple, found.tolist()))) == len(found)
    excess = [float(every[tuple(ids)]) for ids in found.tolist()]
    assert excess == pytest.approx(sorted(map(float, every.values()), reverse=True)[:k], rel=1e-9)


def test_ties_go_to_the_shorter_rule_and_end_the_search():
    cells = np.tile([True, False], (40, 5))
    found = amount_rules(Items(range(40)), packed(cells), cells[0], k=41, max_length=40)
    assert found.tolist() == [[i] for i in range(40)] + [[0, 1]]


@pytest.mark.parametrize("value", [0.0, 0.1, np.nan])
def test_an_amount_that_never_varies_has_no_rules(value):
    cells = np.random.default_rng(0).random((7, 99)) < 0.5
    assert not len(amount_rules(VOCABULARY, packed(cells), [value] * 99, k=5, max_length=2))
