"""The frame of a saved file: its format, its version, and what is said when it is damaged."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rulekit.core.errors import RulekitError
from rulekit.core.files import PathLike, atomic_write

VERSION = 2
Document = dict[str, Any]

# What reading a part of the wrong type or shape raises.
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


def write_document(kind: str, parts: Document, path: PathLike, *inputs: PathLike | None) -> None:
    """Write strict JSON, one part a line."""
    document = {"format": "rulekit", "version": VERSION, "kind": kind, **parts}
    dumps = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    lines = ",\n".join(f" {dumps(key)}: {dumps(part)}" for key, part in document.items())
    with atomic_write(path, *inputs) as scratch:
        _spare_data(Path(path).expanduser())
        # A lone surrogate has no UTF-8 form; its backslash form is a JSON escape.
        scratch.write_bytes(f"{{\n{lines}\n}}\n".encode(errors="backslashreplace"))


def _spare_data(path: Path) -> None:
    """A model does not always know its input file, so refuse any file that could be one."""
    if path.suffix.lower() != ".json" and path.is_file() and path.stat().st_size:
        with path.open("rb") as stream:
            if b'"format": "rulekit"' not in stream.read(64):
                raise RulekitError(
                    f"{str(path)!r} exists and could be an input file. Use a name ending in .json."
                )


def read_document(path: PathLike, readers: Mapping[str, Callable[[Document], Any]]) -> Any:
    """Read a saved file with the reader for its kind."""
    name = repr(os.fspath(path))
    try:
        document = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise RulekitError(f"Cannot read {name}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise RulekitError(
            f"{name} is damaged, or is not a JSON file ({error}). Give a file written by save()."
        ) from error
    if not isinstance(document, dict) or document.get("format") != "rulekit":
        raise RulekitError(f"{name} holds no saved rules or tree. Give a file written by save().")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise RulekitError(
            f"{name} has format version {version}, which is newer than this rulekit reads "
            f"({VERSION}). Upgrade rulekit."
        )
    try:
        require(version in range(1, VERSION + 1), "it has no valid version")
        return readers[document["kind"]](document)
    except _DAMAGE as error:
        fault = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise RulekitError(f"{name} is damaged: {fault}. Save it again.") from error


def require(sound: Any, fault: str) -> None:
    """Stop reading, unless this part of the file is sound."""
    if not sound:
        raise ValueError(fault)


def read_numbers(
    document: Document,
    key: str,
    shape: tuple[int, ...] | None = None,
    within: range | None = None,
    signed: bool = False,
) -> np.ndarray:
    """Read counts, or whole numbers ``within`` a range. Kernels check no bounds, so this must.

    >>> read_numbers({"ids": [0, 3]}, "ids", within=range(3))
    Traceback (most recent call last):
    ValueError: 'ids' has a number out of range
    """
    values = np.array(document[key])
    values = values if values.size else values.astype(np.int64)
    require(values.dtype.kind in ("if" if within is None else "i"), f"{key!r} has a bad number")
    fits = values.ndim == 1 if shape is None else values.shape == shape
    require(fits, f"{key!r} has the wrong length")
    least = -np.finfo(float).max if signed else 0
    low, high = (least, np.inf) if within is None else (within.start, within.stop)
    require(((values >= low) & (values < high)).all(), f"{key!r} has a number out of range")
    return values
