"""The options that say how to read FILE, shared by every subcommand."""

import functools
import inspect
import io
import os
import sys
from collections.abc import Callable, Collection
from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, get_args

from typer import Option

from rulekit.cli.console import fail
from rulekit.cli.options import File
from rulekit.core.errors import RulekitError
from rulekit.core.notices import notify

_CONNECT_SECONDS = 10
# The fields of Source that only an analysis of baskets uses, and all those that are for baskets.
FOR_ANALYSIS = ("value", "price", "hierarchy")
FOR_BASKETS = (
    *("baskets", "basket_layout", "basket", "item", "quantity", "keep_returns", "keep_empty"),
    *("placeholder", "basket_column", *FOR_ANALYSIS),
)


@dataclass(frozen=True)
class Source:
    """FILE and how to read it. Each field before ``numeric`` is an argument of the subcommand."""

    file: File
    baskets: Annotated[bool, Option("--baskets", help="FILE holds baskets, not a table.")] = False
    basket_layout: Annotated[
        str | None, Option("--layout", help="rows, id-rows, lists, one-hot, long or table.")
    ] = None
    basket: Annotated[
        list[str] | None, Option(help="The column that names the basket. Repeat it for several.")
    ] = None
    item: Annotated[str | None, Option(help="The column of items.")] = None
    quantity: Annotated[
        str | None, Option(help="The column of quantities; lines of 0 or less are left out.")
    ] = None
    keep_returns: Annotated[
        bool, Option("--keep-returns", help="Count lines with a quantity of 0 or less too.")
    ] = False
    value: Annotated[str | None, Option(help="The column of each line's revenue or margin.")] = None
    price: Annotated[str | None, Option(help="The column of what one unit is worth.")] = None
    basket_column: Annotated[
        list[str] | None,
        Option("--basket-column", "--columns", help="Describes a whole basket. Repeatable."),
    ] = None
    hierarchy: Annotated[str | None, Option(help="The column of the items' categories.")] = None
    placeholder: Annotated[
        list[str] | None, Option(help="A word for no item, in place of NONE and such. Repeatable.")
    ] = None
    keep_empty: Annotated[
        bool, Option("--keep-empty", help="Count an empty line as an empty basket.")
    ] = False
    sep: Annotated[str | None, Option(help="The separator, such as ';' or tab.")] = None
    encoding: Annotated[str, Option(help="The text encoding.")] = "utf-8-sig"
    sheet: Annotated[str | None, Option(help="The worksheet, by name or number.")] = None
    header_row: Annotated[
        int | None, Option(help="The row of column names, from 1; 0 if there is none.")
    ] = None
    decimal: Annotated[str | None, Option(help="The decimal mark, '.' or ','.")] = None
    dayfirst: Annotated[
        bool | None, Option("--dayfirst/--monthfirst", help="How to read 01/02/2024.")
    ] = None
    missing: Annotated[
        list[str] | None,
        Option(metavar="[COLUMN=]VALUE", help="This value stands for missing. Repeatable."),
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None
    # From the subcommand's own options, where it has them.
    numeric: tuple[str, ...] = field(default=(), kw_only=True)
    categorical: tuple[Any, ...] = field(default=(), kw_only=True)
    carts: bool = field(default=False, kw_only=True)  # rules are applied to them, not sought
    connections: ExitStack = field(default_factory=ExitStack, kw_only=True, compare=False)

    @property
    def holds_baskets(self) -> bool:
        n_given = sum(map(bool, self._options(*FOR_BASKETS).values()))
        if self.basket_layout == "table" and n_given > 1:
            raise RulekitError("--layout table takes none of the options for baskets.")
        return self.basket_layout != "table" and n_given > 0

    @property
    def basket_options(self) -> Any:
        from rulekit.baskets.options import BasketOptions

        if self.keep_returns and self.quantity is not None:
            raise RulekitError("Give --quantity to leave returns out, or --keep-returns; not both.")
        return BasketOptions(
            layout=self.basket_layout,
            basket=self.basket or None,
            quantity=False if self.keep_returns else self.quantity,
            columns=self.basket_column or None,
            placeholders=self.placeholder or None,
            **self._options("item", "value", "price", "hierarchy", "keep_empty"),
        )

    def recognised(self) -> "Source":
        """Take FILE for baskets if no option says what it holds, and it plainly holds those."""
        from rulekit.read.baskets import holds_baskets

        for_table = self.basket_layout or self.numeric or self.categorical or self.missing
        if self.holds_baskets or for_table or self.is_many:
            return self
        if self.file == "-":  # it is read twice
            sys.stdin = io.TextIOWrapper(io.BytesIO(sys.stdin.buffer.read()))
        found = holds_baskets(self.file, self.layout)
        if self.file == "-":
            sys.stdin.buffer.seek(0)
        if found:
            notify("Took the file for baskets; --layout table reads it as a table.")
        return replace(self, baskets=found)

    @property
    def missing_values(self) -> dict[str | None, list[str]]:
        """``--missing`` as the argument ``missing``, in which the key None is for all columns."""
        values: dict[str | None, list[str]] = {}
        for given in self.missing or ():
            *column, value = given.split("=", 1)  # a value may hold "=" too, as in income=<=0
            values.setdefault("".join(column) or None, []).append(value)
        return values

    @property
    def paths(self) -> list[str]:
        """The files that are read, which no output may replace."""
        from rulekit.read.many_files import find_files

        return find_files(self.file) or [self.file]

    @property
    def is_many(self) -> bool:
        """Whether Dask does the reading."""
        from rulekit.read.many_files import find_files

        return bool(find_files(self.file)) or self.scheduler is not None

    @property
    def layout(self) -> Any:
        from rulekit.read.grids import ReadOptions

        return ReadOptions(**self._options("sep", "encoding", "sheet", "header_row"))

    def read(self) -> Any:
        """Return a DataFrame or Baskets; for many files, a Dask frame or partitions of baskets."""
        from rulekit.read.baskets import file_baskets
        from rulekit.read.tables import read_table
        from rulekit.text.meanings import Style

        style = Style(self.decimal, self.dayfirst)
        roles = dict[str, Any](self._options("numeric", "categorical"), missing=self.missing_values)
        if self.holds_baskets and self.missing:
            raise RulekitError("--missing is for tables. For baskets, use --placeholder.")
        if self.is_many:
            return self._read_many(style, roles)
        if self.holds_baskets:
            return file_baskets(self.file, self.basket_options, self.layout, style, self.carts)
        return read_table(self.file, **vars(self.layout), **vars(style), **roles)

    def _options(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def _read_many(self, style: Any, roles: dict[str, Any]) -> Any:
        from rulekit.baskets.parts import basket_partitions
        from rulekit.read.many_files import read_many_lines, read_many_tables

        if self.file == "-":
            raise RulekitError("A cluster cannot read standard input. Give files that it can open.")
        if self.holds_baskets and not self.basket_options.is_long:
            raise RulekitError(
                "Baskets in many files, or on a cluster, must have a line for each item. "
                "Name the two columns with --basket and --item."
            )
        if self.scheduler is not None:
            self._connect(self.scheduler)
        paths = list(map(os.path.abspath, self.paths))
        if not self.holds_baskets:
            return read_many_tables(paths, self.layout, style, **roles)
        lines = read_many_lines(paths, self.layout, self.basket_options, style)
        return basket_partitions(lines, carts=self.carts, **vars(self.basket_options))

    def _connect(self, address: str) -> None:
        from rulekit.read.many_files import require_dask

        require_dask()
        from distributed import Client

        try:
            self.connections.enter_context(Client(address, timeout=_CONNECT_SECONDS))
        except (OSError, ValueError) as error:
            raise RulekitError(
                f"No Dask scheduler answers at {address!r}. Check the address, "
                "or leave out --scheduler to run on this machine."
            ) from error


def reads_file(
    command: Callable[..., None], refused: Collection[str] = (), reason: str = ""
) -> Callable[..., None]:
    """Show Typer the fields of :class:`Source` in place of the command's ``source`` parameter.

    The help leaves out the ``refused`` fields, and giving one is an error, for this ``reason``.
    """
    fields = [p for p in inspect.signature(Source).parameters.values() if p.kind != p.KEYWORD_ONLY]
    file, *options = (_hidden(p) if p.name in refused else p for p in fields)
    own = inspect.signature(command).parameters.values()
    parameters = [file if p.name == "source" else p for p in own] + options

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        numeric, categorical, ignored = (
            tuple(arguments.get(name) or ()) for name in ("numeric", "categorical", "ignore")
        )
        # An ignored column keeps its text, so nothing in it can be ambiguous.
        categorical += tuple(name for name in ignored if name not in numeric)
        given = {p.name: arguments.pop(p.name) for p in (file, *options)}
        if any(given[name] for name in refused):
            fail(reason)
        source = Source(**given, numeric=numeric, categorical=categorical)
        with source.connections:
            command(source=source, **arguments)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run


def _hidden(parameter: inspect.Parameter) -> inspect.Parameter:
    kind, option = map(copy, get_args(parameter.annotation))
    option.hidden = True
    return parameter.replace(annotation=Annotated[kind, option])
