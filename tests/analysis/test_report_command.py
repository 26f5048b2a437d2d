import inspect
import os
import subprocess
import sys

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import rulekit as rk
from rulekit.cli import app
from tests.analysis.tables import customers, shop


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    customers().to_csv("churn.csv", index=False)
    return tmp_path


def run(line):
    return CliRunner().invoke(app, ["report", *line.split()])


def test_the_summary_has_every_part(folder):
    result = run("churn.csv --target churn")
    assert result.exit_code == 0
    for part in ("What to do", "Which rows to act on", "A broad rule", "Tree rules", "The data"):
        assert f"== {part}" in result.stdout
    assert "break-even" in result.stdout and "How sure" in result.stdout


def test_reports_and_rules_are_written(folder):
    result = run("churn.csv -t churn -o out/r.md -o out/r.html --shortlist s.json --rules r.csv")
    assert result.exit_code == 0
    assert sorted(os.listdir("out")) == ["r-gains.svg", "r-support-lift.svg", "r.html", "r.md"]
    assert rk.load("s.json").texts() == rk.analyze(customers(), "churn").shortlist.texts()


def test_baskets(folder):
    (folder / "shop.csv").write_text("\n".join(map(",".join, filter(None, shop()))))
    assert "IF chips THEN salsa" in run("shop.csv --baskets").stdout


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        (None, "nowhere.csv -t churn", "nowhere.csv"),
        (None, "churn.csv -t chrun", "Did you mean 'churn'?"),
        (None, "churn.csv", "--target"),
        (None, "churn.csv -t churn --min-support 5", "above 0 and at most 1"),
        (None, "churn.csv -t churn -o r.pdf", ".html, .md or .txt"),
        (None, "churn.csv -t churn --rules churn.csv", "input file"),
        (None, "churn.csv -t churn --rules r.csv --shortlist s.pdf", "s.pdf"),
        (None, "churn.csv -t churn --rules r.csv --shortlist ./r.csv", "same file"),
        ("a,churn\n1,no\n2,no\n", "churn.csv -t churn", "single class"),
        ("a,churn\n", "churn.csv -t churn", "no rows"),
        ("", "churn.csv -t churn", "empty"),
    ],
)
def test_an_error_is_one_message_with_status_2_and_no_output(folder, content, line, message):
    if content is not None:
        (folder / "churn.csv").write_text(content)
    before = (folder / "churn.csv").read_bytes()
    result = run(f"{line} -o report.md")
    assert (result.exit_code, result.stdout) == (2, "")
    (only,) = result.stderr.splitlines()
    assert message in only
    assert os.listdir() == ["churn.csv"] and (folder / "churn.csv").read_bytes() == before


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, capture_output=True, text=True, check=True, env=os.environ | environment
    )


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], ["numba", "sklearn", "matplotlib", "pandas"]),
        (["report", "churn.csv", "-t", "churn"], ["sklearn", "matplotlib", "scipy.stats", "dask"]),
    ],
)
def test_heavy_libraries_load_only_when_needed(folder, arguments, unwanted):
    code = (
        f"import sys; from rulekit.cli import app; app({arguments}, standalone_mode=False); "
        f"print([name for name in {unwanted} if name in sys.modules])"
    )
    assert python(code).stdout.splitlines()[-1] == "[]"


def test_the_report_is_the_same_for_any_thread_count_and_hash_seed(folder):
    code = "from rulekit.cli import app; app(['report', 'churn.csv', '-t', 'churn'])"
    one, other = (python(code, RULEKIT_THREADS=n, PYTHONHASHSEED=n).stdout for n in "13")
    assert one == other and "What to do" in one


def test_a_first_run_finds_its_slowest_kernels_compiled_by_other_processes(folder):
    code = (
        "import rulekit as rk; rk.analyze(rk.read_table('churn.csv'), 'churn')\n"
        "from rulekit.analysis.rehearsals import beam_search, search\n"
        "for k in (beam_search, search): print(len(k.stats.cache_hits), len(k.stats.cache_misses))"
    )
    run = python(code, NUMBA_CACHE_DIR=str(folder / "cache"), RULEKIT_THREADS="2")
    assert run.stdout.splitlines() == ["1 0", "1 0"]


def test_compiling_is_explained_once(folder):
    code = (
        "import numba; from rulekit.cli.console import running\n"
        "with running(): numba.njit(lambda: 1)(), numba.njit(lambda: 2)()"
    )
    assert python(code).stderr.count("Compiling") == 1


def test_each_argument_of_analyze_is_an_option():
    options = {name for p in get_command(app).commands["report"].params for name in p.opts}
    arguments = set(inspect.signature(rk.analyze).parameters) - {"data"}
    assert {"--" + name.replace("_", "-") for name in arguments} <= options
