"""``rulekit report``: the whole analysis, from a file to a report."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from rulekit.cli import options
from rulekit.cli.console import running, say
from rulekit.cli.reading import Source
from rulekit.core.errors import RulekitError, listed
from rulekit.core.files import atomic_write, suffix_of


def report(
    source: Source,
    target: options.Target = None,
    output: Annotated[
        list[Path] | None,
        Option("--output", "-o", help="Write the report: .html, .md or .txt. Repeatable."),
    ] = None,
    rules: Annotated[
        Path | None,
        Option(help="Write all rules: .json (for apply), .sql, .txt, .csv, .xlsx or .parquet."),
    ] = None,
    shortlist: Annotated[Path | None, Option(help="Write the shortlist, likewise.")] = None,
    positive: Annotated[
        str | None, Option(help="The class or item of interest; for an amount, high or low.")
    ] = None,
    budget: Annotated[
        float | None, Option(help="The most rows to act on: a share under 1, or a number.")
    ] = None,
    benefit: Annotated[
        str | None, Option(help="What a case is worth: a number or a column.")
    ] = None,
    cost: Annotated[str | None, Option(help="What acting on a row costs, likewise.")] = None,
    own: Annotated[
        Path | None, Option(help="Your own rules, one a line, to test beside the found ones.")
    ] = None,
    group: Annotated[
        list[str] | None, Option(help="Rows with the same value here belong together. Repeatable.")
    ] = None,
    no_group: Annotated[
        bool, Option("--no-group", help="Every row is independent; look for no grouping.")
    ] = False,
    time: Annotated[str | None, Option(help="Hold out the latest rows by this column.")] = None,
    counts: Annotated[str | None, Option(help="A column: how many rows each stands for.")] = None,
    weights: Annotated[str | None, Option(help="A column: how much each row matters.")] = None,
    unit: Annotated[
        str | None, Option(help="What the report calls the rows: customers, say.")
    ] = None,
    holdout: Annotated[float | None, Option(help="The share of rows kept for testing.")] = None,
    seed: Annotated[int, Option(help="Picks the held-out rows.")] = 0,
    min_support: Annotated[float | None, Option(help="A share of all rows, such as 0.01.")] = None,
    min_confidence: Annotated[float | None, Option(help="From 0 to 1.")] = None,
    max_length: Annotated[int | None, Option(help="The most conditions in a rule.")] = None,
    discretizer: Annotated[
        str | None, Option(help="Cut numbers by chimerge, equal_frequency or equal_width.")
    ] = None,
    target_bins: options.TargetBins = None,
    ignore: options.Ignore = None,
    numeric: options.Numeric = None,
    categorical: options.Categorical = None,
    dialect: options.Dialect = None,
    stored: options.Stored = None,
) -> None:
    """Find the rules worth acting on, test them, and report."""
    from rulekit.analysis.analyze import analyze
    from rulekit.report.writing import check_report_path
    from rulekit.rules.ruleset import SUFFIXES

    given = options.passed_on(locals(), analyze)
    given |= {"benefit": options.number_or_word(benefit), "cost": options.number_or_word(cost)}
    given |= {"rules": own, "group": False if no_group else group or None}
    with running() as notices:
        for path in output or ():
            check_report_path(path, own, *source.paths)
        for path in filter(None, (rules, shortlist)):
            suffix_of(path, SUFFIXES)
        if rules is not None and shortlist is not None and rules.resolve() == shortlist.resolve():
            raise RulekitError("--rules and --shortlist name the same file. Give each its own.")
        if group and no_group:
            raise RulekitError("Give --group or --no-group, not both.")
        sql = options.sql_options(dialect, stored, rules, shortlist)
        source = source.recognised() if target is None else source
        if source.basket and source.item:
            named = [*(source.basket_column or ()), *(group or ()), *filter(None, [time])]
            source = replace(source, basket_column=named)
        data = source.read()
        if target is None and not source.holds_baskets:
            raise RulekitError(
                f"Name the outcome with --target: one of {listed(data.columns, 30)}. "
                "If the file holds baskets, say --baskets."
            )
        analysis = analyze(data, **given)
        # These take their places only once the reports are written too.
        with ExitStack() as stack:
            for chosen, file in ((analysis.rules, rules), (analysis.shortlist, shortlist)):
                if file is not None:
                    scratch = stack.enter_context(atomic_write(file, own, *source.paths))
                    chosen.write(scratch, **(sql if options.is_sql(file) else {}))
            if output:
                analysis.write(*output)
        if not output:  # the summary lists these itself
            notices[:] = [notice for notice in notices if notice not in analysis.notices]
    print(repr(analysis) if output else analysis.summary())
    for written in filter(None, [*(output or ()), rules, shortlist]):
        say(f"Wrote {written}")
