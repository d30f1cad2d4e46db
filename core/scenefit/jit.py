"""The one way in which hot loops are compiled."""

import functools
from collections.abc import Callable
from typing import TypeVar, cast

import numba

from scenefit.tables import Array

F = TypeVar("F", bound=Callable[..., object])


def kernel(function: F | None = None, *, fuse: bool = False, reorder: bool = False) -> F:
    """Compile a loop with Numba and cache it on disk. NaN keeps its meaning, and division by zero gives infinity.

    `fuse` allows fused multiply-adds. `reorder` also lets the compiler regroup sums. That vectorises reductions, but
    terms that should cancel exactly may no longer do so.
    """
    if function is None:
        return cast(F, functools.partial(kernel, fuse=fuse, reorder=reorder))
    fastmath = {"contract"} if fuse else set()
    if reorder:
        fastmath |= {"reassoc", "contract", "nsz"}
    compile_ = functools.partial(numba.njit, nogil=True, error_model="numpy", fastmath=fastmath or False)
    try:
        return cast(F, compile_(cache=True)(function))
    except RuntimeError:  # Neither the install nor the home folder is writable.
        return cast(F, compile_()(function))


def plain(array: Array) -> Array:
    """Contiguous and writable, so that a kernel is compiled for one layout only."""
    return array if array.flags.carray else array.copy()
