"""An analysis of a Dask frame is that of the same rows in memory."""

import os

import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import rulekit as rk
from rulekit.analysis import rows
from rulekit.analysis.settings import Settings
from rulekit.analysis.tables import TableStudy
from rulekit.cli import app
from rulekit.core.notices import watch_progress
from tests.analysis.tables import customers, shop

LONG = {"basket": "order", "item": "product"}


def lines(n):
    """A long table whose baskets' lines lie far apart."""
    pairs = [(f"o{number}", item) for number, basket in enumerate(shop(n)) for item in basket]
    return pd.DataFrame(pairs, columns=list(LONG.values())).sample(frac=1, random_state=0)


def in_parts(frame, *shares):
    edges = [0, *(int(share * len(frame)) for share in shares), len(frame)]
    return dd.from_map(frame.iloc.__getitem__, list(map(slice, edges, edges[1:])), meta=frame[:0])


def assert_same(found, expected):
    assert len(expected.shortlist)
    pd.testing.assert_frame_equal(found.rules.to_frame(), expected.rules.to_frame())
    pd.testing.assert_frame_equal(found.shortlist.to_frame(), expected.shortlist.to_frame())
    assert found.method == expected.method and found.notices == expected.notices


@pytest.mark.parametrize("shares", [(0.5,), (0, 0.001, 0.001, 0.9)])
def test_a_table_however_it_is_partitioned(shares):
    table = customers().sort_values("churn")
    table.loc[:5, "churn"] = None
    assert_same(rk.analyze(in_parts(table, *shares), "churn"), rk.analyze(table, "churn"))


@pytest.mark.parametrize(
    ("n", "shares"), [(3000, (0.5,)), (3000, (0, 0.001, 0.9)), (400, (0.3, 0.6))]
)
def test_baskets_whose_lines_span_partitions(n, shares):
    table = lines(n)
    assert_same(rk.analyze(in_parts(table, *shares), **LONG), rk.analyze(table, **LONG))


def test_a_search_of_a_sample_says_so_and_counts_exactly(monkeypatch):
    monkeypatch.setattr(rows, "MAX_SAMPLE", 1000)
    table = customers()
    analysis = rk.analyze(in_parts(table, 0.2, 0.7), "churn")
    assert_same(analysis, rk.analyze(table, "churn"))
    assert analysis.method.sampled and "sample" in analysis.summary()
    assert np.array_equal(analysis.rules.n_antecedent, analysis.rules.covers(table).sum(axis=0))
    assert analysis.tree.class_counts[0].sum() == 700


def test_rows_that_come_in_another_order_on_each_pass_stay_on_one_side():
    random, table = np.random.default_rng(0), customers().assign(key=range(3000))
    table["churn"] = random.permutation(table["churn"])
    parts = in_parts(table, 0.3, 0.6).map_partitions(
        lambda part: part.sample(frac=1), meta=table[:0]
    )
    study = TableStudy(parts, Settings("churn", ignore=["key"]))
    assert study.frame["key"].nunique() == 3000 and study.evidence.is_held.sum() == 900
    assert not len(rk.analyze(parts, "churn", ignore=["key"]).shortlist)


@pytest.mark.parametrize("sample", [1000, 10**6])
def test_amounts_money_groups_and_time_are_the_same_in_partitions(sample, monkeypatch):
    monkeypatch.setattr(rows, "MAX_SAMPLE", sample)
    table = customers().assign(day=np.arange(3000) % 30, home=np.arange(3000) // 2)
    table["spend"] = 20 + table["tenure"] * np.exp(table["noise"] / 2)
    for options in (
        {"target": "spend", "budget": 0.2, "time": "day"},
        {"target": "churn", "benefit": "spend", "cost": 15, "group": "home"},
    ):
        assert_same(rk.analyze(in_parts(table, 0.2, 0.7), **options), rk.analyze(table, **options))


def test_the_command_reads_a_folder(tmp_path):
    table = customers()
    (tmp_path / "parts").mkdir()
    for start in range(0, len(table), 1000):
        table[start : start + 1000].to_parquet(tmp_path / "parts" / f"{start}.parquet")
    result = CliRunner().invoke(app, ["report", str(tmp_path / "parts"), "-t", "churn"])
    assert result.stdout.strip() == rk.analyze(table, "churn").summary()


def test_a_cluster_that_loses_a_worker(monkeypatch):
    monkeypatch.setattr(rows, "MAX_SAMPLE", 2000)
    table, lost = customers(), []
    expected = rk.analyze(table, "churn")
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    settings |= {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as client:

        def lose_a_worker(step, share):
            if step.startswith("Choosing") and not lost:
                address = min(client.has_what())
                lost.append(client.run(os.getpid, workers=[address])[address])
                os.kill(lost[0], 9)

        with watch_progress(lose_a_worker):
            found = rk.analyze(in_parts(table, 0.3, 0.6), "churn")
    assert lost
    assert_same(found, expected)
