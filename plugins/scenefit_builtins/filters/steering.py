"""First derivatives in any direction, from the two along the axes."""

import numpy as np
from scipy import special

from scenefit.tables import Array


def steering_weights(angles: Array) -> Array:
    """Give the weights of the rightward and the upward derivative in each direction.

    Parameters
    ----------
    angles : ndarray
        In degrees: 0 is rightward and 90 upward.

    Returns
    -------
    ndarray of float32, shape (angles, 2)
        Each angle's cosine and sine. They are exactly zero along the axes, so nothing leaks from the other derivative.

    Examples
    --------
    >>> (steering_weights(np.array([0, 90])) + 0).tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    return np.column_stack([special.cosdg(angles), special.sindg(angles)]).astype(np.float32)


def steer(fx: Array, fy: Array, angle: float) -> Array:
    """Give the derivative in one direction: ``fx cos(angle) + fy sin(angle)``.

    Parameters
    ----------
    fx, fy : ndarray
        The rightward and the upward derivative.
    angle : float
        In degrees: 0 is rightward and 90 upward.

    Returns
    -------
    ndarray

    References
    ----------
    .. [1] Freeman, W. T. and Adelson, E. H. (1991). The design and use of steerable filters. IEEE Transactions on
       Pattern Analysis and Machine Intelligence, 13, 891-906.

    Examples
    --------
    >>> steer(np.array([2.0]), np.array([3.0]), 90).tolist()
    [3.0]
    """
    [(cosine, sine)] = steering_weights(np.array([angle]))
    return cosine * fx + sine * fy
