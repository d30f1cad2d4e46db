"""Finds plugins, and the components and bundled experiments that they offer."""

import functools
from typing import TYPE_CHECKING, TypeVar

import pluggy

if TYPE_CHECKING:
    from scenefit.component import Component

C = TypeVar("C", bound="Component")

hookimpl = pluggy.HookimplMarker("scenefit")


@functools.cache
def _components() -> list[type["Component"]]:
    manager = pluggy.PluginManager("scenefit")
    manager.load_setuptools_entrypoints("scenefit")
    return [component for offered in manager.hook.scenefit_components() for component in offered]


def find(interface: type[C], name: str) -> type[C]:
    """The class of the given interface whose `type` tag is `name`."""
    for component in _components():
        if issubclass(component, interface) and component.model_fields["type"].default == name:
            return component
    raise ValueError(f"unknown {interface.__name__.lower()} {name!r}")
