"""The built-in features."""

from scenefit import Component

COMPONENTS: list[type[Component]] = []
