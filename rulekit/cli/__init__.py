"""The ``rulekit`` command. Each subcommand imports what it needs when it runs."""

import typer

from rulekit.cli import apply, bins, recommend, report, rules, tree
from rulekit.cli.console import guarded_process
from rulekit.cli.options import Subcommand
from rulekit.cli.reading import FOR_ANALYSIS, FOR_BASKETS, reads_file

_FOR_REPORT = "--value, --price and --hierarchy are for 'report'. Leave them out."
_FOR_TABLES = "This command takes a table. For baskets, use 'report' or 'rules'."

app = typer.Typer(
    help="Find the few rules in a table or a basket file that are worth acting on.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    reads_file(report.report),
    reads_file(rules.rules, FOR_ANALYSIS, _FOR_REPORT),
    reads_file(tree.tree, FOR_BASKETS, _FOR_TABLES),
    reads_file(bins.bins, FOR_BASKETS, _FOR_TABLES),
    reads_file(apply.apply, FOR_ANALYSIS, _FOR_REPORT),
    reads_file(recommend.recommend, FOR_ANALYSIS, _FOR_REPORT),
):
    app.command(cls=Subcommand)(command)


def main() -> None:
    with guarded_process():
        # FILE may be a pattern, which Typer would expand into many arguments on Windows.
        app(prog_name="rulekit", windows_expand_args=False)
