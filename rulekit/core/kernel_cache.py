"""numba's cache on disk, tied to one build of the sources, and never the cause of a failure.

numba itself checks only a kernel's own file. After an upgrade that changed a constant, a class or
a callee elsewhere, it would run the old machine code.
"""

import atexit
import hashlib
import os
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"(?m)^from rulekit\.([\w.]+) import \(?([\w, ]*)")


@cache
def build_of(file: str) -> str:
    """Fingerprint a source file and all the files of rulekit that it imports, directly or not."""
    files, digest = [Path(file)], hashlib.sha256()
    for path in files:
        source = path.read_bytes()
        digest.update(source)
        for module, names in _IMPORT.findall(source):
            home = _PACKAGE.joinpath(*module.decode().split("."))
            members = (home / f"{name}.py" for name in re.findall(r"\w+", names.decode()))
            for other in (home.with_suffix(".py"), home / "__init__.py", *members):
                if other not in files and other.is_file():
                    files.append(other)
    return digest.hexdigest()[:12]


class KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # In the files' names, so that no interrupted write can pair one build with another.
        self._build = build_of(function.__code__.co_filename)
        name = f"{self._impl.filename_base}.{self._build}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, self._build)
        self._filler: subprocess.Popen[bytes] | None = None

    def fill_ahead(self, rehearsal: Callable[[], object]) -> None:
        """If the cache is empty, have another process call a function that compiles the kernel.

        numba compiles one function at a time in a process, so threads would gain nothing.
        """
        is_python = sys.executable and not hasattr(sys, "frozen")
        if self._filler or os.path.exists(self._cache_file._index_path) or not is_python:
            return
        code = f"from {rehearsal.__module__} import {rehearsal.__name__} as f; f()"
        with suppress(OSError):
            self._filler = subprocess.Popen(
                [sys.executable, "-P", "-c", code],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            )
            atexit.register(self._filler.wait)
            atexit.register(self._filler.kill)  # the last registered runs first

    def load_overload(self, signature: Any, context: Any) -> Any:
        if self._filler:
            self._filler.wait()
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full disk, or a damaged index that could not be replaced
            kernel = self._impl.filename_base.partition("-")[0]
            for file in Path(self.cache_path).glob(f"{kernel}-*.nb[ic]"):
                if self._build not in file.name:
                    file.unlink(missing_ok=True)
            super().save_overload(signature, compiled)
