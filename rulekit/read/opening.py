"""Getting at the bytes and the text of a local file, compressed or not."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from rulekit.core.errors import RulekitError, listed
from rulekit.core.files import PathLike
from rulekit.core.limits import MAX_LINE_BYTES

STDIN = "-"
_BLOCK = 2**20


class NoRows(RulekitError):
    """The file has no rows. That is no fault in one file among many."""


def _only_member(path: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not (n.endswith("/") or "__MACOSX" in n)]
        if len(names) != 1:
            raise RulekitError(f"{path!r} must hold one file, not [{listed(names)}]. Unpack it.")
        return archive.open(names[0])


_UNPACKERS: dict[str, Callable[[str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
    ".zst": lambda path: pa.input_stream(open(path, "rb"), "zstd"),  # noqa: SIM115
}
_FORMATS = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    ".arff": "arff",
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)


def as_path(path: PathLike) -> str:
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise RulekitError(f"Expected the path of a file, not a {type(path).__name__}.")
    return os.path.expanduser(path)


def file_format(path: str) -> str:
    """Tell from its name whether a file is excel, parquet, arff or text.

    >>> file_format("iris.ARFF.gz"), file_format("retail.dat")
    ('arff', 'text')
    """
    name = Path(path.lower())
    return _FORMATS.get(
        Path(name.stem).suffix if name.suffix in _UNPACKERS else name.suffix, "text"
    )


@contextmanager
def opened(path: str) -> Iterator[IO[bytes]]:
    """Open a local file, or standard input, and turn a failure to read it into a clear error."""
    unpack = _UNPACKERS.get(Path(path).suffix.lower(), lambda name: open(name, "rb"))  # noqa: SIM115
    try:
        with nullcontext(sys.stdin.buffer) if path == STDIN else unpack(path) as stream:
            yield stream
    except FileNotFoundError:
        remedy = "Download it first." if "://" in path else "Check the path."
        raise RulekitError(f"There is no file {path!r}. {remedy}") from None
    except _DAMAGE as error:
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise RulekitError(f"Cannot read {path!r}: {reason}. Check the file.") from error


def read_utf8(path: str, encoding: str) -> bytes:
    """Return a file's text in UTF-8, as Arrow takes it, without the line ends after its end."""
    out, line, end = io.BytesIO(), 0, 0
    with opened(path) as stream:
        try:
            text = io.TextIOWrapper(stream, encoding, newline="")
            while block := text.read(_BLOCK).encode():
                line = _open_line(block, line, path)
                out.write(block)
                if not block.isspace():
                    end = out.tell() - len(block) + len(block.rstrip(b"\r\n "))
            text.detach()
        except (UnicodeError, LookupError) as error:
            raise RulekitError(
                f"Cannot read {path!r} as {encoding} text ({error}). "
                "Name its encoding with encoding= (--encoding), such as 'cp1252' or 'utf-16'."
            ) from error
    if not end:
        raise NoRows(f"{path!r} is empty. Check the export that wrote it.")
    out.truncate(end)
    return out.getvalue()


def _open_line(block: bytes, before: int, path: str) -> int:
    """Refuse a line past the limit before it fills the memory; return the open line's length."""
    firsts = [at for at in (block.find(b"\n"), block.find(b"\r")) if at >= 0]
    if before + min(firsts, default=len(block)) > MAX_LINE_BYTES:
        raise RulekitError(
            f"A line of {path!r} is longer than the limit of {MAX_LINE_BYTES:,} bytes. "
            "Check that the file has one row or basket a line."
        )
    last = max(block.rfind(b"\n"), block.rfind(b"\r"))
    return len(block) - last - 1 if firsts else before + len(block)
