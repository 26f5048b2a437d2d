"""A rule set as a saved file."""

import numpy as np

from rulekit.core.files import PathLike
from rulekit.core.ragged import Ragged
from rulekit.export.json_files import Document, read_numbers, require, write_document
from rulekit.export.json_values import decode_array, encode, encode_array
from rulekit.export.json_vocabulary import decode_vocabulary, encode_vocabulary
from rulekit.rules.ruleset import SOURCES, RuleSet
from rulekit.table.vocabulary import Conditions

_COUNTS = ("n_antecedent", "n_consequent", "n_both")


def save_rules(rules: RuleSet, path: PathLike, *inputs: PathLike | None) -> None:
    """Do the work of :meth:`RuleSet.save`."""
    vocabulary, sides = rules.vocabulary, (rules.antecedents, rules.consequents)
    if isinstance(vocabulary, Conditions):
        # The file should not give away the values of columns that no rule mentions.
        used = np.union1d(sides[0].ids, sides[1].ids)
        vocabulary = Conditions([vocabulary.entries[i] for i in used.tolist()])
        new_ids = np.searchsorted(used, np.arange(len(rules.vocabulary)))
        sides = (sides[0].renamed(new_ids), sides[1].renamed(new_ids))
    parts = {
        **encode_vocabulary(vocabulary),
        "antecedents": {"lengths": sides[0].lengths.tolist(), "ids": sides[0].ids.tolist()},
        "consequents": {"lengths": sides[1].lengths.tolist(), "ids": sides[1].ids.tolist()},
        **{name: getattr(rules, name).tolist() for name in (*_COUNTS, "source")},
        "n_rows": encode(rules.n_rows),
        "extras": {name: encode_array(values) for name, values in rules.extras.items()},
        "reason": rules.reason,
    }
    write_document("rules", parts, path, rules.origin, *rules.other_inputs, *inputs)


def read_rules(document: Document) -> RuleSet:
    """Build the rule set that a saved file describes, checking every id and count."""
    vocabulary = decode_vocabulary(document)
    source = read_numbers(document, "source", within=range(len(SOURCES))).astype(np.uint8)
    antecedents, consequents = (
        _read_side(document[side], len(source), len(vocabulary))
        for side in ("antecedents", "consequents")
    )
    x, y, both = (read_numbers(document, name, source.shape) for name in _COUNTS)
    n_rows = read_numbers(document, "n_rows", ()).item()
    require(n_rows < 1e75, "'n_rows' is out of range")  # measures multiply four counts
    slack = 1e-9 * n_rows if isinstance(n_rows, float) else 0  # sums of weights are rounded
    cells = np.array([x - both, y - both, n_rows - x - y + both])
    require((cells >= -slack).all(), "its counts contradict each other")
    extras = {name: decode_array(saved) for name, saved in document["extras"].items()}
    require(all(v.shape == source.shape for v in extras.values()), "an extra has the wrong length")
    reason = document["reason"]
    require(isinstance(reason, str | None), "'reason' is not text")
    return RuleSet(vocabulary, antecedents, consequents, x, y, both, n_rows, source, extras, reason)


def _read_side(saved: Document, n_rules: int, n_ids: int) -> Ragged:
    ids = read_numbers(saved, "ids", within=range(n_ids))
    lengths = read_numbers(saved, "lengths", (n_rules,), range(len(ids) + 1))
    require(lengths.sum() == len(ids), "'lengths' do not add up to the number of 'ids'")
    return Ragged.from_lengths(lengths, ids)
