"""``rulekit recommend``."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rulekit.cli.console import give_rows, running, say
from rulekit.cli.options import Output
from rulekit.cli.reading import Source
from rulekit.core.errors import RulekitError
from rulekit.core.files import check_output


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
    from rulekit.export.spreadsheets import WRITERS, write_table
    from rulekit.models.loading import load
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
    else:
        give_rows(table)
