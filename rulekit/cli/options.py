"""The options that several subcommands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from rulekit.core.errors import RulekitError

File = Annotated[
    str, Argument(metavar="FILE", help="A file, a folder or pattern of files, or - for stdin.")
]
Output = Annotated[Path | None, Option("--output", "-o", help="Write here; format by suffix.")]
Target = Annotated[str | None, Option("--target", "-t", help="The outcome column.")]
TargetBins = Annotated[
    int | None, Option(help="Cut a numeric target into this many classes of equal size.")
]
Dialect = Annotated[
    str | None, Option(help="The engine that a .sql file is for, such as postgres or mysql.")
]
Stored = Annotated[
    str | None, Option(help="For a .sql file: the database holds dates and numbers typed, or text.")
]

Ignore = Annotated[list[str] | None, Option(help="Leave this column out. Repeatable.")]
Numeric = Annotated[list[str] | None, Option(help="Read this column as numbers. Repeatable.")]
Categorical = Annotated[
    list[str] | None, Option(help="Read this column as categories. Repeatable.")
]


def passed_on(options: dict[str, Any], function: Callable[..., Any]) -> dict[str, Any]:
    """Pick the options that were given, and that are arguments of ``function`` by the same name."""
    names = inspect.signature(function).parameters
    return {name: options[name] for name in names if options.get(name) not in (None, [])}


def sql_options(dialect: str | None, stored: str | None, *paths: Path | None) -> dict[str, Any]:
    """Check --dialect and --stored before the work starts, and return them as keywords."""
    if not (dialect or stored):
        return {}
    if not any(map(is_sql, paths)):
        raise RulekitError("--dialect and --stored are for a .sql file. Name one to write.")
    from rulekit.export.sql_values import Engine

    Engine.of(dialect, stored)
    return {"dialect": dialect, "stored": stored}


def number_or_word(text: str | None) -> float | str | None:
    """Read an option that takes a number, or else a word such as a column's name."""
    try:
        return None if text is None else float(text)
    except ValueError:
        return text


def is_sql(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".sql"


class Subcommand(TyperCommand):
    """Refuses an option that takes one value and is given twice, where Typer keeps the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(args=list(args))
        for option in given:
            repeatable = option.multiple or getattr(option, "is_flag", False)
            if given.count(option) > 1 and not repeatable:
                ctx.fail(f"{option.opts[0]} takes one value, but was given twice. Give it once.")
        return super().parse_args(ctx, args)
