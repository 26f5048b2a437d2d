"""``rulekit tree``."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from rulekit.cli.console import running, say
from rulekit.cli.options import (
    Categorical,
    Dialect,
    Ignore,
    Numeric,
    Stored,
    Target,
    TargetBins,
    sql_options,
)
from rulekit.cli.reading import Source, reads_file
from rulekit.core.errors import RulekitError, listed
from rulekit.core.files import atomic_write, check_output
from rulekit.trees.settings import TreeSettings

if TYPE_CHECKING:
    from rulekit.trees.tree import Tree

_PICTURES = (".svg", ".png", ".pdf")
_SUFFIXES = (".json", ".sql", ".txt", *_PICTURES, ".csv", ".xlsx", ".parquet")
_SHOWN = ["antecedent", "consequent", "n_antecedent", "confidence", "lift", "extra_cases"]


@reads_file
def tree(
    source: Source,
    target: Target = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="Write the tree (.json, .sql, .txt, .svg, .png, .pdf) "
            "or its rules (.csv, .xlsx, .parquet).",
        ),
    ] = None,
    criterion: Annotated[str, Option(help="gain_ratio or gain.")] = TreeSettings.criterion,
    splits: Annotated[str, Option(help="binary or multiway.")] = TreeSettings.splits,
    pruning: Annotated[
        str, Option(help="subtree, pessimistic, reduced_error or none.")
    ] = "subtree",
    confidence: Annotated[float, Option(help="Less prunes more.")] = TreeSettings.confidence,
    min_rows: Annotated[
        int | None, Option(help="The rows that two branches must each have.")
    ] = None,
    max_depth: Annotated[int | None, Option(help="The most tests on a path.")] = None,
    clash: Annotated[
        str, Option(help="majority, delete, or the share a majority needs.")
    ] = "majority",
    discretizer: Annotated[
        str, Option(help="chimerge, local, equal_frequency or equal_width.")
    ] = "chimerge",
    rules: Annotated[bool, Option("--rules", help="Also print the leaves as rules.")] = False,
    trace: Annotated[bool, Option("--trace", help="Also print each pruning decision.")] = False,
    overfitting: Annotated[
        bool, Option("--overfitting", help="Also cross-validate, depth by depth.")
    ] = False,
    target_bins: TargetBins = None,
    ignore: Ignore = None,
    numeric: Numeric = None,
    categorical: Categorical = None,
    dialect: Dialect = None,
    stored: Stored = None,
) -> None:
    """Grow a decision tree for the target of FILE."""
    from rulekit.export.spreadsheets import suffix_of
    from rulekit.models.overfitting import diagnose
    from rulekit.report.terminal import print_table
    from rulekit.table.labelled import label_rows
    from rulekit.trees.fit import fit_rows

    with running():
        if output:
            check_output(output, *source.paths)
            suffix_of(output, _SUFFIXES)
        sql = sql_options(dialect, stored, output)
        pruned_by, share = None if pruning == "none" else pruning, _number_or_word(clash)
        settings = TreeSettings(
            criterion, splits, pruned_by, min_rows, max_depth, share, discretizer, confidence
        )
        table = read_table(source)
        if target is None:
            raise RulekitError(
                f"Name the outcome with --target: one of {listed(table.columns, 30)}."
            )
        frames, classes, columns = prepared(
            table, target, target_bins, ignore=ignore, numeric=numeric, categorical=categorical
        )
        fit = fit_rows(label_rows(frames, classes), columns, classes, settings)
        fitted = fit.tree()
        tables = [fitted.rules_.to_frame()[_SHOWN]] if rules else []
        tables += [fit.pruning_trace()] if trace else []
        diagnosis = diagnose(frames, columns, classes, settings) if overfitting else None
        if output:
            _write(fitted, output, source.paths, sql)
    print(fitted.headline if output else f"{fitted.headline}\n\n{fitted.to_text()}")
    for shown in tables + ([diagnosis.table] if diagnosis else []):
        print()
        print_table(shown)
    if diagnosis:
        print(f"\n{diagnosis.verdict}")
    if output:
        say(f"Wrote {output}.")


def read_table(source: Source) -> Any:
    """Read FILE for a command that has no use for baskets."""
    if source.holds_baskets:
        raise RulekitError("This command takes a table. For baskets, use 'report' or 'rules'.")
    return source.read()


def prepared(table: Any, name: str | None, bins: int | None, **named: Any) -> tuple[Any, Any, Any]:
    """Return the rows that have a class, the column of classes, and the attributes.

    ``named`` are the columns to ignore, or to read as numeric or categorical.
    """
    from rulekit.core.partitions import Partitions
    from rulekit.discretize.targets import find_target
    from rulekit.table.roles import assign_roles, attribute_roles

    named = {option: names or () for option, names in named.items()}
    if name is None:
        return table, None, assign_roles(table, **named).columns
    outcome = find_target(table, name, bins, None, named["numeric"], named["categorical"])
    if outcome.direction:
        raise RulekitError(
            f"The target {outcome.name!r} holds many different numbers. Cut it into classes with "
            "--target-bins, or name it in --categorical."
        )
    columns = attribute_roles(table, [outcome.name], **named).columns
    return Partitions.of(table).map(outcome.labelled), outcome.classes, columns


def _number_or_word(text: str) -> str | float:
    with suppress(ValueError):
        return float(text)
    return text


def _write(fitted: "Tree", path: Path, inputs: list[str], sql: dict[str, Any]) -> None:
    suffix = path.suffix.lower()
    if suffix == ".json":
        fitted.save(path)
    elif suffix == ".sql":
        from rulekit.export.sql import write_sql

        write_sql(fitted.to_sql(**sql), sql.get("dialect"), path, *inputs)
    elif suffix == ".txt":
        with atomic_write(path, *inputs) as scratch:
            scratch.write_text(f"{fitted.to_text()}\n", encoding="utf-8")
    elif suffix in _PICTURES:
        from rulekit.report.tree_charts import tree_figure

        with atomic_write(path, *inputs) as scratch:
            tree_figure(fitted).savefig(scratch, format=suffix[1:], dpi=130)
    else:
        fitted.rules_.write(path, *inputs)
