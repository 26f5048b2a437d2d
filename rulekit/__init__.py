"""Rule mining and interestingness analysis.

Names load on first use, so ``import rulekit`` pulls in none of numba, scikit-learn and matplotlib.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

_HOMES = {
    "RulekitError": "core.errors",
    "TooManyResults": "core.errors",
    "RulekitNotice": "core.notices",
    "Baskets": "baskets.baskets",
    "as_baskets": "baskets.baskets",
    "read_baskets": "read.baskets",
    "read_table": "read.tables",
    "RuleSet": "rules.ruleset",
    "parse_rules": "rules.own",
    "load": "models.loading",
    "Itemsets": "mining.itemsets",
    "frequent_itemsets": "mining.itemsets",
    "association_rules": "mining.association",
    "Tree": "trees.tree",
    "ChiMerge": "estimators.discretizers",
    "EqualWidth": "estimators.discretizers",
    "EqualFrequency": "estimators.discretizers",
    "FixedCuts": "estimators.discretizers",
    "EntropyTree": "estimators.tree",
    "RuleList": "estimators.rule_models",
    "Scorecard": "estimators.rule_models",
    "NaiveBayes": "estimators.bayes",
    "GainSelector": "estimators.selection",
    "information_gain": "trees.gain",
    "find_clashes": "trees.clashes",
    "diagnose_overfitting": "models.overfitting",
    "Tradeoff": "interest.tradeoff",
    "find_reversals": "interest.reversals",
    "Analysis": "analysis.result",
    "analyze": "analysis.analyze",
}

__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    from rulekit.analysis.analyze import analyze as analyze
    from rulekit.analysis.result import Analysis as Analysis
    from rulekit.baskets.baskets import Baskets as Baskets
    from rulekit.baskets.baskets import as_baskets as as_baskets
    from rulekit.core.errors import RulekitError as RulekitError
    from rulekit.core.errors import TooManyResults as TooManyResults
    from rulekit.core.notices import RulekitNotice as RulekitNotice
    from rulekit.estimators.bayes import NaiveBayes as NaiveBayes
    from rulekit.estimators.discretizers import ChiMerge as ChiMerge
    from rulekit.estimators.discretizers import EqualFrequency as EqualFrequency
    from rulekit.estimators.discretizers import EqualWidth as EqualWidth
    from rulekit.estimators.discretizers import FixedCuts as FixedCuts
    from rulekit.estimators.rule_models import RuleList as RuleList
    from rulekit.estimators.rule_models import Scorecard as Scorecard
    from rulekit.estimators.selection import GainSelector as GainSelector
    from rulekit.estimators.tree import EntropyTree as EntropyTree
    from rulekit.interest.reversals import find_reversals as find_reversals
    from rulekit.interest.tradeoff import Tradeoff as Tradeoff
    from rulekit.mining.association import association_rules as association_rules
    from rulekit.mining.itemsets import Itemsets as Itemsets
    from rulekit.mining.itemsets import frequent_itemsets as frequent_itemsets
    from rulekit.models.loading import load as load
    from rulekit.models.overfitting import diagnose_overfitting as diagnose_overfitting
    from rulekit.read.baskets import read_baskets as read_baskets
    from rulekit.read.tables import read_table as read_table
    from rulekit.rules.own import parse_rules as parse_rules
    from rulekit.rules.ruleset import RuleSet as RuleSet
    from rulekit.trees.clashes import find_clashes as find_clashes
    from rulekit.trees.gain import information_gain as information_gain
    from rulekit.trees.tree import Tree as Tree


def __getattr__(name: str) -> Any:
    if name == "frequent_patterns":
        return import_module("rulekit.frequent_patterns")
    if name not in _HOMES:
        raise AttributeError(f"module 'rulekit' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"rulekit.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
