"""The one way in which hot loops are compiled."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, overload

import numba

from scenefit.tables import Array

F = TypeVar("F", bound=Callable[..., Any])


@overload
def kernel(function: F) -> F: ...
@overload
def kernel(*, fuse: bool = False, reorder: bool = False) -> Callable[[F], F]: ...
def kernel(function: Any = None, *, fuse: bool = False, reorder: bool = False) -> Any:
    """Compile a loop with Numba and cache it on disk. NaN keeps its meaning, and division by zero gives infinity.

    Write loops in a kernel, and do not assign an array to a slice: the first such line takes seconds to compile.

    Parameters
    ----------
    function : callable
        The loop. Use this as a decorator, with or without options.
    fuse : bool
        Allow fused multiply-adds.
    reorder : bool
        Also let the compiler regroup sums. That vectorises reductions, but terms that should cancel exactly may not.

    Returns
    -------
    callable
        It is compiled when first called.

    Examples
    --------
    >>> from scenefit.jit import kernel
    >>> @kernel(reorder=True)
    ... def sum_to(n):
    ...     return sum(range(n + 1))
    >>> sum_to(4)
    10
    """
    if function is None:
        return functools.partial(kernel, fuse=fuse, reorder=reorder)
    # LLVM's flags. Its full fast-math would also assume that there is no NaN or infinity.
    flags = {"contract"} if fuse else set()
    if reorder:
        flags |= {"reassoc", "contract", "nsz"}
    njit = functools.partial(numba.njit, nogil=True, error_model="numpy", fastmath=flags or False)
    try:
        return njit(cache=True)(function)
    except RuntimeError:  # Neither the install nor the home folder is writable, or the function has no file.
        return njit()(function)


def plain(array: Array) -> Array:
    """An array that is contiguous and writable, copied if need be, so that a kernel is compiled for one layout only."""
    return array if array.flags.carray else array.copy()
