"""Inverts the curvature of a likelihood, which has a row and a column for each of a few parameters.

LAPACK takes ten times as long to be called on a stack of such small matrices as these loops take to finish.
"""

import math

import numpy as np

from scenefit.jit import kernel
from scenefit.tables import Array

FLATTEST = 1e-9
"""The least curvature that is divided by, along a direction in which the likelihood is flat."""
MOST_SWEEPS = 30
"""Jacobi's method doubles its correct digits in each sweep, and needs about five."""


@kernel
def inverses(curvature: Array, free: Array) -> Array:
    """Invert each row's `curvature` (rows, parameters, parameters) among its `free` parameters (rows, parameters).

    The other parameters get zeros, and a row whose curvature is not finite gets NaN. The eigenvalues lose their signs,
    which keeps Newton's step uphill at a saddle.
    """
    rows, size = free.shape
    found, matrix, axes = np.zeros((rows, size, size)), np.empty((size, size)), np.empty((size, size))
    for row in range(rows):
        is_finite = True
        for i in range(size):
            for j in range(size):
                is_finite &= math.isfinite(curvature[row, i, j])
                matrix[i, j] = curvature[row, i, j] if free[row, i] and free[row, j] else 0.0
                axes[i, j] = 1.0 if i == j and free[row, i] else 0.0
        if not is_finite:
            found[row] = np.nan
            continue
        _diagonalise(matrix, axes)
        for axis in range(size):
            flatness = 1 / max(abs(matrix[axis, axis]), FLATTEST)
            for i in range(size):
                for j in range(size):
                    found[row, i, j] += axes[i, axis] * flatness * axes[j, axis]
    return found


@kernel
def _diagonalise(matrix: Array, axes: Array) -> None:
    """Turn a symmetric `matrix` in place until its eigenvalues are on its diagonal, and the columns of `axes` with it.

    This is Jacobi's method: each turn, in the plane of two axes, clears the entry that couples them.
    """
    size = len(matrix)
    for _ in range(MOST_SWEEPS):
        turned = False
        for i in range(size):
            for j in range(i):
                if not matrix[i, j] ** 2 > 1e-24 * abs(matrix[i, i] * matrix[j, j]):
                    continue
                turned = True
                cotangent_of_double = (matrix[j, j] - matrix[i, i]) / (2 * matrix[i, j])
                tangent = 1 / (abs(cotangent_of_double) + math.sqrt(1 + cotangent_of_double**2))
                cosine = 1 / math.sqrt(1 + tangent**2)
                sine = math.copysign(tangent * cosine, cotangent_of_double)
                for k in range(size):
                    matrix[k, i], matrix[k, j] = _turned(matrix[k, i], matrix[k, j], cosine, sine)
                    axes[k, i], axes[k, j] = _turned(axes[k, i], axes[k, j], cosine, sine)
                for k in range(size):
                    matrix[i, k], matrix[j, k] = _turned(matrix[i, k], matrix[j, k], cosine, sine)
        if not turned:
            return


@kernel
def _turned(x: float, y: float, cosine: float, sine: float) -> tuple[float, float]:
    return cosine * x - sine * y, sine * x + cosine * y
