"""Checking that baskets look like baskets, whatever layout they were read by."""

import re
from typing import Any

import numpy as np

from rulekit.baskets.items import notify_near_twins
from rulekit.baskets.options import BasketOptions
from rulekit.baskets.samples import is_packed
from rulekit.core.errors import RulekitError
from rulekit.core.id_lists import id_counts
from rulekit.core.notices import notify
from rulekit.core.ragged import Ragged

_FEWEST_TO_REFUSE = 10  # baskets; fewer may well be all different, or hold one item each
_MOST_LOOKED_AT = 1000  # items
_is_fragment = re.compile(r"""[\[{][^\]}]*|[^\[{]*[\]}]"?|'[^']*""").fullmatch


def check_outcome(rows: Ragged, items: list[Any], options: BasketOptions) -> None:
    """Refuse baskets that have almost surely been misread, unless the user named their layout."""
    notify_near_twins(items)
    if options.layout is not None or not (fault := _find_fault(rows, items, options.is_long)):
        return
    if options.is_long:
        remedy = "Check basket= and item=; layout='lists' (--layout lists) splits cells, and 'long'"
    else:
        remedy = (
            "sep= (--sep) names a separator, such as ' '; layout='lists' (--layout lists) splits "
            "one cell of each row, 'id-rows' leaves out the first, and 'rows'"
        )
    message = f"{fault} {remedy} takes the baskets as they are."
    if np.count_nonzero(rows.lengths) >= _FEWEST_TO_REFUSE:
        raise RulekitError(message)
    notify(message)


def _find_fault(rows: Ragged, items: list[Any], is_long: bool) -> str | None:
    lengths = rows.lengths
    if not len(rows.ids):
        return None
    if lengths.max() == 1:
        return f"Every basket holds a single item, such as {str(items[0])[:60]!r}."
    looked_at = list(map(str, items[:: len(items) // _MOST_LOOKED_AT + 1]))
    fragments = list(filter(_is_fragment, looked_at))
    if 5 * len(fragments) > len(looked_at):
        return (
            f"Many items are pieces of a list that has no quotes round it, like {fragments[0]!r}."
        )
    if len(rows) < _FEWEST_TO_REFUSE:
        return None
    if len(items) == len(rows.ids):
        return f"No item is in two baskets; one of them is {items[0]!r}."
    leaders = rows.ids[rows.offsets[:-1][lengths > 0]]
    if not is_long and (id_counts(rows, len(items))[leaders] == 1).all():
        return f"Every basket starts with an item of its own, such as {items[leaders[0]]!r}."
    return None


def check_split(rows: Ragged, items: list[Any], options: BasketOptions) -> None:
    """Refuse lists that each hold one text, in which all of a basket's items are still joined."""
    if options.layout is None and len(rows.ids) <= len(rows) and rows.lengths.max(initial=0) == 1:
        texts = [item for item in items[:_MOST_LOOKED_AT] if isinstance(item, str)]
        if len(rows) >= _FEWEST_TO_REFUSE and is_packed(texts):
            raise RulekitError(
                f"Every basket holds a single item, such as {max(texts, key=len)!r}. Split each "
                "text into its items, or take them as they are with layout='rows'."
            )
