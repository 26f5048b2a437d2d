"""What every subcommand shows on standard error: progress, notices and errors."""

import io
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any, NoReturn

import typer

from rulekit.core.errors import RulekitError
from rulekit.core.markup import printable
from rulekit.core.notices import collect_notices, watch_progress

_MOST_SHOWN = 30
_COMPILING = (
    "Compiling rulekit's kernels for this machine. This happens once; later runs are quick."
)


@contextmanager
def guarded_process() -> Iterator[None]:
    """End in one line, not a traceback, when the machine fails a command or Ctrl-C stops it."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Windows redirects in a code page
    signal.signal(signal.SIGINT, _interrupt)
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except MemoryError:
        say("Error: The memory ran out. Use fewer rows, columns or rules.")
        sys.exit(2)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would flush again as it exits
        if not isinstance(error, BrokenPipeError):  # as under "| head"
            say(f"Error: Cannot write the output: {error.strerror or error}.")
        sys.exit(2)


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Stop, but not in LLVM's callbacks, a finalizer or an import, which garble exceptions."""
    for caller, _ in traceback.walk_stack(frame):
        module, function = caller.f_globals.get("__name__", ""), caller.f_code.co_name
        if (
            module.startswith(("llvmlite.binding", "weakref", "importlib._"))
            or function == "__del__"
        ):
            retry = threading.Timer(0.02, signal.raise_signal, [number])
            retry.daemon = True
            retry.start()
            return
    raise KeyboardInterrupt


@contextmanager
def running() -> Iterator[list[str]]:
    """Run a command's work. Yield the notices, which are printed if it ends well.

    A :class:`RulekitError` prints its message alone, and exits with status 2.
    """
    try:
        with collect_notices() as notices, _compile_note(), _progress_bar():
            yield notices
    except RulekitError as error:
        fail(str(error))
    for notice in notices:
        say(f"Note: {notice}")


def show_rows(table: Any) -> None:
    """Print the first rows of a table for a person."""
    from rulekit.report.terminal import print_table

    shown = table.iloc[:_MOST_SHOWN]
    print_table(shown.astype(object).where(shown.notna(), ""))
    if len(shown) < len(table):
        print(f"\nThe first {len(shown)} of {len(table):,}. -o FILE.csv writes them all.")


def give_rows(table: Any) -> None:
    """Show a table on a terminal, and write all of it as CSV to a pipe."""
    from rulekit.export.spreadsheets import write_csv

    if sys.stdout.isatty():
        show_rows(table)
    else:
        write_csv(table, sys.stdout.buffer)


def fail(message: str) -> NoReturn:
    """End the command with an error."""
    say(f"Error: {message}")
    raise typer.Exit(2)


def say(message: str) -> None:
    """Print a line that is not part of the result."""
    print(printable(message), file=sys.stderr)


@contextmanager
def _compile_note() -> Iterator[None]:
    from numba.core import event

    class Note(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                say(_COMPILING)

        def on_end(self, _: Any) -> None:
            """The line needs no ending."""

    with event.install_listener("numba:compile", Note()):
        yield


@contextmanager
def _progress_bar() -> Iterator[None]:
    with ExitStack() as stack:
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

            columns = (
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                TimeElapsedColumn(),
            )
            bar = Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            task = stack.enter_context(bar).add_task("Reading", total=None)

            def show(step: str, share: float | None) -> None:
                bar.tasks[task].total = None if share is None else 1
                bar.update(task, description=printable(step), completed=share or 0)

            stack.enter_context(watch_progress(show))
        yield
