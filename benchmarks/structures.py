"""Tables and baskets whose rows are not independent, with or without a real rule in them.

In a table the planted rule is ``region = north``; among baskets it is ``IF i0 THEN z``. Either way
it holds for a fifth of the customers, at three times the rate of the rest.
"""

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
