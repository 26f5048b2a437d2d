"""``rulekit tree``."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from rulekit.cli import options
from rulekit.cli.console import running, say
from rulekit.cli.reading import Source
from rulekit.core.errors import RulekitError, listed
from rulekit.core.files import atomic_write, check_output
from rulekit.trees.settings import PRICED, TreeSettings

_PICTURES = (".svg", ".png", ".pdf")
_SUFFIXES = (".json", ".sql", ".txt", *_PICTURES, ".csv", ".xlsx", ".parquet")
_SHOWN = ["antecedent", "consequent", "n_antecedent", "confidence", "lift", "extra_cases"]
_SHOWN_FOR_AMOUNTS = ["antecedent", "n_antecedent", "mean", "overall_mean", "excess"]


def tree(
    source: Source,
    target: options.Target = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help=f"Write the tree, or its rules: {', '.join(_SUFFIXES)}."),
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
    target_bins: options.TargetBins = None,
    ignore: options.Ignore = None,
    numeric: options.Numeric = None,
    categorical: options.Categorical = None,
    dialect: options.Dialect = None,
    stored: options.Stored = None,
) -> None:
    """Grow a decision tree for the target of FILE: its classes, or the mean of an amount."""
    from rulekit.models.overfitting import diagnose
    from rulekit.report.terminal import print_table
    from rulekit.table.labelled import label_rows
    from rulekit.trees.fit import fit_rows

    given = dict(locals())
    with running():
        if output:
            check_output(output, *source.paths, suffixes=_SUFFIXES)
        sql = options.sql_options(dialect, stored, output)
        chosen = options.passed_on(given, TreeSettings)
        chosen |= {"clash": options.number_or_word(clash)} if clash else {}
        chosen |= {"class_weight": "balanced"} if balanced else {}
        chosen |= {"pruning": None} if pruning == "none" else {}
        settings, table = TreeSettings(**chosen), source.read()
        if target is None:
            raise RulekitError(
                f"Name the outcome with --target: one of {listed(table.columns, 30)}."
            )
        outcome, columns = prepared(table, source, given)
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


def prepared(table: Any, source: Source, given: dict[str, Any]) -> tuple[Any, Any]:
    """Return the target, if one is named, and the attributes, by a command's ``given`` options."""
    from rulekit.discretize.targets import find_target
    from rulekit.table.roles import attribute_roles

    named = {option: given[option] or () for option in ("ignore", "numeric", "categorical")}
    target, others = None, []
    if (name := given["target"]) is not None:
        bins = given["target_bins"]
        target = find_target(table, name, bins, None, named["numeric"], named["categorical"])
        others = [target.name]
    return target, attribute_roles(table, others, missing=source.missing_values, **named).columns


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


def _write(fitted: Any, path: Path, inputs: list[str], sql: dict[str, Any]) -> None:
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
