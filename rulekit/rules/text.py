"""Rendering rule sides as text. It happens last: rules are compared by their conditions."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rulekit.core.kernels import frozen
from rulekit.core.ragged import Ragged
from rulekit.core.threads import spans, thread_map
from rulekit.rules._text import text_lengths, write_text
from rulekit.table.columns import Condition
from rulekit.table.quoting import ITEM, NAME
from rulekit.table.vocabulary import Vocabulary

JOINER = " AND "
ALWAYS = "(always)"
_LISTS_A_TASK = 2**15


def entry_text(entry: Any, direction: int = 0) -> str:
    """Write a condition, an amount with its ``direction``, or an item, as it stands in a rule.

    >>> print(entry_text("CUP AND SAUCER"), entry_text("tea"))
    "CUP AND SAUCER" tea
    """
    if direction:
        return f"{NAME.write(entry.name)} is {'high' if direction > 0 else 'low'}"
    return str(entry) if isinstance(entry, Condition) else ITEM.write(entry)


def side_text(vocabulary: Vocabulary, sides: Ragged, direction: int = 0) -> pa.ChunkedArray:
    """Join the conditions of each side. With a ``direction``, each side is an amount.

    >>> from rulekit.table.vocabulary import Items
    >>> side_text(Items(["jam", "tea"]), Ragged.from_lists([[0, 1], []])).to_pylist()
    ['jam AND tea', '(always)']
    """
    used = np.zeros(len(vocabulary), bool)
    used[sides.ids] = True
    entries = [vocabulary.entries[i] for i in np.flatnonzero(used).tolist()]
    texts = [entry_text(entry, direction) for entry in entries]
    labels = [(text + JOINER).encode(errors="replace") for text in (*texts, ALWAYS)]
    sizes = np.zeros(len(vocabulary) + 1, np.int64)
    sizes[np.append(used, True)] = list(map(len, labels))
    label_starts = frozen(np.append(0, np.cumsum(sizes)))
    octets, ids = np.frombuffer(b"".join(labels), np.uint8), frozen(sides.ids)

    def render(task: slice) -> pa.Array:
        offsets = frozen(sides.offsets[task.start : task.stop + 1])
        starts = np.zeros(len(offsets), np.int64)
        text_lengths(offsets, ids, frozen(sizes), len(JOINER), starts[1:])
        out = np.empty(np.cumsum(starts, out=starts)[-1], np.uint8)
        write_text(offsets, ids, label_starts, octets, starts, out)
        return pa.LargeStringArray.from_buffers(len(starts) - 1, *map(pa.py_buffer, (starts, out)))

    return pa.chunked_array(thread_map(render, spans(len(sides), _LISTS_A_TASK)), pa.large_string())


def text_column(texts: pa.ChunkedArray | pa.Array) -> pd.api.extensions.ExtensionArray:
    """Wrap Arrow text as pandas' own string type, without a copy.

    >>> text_column(pa.array(["a"], pa.large_string())).tolist()
    ['a']
    """
    return pd.StringDtype("pyarrow", na_value=np.nan).__from_arrow__(texts)
