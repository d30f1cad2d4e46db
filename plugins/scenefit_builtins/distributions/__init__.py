"""The built-in distributions."""

from scenefit import Component

COMPONENTS: list[type[Component]] = []
