"""The built-in analyses."""

from scenefit import Component

COMPONENTS: list[type[Component]] = []
