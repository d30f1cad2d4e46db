"""What the benchmarks share: a timer, and pictures of any size."""

import time
from collections.abc import Callable

import numpy as np


def best_times(calls: list[Callable[[], object]], repeats: int) -> list[float]:
    """The calls take turns, so that a busy spell slows all alike. The first round compiles and imports."""
    times = np.empty((repeats + 1, len(calls)))
    for turn, which in np.ndindex(times.shape):
        began = time.process_time()
        calls[which]()
        times[turn, which] = time.process_time() - began
    return times[1:].min(axis=0).tolist()


def sized(values: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    padding = [(0, side) for side in shape] + [(0, 0)] * (values.ndim - 2)
    return np.pad(values, padding, "symmetric")[: shape[0], : shape[1]].copy()
