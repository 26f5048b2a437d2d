"""Gathering the lines of a long table, which has one for each item of each basket."""

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rulekit.baskets.items import encode_values, ids_of, rewrite, sort_labels, tidy_labels
from rulekit.baskets.one_hot import are_positive
from rulekit.baskets.options import BasketOptions
from rulekit.core.errors import RulekitError, listed
from rulekit.core.frames import as_weights
from rulekit.core.id_lists import transposed
from rulekit.core.notices import counted, notify
from rulekit.core.ragged import Ragged, firsts
from rulekit.text.cells import distinct_values, to_numbers

# Notices with "{}" for a number of lines, so that those of several partitions can be added up.
LineNotices = Counter[str]


def gather_lines(
    lines: pd.DataFrame, options: BasketOptions, weights: Any = None
) -> tuple[dict[str, Any], LineNotices]:
    """Return the fields of ``Baskets``, and what there is to tell about the lines.

    ``weights`` is a column's name, or has a number for each basket, in order or by its key.
    """
    told = LineNotices()
    codes, labels = encode_values(lines[options.item])
    numbers, keys = number_keys(lines[options.key_names])
    bought = _are_purchases(lines, codes, labels, options, told)
    named = numbers >= 0
    _tell(told, f"Left out {{}} with no value in {listed(options.key_names)}.", ~named)
    if options.keep_empty:
        codes[~bought] = -1
    if not (named.all() and bought.all()):
        kept = named if options.keep_empty else named & bought
        numbers, old_numbers = pd.factorize(numbers[kept])
        codes, keys = codes[kept], keys[old_numbers]
        needed = {*options.amount_names, *options.column_names}
        needed |= {name for name in (options.hierarchy, weights) if isinstance(name, Hashable)}
        lines = lines.loc[kept, lines.columns.isin(needed)]
        # An item that was only ever returned is no item.
        counts = np.bincount(codes + 1, minlength=len(labels) + 1)[1:]
        labels = [label if count else None for label, count in zip(labels, counts, strict=True)]
    labels = tidy_labels(labels, options.no_items)
    items = sort_labels(labels)
    ids = ids_of([*labels, None], items)[codes]
    _tell(told, f"Found no item in {options.item!r} on {{}}; the baskets count.", ids < 0)

    fields: dict[str, Any] = {"items": items, "keys": keys, "hierarchy": options.categories}
    if options.hierarchy is not None and options.categories is None:
        fields["hierarchy"] = _categories(lines[options.hierarchy], ids, items, options)
    if options.column_names:
        fields["columns"] = _basket_columns(lines[options.column_names], numbers, told)
    if isinstance(weights, str):
        weights = _basket_weights(lines[weights].to_numpy(), numbers)
    elif isinstance(weights, Mapping | pd.Series):
        weights = pd.Series(weights).reindex(keys)
    fields["weights"] = as_weights(weights, len(keys))
    values = _line_values(lines, options, told)
    fields["rows"], fields["values"] = group_lines(numbers, len(keys), ids, len(items), values)
    return fields, +told


def _tell(told: LineNotices, notice: str, lines: np.ndarray) -> None:
    told[notice] = int(np.count_nonzero(lines))


def notify_lines(told: LineNotices) -> None:
    for notice, n_lines in told.items():
        notify(notice.replace("{}", counted(n_lines, "line"), 1))


def number_keys(keys: pd.DataFrame) -> tuple[np.ndarray, pd.Index]:
    """Number the baskets as they first appear, -1 where a key is missing; give their keys too.

    >>> numbers, keys = number_keys(pd.DataFrame({"member": [7, 7, 7], "day": [1, 2, 1]}))
    >>> numbers.tolist(), keys.tolist()
    ([0, 1, 0], [(7, 1), (7, 2)])
    """
    if keys.shape[1] == 1:
        return pd.factorize(keys.iloc[:, 0])
    numbers = np.full(len(keys), -1)
    named = keys.notna().all(axis=1).to_numpy()
    keys = keys[named].reset_index(drop=True)
    numbers[named] = keys.groupby(list(keys.columns), sort=False, observed=True).ngroup()
    return numbers, pd.MultiIndex.from_frame(keys.iloc[firsts(numbers[named])])


def group_lines(
    numbers: np.ndarray, n_baskets: int, ids: np.ndarray, n_ids: int, values: np.ndarray | None
) -> tuple[Ragged, np.ndarray | None]:
    """Gather ``ids``, but for -1, by the ``numbers`` of their baskets; add up a repeat's values.

    >>> rows, values = group_lines(np.array([0, 1, 0]), 2, np.array([4, 2, 4]), 5, np.ones(3))
    >>> rows.tolist(), values.tolist()
    ([[4], [2]], [2.0, 1.0])
    """
    if values is not None:
        numbers, ids, values = numbers[ids >= 0], ids[ids >= 0], values[ids >= 0]
        entries, pairs = pd.factorize(numbers.astype(np.int64) * n_ids + ids)
        order = np.argsort(pairs // n_ids, kind="stable")
        lengths = np.bincount(pairs // n_ids, minlength=n_baskets)
        sums = np.bincount(entries, values).astype(np.float64)
        return Ragged.from_lengths(lengths, pairs[order] % n_ids), sums[order]
    if (numbers[1:] >= numbers[:-1]).all():
        rows = Ragged.from_lengths(np.bincount(numbers, minlength=n_baskets), ids)
    else:
        rows = transposed(Ragged.singles(numbers), n_baskets).renamed(ids)
    return rewrite(rows, np.append(np.arange(n_ids), -1), n_ids), None


def _are_purchases(
    lines: pd.DataFrame,
    codes: np.ndarray,
    labels: list[Any],
    options: BasketOptions,
    told: LineNotices,
) -> np.ndarray:
    bought, no_items = np.ones(len(lines), bool), options.no_items - {"", "?"}
    for code, label in enumerate(labels):
        if (label.strip() if isinstance(label, str) else label) in no_items:
            bought[holding := codes == code] = False
            notice = f"Left out {{}} of {label!r}, which stands for no item; "
            _tell(told, notice + "placeholders=[] (--placeholder '') keeps it.", holding)
    if options.quantity is not False:
        returned = are_positive(lines[options.quantity]) == 0
        bought &= ~returned
        notice = f"Left out {{}} with {options.quantity!r} of 0 or less, such as returns; "
        _tell(told, notice + "quantity=False (--keep-returns) keeps them.", returned)
    return bought


def _line_values(
    lines: pd.DataFrame, options: BasketOptions, told: LineNotices
) -> np.ndarray | None:
    if not (names := options.amount_names):
        return None
    values = np.prod([to_numbers(lines[name], None) for name in names], axis=0)
    unknown = ~np.isfinite(values)
    _tell(told, f"Counted {{}} with no number in {listed(names)} as worth 0.", unknown)
    if options.quantity is False:
        notice = f"Kept {{}} with {names[0]!r} below 0 as purchases at a loss; "
        remedy = f"if they are returns, quantity={names[0]!r} (--quantity) leaves them out."
        _tell(told, notice + remedy, values < 0)
    return np.where(unknown, 0.0, values)


def _categories(
    column: pd.Series, ids: np.ndarray, items: list[Any], options: BasketOptions
) -> dict[Any, Any]:
    """Give each item the category that is on its first line with one."""
    codes, labels = encode_values(column)
    labels = tidy_labels(labels, options.no_items)
    names = sort_labels(labels)
    pairs = pd.DataFrame({"item": ids, "category": ids_of([*labels, None], names)[codes]})
    pairs = pairs[(pairs >= 0).all(axis=1)].drop_duplicates()
    if (again := pairs["item"].duplicated()).any():
        torn = [items[i] for i in pairs["item"][again].unique()]
        notify(f"Took the first of several categories in {column.name!r} for {listed(torn, 3)}.")
    return {items[i]: names[category] for i, category in pairs[~again].to_numpy().tolist()}


def _basket_columns(lines: pd.DataFrame, numbers: np.ndarray, told: LineNotices) -> pd.DataFrame:
    """Give each basket the values on its first line."""
    starts = firsts(numbers)
    for name, column in lines.items():
        codes = distinct_values(column)[0]
        differs = codes != codes[starts][numbers]
        if 2 * differs.sum() > len(lines) - len(starts):
            raise RulekitError(
                f"The column {name!r} differs from line to line of a basket, so it does not "
                "describe the whole basket. Leave it out of columns= (--basket-column)."
            )
        notice = f"In {name!r}, took the basket's first value in place of another on {{}}."
        _tell(told, notice, differs)
    return lines.iloc[starts].reset_index(drop=True)


def _basket_weights(of_lines: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    weights = of_lines[firsts(numbers)]
    as_weights(of_lines, len(of_lines))
    if (weights[numbers] != of_lines).any():
        raise RulekitError("The lines of a basket differ in weight. Give them all the same one.")
    return weights
