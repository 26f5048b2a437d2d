"""``rulekit apply``."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from rulekit.cli.console import running, say
from rulekit.cli.options import Output
from rulekit.cli.reading import Source, reads_file
from rulekit.core.errors import RulekitError, check_whole, find_name
from rulekit.core.files import check_output

_MOST_SHOWN = 30


@reads_file
def apply(
    rules: Annotated[Path, Argument(metavar="RULES", help="Saved rules or a saved tree (.json).")],
    source: Source,
    output: Output = None,
    recount: Annotated[
        bool, Option("--recount", help="Count the rules on FILE, and show which have weakened.")
    ] = False,
    top: Annotated[int | None, Option(help="Use only the first so many saved rules.")] = None,
) -> None:
    """Mark each row of FILE with the rules that match it and a prediction."""
    from rulekit.export.spreadsheets import WRITERS, suffix_of, write_csv, write_table
    from rulekit.rules.marking import mark_rows

    with running():
        if output:
            check_output(output, rules, *source.paths)
            suffix_of(output, WRITERS)
        model = _load(rules, top)
        rule_set = getattr(model, "rules_", model)
        data, own = _read(rule_set, source, recount, output)
        if recount:
            table = rule_set.recheck(data).reset_index()
        else:
            table = mark_rows(model, data)
            for name, column in own.items():
                table[name] = column
        if output:
            write_table(table, output, rules, *source.paths)
    if recount:
        _show_recount(table)
    elif not output and sys.stdout.isatty():
        _show(table)
    elif not output:
        write_csv(table, sys.stdout.buffer)
    if output:
        say(f"Wrote {len(table):,} rows to {output}.")


def _load(path: Path, top: int | None) -> Any:
    from rulekit.models.loading import load
    from rulekit.rules.ruleset import RuleSet

    model = load(path)
    if top is None:
        return model
    if not isinstance(model, RuleSet):
        raise RulekitError("A tree needs all its rules. Leave --top out.")
    return model[: check_whole("--top", top)]


def _read(rules: Any, source: Source, recount: bool, output: Path | None) -> tuple[Any, Any]:
    """Return the rows for the rules, and their own columns as the file has them.

    The rules read text by the notation that they were fitted with, unless an option names another.
    """
    from rulekit.read.opening import as_path, file_format
    from rulekit.read.tables import read_columns, typed_frame, written_frame
    from rulekit.table.vocabulary import Items
    from rulekit.text.meanings import Style

    if isinstance(rules.vocabulary, Items):
        return replace(source, baskets=True, carts=True).read(), {}
    if source.holds_baskets:
        raise RulekitError("These rules are about a table. Leave out --baskets, --basket, --item.")
    ids = {*rules.antecedents.ids.tolist(), *(rules.consequents.ids.tolist() if recount else ())}
    used = [rules.vocabulary.entries[i].column for i in ids]
    used = [getattr(column.name, "dates", column) for column in used]  # of weekday(sold), sold
    options = {False: source.decimal, True: source.dayfirst}
    restyled = {c.name for c in used if hasattr(c, "dates") and options[c.dates] is not None}
    as_text = tuple({column.name for column in used} - restyled)
    if source.is_many:
        return replace(source, categorical=as_text).read(), {}
    columns = read_columns(as_path(source.file), source.layout)
    # Text in Parquet was meant as text; in CSV, numbers need a type only for a format with types.
    kind, has_types = file_format(source.file), output and output.suffix.lower() != ".csv"
    own = written_frame(columns, kind == "excel" or (kind == "text" and bool(has_types)))
    converted = {find_name(name, columns, "column") for name in restyled}
    if kind == "excel":  # a stored number has no notation
        converted |= {name for name in columns if own[name].dtype.kind in "if"}
    kept = columns.keys() - converted
    style = Style(source.decimal, source.dayfirst)
    return typed_frame(columns, style, (), kept, source.missing_values)[0], own


def _show_recount(table: Any) -> None:
    from rulekit.rules.weakening import WEAKENED

    tally = ", ".join(f"{n:,} {status}" for status, n in table["status"].value_counts().items())
    print(f"Recounted {len(table):,} rules" + (f": {tally}." if tally else "."))
    if len(table):
        print("Weakened: confidence fell by more than chance explains (5% over all the rules).\n")
        table = table.iloc[(table["status"] != WEAKENED).to_numpy().argsort(kind="stable")]
        names = {"n_antecedent": "rows", "old_confidence": "was", "p_value": "p"}
        table = table.drop(columns=["n_both", "old_lift"]).rename(columns=names)
        _show(table.round(3))


def _show(table: Any) -> None:
    from rulekit.report.terminal import print_table

    shown = table.iloc[:_MOST_SHOWN]
    print_table(shown.astype(object).where(shown.notna(), ""))
    if len(shown) < len(table):
        print(f"\nThe first {len(shown)} of {len(table):,}. -o FILE.csv writes them all.")
