"""``analyze()``: its arguments, and the choice between a table and baskets."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from rulekit.analysis.baskets import BasketStudy
from rulekit.analysis.pipeline import rank_only, run
from rulekit.analysis.result import Analysis
from rulekit.analysis.settings import Settings
from rulekit.analysis.study import Study
from rulekit.analysis.tables import TableStudy
from rulekit.baskets.options import ColumnNames, Hierarchy
from rulekit.core.frames import BasketsLike, Labels, TableLike, Weights
from rulekit.core.notices import collect_notices, notify, public
from rulekit.rules.ruleset import RuleSet

_WITHOUT_DATA = (
    "positive",
    "benefit",
    "cost",
    "min_support",
    "min_confidence",
    "max_length",
    "unit",
)


def analyze(
    data: TableLike | BasketsLike | RuleSet,
    target: Hashable | None = None,
    *,
    positive: Hashable | None = None,
    budget: float | None = None,
    benefit: float | Weights = None,
    cost: float | Weights = None,
    rules: Iterable[str] | RuleSet | Path | None = None,
    group: Labels | Sequence[Hashable] | bool | None = None,
    time: Labels | None = None,
    counts: Weights = None,
    weights: Weights = None,
    holdout: float | str | ArrayLike | None = "auto",
    seed: int = 0,
    min_support: float | None = None,
    min_confidence: float | None = None,
    max_length: int | None = None,
    discretizer: Any = None,
    target_bins: int | Sequence[float] | None = None,
    ignore: Collection[Hashable] = (),
    numeric: Collection[Hashable] = (),
    categorical: Collection[Hashable] = (),
    missing: Any = None,
    basket: ColumnNames = None,
    item: Hashable | None = None,
    layout: str | None = None,
    quantity: Hashable = None,
    value: Hashable = None,
    price: Hashable = None,
    columns: ColumnNames = None,
    hierarchy: Hierarchy = None,
    unit: str | None = None,
) -> Analysis:
    """Find the few rules worth acting on, in a table with a ``target`` column or in baskets.

    Parameters
    ----------
    data : table, baskets or RuleSet
        A pandas, Polars, Arrow or Dask table, baskets in any form, or rules to rank untested.
    target : column name, optional
        The outcome of a table: classes, or an amount such as a price. Leave it out for baskets.
    positive : optional
        The class or item of interest; by default the rarer of two classes, or each of several. For
        an amount, ``"high"`` (the default) or ``"low"``.
    budget : float, optional
        The most rows to act on: under 1 a share of them, and otherwise their number.
    benefit, cost : float or column name, optional
        What a case (or a unit of an amount) is worth, and what acting on a row costs. Rules are
        then chosen and ranked by money. Give both, or ``benefit`` with a ``budget``.
    rules : list of str, RuleSet or Path, optional
        Your own rules, as :func:`parse_rules` reads them, to test and rank beside the found ones.
    group : column name, list of them, or False, optional
        Rows with the same value, such as a customer's, stay together in the split and count as one
        source of evidence. By default the grouping is looked for; ``False`` says there is none.
    time : column name, optional
        The latest rows are held out, and each shortlisted rule is counted period by period.
    counts : column name, optional
        How many identical rows each row stands for. They count as evidence.
    weights : column name, optional
        How much each row matters to the figures and to the budget. The tests still count rows.
    holdout : float, "auto" or boolean array
        The share of rows that the search does not see, or True for each such row. ``"auto"`` is
        0.3, or 0 for small data. With 0 or ``None``, rules are tested on all rows only.
    seed : int
        Picks the held-out rows.
    min_support, min_confidence : float, optional
        Thresholds for association rules and the shortlist. By default they come from the data.
    max_length : int, optional
        The most conditions in a rule. By default the shortlist has up to 3, or 4 items.
    discretizer : str, discretizer or dict, optional
        Where numbers may be cut. By default rules choose among round numbers.
    target_bins : int or list of float, optional
        Cuts a numeric target into classes: so many of equal size, or at these values.
    ignore, numeric, categorical : list of column names
        Columns to leave out, or to read as that kind.
    missing : list or dict, optional
        Codes such as -999 that stand for a missing value, anywhere or as ``{column: codes}``.
    basket, item : column names, optional
        The two columns of a table that has a line for each item of each basket.
    layout, quantity : optional
        How a table holds its baskets, and which lines are returns, as in :func:`as_baskets`.
    value, price : column name, optional
        Each line's revenue or margin, or that of one unit. Rules are then ranked by the extra
        value of the item that they add.
    columns : column name or list of them, optional
        Columns that describe a whole basket, such as its country, to use as conditions.
    hierarchy : mapping or column name, optional
        Each item's category. Rules then name categories too, and a product only where it does
        better than its category.
    unit : str, optional
        What the report calls the rows, such as ``"customers"``.

    Returns
    -------
    Analysis
        The rules with their verdicts, the shortlist, the reversals, and the report.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"age": list(range(20, 70)) * 20})
    >>> table["claim"] = table["age"].map(lambda age: "yes" if age < 30 else "no")
    >>> analyze(table, target="claim").shortlist.texts()
    ['IF age < 30 THEN claim = yes']
    """
    settings = Settings(**{name: value for name, value in locals().items() if name != "data"})
    if isinstance(data, RuleSet):
        needs_data = (field.name for field in fields(settings) if field.name not in _WITHOUT_DATA)
        settings.refuse("to rules without their data", *needs_data)
        return rank_only(data, settings)
    with collect_notices() as notices:
        study: Study = BasketStudy(data, settings) if target is None else TableStudy(data, settings)
        analysis = run(study, settings)
    for notice in notices:
        notify(notice)
    return replace(analysis, notices=public([*study.notices, *notices]))
