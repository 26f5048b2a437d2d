"""The user's own rules: from their text to a rule set."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rulekit.baskets.one_hot import is_one_hot
from rulekit.core.docstrings import documented
from rulekit.core.errors import RulekitError, find_name
from rulekit.core.files import PathLike
from rulekit.core.frames import BasketsLike, as_frame, is_table
from rulekit.core.partitions import Partitions, is_dask
from rulekit.discretize.targets import find_target
from rulekit.rules.base import OWN
from rulekit.rules.lookup import TableLookup, look_up
from rulekit.rules.parsing import Clause, Side, parse
from rulekit.rules.recounting import grouped
from rulekit.rules.ruleset import RuleSet
from rulekit.table.columns import Column, Condition
from rulekit.table.quoting import NAME, VALUE
from rulekit.table.target import DIRECTIONS, Target
from rulekit.table.vocabulary import Conditions, Items


@documented
def parse_rules(
    texts: str | Iterable[str] | Path,
    data: BasketsLike,
    target: Hashable = None,
    positive: Any = None,
    *,
    basket: Hashable = None,
    item: Hashable = None,
) -> RuleSet:
    """Read rules that you wrote, and count them on the data. Nothing is run as code.

    Parameters
    ----------
    texts : str, list of str, or the Path of a text file
        A rule on each line, as rulekit prints them or as SQL conditions; ``docs/own-rules.md``
        lists the forms. Blank lines and ``#`` comments are skipped.
    data : table, Dask frame or baskets
        The rows in which names and values are looked up, and the rules are counted.
    target : str, optional
        The column, or the item, that the rules without a THEN predict.
    positive : optional
        The class that they predict; by default the rarer of two. For an amount, ``"high"``
        (the default) or ``"low"``.
    {long_table}

    Returns
    -------
    RuleSet
        The rules in their order, with the source "own".

    Examples
    --------
    >>> table = pd.DataFrame({"tenure": [2, 14, 40], "churn": ["yes", "no", "no"]})
    >>> rules = parse_rules(["tenure <= 14"], table, target="churn", positive="yes")
    >>> rules.texts(), rules.measure("confidence").tolist()
    (['IF tenure <= 14 THEN churn = yes'], [0.5])
    """
    rows = grouped(Items([]), data, basket, item)
    if is_table(rows) or isinstance(rows, np.ndarray):
        rows = as_frame(rows)
    elif not (is_dask(rows) or isinstance(rows, Partitions)):
        rows = Items([]).prepare(rows)
    return read_own(texts, rows, target, positive).evaluate(rows)


def read_text(path: PathLike) -> str:
    """Read a text file of rules."""
    try:
        return Path(path).expanduser().read_text("utf-8-sig")
    except OSError as error:
        raise RulekitError(f"Cannot read {str(path)!r}: {error.strerror}.") from error
    except UnicodeError as error:
        raise RulekitError(f"{str(path)!r} is not UTF-8 text. Save the rules as UTF-8.") from error


def read_own(
    texts: Any, data: Any, target: Hashable = None, positive: Any = None, new_data: bool = False
) -> RuleSet:
    """Do as :func:`parse_rules` for a frame or baskets, but leave the rules uncounted.

    ``new_data`` may lack the outcome and the values that the rules name.
    """
    if target is None and positive is not None:
        raise RulekitError("positive= names a class of target=. Give that column too.")
    is_frame = isinstance(data, pd.DataFrame)
    if not (is_frame or is_dask(data)):
        return basket_rules(texts, data, target, positive, new_data)
    if is_frame and positive is None and is_one_hot(data):
        with suppress(RulekitError):  # its columns may be items, or columns of 0 and 1
            return basket_rules(texts, data, target)
    if target is None:
        return table_rules(texts, data, new_data=new_data)
    if new_data and positive is not None and str(positive).lower() not in DIRECTIONS:
        then = f"(always) THEN {NAME.write(target)} = {VALUE.write(positive)}"
        (outcome,) = table_rules(then, data, new_data=True).vocabulary.entries
        return table_rules(texts, data, outcome=outcome, new_data=True)
    found = find_target(data, target, positive=positive)
    return table_rules(texts, data, found, _outcome(found, positive, data), new_data=new_data)


def _outcome(target: Target, positive: Any, table: Any) -> Condition | None:
    if target.direction:
        return target.conditions[0]
    if positive is not None:
        return target.conditions[target.code_of(positive)]
    if target.n_classes > 2:
        return None
    codes = np.concatenate(Partitions.of(table).map(target.codes).gather())
    return target.conditions[int((codes == 1).sum() <= (codes == 0).sum())]


def table_rules(
    texts: Any,
    table: Any,
    target: Target | None = None,
    outcome: Condition | None = None,
    columns: Iterable[Column] = (),
    new_data: bool = False,
) -> RuleSet:
    """Read uncounted rules about a frame or a Dask frame. Those with no THEN get ``outcome``.

    The fitted ``columns`` say how cells are read; any other column that a rule names is fitted.
    """
    known = {column.name: column for column in (*columns, *([target.column] if target else ()))}
    reader = TableLookup(table, known, new_data)
    ifs, thens, directions = [], [], set()
    for antecedent, consequent in _parsed(texts, False, outcome is not None or new_data):
        ifs.append(reader.side(antecedent))
        direction, side = (target.direction if target else 0), [outcome] if outcome else []
        if consequent:
            direction, side = reader.consequent(consequent)
            if target and (direction, [c.name for c in side]) != (target.direction, [target.name]):
                example = _own_set(Conditions, [[]], [target.conditions[:1]], target.direction)
                wanted = example.side_texts()[1][0]
                raise consequent[0].name.error(f"The target calls for a THEN such as {wanted}.")
            directions.add((direction, side[0].name if direction else None))
            if len(directions) > 1:
                raise consequent[0].name.error("Rules for an amount must all have the same THEN.")
        thens.append(side)
    direction = target.direction if target else max(directions, default=(0,))[0]
    if direction and not all(thens):
        raise RulekitError("Some rules are about an amount, and others have no THEN. Add it.")
    has_target = all(len(side) == 1 and not side[0].missing for side in thens)
    return replace(_own_set(Conditions, ifs, thens, direction), has_target=has_target)


def basket_rules(
    texts: Any, baskets: Any, target: Any = None, positive: Any = None, new_data: bool = False
) -> RuleSet:
    """Read uncounted rules about baskets. Those with no THEN predict the item ``target``."""
    if positive is not None:
        raise RulekitError("positive= is for tables. For baskets, name the item with target=.")
    lists = Partitions.of(baskets).map(lambda part: Items([]).prepare(part).items).gather()
    items = {str(item): item for part in lists for item in part}

    def find(test: Clause) -> Any:
        if test.negated or test.operator or test.missing or test.codes:
            raise test.name.error("A rule about baskets can only ask that an item is there.")
        return look_up(test.name, items, "item", new_data)

    outcome = [] if target is None else [items[find_name(str(target), items, "item")]]
    rules = _parsed(texts, True, bool(outcome) or new_data)
    ifs = [list(map(find, antecedent)) for antecedent, _ in rules]
    return _own_set(Items, ifs, [list(map(find, then)) if then else outcome for _, then in rules])


def _parsed(texts: Any, of_items: bool, may_omit_then: bool) -> list[tuple[Side, Side | None]]:
    texts = read_text(texts) if isinstance(texts, Path) else texts
    lines = list(texts) if pd.api.types.is_list_like(texts) else [texts]
    if not all(isinstance(line, str) for line in lines):
        raise RulekitError("Give the rules as text, as a list of texts, or as the Path of a file.")
    rules = parse("\n".join(line.removesuffix("\n") for line in lines), of_items)
    if not (may_omit_then or all(consequent for _, consequent in rules)):
        raise RulekitError(
            "A rule has no THEN. Add one, or name the outcome with target= (--target), and one of "
            "several classes with positive= (--positive)."
        )
    return rules


def _own_set(kind: type, ifs: list[Any], thens: list[Any], direction: int = 0) -> RuleSet:
    rules = RuleSet.uncounted(kind, ifs, thens, OWN)
    return replace(rules, direction=direction, reason=None if ifs else "The text holds no rules.")
