"""``rulekit apply``."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from rulekit.cli.console import give_rows, running, say, show_rows
from rulekit.cli.options import Output, number_or_word
from rulekit.cli.reading import Source
from rulekit.core.errors import RulekitError, check_whole, find_name
from rulekit.core.files import check_output

_WEAKENED = "Weakened: the lift fell by more than chance explains (5% over all the rules)"
# The headings of a recount's two tables, for classes and for amounts.
_ALONE = {
    "rule": "rule",
    "antecedent": "antecedent",
    "consequent": "consequent",
    "n_antecedent": "rows",
    "confidence": "confidence",
    "mean": "mean",
    "lift": "lift",
    "old_lift": "was",
    "p_value": "p",
    "status": "status",
}
_TOGETHER = {
    "rule": "rule",
    "added_rows": "adds rows",
    "added_rate": "their rate",
    "added_mean": "their mean",
    "added_profit": "adds profit",
    "cumulative_coverage": "coverage so far",
    "cumulative_recall": "recall so far",
    "cumulative_precision": "precision so far",
    "cumulative_excess": "excess so far",
    "cumulative_profit": "profit so far",
}


def apply(
    rules: Annotated[
        Path,
        Argument(metavar="RULES", help="A saved model (.json), or text with a rule on each line."),
    ],
    source: Source,
    output: Output = None,
    recount: Annotated[
        bool,
        Option(
            "--recount", help="Count the rules on FILE: which have weakened, and what each adds."
        ),
    ] = False,
    top: Annotated[int | None, Option(help="Use only the first so many rules.")] = None,
    target: Annotated[
        str | None, Option(help="The column or item predicted by written rules with no THEN.")
    ] = None,
    positive: Annotated[
        str | None, Option(help="The class that those predict; for an amount, high or low.")
    ] = None,
    benefit: Annotated[
        str | None, Option(help="With --recount: what a case is worth, as a number or a column.")
    ] = None,
    cost: Annotated[
        str | None, Option(help="With --benefit: the cost of acting on a row, likewise.")
    ] = None,
) -> None:
    """Mark each row of FILE with the rules that match it and a prediction."""
    from rulekit.export.spreadsheets import WRITERS, write_table
    from rulekit.models.loading import load
    from rulekit.rules.marking import mark_rows
    from rulekit.rules.own import read_own, read_text

    with running():
        if output:
            check_output(output, rules, *source.paths, suffixes=WRITERS)
        if (benefit or cost) and not recount:
            raise RulekitError("--benefit and --cost go with --recount. Add it, or leave them out.")
        text, data, own = read_text(rules), None, dict[Any, Any]()
        is_saved = rules.suffix.lower() == ".json" or text.lstrip().startswith("{")
        if is_saved and (target or positive):
            raise RulekitError("Saved rules know their outcome. Leave out --target and --positive.")
        if is_saved:
            model = _first(load(rules), top)
        else:
            source = source.recognised()
            data = replace(source, carts=source.holds_baskets).read()
            model = _first(read_own(text, data, target, positive, new_data=not recount), top)
        rule_set = getattr(model, "rules_", model)
        if data is None or (os.path.isfile(source.file) and not source.holds_baskets):
            data, own = _read(rule_set, source, recount, output)
        if recount:
            table = _recounted(rule_set, data, number_or_word(benefit), number_or_word(cost))
        else:
            table = mark_rows(model, data)
            for name, column in own.items():
                table[name] = column
        if output:
            write_table(table, output, rules, *source.paths)
    if recount:
        _show_recount(table)
    elif not output:
        give_rows(table)
    if output:
        say(f"Wrote {len(table):,} rows to {output}.")


def _first(model: Any, top: int | None) -> Any:
    if top is None:
        return model
    if hasattr(model, "rules_"):
        raise RulekitError("A model needs all its rules. Leave --top out.")
    return model[: check_whole("--top", top)]


def _recounted(rules: Any, data: Any, benefit: Any, cost: Any) -> Any:
    """Put each rule's own figures beside what it adds. Written rules have no earlier counts."""
    alone = rules.recheck(data) if rules.n_rows else rules.evaluate(data).to_frame()
    added = rules.together(data, benefit=benefit, cost=cost).iloc[:, 2:]
    return alone.join(added).rename_axis("rule").reset_index()


def _read(rules: Any, source: Source, recount: bool, output: Path | None) -> tuple[Any, Any]:
    """Return the rows for the rules, and their own columns as the file has them.

    The rules read text by the notation that they were fitted with, unless an option names another.
    """
    from rulekit.read.opening import as_path, file_format
    from rulekit.read.tables import read_columns, typed_frame, written_frame
    from rulekit.table.columns import source_of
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
    restyled = {
        source_of(c.name) for c in used if hasattr(c, "dates") and options[c.dates] is not None
    }
    as_text = tuple({source_of(column.name) for column in used} - restyled)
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
    from rulekit.core.notices import counted
    from rulekit.rules.weakening import WEAKENED

    def show(rows: Any, headings: dict[str, str]) -> None:
        show_rows(rows.filter(headings).rename(columns=headings).round(3))

    summary, alone = f"Recounted {counted(len(table), 'rule')}", table
    if "status" in table and len(table):
        tally = ", ".join(f"{n:,} {status}" for status, n in table["status"].value_counts().items())
        summary += f": {tally}.\n{_WEAKENED}"
        alone = table.iloc[(table["status"] != WEAKENED).to_numpy().argsort(kind="stable")]
    print(f"{summary}.")
    if len(table):
        print()
        show(alone, _ALONE)
        print("\nTogether, in their order: what each adds to those above it with the same THEN.\n")
        show(table, _TOGETHER)
