"""Offers `kernel` as part of `scenefit.stats`, whose stub can only name modules inside the package."""

from scenefit.jit import kernel

__all__ = ["kernel"]
