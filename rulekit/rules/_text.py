"""The kernel that joins labels into the text of rule sides."""

import numpy as np

from rulekit.core.kernels import kernel


@kernel
def text_lengths(
    offsets: np.ndarray, ids: np.ndarray, sizes: np.ndarray, gap: int, out: np.ndarray
) -> None:
    """Measure each list's text. The last label stands for an empty list."""
    for i in range(len(offsets) - 1):
        total = sizes[-1] if offsets[i] == offsets[i + 1] else 0
        for position in range(offsets[i], offsets[i + 1]):
            total += sizes[ids[position]]
        out[i] = total - gap


@kernel
def write_text(
    offsets: np.ndarray,
    ids: np.ndarray,
    label_starts: np.ndarray,
    labels: np.ndarray,
    starts: np.ndarray,
    out: np.ndarray,
) -> None:
    """Copy labels, each with the joiner after it, and cut each list's last joiner off."""
    for i in range(len(offsets) - 1):
        at, end, position = starts[i], starts[i + 1], offsets[i]
        while at < end:
            label = ids[position] if position < offsets[i + 1] else len(label_starts) - 2
            first = label_starts[label]
            size = min(label_starts[label + 1] - first, end - at)
            for k in range(size):
                out[np.uint64(at + k)] = labels[np.uint64(first + k)]
            at += size
            position += 1
