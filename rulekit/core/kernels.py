"""How every hot loop is compiled, and the few primitives that kernels share."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numpy.typing import ArrayLike, DTypeLike

from rulekit.core.kernel_cache import KernelCache
from rulekit.core.threads import thread_count

F = TypeVar("F", bound=Callable[..., Any])

LANES = 16

# A caller leaves out an intrinsic's first parameter, which numba's own annotations do not say.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


def kernel(function: F, **options: Any) -> F:
    """Compile ``function`` on first call, cache it on disk, and run it without the GIL."""
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(**options)(function)
    with suppress(RuntimeError, OSError):  # no folder can be written, or there are no sources
        compiled._cache = KernelCache(function)  # as cache=True would set numba's own
    compiled.compile = _without_collection()(compiled.compile)
    return cast(F, compiled)


@contextmanager
def _without_collection() -> Iterator[None]:
    """Compiling makes millions of objects, and looking for garbage in them takes a sixth of it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def compile_ahead(compiled: Any, rehearsal: Callable[[], object]) -> None:
    """On a first run, compile a kernel on another core, by calling ``rehearsal`` there."""
    if isinstance(getattr(compiled, "_cache", None), KernelCache) and thread_count() > 1:
        compiled._cache.fill_ahead(rehearsal)


def lean_kernel(function: F) -> F:
    """Compile a kernel that neither allocates nor returns an array, without reference counts.

    Otherwise each view, and each array taken from a tuple, costs two atomic operations.
    """
    return kernel(function, _nrt=False)


def subroutine(function: F) -> F:
    """Mark a step of a lean kernel. It gets no entry from Python, which is slow to compile."""
    options = {"_nrt": False, "error_model": "numpy", "forceinline": True}
    return cast(F, extending.register_jitable(**options)(function))


def frozen(values: ArrayLike, dtype: DTypeLike | None = None) -> np.ndarray:
    """Return a contiguous read-only view, the one type in which kernels take their input.

    pandas hands out read-only arrays, and numba would compile again for each mix of the two.

    >>> frozen([1, 2], np.int32).flags.writeable
    False
    """
    view = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


@intrinsic
def popcount(typing_context: Any, word: Any) -> Any:
    """Count the set bits of a ``uint64``, as an ``int64``."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return numba.int64(numba.uint64), generate


@intrinsic
def lowest_bit(typing_context: Any, word: Any) -> Any:
    """Find the position of the lowest set bit of a ``uint64``."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(numba.boolean, False))

    return numba.int64(numba.uint64), generate


def _address(context: Any, builder: Any, kind: Any, array: Any, position: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [position])


@intrinsic
def prefetch(typing_context: Any, array: Any, position: Any) -> Any:
    """Start loading an entry of a contiguous vector into the cache. No position is an error."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(
            _address(context, builder, array, *args), ir.IntType(8).as_pointer()
        )
        whole = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, whole, whole, whole])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, whole(0), whole(3), whole(1)])  # read, keep, data
        return context.get_dummy_value()

    return numba.void(array, numba.int64), generate


@intrinsic
def copy_lanes(typing_context: Any, source: Any, at: Any, target: Any, to: Any, bound: Any) -> Any:
    """Copy ``LANES`` entries of ``int32`` from ``source[at:]`` to ``target[to:]``, unchecked.

    Return how many come before the first that is above ``bound``. There is no branch to mispredict.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.IntType(32), LANES)
        start, end = (
            builder.bitcast(_address(context, builder, kind, *place), vector.as_pointer())
            for kind, place in ((source, args[:2]), (target, args[2:4]))
        )
        lanes = builder.load(start, align=4)
        builder.store(lanes, end, align=4)
        first = builder.insert_element(vector(None), args[4], ir.IntType(32)(0))
        above = builder.icmp_signed(
            ">", lanes, builder.shuffle_vector(first, first, vector([0] * LANES))
        )
        count = builder.cttz(builder.bitcast(above, ir.IntType(LANES)), ir.IntType(1)(0))
        return builder.zext(count, ir.IntType(64))

    return numba.int64(source, numba.int64, target, numba.int64, numba.int32), generate


@subroutine
def overlap(first: np.ndarray, second: np.ndarray, shifts: np.ndarray) -> int:
    """Weigh the rows in both bitsets, where each row of word ``i`` weighs ``2 ** shifts[i]``."""
    total = 0
    for word in range(len(shifts)):
        total += popcount(first[word] & second[word]) << np.int64(shifts[word])
    return total


@subroutine
def meet(first: np.ndarray, second: np.ndarray, out: np.ndarray) -> None:
    """Write the rows in both bitsets to ``out``, as far as ``second`` goes."""
    for word in range(len(second)):
        out[word] = first[word] & second[word]


@subroutine
def advantage(size: Any, total: Any, wider: tuple[Any, Any, Any]) -> Any:
    """Return the z-score of a rule's hits, were its rows drawn at random from a wider rule's.

    ``wider`` is that rule's rows, hits and squared hits; the last two differ only for an amount.
    Python calls it with arrays, and kernels with numbers.

    >>> advantage(35, 31, (56, 44, 44)).round(2)
    np.float64(2.33)
    """
    n, mean = wider[0] + 1e-12, wider[1] / (wider[0] + 1e-12)
    variance = size * (wider[2] / n - mean**2) * (n - size) / np.maximum(n - 1, 1.0)
    return (total - size * mean) / np.sqrt(np.maximum(variance, 1e-6))
