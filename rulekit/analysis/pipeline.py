"""The whole pipeline: search, fold, choose, test, count, conclude."""

from dataclasses import replace

import numpy as np

from rulekit.analysis import conclusions
from rulekit.analysis.breakdown import break_down
from rulekit.analysis.periods import by_period
from rulekit.analysis.result import Analysis
from rulekit.analysis.settings import Settings
from rulekit.analysis.study import Study
from rulekit.core.notices import progress
from rulekit.interest.ledger import count_all
from rulekit.interest.redundancy import fold
from rulekit.interest.validation import TRIMMED, UNCONFIRMED, is_confirmed, verdicts
from rulekit.report.findings import Procedure
from rulekit.rules.ruleset import ASSOCIATION, RuleSet


def run(study: Study, settings: Settings) -> Analysis:
    """Analyse a table or baskets. Held-out rows suggest no rule and rank none; they only veto."""
    evidence, ledgers = study.evidence, study.ledgers
    progress("Searching for rules")
    found, thresholds = study.search()
    folding = fold(found, evidence)

    progress("Choosing the shortlist")
    n_rows = count_all(found[:0], ledgers).n_rows
    shortlists = study.shortlists(folding.kept, settings.budget_share(n_rows))
    rules, positions = _join(folding.kept, [shortlist.steps for shortlist in shortlists])

    progress("Testing rules")
    rules = _tested(rules, study)
    if settings.budget is not None:
        verdict, is_step = rules.extras["verdict"], np.isin(np.arange(len(rules)), positions)
        rules = rules.with_extras(
            verdict=np.where(is_step & (verdict == UNCONFIRMED), TRIMMED, verdict)
        )
    rules = conclusions.with_money(rules, ledgers, study.wanted, settings)
    rules, place = conclusions.ranked(rules, settings)

    folded = folding.folded[place[folding.folded.extras["under"]] >= 0]
    folded = folded.with_extras(under=place[folded.extras["under"]])
    rules = rules.with_extras(n_folded=np.bincount(folded.extras["under"], minlength=len(rules)))

    p_values = np.concatenate([shortlist.p_values for shortlist in shortlists])
    chosen = place[positions]
    steps = rules[chosen[chosen >= 0]].with_extras(
        rule=chosen[chosen >= 0], added_p=p_values[chosen >= 0]
    )
    steps = conclusions.as_list(steps, ledgers, settings)
    if settings.budget is not None:  # a search of a sample may have overshot a little
        steps = steps[steps.extras["cumulative_coverage"] <= settings.budget_share(n_rows) + 1e-12]
    too_large = any(shortlist.too_large for shortlist in shortlists)
    reason = conclusions.why_no_shortlist(rules, study.wanted, settings, too_large)

    outcomes = conclusions.list_outcomes(
        rules, steps.extras["rule"], study.wanted, ledgers, settings
    )
    n_held = int(evidence.is_held.sum())
    analysis = Analysis(
        rules=rules,
        shortlist=replace(steps, reason=reason),
        reversals=conclusions.list_reversals(rules, steps.extras["rule"], outcomes),
        outcomes=outcomes,
        folded=folded,
        periods=study.timeline and by_period(steps, evidence, study.timeline),
        method=Procedure(
            thresholds,
            n_exploration=len(evidence.is_held) - n_held,
            n_held=n_held,
            n_found=len(found),
            seed=settings.seed,
            sampled=ledgers.parts[0] is not evidence.ledger,
            time=study.timeline and study.timeline.column.name,
            grouping=study.units and study.units.description,
        ),
        **settings.shown(),
        **study.describe(),
    )
    return replace(analysis, **break_down(analysis, folding.kept, study, settings))


def rank_only(rules: RuleSet, settings: Settings) -> Analysis:
    """Analyse rules that came without their data, and so cannot be tested."""
    extras = {"verdict": np.full(len(rules), UNCONFIRMED)}
    if settings.benefit is not None:
        extras["profit"] = settings.benefit * rules.n_both - settings.cost * rules.n_antecedent
    rules, _ = conclusions.ranked(replace(rules, extras={}).with_extras(**extras), settings)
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


def _join(rules: RuleSet, others: list[RuleSet]) -> tuple[RuleSet, np.ndarray]:
    """Add rules after these. Return all, and the position of each of the others."""
    for more in others:
        rules = rules.union(replace(more, n_rows=rules.n_rows))
    rules = replace(
        rules, source=np.where(rules.source, rules.source, ASSOCIATION).astype(np.uint8)
    )

    def keys(own: RuleSet) -> list[tuple[frozenset, ...]]:
        ids = np.array([numbers[entry] for entry in own.vocabulary.entries], np.int32)
        sides = (side.renamed(ids).tolist() for side in (own.antecedents, own.consequents))
        return [tuple(map(frozenset, pair)) for pair in zip(*sides, strict=True)]

    numbers = {entry: i for i, entry in enumerate(rules.vocabulary.entries)}
    place = {key: position for position, key in enumerate(keys(rules))}
    return rules, np.array([place[key] for more in others for key in keys(more)], np.int64)


def _tested(rules: RuleSet, study: Study) -> RuleSet:
    """Count the rules on all rows, and add their verdicts and their held-out figures."""
    evidence = study.evidence
    tests = evidence.test(rules)
    rules = replace(count_all(rules, study.ledgers), origin=study.source)
    columns = {"verdict": verdicts(rules, tests, study.is_past(rules))}
    if evidence.is_held.any():
        held = evidence.ledger.count(rules, evidence.held)
        figures = {name: getattr(held, name) for name in ("n_antecedent", "n_consequent", "n_both")}
        figures["n_rows"] = np.full(len(rules), held.n_rows)
        names = (
            ("coverage", "mean", "lift") if rules.direction else ("support", "confidence", "lift")
        )
        figures |= {name: held.measure(name) for name in names} | {"p": tests.held_out}
        columns |= {f"holdout_{name}": values for name, values in figures.items()}
    rules = rules.with_extras(**columns, p_adjusted=tests.adjusted)
    of_interest = conclusions.predicts(rules, study.wanted) if study.wanted else True
    return rules.with_extras(candidate=is_confirmed(rules) & of_interest, **study.extras(rules))
