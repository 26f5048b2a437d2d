"""Tables and baskets whose rows are not independent, with or without a real rule in them.

In a table the planted rule is ``region = north``; among baskets it is ``IF i0 THEN z``. Either way
it holds for a fifth of the customers, at three times the rate of the rest.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

REGIONS = ["north", "south", "east", "west", "centre"]


def customers(
    random: np.random.Generator, planted: bool, visits: int | None = 5, n_customers: int = 600
) -> pd.DataFrame:
    """Give each customer one outcome and some rows (2 to 12 by default), each with its amount."""
    region = random.choice(REGIONS, n_customers)
    people = pd.DataFrame(
        {
            "customer_id": 1000 + np.arange(n_customers),
            "age": random.integers(18, 80, n_customers),
            "income": random.normal(50_000, 15_000, n_customers).round(),
            "region": region,
            "y": _outcomes(random, planted & (region == "north"), 0.2),
        }
    )
    rows = people.loc[people.index.repeat(visits or random.integers(2, 13, n_customers))]
    rows = rows.assign(amount=random.gamma(2, 30, len(rows)).round(2))
    return rows.sample(frac=1, random_state=random).reset_index(drop=True)


def few_values(random: np.random.Generator, planted: bool, n_columns: int = 7) -> pd.DataFrame:
    """Draw 2,000 independent rows of three-valued columns, which repeat by nature."""
    table = pd.DataFrame({f"c{j}": random.choice(list("abc"), 2000) for j in range(1, n_columns)})
    table["region"] = random.choice(REGIONS[:3], 2000, p=[0.2, 0.4, 0.4] if planted else None)
    return table.assign(y=_outcomes(random, planted & (table["region"] == "north"), 0.1))


def oversampled(random: np.random.Generator, planted: bool) -> pd.DataFrame:
    """Copy rows of the rare class until the classes are level."""
    table = few_values(random, planted)
    rare = table[table["y"] == "yes"]
    copies = rare.sample(len(table) - 2 * len(rare), replace=True, random_state=random)
    return pd.concat([table, copies], ignore_index=True)


def _outcomes(random: np.random.Generator, is_raised: np.ndarray, rate: float) -> np.ndarray:
    return np.where(random.random(len(is_raised)) < np.where(is_raised, 3, 1) * rate, "yes", "no")


def random_baskets(
    random: np.random.Generator, planted: bool, n_baskets: int = 600, n_items: int = 40
) -> list[list[str]]:
    """Draw baskets of independent items."""
    held = random.random((n_baskets, n_items)) < np.append(0.2, np.full(n_items - 1, 0.12))
    has_z = _outcomes(random, planted & held[:, 0], 0.2) == "yes"
    names = np.array([*(f"i{j}" for j in range(n_items)), "z"])
    return [names[row].tolist() for row in np.column_stack([held, has_z])]


def visits(
    random: np.random.Generator, usual: list[list[str]], times: int = 5
) -> tuple[list[list[str]], np.ndarray]:
    """Let each customer buy 70% of a usual basket several times; also say whose each basket is."""
    owners = random.permutation(np.arange(len(usual)).repeat(times))
    return [[item for item in usual[who] if random.random() < 0.7] for who in owners], owners


def sized_baskets(random: np.random.Generator, n_baskets: int, n_items: int) -> pd.DataFrame:
    """Draw one-hot baskets, some far larger than others, whose items are related by that alone."""
    odds = np.exp(random.normal(0, 0.8, (n_baskets, 1)) + random.normal(-2.6, 0.5, n_items))
    held = random.random(odds.shape) < odds / (1 + odds)
    return pd.DataFrame(held, columns=[f"i{j}" for j in range(n_items)])


def with_rule(random: np.random.Generator, length: int) -> tuple[pd.DataFrame, set[str]]:
    """Plant a rule with 100 hits among 5,000 such baskets, and name its items."""
    baskets, names = sized_baskets(random, 5000, 60), [f"a{j}" for j in range(length)]
    for name in names:
        baskets[name] = random.random(5000) < (160 / 5000) ** (1 / length)
    covered = baskets[names].all(axis=1)
    baskets["z"] = random.random(5000) < np.where(covered, 100 / covered.sum(), 0.08)
    return baskets, {*names, "z"}


def with_substitutes(random: np.random.Generator) -> pd.DataFrame:
    """Let two in three of those who would buy both i0 and i1 make do with one."""
    baskets = sized_baskets(random, 5000, 30)
    for name in ("i0", "i1"):
        baskets[name] = random.random(5000) < (baskets.iloc[:, 2:].sum(axis=1) + 1) / 16
    torn = baskets["i0"] & baskets["i1"] & (random.random(5000) < 2 / 3)
    first = random.random(5000) < 0.5
    baskets.loc[torn & first, "i0"], baskets.loc[torn & ~first, "i1"] = False, False
    return baskets


def shuffled(baskets: Iterable[list], random: np.random.Generator) -> list[list]:
    """Let pairs of baskets trade items, which keeps each size and each item's count (Curveball)."""
    sets = [set(basket) for basket in baskets]
    for _ in range(12):
        order = random.permutation(len(sets)).tolist()
        for one, other in zip(order[::2], order[1::2], strict=False):
            shared, pool = sets[one] & sets[other], sorted(sets[one] ^ sets[other])
            random.shuffle(pool)
            cut = len(sets[one]) - len(shared)
            sets[one], sets[other] = shared.union(pool[:cut]), shared.union(pool[cut:])
    return [sorted(basket) for basket in sets]


def _without_id(visits: int | None) -> Callable[..., dict[str, Any]]:
    return lambda *given: _table(customers(*given, visits).drop(columns="customer_id"))


def _table(table: pd.DataFrame, **options: Any) -> dict[str, Any]:
    return {"data": table, "target": "y", **options}


def _regulars(random: np.random.Generator, planted: bool) -> dict[str, Any]:
    baskets, owners = visits(random, random_baskets(random, planted))
    lines = pd.DataFrame({"customer_id": owners, "item": baskets}).explode("item").dropna()
    return {"data": lines.rename_axis("order").reset_index(), "basket": "order", "item": "item"}


def _regulars_in_order(random: np.random.Generator, planted: bool) -> dict[str, Any]:
    baskets, owners = visits(random, random_baskets(random, planted))
    return {"data": [baskets[place] for place in np.argsort(owners)]}


# Each gives the arguments of analyze(), from a generator and whether to plant the rule.
STRUCTURES: dict[str, Callable[..., dict[str, Any]]] = {
    "5 rows a customer, with an ID": lambda *given: _table(customers(*given)),
    "2 rows a customer, with an ID": lambda *given: _table(customers(*given, 2)),
    "12 rows a customer, ID ignored": lambda *given: _table(
        customers(*given, 12), ignore="customer_id"
    ),
    "2 rows a customer, no ID": _without_id(2),
    "2 to 12 rows a customer, no ID": _without_id(None),
    "a rare class oversampled": lambda *given: _table(oversampled(*given)),
    "each basket five times": lambda *given: {"data": random_baskets(*given) * 5},
    "baskets joined to themselves": lambda *given: {"data": random_baskets(*given) * 2},
    "usual baskets, with an ID": _regulars,
    "usual baskets, no ID, in order": _regulars_in_order,
}


def names_the_planted_rule(texts: list[str]) -> bool:
    """Tell whether one of these rules names the north, or i0 with z."""
    return any("region = north" in text or {"i0", "z"} <= set(text.split()) for text in texts)
