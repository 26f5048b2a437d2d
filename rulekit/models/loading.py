"""Opening a saved file of any kind."""

from rulekit.core.files import PathLike
from rulekit.export.json_files import read_document
from rulekit.rules.ruleset import RuleSet, read_rules
from rulekit.trees.tree import Tree, read_tree


def load(path: PathLike) -> RuleSet | Tree:
    """Read the rules or the tree that ``save`` wrote. Nothing in the file is run.

    >>> import rulekit as rk
    >>> rk.association_rules([["jam", "tea"], ["tea"]], min_count=1).save("rules.json")
    >>> rk.load("rules.json").rank("confidence").texts()[0]
    'IF jam THEN tea'
    """
    return read_document(path, {"rules": read_rules, "tree": read_tree})
