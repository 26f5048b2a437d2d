"""Upgrades, damaged caches, full disks, code pages and Ctrl-C end in an answer or in one line."""

import importlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import rulekit as rk
from rulekit.core import kernel_cache

resource = pytest.importorskip("resource", reason="These failures are staged in Unix's ways.")

ROOT = Path(rk.__file__).parents[1]
KERNEL = """
from rulekit.core.kernels import kernel
from rulekit.step import STEP

@kernel
def advance(x):
    return x + STEP
"""
TOWNS = "town,y\n" + "Łódź,yes\nBern,no\n" * 30


def python(*arguments, cwd, **options):
    env = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"}
    env |= options.pop("env", {})
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([sys.executable, *arguments], cwd=cwd, env=env, **options)


def test_a_cache_belongs_to_one_build_and_a_damaged_one_is_replaced(tmp_path):
    package = tmp_path / "rulekit"
    shutil.copytree(ROOT / "rulekit/core", package / "core", ignore=lambda *_: ["__pycache__"])
    (package / "__init__.py").touch()
    (package / "_advance.py").write_text(KERNEL)

    def answer_and_hits():
        code = "from rulekit._advance import advance as f; print(f(1), len(f.stats.cache_hits))"
        return python("-c", code, cwd=tmp_path, env={"NUMBA_CACHE_DIR": ""}).stdout.split()

    (package / "step.py").write_text("STEP = 1")
    assert answer_and_hits() == [b"2", b"0"]
    (package / "step.py").write_text("STEP = 5")
    assert answer_and_hits() == [b"6", b"0"]
    cached = list(package.glob("__pycache__/*.nb?"))
    assert len(cached) == 2
    for file in cached:
        file.write_bytes(file.read_bytes()[:40])
    assert answer_and_hits() == [b"6", b"0"]
    (package / "unrelated.py").write_text("STEP = 9")
    assert answer_and_hits() == [b"6", b"1"]


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    (tmp_path / "uncached.py").write_text(
        KERNEL.replace("from rulekit.step import STEP", "STEP = 1")
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(kernel_cache.IndexDataCacheFile, "_open_for_write", full)
    assert importlib.import_module("uncached").advance(1) == 2


def test_redirected_input_is_never_replaced(write, tmp_path):
    path = write(TOWNS)
    with path.open() as stdin:
        run = python("-m", "rulekit", "tree", "-", "-t", "y", "-o", path, cwd=tmp_path, stdin=stdin)
    assert run.returncode == 2 and b"is the input file" in run.stderr
    assert path.read_text("utf-8") == TOWNS


def test_letters_outside_the_code_page_are_spelt_out(write, tmp_path):
    line = ("-m", "rulekit", "tree", write(TOWNS), "-t", "y")
    run = python(*line, cwd=tmp_path, env={"PYTHONIOENCODING": "cp1252"})
    assert run.returncode == 0 and "\\u0141ód\\u017a" in run.stdout.decode("cp1252")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_standard_output_gets_one_line(tmp_path):
    with open("/dev/full", "w") as full:
        run = python("-m", "rulekit", "--help", cwd=tmp_path, stdout=full)
    assert run.stderr == b"Error: Cannot write the output: No space left on device.\n"


@pytest.mark.parametrize("n_rows", [3, 3000])
def test_a_full_disk_under_a_workbook_is_a_clear_error(n_rows, tmp_path):
    code = f"""
import pandas, rulekit, rulekit.export.spreadsheets as s
try:
    s.write_table(pandas.DataFrame({{"n": range({n_rows})}}), "out.xlsx")
except rulekit.RulekitError as error:
    print(error)
"""

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    run = python("-c", code, cwd=tmp_path, preexec_fn=small_files)
    assert (run.stdout, run.stderr) == (b"Cannot write 'out.xlsx': File too large.\n", b"")
    assert not list(tmp_path.iterdir())


def test_ctrl_c_inside_a_finalizer_stops_the_command_quietly(tmp_path):
    code = f"""
import signal, time
from rulekit import cli
class Freed:
    def __del__(self):
        signal.raise_signal({signal.SIGINT})
@cli.app.command()
def wait():
    Freed()
    for _ in range(1000):
        time.sleep(0.01)
cli.main()
"""
    run = python("-c", code, "wait", cwd=tmp_path)
    assert run.returncode in (1, 130) and b"Traceback" not in run.stderr


def test_a_pattern_is_not_expanded_on_windows(monkeypatch):
    from rulekit import cli

    given = {}
    monkeypatch.setattr(cli, "app", lambda **options: given.update(options))
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    cli.main()
    assert given["windows_expand_args"] is False


def test_errors_show_the_name_that_users_import():
    kinds = (rk.RulekitError, rk.TooManyResults, rk.RulekitNotice)
    assert {kind.__module__ for kind in kinds} == {"rulekit"}
