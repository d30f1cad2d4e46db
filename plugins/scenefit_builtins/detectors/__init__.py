"""The built-in detectors."""

from scenefit import Component

COMPONENTS: list[type[Component]] = []
