"""The built-in sources."""

from scenefit import Component

COMPONENTS: list[type[Component]] = []
