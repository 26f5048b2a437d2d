"""A rule set as a saved file."""

from dataclasses import replace
from typing import Any

import numpy as np

from rulekit.core.ragged import Ragged, used_ids
from rulekit.export.json_files import Document, read_numbers, require
from rulekit.export.json_values import decode_array, encode, encode_array
from rulekit.export.json_vocabulary import decode_vocabulary, encode_vocabulary
from rulekit.table.vocabulary import Vocabulary

_SIDES = ("antecedents", "consequents")
_COUNTS = ("n_antecedent", "n_consequent", "n_both")
_KINDS = {"direction": int, "has_negatives": bool, "has_target": bool}
_BEFORE_VERSION_2 = {"direction": 0, "has_negatives": False, "n_effective": None}


def encode_rules(
    vocabulary: Vocabulary, antecedents: Ragged, consequents: Ragged, **fields: Any
) -> Document:
    """Return the parts of a saved file, from the fields of a rule set."""
    # The file should not give away items or conditions that no rule mentions.
    ids, both = used_ids(Ragged.concat([antecedents, consequents]), len(vocabulary))
    vocabulary = replace(vocabulary, entries=[vocabulary.entries[i] for i in ids.tolist()])
    sides = both.span(slice(0, len(antecedents))), both.span(slice(len(antecedents), len(both)))
    return {
        **encode_vocabulary(vocabulary),
        "antecedents": {"lengths": sides[0].lengths.tolist(), "ids": sides[0].ids.tolist()},
        "consequents": {"lengths": sides[1].lengths.tolist(), "ids": sides[1].ids.tolist()},
        **{name: fields[name].tolist() for name in (*_COUNTS, "source")},
        "n_rows": encode(fields["n_rows"]),
        "extras": {name: encode_array(values) for name, values in fields["extras"].items()},
        **{name: fields[name] for name in ("reason", "n_effective")},
        **{name: kind(fields[name]) for name, kind in _KINDS.items()},
        "squares": None if fields["squares"] is None else fields["squares"].tolist(),
    }


def decode_rules(document: Document, n_sources: int) -> dict[str, Any]:
    """Undo :func:`encode_rules`, checking every id and count."""
    vocabulary = decode_vocabulary(document)
    source = read_numbers(document, "source", within=range(n_sources)).astype(np.uint8)
    sides = {name: _read_side(document[name], len(source), len(vocabulary)) for name in _SIDES}
    if document["version"] == 1:
        # Trees and analyses left out the rows with no outcome; only an analysis adds a verdict.
        has_target = "items" not in document and bool(
            (source & 1).any() or "verdict" in document["extras"]
        )
        document = {**_BEFORE_VERSION_2, "has_target": has_target, **document}
    counts = _read_counts(document, len(source))
    kinds = {name: document[name] for name in _KINDS}
    require(all(type(kinds[name]) is kind for name, kind in _KINDS.items()), "a flag is not valid")
    require(abs(kinds["direction"]) <= 1, "'direction' is out of range")
    if kinds["direction"]:
        amounts = (vocabulary.entries[i] for i in np.unique(sides["consequents"].ids))
        require(all(amount.interval for amount in amounts), "its outcome is no amount")
    extras = {name: decode_array(saved) for name, saved in document["extras"].items()}
    require(all(v.shape == source.shape for v in extras.values()), "an extra has the wrong length")
    reason = document["reason"]
    require(isinstance(reason, str | None), "'reason' is not text")
    others = {"source": source, "extras": extras, "reason": reason}
    return {"vocabulary": vocabulary, **sides, **counts, **kinds, **others}


def _read_counts(document: Document, n_rules: int) -> dict[str, Any]:
    signed = _COUNTS[1:] if document["direction"] else ()
    counts = {
        name: read_numbers(document, name, (n_rules,), signed=name in signed) for name in _COUNTS
    }
    x, y, both = counts.values()
    n_rows = read_numbers(document, "n_rows", ()).item()
    require(n_rows < 1e75, "'n_rows' is out of range")  # measures multiply four counts
    slack = 1e-9 * n_rows if isinstance(n_rows, float) else 0  # sums of weights are rounded
    cells = np.array([n_rows - x] if signed else [x - both, y - both, n_rows - x - y + both])
    require((cells >= -slack).all(), "its counts contradict each other")
    weighted: dict[str, Any] = {}
    if document["n_effective"] is not None and n_rows:
        weighted["n_effective"] = read_numbers(document, "n_effective", ()).item()
        if document["squares"]:
            weighted["squares"] = read_numbers(document, "squares", (n_rules, 3))
    return {**counts, "n_rows": n_rows, **weighted}


def _read_side(saved: Document, n_rules: int, n_ids: int) -> Ragged:
    ids = read_numbers(saved, "ids", within=range(n_ids))
    lengths = read_numbers(saved, "lengths", (n_rules,), range(len(ids) + 1))
    require(lengths.sum() == len(ids), "'lengths' do not add up to the number of 'ids'")
    return Ragged.from_lengths(lengths, ids)
