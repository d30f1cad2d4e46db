"""Finds plugins, and the components and bundled experiments that they offer."""

import functools
import inspect
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import pluggy

from scenefit.errors import SpecError, describe, suggestion

if TYPE_CHECKING:
    from scenefit.interfaces.component import Component

C = TypeVar("C", bound="Component")

PROJECT = "scenefit"
SESSION = "this session"
"""The owner of components given to `register`."""

hookimpl = pluggy.HookimplMarker(PROJECT)
hookspec = pluggy.HookspecMarker(PROJECT)


class Hooks:
    """What a module in the `scenefit` entry-point group may define, each marked with `@scenefit.hookimpl`."""

    @hookspec(firstresult=True)
    def scenefit_components(self) -> Iterable[type["Component"]] | None:
        """The plugin's component classes."""

    @hookspec(firstresult=True)
    def scenefit_experiments(self) -> Mapping[str, Path] | None:
        """The plugin's bundled specs, by name."""

    @hookspec(firstresult=True)
    def scenefit_demos(self) -> Mapping[str, Mapping[str, Any]] | None:
        """What `scenefit demo` runs: by the name of a bundled spec, a source that needs no input."""


@dataclass
class Registry:
    components: dict[tuple[str, str], type["Component"]] = field(default_factory=dict)
    """By kind, such as "feature", and tag."""
    experiments: dict[str, Path] = field(default_factory=dict)
    demos: dict[str, Mapping[str, Any]] = field(default_factory=dict)
    owners: dict[tuple[str, str], str] = field(default_factory=dict)
    """By kind (or "experiment") and name, the package that offers it."""
    versions: dict[str, str] = field(default_factory=dict)
    """By package, for scenefit and each plugin that loaded."""
    failures: list[str] = field(default_factory=list)
    """A sentence on each plugin that did not."""

    def load(self, entry_points: Iterable[metadata.EntryPoint]) -> None:
        """Load plugins in a fixed order, with those that ship beside the core first so that they keep their names."""
        found = [(point.dist.name if point.dist else point.module, point) for point in entry_points]
        for package, point in sorted(found, key=lambda pair: (pair[0] != PROJECT, pair[0], pair[1].name)):
            try:
                self._add_plugin(package, point.load())
                self.versions[package] = point.dist.version if point.dist else ""
            except (Exception, SystemExit) as error:
                self.failures.append(f"the plugin {package} did not load: {describe(error)}")

    def unknown(self, what: str, name: str, valid: Iterable[str]) -> SpecError:
        """The error for a name that nothing offers. A broken plugin may be why."""
        notes = "".join(f" (Note that {failure}.)" for failure in self.failures)
        return SpecError(f"unknown {what} {name!r}; {suggestion(name, valid)}{notes}")

    def _add_plugin(self, package: str, module: object) -> None:
        manager = pluggy.PluginManager(PROJECT)
        manager.add_hookspecs(Hooks)
        manager.register(module, package)
        manager.check_pending()
        if not manager.get_hookcallers(module):
            raise SpecError("it has no function marked with @scenefit.hookimpl")
        classes = list(dict.fromkeys(manager.hook.scenefit_components() or ()))
        experiments = {name: Path(path) for name, path in (manager.hook.scenefit_experiments() or {}).items()}
        demos = dict(manager.hook.scenefit_demos() or {})
        keys = [_key(component) for component in classes]
        if package != PROJECT:  # Models are built on first use, but one that cannot be would break `scenefit schema`.
            for component in classes:
                component.model_rebuild()
        claims: dict[tuple[str, str], str] = {}
        for key in [*keys, *(("experiment", name) for name in experiments)]:
            if owner := self.owners.get(key) or claims.get(key):
                raise _taken(key, owner)
            claims[key] = package
        self.owners |= claims
        self.components |= zip(keys, classes, strict=True)
        self.experiments |= experiments
        self.demos = self.demos | {name: source for name, source in demos.items() if name not in self.demos}


_installed: Registry | None = None
_loading = threading.RLock()


def installed() -> Registry:
    """What the installed plugins offer. While one is being imported, it sees those that loaded before it."""
    global _installed
    with _loading:
        if _installed is None:
            _installed = Registry()
            try:
                _installed.load(metadata.entry_points(group=PROJECT))
            except KeyboardInterrupt:
                _installed = None
                raise
        return _installed


def register(component: type[C]) -> type[C]:
    """Let specs name a component that was defined in a script or notebook. Also works as a class decorator.

    Registering a name again replaces the class, as running a cell again should.
    """
    registry, key = installed(), _key(component)
    if registry.components.get(key) is not component:
        if (owner := registry.owners.setdefault(key, SESSION)) != SESSION:
            raise _taken(key, owner)
        registry.components[key] = component
    return component


def offered(slot: type[C]) -> dict[str, type[C]]:
    """The classes that can fill a slot, by tag."""
    return {name: found for (_, name), found in installed().components.items() if issubclass(found, slot)}


def find(slot: type[C], name: str) -> type[C]:
    """The class that can fill a slot and whose `type` tag is `name`."""
    found = installed().components.get((kind(slot), name))
    if found is None or not issubclass(found, slot):
        raise installed().unknown(kind(slot), name, offered(slot))
    return found


def tag(component: type["Component"]) -> str:
    return cast(str, component.model_fields["type"].default)


@functools.cache
def kind(component: type["Component"]) -> str:
    """The name of the interface that a class implements, in lower case."""
    from scenefit.interfaces.component import Component

    return next(base for base in component.__mro__ if Component in base.__bases__).__name__.lower()


def summary(component: type["Component"]) -> str:
    """The first line of a component's docstring."""
    return inspect.cleandoc(component.__doc__ or "").partition("\n")[0]


def _key(component: Any) -> tuple[str, str]:
    from scenefit.interfaces.component import Component

    if not (isinstance(component, type) and issubclass(component, Component)) or Component in component.__bases__:
        raise SpecError(f"{component!r} is not a subclass of Source, Feature, Detector, Distribution or Analysis")
    if inspect.isabstract(component):
        raise SpecError(f"{component.__name__} lacks {', '.join(sorted(component.__abstractmethods__))}")
    if not isinstance(tag(component), str):
        raise SpecError(f'{component.__name__} needs a tag, such as `type: Literal["mine"] = "mine"`')
    return kind(component), tag(component)


def _taken(key: tuple[str, str], owner: str) -> SpecError:
    return SpecError(f"the {key[0]} name {key[1]!r} is taken by {owner}")
