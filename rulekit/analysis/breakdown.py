"""The further counts that a report shows, taken while the rows are at hand."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from rulekit.analysis.conclusions import as_list
from rulekit.analysis.settings import Settings
from rulekit.analysis.study import Study
from rulekit.interest.ladder import Antecedent, choose_ladder
from rulekit.interest.ledger import count_all, times
from rulekit.interest.validation import Evidence
from rulekit.report.findings import Findings
from rulekit.rules.ruleset import ASSOCIATION, TREE, RuleSet
from rulekit.trees.tree import Tree


@dataclass(frozen=True)
class _Offered:
    """A ladder that may only choose among the rules that it is given, and these ``others``."""

    others: list[Antecedent]
    evidence: Evidence

    def search(self, gradients: np.ndarray, weights: np.ndarray, power: float) -> list[Antecedent]:
        return self.others

    def near(self, antecedent: Antecedent, far: bool = False) -> list[Antecedent]:
        return []

    def price(self, entry: Any) -> float:
        return self.evidence.price(entry)


def break_down(
    found: Findings, searched: RuleSet, study: Study, settings: Settings
) -> dict[str, Any]:
    """Return the fields of ``Findings`` that take its results apart."""
    rules, evidence = found.rules, study.evidence
    lefts = rules.antecedents
    simpler = replace(rules[lefts.owners], antecedents=lefts.dropping_one(), extras={})
    fields: dict[str, Any] = {"simpler": count_all(simpler, study.ledgers)}
    if evidence.is_held.any():
        held = replace(
            evidence.ledger, weights=times(evidence.ledger.weights, 1.0 * evidence.is_held)
        )
        fields["held_steps"] = held.added(found.shortlist)[[0, 1, -2, -1]]
    if found.tree is not None:
        fields["nodes"] = count_all(_nodes(found.tree, study.wanted), study.ledgers)
    if found.tree is not None and len(found.shortlist):
        searched, outcome = searched[~study.is_past(searched)], found.outcomes[0].entries[0]
        fields["compare_sources"] = _Deferred(
            partial(_by_source, searched, outcome, study, settings)
        )
    return fields


class _Deferred:
    """Work that only a report needs. Once done, or to be pickled, it lets go of the rows."""

    def __init__(self, work: Callable[[], Any] | None, result: Any = None) -> None:
        self.work, self.result = work, result

    def __call__(self) -> Any:
        if self.work is not None:
            self.result = self.work()
            self.work = None
        return self.result

    def __reduce__(self) -> tuple[Any, ...]:
        return _Deferred, (None, self())


def _by_source(
    rules: RuleSet, outcome: Any, study: Study, settings: Settings
) -> dict[str, RuleSet]:
    """Choose the ladder that each source would give alone."""
    evidence, ladders = study.evidence, {}
    budget = settings.budget_share(count_all(rules[:0], study.ledgers).n_rows)
    for name, source in (("The tree alone", TREE), ("Association rules alone", ASSOCIATION)):
        own = rules[rules.source & source > 0]
        moves = _Offered(_shortened(own) if source == TREE else [], evidence)
        steps = choose_ladder(own, outcome, evidence, moves, settings.allows, budget).steps
        ladders[name] = as_list(steps, np.arange(len(steps)), study.ledgers, settings)
    return ladders


def _shortened(paths: RuleSet) -> list[Antecedent]:
    """List the parts of a tree's paths, which often hold a condition that later ones make idle."""
    entry = paths.vocabulary.entries.__getitem__
    return [
        part
        for ids in paths.antecedents.tolist()
        for length in range(1, len(ids))
        for part in combinations(map(entry, ids), length)
    ]


def _nodes(tree: Tree, wanted: list[Any]) -> RuleSet:
    """Make each node a rule for the outcome of interest that is most above its usual rate there."""
    classes = np.array([tree.target.conditions.index(outcome) for outcome in wanted])
    lifts = tree.class_counts[:, classes] / np.maximum(tree.class_counts[0, classes], 1e-12)
    return tree.paths_to(np.arange(len(lifts)), classes[lifts.argmax(axis=1)])
