"""What every subcommand shows on standard error: progress, notices and errors."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import typer

from rulekit.core.errors import RulekitError
from rulekit.core.markup import printable
from rulekit.core.notices import collect_notices, watch_progress

_COMPILING = (
    "Compiling rulekit's kernels for this machine. This happens once; later runs are quick."
)


@contextmanager
def running() -> Iterator[list[str]]:
    """Run a command's work. Yield the notices, which are printed if it ends well.

    A :class:`RulekitError` prints its message alone, and exits with status 2.
    """
    try:
        with collect_notices() as notices, _compile_note(), _progress_bar():
            yield notices
    except RulekitError as error:
        say(f"Error: {error}")
        raise typer.Exit(2) from None
    for notice in notices:
        say(f"Note: {notice}")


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
