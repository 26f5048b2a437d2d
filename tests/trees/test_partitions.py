import dask
import dask.dataframe as dd
import pandas as pd
import pytest
from distributed import Client

import rulekit as rk
from rulekit.core.notices import watch_progress
from rulekit.discretize import binning
from rulekit.trees import growth
from tests.trees.tables import mixed_table

X, y = mixed_table(0, 6000)
TABLE = X.assign(y=y)


@pytest.fixture(autouse=True)
def _as_if_large(monkeypatch):
    monkeypatch.setattr(growth, "SMALL_TABLE_CELLS", 0)
    monkeypatch.setattr(binning, "SAMPLE_ROWS", 700)


def skewed():
    """Partitions that are tiny, empty and large."""
    bounds = [(0, 1), (1, 1), (1, 4000), (4000, 4020), (4020, 6000)]
    parts = [dask.delayed(TABLE[start:stop]) for start, stop in bounds]
    return dd.from_delayed(parts, meta=TABLE[:0])


@pytest.mark.parametrize("options", [{}, {"splits": "multiway", "pruning": "reduced_error"}])
def test_a_dask_frame_gives_the_tree_of_the_frame_in_memory(options):
    expected, frame = rk.EntropyTree(**options).fit(X, y), skewed()
    tree = rk.EntropyTree(**options).fit(frame, "y")
    assert tree.to_text() == expected.to_text()
    assert (tree.predict(frame) == expected.predict(X)).all()


def test_cuts_gains_and_bayes_add_up_over_partitions():
    frame = skewed()
    attributes, classes = frame.drop(columns="y"), frame["y"]
    for model in (rk.ChiMerge(), rk.ChiMerge(guard=False), rk.EqualWidth()):
        expected = model.fit(X, y).intervals()
        pd.testing.assert_frame_equal(model.fit(attributes, classes).intervals(), expected)
    assert model.transform(attributes)["size"].compute().equals(model.transform(X)["size"])
    assert rk.information_gain(frame, "y").equals(rk.information_gain(X, y))
    expected = rk.NaiveBayes().fit(X, y).predict_proba(X)
    assert (rk.NaiveBayes().fit(frame, "y").predict_proba(frame) == expected).all()


def test_what_needs_the_data_in_memory_says_so():
    with pytest.raises(rk.RulekitError, match="in memory"):
        rk.EntropyTree(discretizer="local").fit(skewed(), "y")
    with pytest.raises(rk.RulekitError, match="in memory"):
        rk.EntropyTree().fit(skewed(), "y", [1] * len(X))


def test_the_tree_survives_a_worker_lost_while_it_grows():
    expected, lost = rk.EntropyTree().fit(X, y).to_text(), []
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with Client(n_workers=2, threads_per_worker=1, **local) as client:

        def lose_a_worker(step, _):
            if step.endswith("level 2"):
                held = client.has_what()
                lost.append(max(held, key=lambda worker: len(held[worker])))
                client.restart_workers(lost)

        with watch_progress(lose_a_worker):
            assert rk.EntropyTree().fit(skewed(), "y").to_text() == expected
    assert lost
