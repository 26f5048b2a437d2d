"""Writing a file so that it appears whole or not at all."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from rulekit.core.errors import RulekitError, listed

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, *inputs: PathLike | None, suffixes: Collection[str] = ()) -> None:
    """Refuse to write to a folder, over a file that was read, or in none of the ``suffixes``.

    >>> check_output(__file__, __file__)
    Traceback (most recent call last):
    rulekit.RulekitError: ... is the input file. Choose another name for the output.
    """
    if os.path.isdir(path):
        raise RulekitError(f"{os.fspath(path)!r} is a folder. Give a file name for the output.")
    # Standard input is a file too when the shell redirects it.
    sources: list[int | str] = [0, *(os.path.expanduser(source) for source in inputs if source)]
    for source in sources:
        with suppress(OSError):  # one of the two does not exist
            if os.path.isfile(path) and os.path.samestat(os.stat(source), os.stat(path)):
                raise RulekitError(
                    f"{os.fspath(path)!r} is the input file. Choose another name for the output."
                )
    if suffixes:
        suffix_of(path, suffixes)


def suffix_of(path: PathLike, known: Collection[str]) -> str:
    """Return the suffix of an output file, if it is a known one.

    >>> suffix_of("rules.CSV", [".csv", ".json"])
    '.csv'
    """
    suffix = Path(path).suffix.lower()
    if suffix not in known:
        raise RulekitError(
            f"Cannot tell the format of {str(path)!r}. End it in one of {listed(known, 9)}."
        )
    return suffix


@contextmanager
def atomic_write(path: PathLike, *inputs: PathLike | None) -> Iterator[Path]:
    """Yield a scratch path that takes the place of ``path`` if the block ends well.

    >>> with atomic_write("note.txt") as scratch:
    ...     _ = scratch.write_text("whole")
    >>> Path("note.txt").read_text()
    'whole'
    """
    target = Path(os.path.realpath(os.path.expanduser(path)))
    check_output(target, *inputs)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent, prefix=".rulekit-") as folder:
            scratch = Path(folder, target.name)
            yield scratch
            if target.exists():
                shutil.copymode(target, scratch)
            os.replace(scratch, target)
    except OSError as error:
        raise RulekitError(
            f"Cannot write {os.fspath(path)!r}: {error.strerror or error}."
        ) from error
