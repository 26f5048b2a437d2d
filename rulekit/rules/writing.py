"""Writing a rule set in the format that a file's name asks for."""

from rulekit.core.files import PathLike
from rulekit.export.spreadsheets import WRITERS, check_excel_size, suffix_of, write_table
from rulekit.rules.measures import Measures
from rulekit.rules.pmml import write_pmml
from rulekit.rules.ruleset import RuleSet
from rulekit.rules.saving import save_rules

_MODEL_WRITERS = {".json": save_rules, ".pmml": write_pmml, ".xml": write_pmml}
SUFFIXES = (*WRITERS, *_MODEL_WRITERS)


def write_rules(
    rules: RuleSet, path: PathLike, *inputs: PathLike | None, measures: Measures = ()
) -> None:
    """Do the work of :meth:`RuleSet.write`."""
    suffix = suffix_of(path, SUFFIXES)
    inputs = (rules.origin, *rules.other_inputs, *inputs)
    if suffix in _MODEL_WRITERS:
        _MODEL_WRITERS[suffix](rules, path, *inputs)
        return
    if suffix == ".xlsx":
        check_excel_size(len(rules))  # before the text of millions of rules is made
    write_table(rules.to_frame(measures), path, *inputs)
