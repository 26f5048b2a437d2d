"""``analyze()``: the only module that knows the whole pipeline."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rulekit.analysis.baskets import BasketStudy
from rulekit.analysis.conclusions import conclude, meets_thresholds
from rulekit.analysis.result import Analysis
from rulekit.analysis.settings import Settings
from rulekit.analysis.study import Study
from rulekit.analysis.tables import TableStudy
from rulekit.core.notices import collect_notices, notify, progress, public, watch_progress
from rulekit.core.partitions import Partitions
from rulekit.interest import validation
from rulekit.interest.redundancy import fold
from rulekit.interest.shortlist import Chooser
from rulekit.report.findings import Method
from rulekit.rules.ruleset import RuleSet

_HOLDOUT_COLUMNS = (
    "n_antecedent",
    "n_consequent",
    "n_both",
    "n_rows",
    "support",
    "confidence",
    "lift",
)


def analyze(
    data: Any,
    target: Hashable | None = None,
    *,
    positive: Any = None,
    benefit: float | None = None,
    cost: float | None = None,
    holdout: float | str | None = "auto",
    seed: int = 0,
    min_support: float | None = None,
    min_confidence: float | None = None,
    max_length: int | None = None,
    discretizer: Any = None,
    target_bins: int | Sequence[float] | None = None,
    ignore: Collection[Hashable] = (),
    numeric: Collection[Hashable] = (),
    categorical: Collection[Hashable] = (),
    basket: Hashable | None = None,
    item: Hashable | None = None,
) -> Analysis:
    """Find the few rules worth acting on, in a table with a ``target`` column or in baskets.

    Parameters
    ----------
    data
        A table, baskets in any form, a Dask DataFrame, or a ``RuleSet`` to rank without testing.
    positive
        The class or item of interest. By default the rarer of two classes, or each of several.
    benefit, cost
        What a case is worth, and what acting on a row costs. With both, rules are chosen by profit.
    holdout
        The share of rows kept for testing. ``"auto"`` is 0.3, or 0 for small data. With 0 or
        ``None``, a permutation test takes its place.
    min_support, min_confidence, max_length
        Thresholds for association rules. Those not given are picked from the data.
    discretizer
        How the miner's numeric columns are cut; by default, by guarded ChiMerge.
    target_bins
        For a numeric target: a number of equal-frequency classes, or the cuts between them.
    ignore, numeric, categorical
        Columns to leave out, or to read as that kind.
    basket, item
        The two columns of a long table of baskets.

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
        untested = data.with_extras(verdict=np.full(len(data), validation.UNCONFIRMED))
        return conclude(untested, settings)
    with collect_notices() as notices:
        study: Study = BasketStudy(data, settings) if target is None else TableStudy(data, settings)
        analysis = _run(study, settings)
    for notice in notices:
        notify(notice)
    return replace(analysis, notices=public([*study.notices, *notices]))


def _run(study: Study, settings: Settings) -> Analysis:
    split = study.split()

    # Whatever chooses (cuts, tree, miner, folding, candidates, shortlist) sees no held-out row.
    progress("Searching for rules")
    search = study.search(split.sample, split.exploration, shuffling=split.held is None)
    folding = fold(search.rules, split.sample)
    found = folding.kept.rules
    chooser = Chooser(folding.kept, study.credit(found, split.sample), settings.cost_ratio)
    groups = study.groups(found)

    progress("Testing rules")
    if split.held is None:
        tests = _test_by_shuffling(study, found, split.sample, settings.seed)
    else:
        tests = _test_on_holdout(study, found, split.held, chooser.candidates(groups))

    progress("Counting on all rows")
    rules = replace(found.evaluate(study.rows), origin=study.source)
    rules = rules.with_extras(verdict=validation.verdicts(rules, tests["p_adjusted"]), **tests)
    rules = rules.with_extras(**study.extras(rules, folding.kept))
    eligible = meets_thresholds(rules, settings) & (tests["p_adjusted"] <= validation.ALPHA)
    picks = [position for group in groups for position in chooser.greedy(group[eligible[group]])]

    method = Method(
        validation="permutation" if split.held is None else "holdout",
        thresholds=search.thresholds,
        n_exploration=split.n_exploration,
        n_searched=len(split.sample),
        n_held=split.n_held,
        n_found=folding.n_found,
        seed=settings.seed,
    )
    details = {"method": method, **study.describe(search, split)}
    return conclude(rules, settings, picks, study.rows, folding.folded, details)


def _test_on_holdout(
    study: Study, rules: RuleSet, held_rows: Partitions, candidates: np.ndarray
) -> dict[str, np.ndarray]:
    held = rules.evaluate(held_rows)
    p_values = study.p_values(held, held_rows, candidates)
    figures = held.to_frame()
    return {
        **{f"holdout_{name}": figures[name].to_numpy() for name in _HOLDOUT_COLUMNS},
        "holdout_p": p_values,
        "candidate": candidates,
        "p_adjusted": validation.holm(p_values, validation.holm_weights(candidates)),
    }


def _test_by_shuffling(
    study: Study, rules: RuleSet, sample: Any, seed: int
) -> dict[str, np.ndarray]:
    random = np.random.default_rng(seed)

    def search_shuffled() -> np.ndarray:
        rows = study.shuffled(sample, random)
        with collect_notices(), watch_progress(None):
            return study.evidence(
                study.search(rows, Partitions([rows]), shuffling=True).rules, rows
            )

    return {"p_adjusted": validation.permutation_p(study.evidence(rules, sample), search_shuffled)}
