"""What a table's columns were before a reader, or Dask, changed their types."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from rulekit.table.columns import CategoricalColumn, Column
from rulekit.table.missing import Codes
from rulekit.table.storage import Storage, frame_storage, have_twins
from rulekit.text.notation import Notation

_PLAIN = Notation()


@dataclass(frozen=True)
class Origins:
    """How the file wrote each column, so that a model can later read that file's raw text.

    >>> frame = pd.DataFrame({"fee": [0.5]})
    >>> Origins({"fee": Notation(",")}, {}).attach(frame)
    >>> Origins.of(frame[["fee"]]).notations["fee"].decimal
    ','
    """

    notations: dict[Any, Notation]
    codes: Codes  # that were named as missing
    storages: dict[Any, Storage] = field(default_factory=dict)

    def attach(self, frame: pd.DataFrame) -> None:
        # As one text: pandas copies ``attrs`` deeply at each step, and saves them as JSON.
        notations = {name: vars(way) for name, way in self.notations.items() if way != _PLAIN}
        storages = {name: vars(way) for name, way in self.storages.items() if way != Storage()}
        if notations or self.codes or storages:
            frame.attrs["origins"] = json.dumps([notations, self.codes, storages])

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Origins":
        notations, codes, storages = json.loads(frame.attrs.get("origins", "[{}, {}, {}]"))
        return cls(
            {name: Notation(**_tuples(way)) for name, way in notations.items()},
            _tuples(codes),
            {name: Storage(**_tuples(way)) for name, way in storages.items()},
        )

    def with_codes(self, more: Codes) -> "Origins":
        both = {name: self.codes.get(name, ()) + codes for name, codes in more.items()}
        return replace(self, codes=self.codes | both)

    def with_storage(self, column: Column, raw: pd.Series) -> Column:
        """Note on a column how its file and its frame held it."""
        file = self.storages.get(column.name, Storage())
        notation = getattr(column, "notation", None)
        twins = isinstance(column, CategoricalColumn) and have_twins(column.spellings)
        return replace(column, storage=replace(frame_storage(raw, notation, file), twins=twins))


def _tuples(saved: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in saved.items()}
