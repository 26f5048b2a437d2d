"""The baskets that an analysis holds in this process, and what is known of each."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rulekit.analysis.rows import MAX_SAMPLE
from rulekit.analysis.settings import FOR_BASKETS, Settings
from rulekit.baskets.baskets import Baskets, holds_table
from rulekit.baskets.one_hot import is_one_hot
from rulekit.baskets.options import BasketOptions
from rulekit.baskets.parts import basket_partitions, in_line_order
from rulekit.core.errors import RulekitError, find_name, listed
from rulekit.core.frames import as_frame, is_table
from rulekit.core.notices import collect_notices, notify
from rulekit.core.partitions import Partitions, is_dask
from rulekit.core.ragged import Ragged, number_rows
from rulekit.core.sampling import sample_positions, split_positions
from rulekit.interest.basket_units import basket_units_of, find_copies, find_customers, find_runs
from rulekit.interest.units import FEWEST_UNITS, Units, number_units
from rulekit.table.identifiers import is_id_name

_BUYER = re.compile(
    r"(?i)(cust|customer|client|member|user|household|shopper|buyer|account)"
    r"[ _.]?(no\.?|nr|num|number|code|key|name)?"
)
_FIRST_LINES = 5000  # enough to see whether an ID belongs to the basket or to the line
_MOST_NUMBERS = 31  # a column with more different numbers or dates is a measurement


@dataclass(frozen=True, eq=False)
class BasketRows:
    """All baskets, in partitions, and a sample of them that is normally the whole."""

    parts: Partitions
    sample: Baskets
    about: pd.DataFrame  # a row for each basket of the sample: its columns and its keys
    keys: list[Hashable]  # the columns that name a basket together, such as member and day
    n_baskets: int
    settings: Settings

    @classmethod
    def of(cls, data: Any, settings: Settings) -> "BasketRows":
        options = BasketOptions(**{name: getattr(settings, name) for name in FOR_BASKETS})
        keys = []
        if options.is_long and (is_table(data) or is_dask(data)):
            data = data if is_dask(data) else as_frame(data)
            named = [*_names(settings.group, data.columns), *_names(settings.time, data.columns)]
            if settings.group is None:
                first = data.partitions[0].compute() if is_dask(data) else data
                named += _basket_ids(first.head(_FIRST_LINES), options)
            keys = options.found_in(data.columns).key_names
            keys = keys if len(keys) > 1 else []
            options = replace(options, columns=[*options.column_names, *named, *keys])
        elif is_table(data) and not is_one_hot(data):
            with collect_notices():
                is_other = holds_table(as_frame(data), settings.layout)
            if is_other:
                raise RulekitError(
                    f"Name the outcome with target=: one of {listed(data.columns, 30)}. If the "
                    "table has a line for each item of each basket, name the two columns with "
                    "basket= and item=."
                )
        parts = in_line_order(basket_partitions(data, **vars(options)))
        lengths = parts.map(len).gather()
        picks = split_positions(sample_positions(sum(lengths), MAX_SAMPLE), lengths)
        pieces = parts.map(Baskets.take, each=picks).gather()
        if pieces[0].weights is not None:
            raise RulekitError(
                "analyze() tests whole baskets, so it takes no weights. Leave them out."
            )
        rows = Ragged.concat(piece.rows for piece in pieces)
        if not len(rows.ids):
            raise RulekitError("The baskets are empty. Each needs a line that lists its items.")
        frames = [_about(piece) for piece in pieces if len(piece)]
        about = pd.concat(frames, ignore_index=True)
        columns = None if pieces[0].columns is None else about[pieces[0].columns.columns]
        sample = Baskets(rows, pieces[0].items, columns=columns, hierarchy=pieces[0].hierarchy)
        if isinstance(pieces[0].keys, pd.MultiIndex):
            keys = list(pieces[0].keys.names)
        return cls(parts, sample, about, keys, sum(lengths), settings)

    def column(self, option: str) -> list[pd.Series]:
        """Return the columns that an option names, or the values that it gives for each basket."""
        given = getattr(self.settings, option)
        if pd.api.types.is_list_like(given) and len(given) == self.n_baskets:
            values = pd.Series(given, name=option)
            return [values.iloc[sample_positions(self.n_baskets, MAX_SAMPLE)]]
        if self.about.columns.empty or not (names := _names(given, self.about.columns)):
            raise RulekitError(
                f"{option}= (--{option}) must have a value for each of the {self.n_baskets:,} "
                "baskets, or name a column of a long table; read_baskets() keeps it with columns=."
            )
        return [self.about[name] for name in names]

    def conditions(self, units: Units | None, time: Hashable) -> list[Hashable]:
        """List the columns whose values may be conditions."""
        settings, columns = self.settings, self.sample.columns
        taken = {time, *(units.columns if units else ()), *settings.ignore}
        if settings.group is not None and settings.group is not False:
            taken |= {column.name for column in self.column("group")}
        names = [] if columns is None else [n for n in columns if n not in taken]
        names = [name for name in names if not _is_id(self.about[name]) and name not in self.keys]
        for name in names:
            if (
                self.about[name].dtype.kind in "iufmM"
                and self.about[name].nunique() > _MOST_NUMBERS
            ):
                raise RulekitError(
                    f"Each value of {name!r} would be a condition of its own. Put its numbers or "
                    "dates in bands, such as the month, or name it with group= or time=."
                )
        return names

    def units(self) -> Units | None:
        """Group the baskets as the user says, or else by a repeating ID, as copies or by order."""
        rows, given = self.sample.rows, self.settings.group
        if given is False:
            return None
        if given is not None:
            columns = self.column("group")
            ids = np.column_stack([number_units(column.to_numpy()) for column in columns])
            name = " and ".join(str(column.name) for column in columns)
            return basket_units_of(number_rows(ids), rows, name)
        names = [name for name in self.about if _is_id(self.about[name]) or name in self.keys]
        ids_by_name = {name: self.about[name].to_numpy() for name in names}
        customers, copies = find_customers(ids_by_name, rows), find_copies(rows)
        found = filter(None, (customers or find_runs(rows), copies))
        if units := min(found, key=lambda units: units.weights.sum(), default=None):
            notify(f"{units.description} group= (--group) names another grouping.")
        return units


def _names(given: Any, columns: Any) -> list[Hashable]:
    """Find the columns that an option names; none, if it gives values."""
    if given is None or given is False:
        return []
    if not pd.api.types.is_list_like(given):
        return [find_name(given, columns, "column")]
    is_names = isinstance(given, list | tuple) and len(given) <= len(columns)
    return [find_name(name, columns, "column") for name in given] if is_names else []


def _is_id(column: pd.Series) -> bool:
    """Tell whether a column is named like an ID, or names many buyers, as ``customer`` may."""
    is_buyer = _BUYER.fullmatch(str(column.name).strip())
    return is_id_name(column.name) or bool(is_buyer and column.nunique() >= FEWEST_UNITS)


def _basket_ids(lines: pd.DataFrame, options: BasketOptions) -> list[Hashable]:
    """List the columns of a long table that may say whose each basket is."""
    options = options.found_in(lines.columns)
    names = [name for name in lines if _is_id(lines[name]) and name not in options.used]
    varies = lines.groupby(options.key_names, observed=True)[names].nunique().gt(1).any()
    return [name for name in names if not varies[name]]


def _about(baskets: Baskets) -> pd.DataFrame:
    frame = pd.DataFrame(index=range(len(baskets))) if baskets.columns is None else baskets.columns
    if isinstance(baskets.keys, pd.MultiIndex):
        keys = baskets.keys.to_frame(index=False)
        frame = frame.join(keys.drop(columns=frame.columns, errors="ignore"))
    return frame
