"""``rulekit tree``."""

from dataclasses import replace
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
    number_or_word,
    sql_options,
)
from rulekit.cli.reading import Source, reads_file
from rulekit.core.errors import RulekitError, listed
from rulekit.core.files import atomic_write, check_output
from rulekit.trees.settings import PRICED, TreeSettings

if TYPE_CHECKING:
    from rulekit.trees.tree import Tree

_PICTURES = (".svg", ".png", ".pdf")
_SUFFIXES = (".json", ".sql", ".txt", *_PICTURES, ".csv", ".xlsx", ".parquet")
_SHOWN = ["antecedent", "consequent", "n_antecedent", "confidence", "lift", "extra_cases"]
_SHOWN_FOR_AMOUNTS = ["antecedent", "n_antecedent", "mean", "overall_mean", "excess"]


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
    criterion: Annotated[
        str | None, Option(help="gain_ratio (the default for classes) or gain (for an amount).")
    ] = None,
    splits: Annotated[str, Option(help="binary or multiway.")] = TreeSettings.splits,
    pruning: Annotated[
        str | None, Option(help="subtree (the default), rates, pessimistic, reduced_error or none.")
    ] = None,
    confidence: Annotated[float | None, Option(help="Less prunes more; 0.25 by default.")] = None,
    min_rows: Annotated[
        int | None, Option(help="The rows that two branches must each have.")
    ] = None,
    max_depth: Annotated[int | None, Option(help="The most tests on a path.")] = None,
    max_leaves: Annotated[int | None, Option(help="Prune down to this many leaves.")] = None,
    balanced: Annotated[
        bool, Option("--balanced", help="Weigh the classes so that all have the same total.")
    ] = False,
    clash: Annotated[
        str | None, Option(help="majority (the default), delete, or the share a majority needs.")
    ] = None,
    discretizer: Annotated[
        str | None,
        Option(help="chimerge (the default for classes), local, equal_frequency or equal_width."),
    ] = None,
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
    """Grow a decision tree for the target of FILE: its classes, or the mean of an amount."""
    from rulekit.models.overfitting import diagnose
    from rulekit.report.terminal import print_table
    from rulekit.table.labelled import label_rows
    from rulekit.trees.fit import fit_rows

    with running():
        if output:
            check_output(output, *source.paths, suffixes=_SUFFIXES)
        sql = sql_options(dialect, stored, output)
        given: dict[str, Any] = {
            "criterion": criterion,
            "pruning": pruning,
            "confidence": confidence,
            "clash": number_or_word(clash),
            "class_weight": "balanced" if balanced else None,
            "min_rows": min_rows,
            "max_depth": max_depth,
            "max_leaves": max_leaves,
        }
        chosen = {name: value for name, value in given.items() if value is not None}
        chosen |= {"pruning": None} if pruning == "none" else {}
        settings = TreeSettings(splits=splits, discretizer=discretizer, **chosen)
        table = read_table(source)
        if target is None:
            raise RulekitError(
                f"Name the outcome with --target: one of {listed(table.columns, 30)}."
            )
        roles = {"ignore": ignore, "numeric": numeric, "categorical": categorical}
        outcome, columns = prepared(table, target, target_bins, source, **roles)
        if outcome.direction:
            settings = _for_amount(settings, chosen)
        diagnosis = diagnose(table, columns, outcome, settings) if overfitting else None
        fit = fit_rows(label_rows(table, outcome), columns, outcome, settings)
        fitted, names = fit.tree(), _SHOWN_FOR_AMOUNTS if outcome.direction else _SHOWN
        tables = [fitted.rules_.to_frame()[names]] if rules else []
        tables += [fit.pruning_trace()] if trace else []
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


def prepared(
    table: Any, name: str | None, bins: int | None, source: Source, **named: Any
) -> tuple[Any, Any]:
    """Return the target, if one is named, and the attributes.

    ``named`` are the columns to ignore, or to read as numeric or categorical.
    """
    from rulekit.discretize.targets import find_target
    from rulekit.table.roles import assign_roles, attribute_roles

    named = {option: names or () for option, names in named.items()}
    named["missing"] = source.missing_values
    if name is None:
        return None, assign_roles(table, **named).columns
    target = find_target(table, name, bins, None, named["numeric"], named["categorical"])
    return target, attribute_roles(table, [target.name], **named).columns


def _for_amount(settings: TreeSettings, chosen: dict[str, Any]) -> TreeSettings:
    """Refuse the options that count errors, of which an amount has none."""
    refused = [name for name in chosen if name in ("confidence", "clash", "class_weight")]
    if chosen.get("pruning") not in (None, *PRICED):
        refused.append(f"pruning {chosen['pruning']}")
    if refused:
        raise RulekitError(
            f"--{refused[0].replace('class_weight', 'balanced')} is for classes, but the target is "
            "an amount. Leave it out, or cut the target into classes with --target-bins."
        )
    return replace(settings, criterion=chosen.get("criterion", "gain"))


def _write(fitted: "Tree", path: Path, inputs: list[str], sql: dict[str, Any]) -> None:
    suffix = path.suffix.lower()
    if suffix == ".json":
        fitted.save(path)
    elif suffix == ".sql":
        from rulekit.export.sql import write_sql

        write_sql(fitted.to_sql(**sql), path, *inputs)
    elif suffix == ".txt":
        with atomic_write(path, *inputs) as scratch:
            scratch.write_text(f"{fitted.to_text()}\n", encoding="utf-8")
    elif suffix in _PICTURES:
        from rulekit.report.tree_charts import tree_figure

        with atomic_write(path, *inputs) as scratch:
            tree_figure(fitted).savefig(scratch, format=suffix[1:], dpi=130)
    else:
        fitted.rules_.write(path, *inputs)
