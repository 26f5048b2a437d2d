"""``rulekit rules``."""

from typing import Annotated, Any

from typer import Option

from rulekit.cli.console import running, say
from rulekit.cli.options import (
    Categorical,
    Dialect,
    Ignore,
    Numeric,
    Output,
    Stored,
    passed_on,
    sql_options,
)
from rulekit.cli.reading import Source
from rulekit.core.errors import RulekitError, check_whole, find_name
from rulekit.core.files import check_output
from rulekit.core.limits import MAX_RESULTS
from rulekit.core.notices import counted

_TOP_BY_DEFAULT = 20
_Names = list[str] | None


def rules(
    source: Source,
    output: Output = None,
    min_support: Annotated[float | None, Option(help="The least share of rows, up to 1.")] = None,
    min_count: Annotated[int | None, Option(help="The least number of rows.")] = None,
    min_confidence: Annotated[float | None, Option(help="The least confidence, up to 1.")] = None,
    min_lift: Annotated[float | None, Option(help="The least lift.")] = None,
    top_k: Annotated[int | None, Option(help="Find only the best so many rules.")] = None,
    by: Annotated[str, Option(help="Rank by leverage, lift or confidence.")] = "leverage",
    consequent: Annotated[
        _Names,
        Option(
            "--consequent",
            "--target",
            "-t",
            help="An item, column or 'column = value' for THEN. Repeatable.",
        ),
    ] = None,
    antecedent: Annotated[_Names, Option(help="Draw IF only from these. Repeatable.")] = None,
    antecedent_has: Annotated[_Names, Option(help="IF must hold this. Repeatable.")] = None,
    antecedent_lacks: Annotated[_Names, Option(help="IF must not hold this. Repeatable.")] = None,
    consequent_has: Annotated[_Names, Option(help="THEN must hold this. Repeatable.")] = None,
    consequent_lacks: Annotated[_Names, Option(help="THEN must not hold this. Repeatable.")] = None,
    min_length: Annotated[int, Option(help="The fewest items in IF.")] = 1,
    max_length: Annotated[int | None, Option(help="The most items in IF.")] = None,
    min_consequent: Annotated[int, Option(help="The fewest items in THEN.")] = 1,
    max_consequent: Annotated[int, Option(help="The most items in THEN.")] = 1,
    productive: Annotated[
        bool, Option("--productive", help="Only rules that beat all their simpler versions.")
    ] = False,
    kind: Annotated[str, Option(help="Rules from all, closed or maximal itemsets.")] = "all",
    ranges: Annotated[
        bool, Option("--ranges", help="Also join neighbouring intervals, as in age >= 45.")
    ] = False,
    direction: Annotated[
        str | None, Option(help="Find where the mean of the THEN column is high, or low.")
    ] = None,
    weights: Annotated[
        str | None, Option(help="A column of how much each row matters. It adds no evidence.")
    ] = None,
    counts: Annotated[
        str | None, Option(help="A column of how many real rows each row stands for.")
    ] = None,
    ignore: Ignore = None,
    numeric: Numeric = None,
    categorical: Categorical = None,
    dialect: Dialect = None,
    stored: Stored = None,
    show: Annotated[int, Option(help="How many rules to print.")] = _TOP_BY_DEFAULT,
    max_results: Annotated[int, Option(help="Refuse to find more than this.")] = MAX_RESULTS,
) -> None:
    """Mine association rules from FILE, best first.

    With no threshold and no --top-k, find the best 20 productive rules.
    """
    from rulekit.mining.association import association_rules
    from rulekit.report.terminal import print_table
    from rulekit.rules.base import main_columns, size_text
    from rulekit.rules.ruleset import SUFFIXES

    given = passed_on(locals(), association_rules)
    with running():
        if output:
            check_output(output, *source.paths, suffixes=SUFFIXES)
        sql = sql_options(dialect, stored, output)
        show = check_whole("--show", show)
        if min_support is None and min_count is None and top_k is None:
            given |= {"top_k": max(show, _TOP_BY_DEFAULT), "productive": True}
        elif top_k is None:
            del given["by"]  # it then only orders what is shown
        if not (weights or counts or direction or ranges):
            source = source.recognised()
        layout = "table" if source.basket_layout == "table" or categorical else None
        data = _read(source, ignore or [], categorical or [], weights or counts)
        found = association_rules(data, layout=layout, **given)
        by = "excess" if direction else by
        order = found.order(by)
        if output:
            found[order].write(output, *source.paths, **sql)
    if output:
        say(f"Wrote {len(found):,} rules to {output}. {found.reason or ''}".strip())
    elif not len(found):
        print(found.reason)
    else:
        shown = min(show, len(found))
        some = f"{shown:,} of {counted(len(found), 'rule')}"
        some = counted(shown, "rule") if "top_k" in given else some
        print(f"The best {some} by {by}, on {size_text(found)}\n")
        print_table(main_columns(found[order[:show]]))


def _read(source: Source, ignore: list[str], categorical: list[str], weights: str | None) -> Any:
    if source.holds_baskets:
        if ignore or categorical or weights:
            raise RulekitError(
                "--ignore, --categorical, --weights and --counts are for tables. "
                "To leave an item out, use --antecedent-lacks and --consequent-lacks."
            )
        return source.read()
    table = source.read()
    words, ignored = (
        [find_name(n, table.columns, "column") for n in names] for names in (categorical, ignore)
    )
    return table.astype(dict.fromkeys(words, "category")).drop(columns=ignored)
