"""The whole pipeline: search, fold, choose, test, count, conclude."""

from dataclasses import replace

import numpy as np

from rulekit.analysis import conclusions
from rulekit.analysis.breakdown import break_down
from rulekit.analysis.own import judge_own
from rulekit.analysis.periods import by_period
from rulekit.analysis.result import Analysis
from rulekit.analysis.settings import Settings
from rulekit.analysis.study import Study
from rulekit.core.notices import progress
from rulekit.interest.ledger import count_all
from rulekit.interest.redundancy import fold
from rulekit.interest.validation import UNCONFIRMED
from rulekit.rules.ruleset import RuleSet


def run(study: Study, settings: Settings) -> Analysis:
    """Analyse a table or baskets. Held-out rows suggest no rule and rank none; they only veto."""
    evidence, ledgers, wanted = study.evidence, study.ledgers, study.wanted

    progress("Searching for rules")
    found, thresholds = study.search()
    folding = fold(found, evidence)
    rules, own = conclusions.joined(folding.kept, study.own_rules())

    progress("Choosing the shortlist")
    budget = settings.budget_share(count_all(found[:0], ledgers).n_rows)
    shortlists = study.shortlists(rules, budget)
    rules, chosen = conclusions.joined(rules, *(shortlist.steps for shortlist in shortlists))

    progress("Testing rules")
    rules = conclusions.with_tests(rules, study, chosen if budget else ())
    rules = conclusions.with_money(rules, ledgers, wanted, settings)
    rules, folded, place = conclusions.ranked(rules, settings, folding.folded)

    shortlist = conclusions.steps(rules, place[chosen], shortlists, study, settings)
    own, chosen = place[own], shortlist.extras["rule"]
    outcomes = conclusions.list_outcomes(rules, chosen, wanted, ledgers, settings)
    analysis = Analysis(
        rules=rules,
        shortlist=shortlist,
        reversals=conclusions.list_reversals(rules, chosen, outcomes),
        outcomes=outcomes,
        folded=folded,
        periods=study.timeline and by_period(shortlist, evidence, study.timeline),
        method=conclusions.procedure(study, thresholds, len(found), settings),
        **settings.shown(),
        **study.describe(),
    )
    if len(own):
        with_own = conclusions.as_list(rules, np.r_[own, chosen], ledgers, settings)
        analysis = replace(analysis, own=judge_own(rules, own, evidence), with_own=with_own)
    return replace(analysis, **break_down(analysis, folding.kept, study, settings))


def rank_only(rules: RuleSet, settings: Settings) -> Analysis:
    """Analyse rules that came without their data, and so cannot be tested."""
    if (
        np.ndim(settings.benefit)
        or isinstance(settings.benefit, str)
        or isinstance(settings.cost, str)
    ):
        settings.refuse("row by row to rules without their data", "benefit", "cost")
    extras = {"verdict": np.full(len(rules), UNCONFIRMED)}
    if settings.benefit is not None:
        extras["profit"] = settings.benefit * rules.n_both - settings.cost * rules.n_antecedent
    kept = {name: v for name, v in rules.extras.items() if name != "p_adjusted"}
    rules, *_ = conclusions.ranked(replace(rules, extras=kept | extras), settings)
    nothing = np.zeros(0, np.int64)
    outcomes = conclusions.list_outcomes(rules, nothing, [], None, settings)
    reason = "These rules came without their data, so none could be tested."
    return Analysis(
        rules=rules,
        shortlist=replace(rules[:0].with_extras(rule=nothing), reason=reason),
        reversals=conclusions.list_reversals(rules, nothing, outcomes),
        outcomes=outcomes,
        **settings.shown(),
    )
