import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rulekit.core.partitions import Partitions
from rulekit.interest import holdout, validation
from tests.interest import naive


@given(st.lists(st.tuples(st.floats(1e-6, 1), st.floats(0.01, 1)), min_size=1, max_size=6))
def test_weighted_holm_follows_its_definition(tests):
    p_values, weights = np.array(tests).T
    assert validation.holm(p_values, weights) == pytest.approx(
        naive.holm(p_values, weights), abs=1e-9
    )


def test_evidence_is_the_g_test():
    table = [[30, 20], [10, 140]]
    expected = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
    counts = naive.rules_of([(50, 30), (50, 5)], 40, 200).counts
    assert validation.evidence(counts) == pytest.approx([expected, 0])


def test_verdicts():
    rules = naive.rules_of([(10, 4), (3, 3), (50, 30)], 40, 200)
    verdicts = validation.verdicts(rules, np.array([0.02, 0.02, 0.03]))
    assert verdicts.tolist() == ["broad", "niche but confirmed", "unconfirmed"]


def split(frame, edges, seed=0):
    parts = [frame.iloc[a:b] for a, b in zip([0, *edges], [*edges, len(frame)], strict=True)]
    sizes = np.array([np.bincount(part["y"], minlength=3) for part in parts])
    return holdout.split_rows(Partitions(parts), lambda part: part["y"], sizes, 0.3, seed)


FRAME = pd.DataFrame({"y": np.random.default_rng(0).choice(3, 500, p=[0.8, 0.18, 0.02])})
FRAME["row"] = range(500)


@given(st.lists(st.integers(0, 500), max_size=5).map(sorted))
def test_the_holdout_is_stratified_whatever_the_partitions(edges):
    parts = split(FRAME, edges)
    held = pd.concat(parts.held.gather())
    assert held.equals(split(FRAME, []).held.gather()[0])
    assert np.bincount(held["y"]).tolist() == np.rint(0.3 * np.bincount(FRAME["y"])).tolist()
    assert sorted([*held["row"], *parts.sample["row"]]) == list(range(500))


def test_the_seed_picks_the_rows():
    one, other = (set(split(FRAME, [], seed).sample["row"]) for seed in (0, 1))
    assert 0.6 < len(one & other) / len(one) < 0.8


def test_very_many_rows_are_sampled_alike_whatever_the_partitions(monkeypatch):
    monkeypatch.setattr(holdout, "MAX_SAMPLE", 100)
    whole, parts = split(FRAME, []), split(FRAME, [7, 7, 300])
    assert whole.sample["row"].tolist() == parts.sample["row"].tolist()
    assert (len(whole.sample), whole.n_exploration) == (100, 350)
