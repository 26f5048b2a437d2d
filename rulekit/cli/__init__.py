"""The ``rulekit`` command. Each subcommand imports what it needs when it runs."""

import typer

from rulekit.cli import apply, bins, recommend, report, rules, tree
from rulekit.cli.console import guarded_process
from rulekit.cli.options import Subcommand

app = typer.Typer(
    help="Find the few rules in a table or a basket file that are worth acting on.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (report.report, rules.rules, tree.tree, bins.bins, apply.apply, recommend.recommend):
    app.command(cls=Subcommand)(command)


def main() -> None:
    with guarded_process():
        # FILE may be a pattern, which Typer would expand into many arguments on Windows.
        app(prog_name="rulekit", windows_expand_args=False)
