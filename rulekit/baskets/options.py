"""What the caller says about how a table or a file holds its baskets."""

import re
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import pandas as pd

from rulekit.baskets.items import PLACEHOLDERS
from rulekit.core.errors import RulekitError, check_choice, find_name, listed

ColumnNames: TypeAlias = Hashable | list[Any]  # one name, several, or None
Hierarchy: TypeAlias = Hashable | Mapping[Any, Any] | pd.Series

LAYOUTS = ("rows", "id-rows", "lists", "one-hot", "long", "table")
GO_TOGETHER = (
    "basket= and item= (--basket, --item) go together: they name two different columns of a "
    "table that has a line for each item of each basket."
)
_QUANTITY_NAME = re.compile(
    r"(?i)((order|item|line|sales?|product)[ _.-]?)?"
    r"(quantity|quantities|qty|qnty|units|menge|anzahl|cantidad|quantit[éeà]|quantidade|aantal)"
    r"\.?([ _.-]?(sold|ordered|purchased|bought))?"
)


@dataclass(frozen=True)
class BasketOptions:
    """The options of :func:`rulekit.as_baskets`, which describes them."""

    layout: str | None = None
    basket: ColumnNames = None
    item: Hashable = None
    quantity: Hashable = None
    value: Hashable = None
    price: Hashable = None
    columns: ColumnNames = None
    hierarchy: Hierarchy = None
    placeholders: Collection[Any] | None = None
    keep_empty: bool = False

    def __post_init__(self) -> None:
        check_choice("layout", self.layout, [*LAYOUTS, None])
        for option in ("item", "quantity", "value", "price", "hierarchy"):
            if isinstance(getattr(self, option), list):
                raise RulekitError(f"{option}= (--{option}) takes one column, not several.")
        if self.value is not None and self.price is not None:
            raise RulekitError("Give value= for a line's total or price= for one unit, not both.")
        if self.item is not None and self.layout not in (None, "long", "lists"):
            raise RulekitError(f"item= does not apply to the layout {self.layout!r}. Leave it out.")
        if not self.is_long and (given := self._given_for_lines()):
            raise RulekitError(f"{given} is for a long table. {GO_TOGETHER}")

    def _given_for_lines(self) -> str | None:
        if self.layout == "long":
            return "layout='long'"
        names = ["quantity", "value", "price"] + ["hierarchy"] * (self.categories is None)
        return next((f"{name}=" for name in names if getattr(self, name) is not None), None)

    def refuse_table(self) -> None:
        if self.layout == "table":
            raise RulekitError("layout='table' is for data that are not baskets. Leave it out.")

    @property
    def is_long(self) -> bool:
        return bool(_as_list(self.basket)) and self.item is not None

    @property
    def categories(self) -> dict[Any, Any] | None:
        """The hierarchy, if it is given as a mapping and not as a column."""
        return dict(self.hierarchy) if isinstance(self.hierarchy, Mapping | pd.Series) else None

    @property
    def no_items(self) -> frozenset[Any]:
        """The words that stand for no item."""
        if self.placeholders is None:
            return PLACEHOLDERS
        words = [self.placeholders] if isinstance(self.placeholders, str) else self.placeholders
        return frozenset(["", *words])

    @property
    def key_names(self) -> list[Any]:
        return _as_list(self.basket)

    @property
    def column_names(self) -> list[Any]:
        return _as_list(self.columns)

    @property
    def amount_names(self) -> list[Any]:
        """The columns whose product is a line's value."""
        if self.price is not None:
            return [self.price, self.quantity]
        return _as_list(self.value)

    def found_in(self, known: Iterable[Hashable]) -> "BasketOptions":
        """Spell each column's name as a long table does, and look for its column of quantities.

        >>> BasketOptions(basket="order", item="sku").found_in(["Order", "SKU", "Qty"]).used
        ['Order', 'SKU', 'Qty']
        """
        names = list(known)

        def find(name: Any) -> Any:
            if name is None or name is False or isinstance(name, Mapping | pd.Series):
                return name
            if names.count(name := find_name(name, names, "column")) > 1:
                raise RulekitError(f"Several columns are named {name!r}. Give each its own name.")
            return name

        single = ("item", "quantity", "value", "price", "hierarchy")
        found = replace(
            self,
            basket=list(dict.fromkeys(map(find, self.key_names))),
            columns=list(dict.fromkeys(map(find, self.column_names))),
            **{option: find(getattr(self, option)) for option in single},
        )
        if found.item in found.key_names:
            raise RulekitError(GO_TOGETHER)
        if found.quantity is None and found.is_long:
            likely = [n for n in names if _QUANTITY_NAME.fullmatch(str(n)) and n not in found.used]
            if len(likely) > 1:
                raise RulekitError(
                    f"The quantities could be in any of {listed(likely)}. Name the column with "
                    "quantity= (--quantity), so that returns can be left out."
                )
            found = replace(found, quantity=find(likely[0]) if likely else False)
        if found.price is not None and found.quantity is False:
            raise RulekitError("price= needs quantity= (--quantity). For a total, use value=.")
        return found

    @property
    def used(self) -> list[Any]:
        """The columns that the options name."""
        category = self.hierarchy if self.categories is None else None
        single = (self.item, self.quantity, self.value, self.price, category)
        names = [*self.key_names, *single, *self.column_names]
        return list(dict.fromkeys(n for n in names if n is not None and n is not False))


def _as_list(names: ColumnNames) -> list[Any]:
    if isinstance(names, list | tuple | pd.Index):
        return list(names)
    return [] if names is None else [names]
