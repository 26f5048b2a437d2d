"""``rulekit recommend``."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rulekit.cli.console import running, say
from rulekit.cli.options import Output
from rulekit.cli.reading import Source, reads_file
from rulekit.core.errors import RulekitError
from rulekit.core.files import check_output

_MOST_SHOWN = 30


@reads_file
def recommend(
    rules: Annotated[Path, Argument(metavar="RULES", help="Saved rules about baskets (.json).")],
    source: Source,
    output: Output = None,
    n: Annotated[int, Option("--n", "-n", help="The most items for each cart.")] = 5,
    by: Annotated[
        str | None, Option(help="Rank by this measure or column of the rules, not by likelihood.")
    ] = None,
) -> None:
    """Find the best few items to add to each cart in FILE, each with the rule that offers it."""
    from rulekit.baskets.parts import in_line_order
    from rulekit.export.spreadsheets import WRITERS, write_csv, write_table
    from rulekit.models.loading import load
    from rulekit.report.terminal import print_table
    from rulekit.rules.ruleset import RuleSet

    with running():
        if output:
            check_output(output, rules, *source.paths, suffixes=WRITERS)
        saved = load(rules)
        if not isinstance(saved, RuleSet):
            raise RulekitError("This is a model of a table, not rules about baskets. Use apply.")
        carts = replace(source, baskets=True, carts=True).read()
        parts = in_line_order(carts) if source.is_many else None
        table = saved.recommend(parts or carts, n, by=by)
        keys = [part.keys for part in (parts.gather() if parts else [carts])]
        if keys[0] is not None:  # the file's own names serve its owner better than positions
            named = keys[0].append(keys[1:])[table["basket"]]
            table["basket"] = (
                [", ".join(map(str, key)) for key in named] if named.nlevels > 1 else named
            )
        if output:
            write_table(table, output, rules, *source.paths)
    if output:
        say(f"Wrote {len(table):,} recommendations to {output}.")
    elif not sys.stdout.isatty():
        write_csv(table, sys.stdout.buffer)
    else:
        print_table(table[:_MOST_SHOWN])
        if len(table) > _MOST_SHOWN:
            print(f"\nThe first {_MOST_SHOWN} of {len(table):,}. -o FILE.csv writes them all.")
