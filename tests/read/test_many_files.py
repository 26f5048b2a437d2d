"""A folder of files gives a Dask frame with the values and roles of the one joined file."""

import socket
from dataclasses import asdict

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import typer
from distributed import LocalCluster
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

import rulekit as rk
from rulekit import cli
from rulekit.baskets.options import BasketOptions
from rulekit.cli.options import Categorical, Ignore
from rulekit.cli.reading import Source, reads_file
from rulekit.discretize.targets import find_target
from rulekit.read.grids import ReadOptions
from rulekit.read.many_files import read_many_lines
from rulekit.table.roles import assign_roles
from rulekit.text.meanings import Style

HEADER = "n;fee;day;zip;kind;paid\n"
# The first part alone would get other types: whole numbers, ambiguous fees and dates, no codes.
PARTS = {
    "part-2.csv": "1;1,234;01/02/2024;123;a;true\n2;2,000;03/02/2024;456;?;false\n",
    "part-3.csv": "",
    "part-10.csv": "NA;0,5;25/02/2024;007;b;\n2,5;7;;456; a;TRUE\n",
}


@pytest.fixture
def folder(write):
    write("", "parts/_SUCCESS")
    return [write(HEADER + rows, f"parts/{name}") for name, rows in PARTS.items()][0].parent


def computed(frame):
    return frame.compute().reset_index(drop=True)


@pytest.mark.parametrize("pattern", ["", "part-*.csv"])
def test_csv_files_read_like_one(pattern, folder, write):
    frame = Source(str(folder / pattern)).read()
    assert_frame_equal(computed(frame), rk.read_table(write(HEADER + "".join(PARTS.values()))))
    assert all(part.compute().dtypes.equals(frame.dtypes) for part in frame.partitions)


def test_parquet_files_get_one_schema_and_their_folders_give_a_column(tmp_path):
    for year, n, fee in [(2023, [1, 2], ["$5", " "]), (2024, [0.5], ["$1,200"])]:
        (tmp_path / f"year={year}").mkdir()
        pd.DataFrame({"n": n, "fee": fee}).to_parquet(tmp_path / f"year={year}" / "0.parquet")
    expected = pd.DataFrame({"n": [1, 2, 0.5], "fee": [5, None, 1200], "year": [2023, 2023, 2024]})
    assert_frame_equal(computed(Source(str(tmp_path)).read()), expected, check_dtype=False)


def test_long_tables_keep_their_text(folder):
    named = BasketOptions(basket="ZIP", item="kind")
    lines = read_many_lines(Source(str(folder)).paths, ReadOptions(), named, Style())
    assert computed(lines).fillna("").to_numpy().tolist() == [
        ["123", "a"], ["456", ""], ["007", "b"], ["456", "a"]
    ]  # fmt: skip


def test_a_file_with_brackets_in_its_name_is_a_file(write):
    assert Source(str(write("a\n1\n", "sales [1].csv"))).read()["a"].tolist() == [1]


def test_files_that_do_not_make_one_table_are_refused(folder, write, monkeypatch):
    with pytest.raises(rk.RulekitError, match="no CSV or Parquet files"):
        Source(str(folder / "*.parquet")).read()
    with pytest.raises(rk.RulekitError, match="--basket and --item"):
        Source(str(folder), baskets=True).read()
    write("n;other\n1;2\n", "parts/odd.csv")
    with pytest.raises(rk.RulekitError, match="Only some of the files"):
        Source(str(folder)).read()
    write("", "parts/odd.parquet")
    with pytest.raises(rk.RulekitError, match="mix Parquet"):
        Source(str(folder)).read()
    monkeypatch.setattr("rulekit.read.many_files.find_spec", lambda name: None)
    with pytest.raises(rk.RulekitError, match="dask extra"):
        Source(str(folder)).read()


def test_roles_from_a_sample_equal_those_in_memory(monkeypatch):
    monkeypatch.setattr("rulekit.table.tallies._SAMPLE_CELLS", 1)
    n, rng = 12_000, np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "line": range(n),
            "user_id": rng.permutation(n),
            "name": [f"person {i}" for i in range(n)],
            "shop": [f"shop {i}" for i in rng.integers(5_000, size=n)],
            "reply": ["Yes"] * (n - 3) + [" YES", "no", "?"],
            "nearly_flag": [0, 1] * (n // 2 - 1) + [0, 5],
            "nearly_empty": [np.nan] * (n - 1) + [3],
            "fee": [f"${x:,.2f}" for x in rng.random(n - 1) * 5000] + ["unknown"],
            "site": "a",
        }
    )
    parts = dd.from_pandas(frame, npartitions=5)
    here, there = assign_roles(frame), assign_roles(parts)
    assert here.left_out == there.left_out and len(here.columns) == 5
    assert list(map(asdict, here.columns)) == list(map(asdict, there.columns))
    column = find_target(frame, "reply").column
    assert asdict(find_target(parts, "REPLY").column) == asdict(column)


def invoke(*arguments):
    """Run a command that only reads; return what it read."""
    app, read = typer.Typer(), []

    @app.command()
    @reads_file
    def command(source: Source, categorical: Categorical = None, ignore: Ignore = None):
        data = source.read()
        read.append(computed(data) if isinstance(data, dd.DataFrame) else data)

    CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return read[0]


def test_the_options_reach_the_reader(write):
    path = write("a:b\nfee:day:zip:odd\n1,234:01/02/2024:1.50:1,000\n")
    table = invoke(
        path, "--sep", ":", "--header-row", 2, "--decimal", ",", "--monthfirst",
        "--categorical", "zip", "--ignore", "odd",
    )  # fmt: skip
    assert table.iloc[0].tolist() == [1.234, pd.Timestamp("2024-01-02"), "1.50", "1,000"]


def test_a_scheduler_that_does_not_answer_gets_one_message(folder, monkeypatch):
    monkeypatch.setattr("rulekit.cli.reading._CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:  # holds a port, and never listens on it
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        result = CliRunner().invoke(cli.app, ["bins", str(folder), "--scheduler", address])
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"No Dask scheduler answers at {address!r}" in result.stderr


def test_a_scheduler_does_the_reading(folder):
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with LocalCluster(n_workers=1, processes=False, **options) as cluster:
        table = invoke(folder, "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
    assert_frame_equal(table, computed(Source(str(folder)).read()))


def test_a_sole_folder_gives_a_column_and_parquet_files_need_the_same_columns(tmp_path):
    (tmp_path / "year=2024").mkdir()
    pd.DataFrame({"n": [1]}).to_parquet(tmp_path / "year=2024" / "0.parquet")
    assert computed(Source(str(tmp_path)).read()).to_dict("list") == {"n": [1], "year": [2024]}
    pd.DataFrame({"n": [1], "m": [2]}).to_parquet(tmp_path / "year=2024" / "1.parquet")
    with pytest.raises(rk.RulekitError, match="Only some of the files have the columns 'm'"):
        Source(str(tmp_path)).read()
