"""``rulekit bins``."""

from typing import Annotated, Any

from typer import Option

from rulekit.cli.console import running, say
from rulekit.cli.options import Categorical, Ignore, Numeric, Output, Target, TargetBins, passed_on
from rulekit.cli.reading import Source
from rulekit.cli.tree import prepared
from rulekit.core.errors import RulekitError, check_choice, find_name
from rulekit.core.files import check_output


def bins(
    source: Source,
    target: Target = None,
    output: Output = None,
    column: Annotated[list[str] | None, Option(help="Cut only this column. Repeatable.")] = None,
    method: Annotated[
        str | None,
        Option(help="chimerge (the default with a target), equal_frequency or equal_width."),
    ] = None,
    intervals: Annotated[int | None, Option(help="How many equal intervals; 5 by default.")] = None,
    alpha: Annotated[float | None, Option(help="ChiMerge's significance; 0.01 by default.")] = None,
    min_intervals: Annotated[int | None, Option(help="The fewest that ChiMerge leaves.")] = None,
    max_intervals: Annotated[int | None, Option(help="The most that ChiMerge leaves.")] = None,
    guard: Annotated[
        bool | None,
        Option("--guard/--no-guard", help="Keep ChiMerge from cutting noise (the default)."),
    ] = None,
    trace: Annotated[
        bool, Option("--trace", help="Also print ChiMerge's table and merges.")
    ] = False,
    target_bins: TargetBins = None,
    ignore: Ignore = None,
    numeric: Numeric = None,
    categorical: Categorical = None,
) -> None:
    """Cut the numeric columns of FILE into intervals, and count the rows in each."""
    from rulekit.discretize.binning import bin_numeric
    from rulekit.discretize.listing import Trace, interval_table
    from rulekit.export.spreadsheets import write_table
    from rulekit.report.terminal import print_table
    from rulekit.table.columns import NumericColumn
    from rulekit.table.labelled import label_rows

    given = dict(locals())
    with running():
        if output:
            check_output(output, *source.paths)
        chosen = _method(method, target is not None, intervals, given, trace)
        table = source.read()
        outcome, found = prepared(table, source, given)
        if outcome and outcome.direction:
            raise RulekitError(
                f"Intervals are counted by class, but {outcome.name!r} is an amount. Cut it into "
                "classes with --target-bins, or name it in --categorical."
            )
        known = {c.name: c for c in found if isinstance(c, NumericColumn)}
        columns = [known[find_name(name, known, "numeric column")] for name in column or known]
        data, labels = label_rows(table, outcome), outcome.classes.categories if outcome else ()
        binned = bin_numeric(data, columns, None, chosen)
        listing = interval_table(binned, labels, data.scale)
        if output:
            write_table(listing, output, *source.paths)
    for one in binned if trace else ():
        steps = Trace(one, labels, data.scale)
        print(steps.headline)
        for title, shown in steps.tables().items():
            print(f"\n{title}")
            print_table(shown.astype({"value": str}).astype(object).where(shown.notna(), ""))
        print()
    if output:
        say(f"Wrote {len(listing):,} intervals to {output}.")
    elif binned:
        print_table(listing.drop(columns=["column", "code"]))
    else:
        print("The table has no numeric columns to cut.")


def _method(
    name: str | None, has_target: bool, intervals: int | None, options: dict[str, Any], trace: bool
) -> Any:
    from rulekit.discretize.methods import METHODS

    given = passed_on(options, METHODS["chimerge"])
    merges = intervals is None and (has_target or given or trace)
    name = check_choice("--method", name or ("chimerge" if merges else "equal_frequency"), METHODS)
    if name != "chimerge":
        if given or trace:
            option = next(iter(given), "trace").replace("_", "-")
            raise RulekitError(f"--{option} is for ChiMerge. Equal intervals take --intervals.")
        return METHODS[name](**({} if intervals is None else {"n_intervals": intervals}))
    if intervals is not None:
        raise RulekitError("ChiMerge takes --min-intervals and --max-intervals, not --intervals.")
    if not has_target:
        raise RulekitError("ChiMerge needs the outcome. Name it with --target.")
    return METHODS[name](**given)
