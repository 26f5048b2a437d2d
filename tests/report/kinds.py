"""One small analysis of each kind that a report must handle."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import rulekit as rk
from tests.analysis.tables import customers, shop

OWN = ["tenure < 30", "tenure < 10", "noise > 1", "tenure > 900"]
CUP = "PINK TEACUP AND SAUCER"


@cache
def churn():
    return rk.read_table(Path(__file__).parents[2] / "examples/data/churn.csv.gz")


def people():
    random, table = np.random.default_rng(1), customers()
    table["sex"] = random.choice(["male", "female"], len(table))
    table.loc[(table["sex"] == "male") & (random.random(len(table)) < 0.2), "churn"] = "yes"
    table.loc[(table["sex"] == "female") & (table["tenure"] < 5), "churn"] = "yes"
    return table


def priced():
    random, table = np.random.default_rng(2), customers()
    sizes = {"loss": (50, 150), "fee": (5, 35)}
    return table.assign(**{k: random.uniform(*v, len(table)).round(2) for k, v in sizes.items()})


def spending():
    table = customers().drop(columns="churn")
    usual = (
        40 + 30 * (table["plan"] == "monthly") + table["tenure"] + 80 * (table["region"] == "isle")
    )
    return table.assign(spend=(usual + 10 * table.pop("noise")).round(2))


def dated():
    days = np.random.default_rng(3).integers(0, 365, 3000)
    return customers().assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"))


def baskets():
    """Salsa goes with chips, and a plate with a cup whose name holds the word AND."""
    random = np.random.default_rng(4)
    extras = [[], [CUP, "PLATE"], [CUP], ["PLATE"], ["gin", "tonic"]]
    picks = random.choice(5, 3000, p=[0.75, 0.12, 0.05, 0.05, 0.03])
    return [basket + extras[pick] for basket, pick in zip(shop(), picks, strict=True)]


def lines():
    """Cola and lemonade stand in for each other, and the tonic that goes with gin is dear."""
    drinks = np.random.default_rng(5).choice(["cola", "lemonade", "a"], 3000)
    table = pd.DataFrame(
        {"item": [list({*own, drink}) for own, drink in zip(baskets(), drinks, strict=True)]}
    )
    table = table.explode("item").sort_values("item").rename_axis("basket").reset_index()
    return table.assign(paid=np.where(table["item"] == "tonic", 40, 1), week=table["basket"] // 500)


def noise():
    table = customers()
    return table.assign(churn=np.random.default_rng(0).permutation(table["churn"].to_numpy()))


KINDS = {
    "money": lambda: rk.analyze(churn(), "churn", benefit=200, cost=60, unit="customers"),
    "plain": lambda: rk.analyze(people(), "churn"),
    "budget": lambda: rk.analyze(churn(), "churn", budget=1000, unit="customers"),
    "by row": lambda: rk.analyze(priced(), "churn", benefit="loss", cost="fee"),
    "classes": lambda: rk.analyze(churn(), "contract"),
    "high": lambda: rk.analyze(spending(), "spend", benefit=0.5, cost=50),
    "low": lambda: rk.analyze(spending().eval("spend = spend - 80"), "spend", positive="low"),
    "time": lambda: rk.analyze(dated(), "churn", time="day"),
    "own": lambda: rk.analyze(people(), "churn", rules=OWN, benefit=100, cost=30),
    "revenue": lambda: rk.analyze(lines(), basket="basket", item="item", value="paid", time="week"),
    "baskets": lambda: rk.analyze(baskets()),
    "item": lambda: rk.analyze(baskets(), positive="salsa", benefit=3, cost=1),
    "nothing": lambda: rk.analyze(noise(), "churn", benefit=100, cost=10),
    "untested": lambda: rk.analyze(
        rk.association_rules(baskets(), min_support=0.05, min_confidence=0.3), benefit=3, cost=1
    ),
}


@cache
def analysis_of(kind):
    return KINDS[kind]()
