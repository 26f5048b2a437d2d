"""Opening a saved file of any kind."""

from rulekit.core.files import PathLike
from rulekit.export.json_files import read_document
from rulekit.models.rule_models import (
    DecisionList,
    PointsTable,
    read_decision_list,
    read_points_table,
)
from rulekit.rules.ruleset import RuleSet, read_rules
from rulekit.trees.tree import Tree, read_tree


def load(path: PathLike) -> RuleSet | Tree | DecisionList | PointsTable:
    """Read the rules or the model that ``save`` wrote. Nothing in the file is run.

    Parameters
    ----------
    path : str or Path
        A JSON file from this version of rulekit or an earlier one.

    Returns
    -------
    RuleSet, Tree, DecisionList or PointsTable
        The last three are what a fitted ``EntropyTree``, ``RuleList`` and ``Scorecard`` hold.

    Examples
    --------
    >>> import rulekit as rk
    >>> rk.association_rules([["jam", "tea"], ["tea"]], min_count=1).save("rules.json")
    >>> rk.load("rules.json").rank("confidence").texts()[0]
    'IF jam THEN tea'
    """
    models = {"tree": read_tree, "rule list": read_decision_list, "scorecard": read_points_table}
    return read_document(path, {"rules": read_rules, **models})
