"""Finds plugins, and the components and bundled experiments that they offer.

Components look each other up here, so this module cannot import `Component`. It takes classes by their attributes.
"""

import inspect
import threading
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar, cast

import pluggy

from scenefit.errors import SpecError, describe, nearest, suggestion

C = TypeVar("C")
ComponentClass = type[Any]

PROJECT = "scenefit"
IMPORTED_AT = time.time()
"""This is before any component was defined, so a plugin's file that is older cannot have changed since its import."""
SESSION = "this session"
"""The owner of components given to `register`."""

hookimpl = pluggy.HookimplMarker(PROJECT)
hookspec = pluggy.HookspecMarker(PROJECT)


class Hooks:
    """What a module in the `scenefit` entry-point group may define, each marked with `@scenefit.hookimpl`."""

    @hookspec(firstresult=True)
    def scenefit_components(self) -> Iterable[ComponentClass] | None:
        """The plugin's component classes."""

    @hookspec(firstresult=True)
    def scenefit_experiments(self) -> Mapping[str, Path] | None:
        """The plugin's bundled specs, by name."""

    @hookspec(firstresult=True)
    def scenefit_demos(self) -> Mapping[str, Mapping[str, Any]] | None:
        """What `scenefit demo` runs: by the name of a bundled spec, a source that needs no input."""


@dataclass
class Registry:
    components: dict[tuple[str, str], ComponentClass] = field(default_factory=dict)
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
        """The error for a name that nothing offers. A broken plugin may be why, so it names those."""
        notes = "".join(f" (Note that {failure}.)" for failure in self.failures)
        return SpecError(f"unknown {what} {name!r}; {suggestion(name, valid)}{notes}")

    def _add_plugin(self, package: str, module: object) -> None:
        """Add all that a plugin offers or, if any of it is wrong, none."""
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

    Parameters
    ----------
    component : type
        A subclass of Source, Feature, Detector, Distribution or Analysis, with a default for `type`.

    Returns
    -------
    type
        The same class.

    Examples
    --------
    >>> import scenefit
    >>> @scenefit.register
    ... class Negative(scenefit.Feature):
    ...     type: str = "negative"
    ...
    ...     def maps(self, scene):
    ...         yield scenefit.Map(1 - scene.luminance)
    >>> analysis = {"type": "fit", "feature": "negative", "distributions": ["normal"]}
    >>> scenefit.Experiment(analyses=[analysis]).analyses[0].feature
    Negative(type='negative')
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


def names(slot: ComponentClass) -> list[str]:
    """The names that can fill a slot, for messages. A family appears once, as in "scipy:NAME"."""
    return [f"{name}:NAME" if found.family() else name for name, found in offered(slot).items()]


def members(component: ComponentClass) -> list[str]:
    """The full names of the family that a class stands for, such as "scipy:t". Empty for most classes."""
    return [f"{tag(component)}:{member}" for member in component.family()]


def find(slot: type[C], name: str) -> type[C]:
    """The class that can fill a slot and answers to `name`, as its tag or as a member of its family."""
    components = installed().components
    found = components.get((kind(slot), name)) or components.get((kind(slot), name.partition(":")[0]))
    if found is None or not issubclass(found, slot) or name not in (members(found) or [tag(found)]):
        raise installed().unknown(kind(slot), name, _candidates(slot, name))
    return cast(type[C], found)


def _candidates(slot: ComponentClass, name: str) -> list[str]:
    """What a user who wrote the unknown `name` may have meant."""
    in_families = {full.partition(":")[2]: full for found in offered(slot).values() for full in members(found)}
    short_name = name.rpartition(":")[2]
    # Among a large family, some name is near to almost any word. So a slip in a plain name is tried first.
    if short_name not in in_families and ":" not in name and nearest(name, offered(slot)):
        return names(slot)
    near = nearest(short_name, in_families)
    return [in_families[near]] if near else names(slot)


def tag(component: ComponentClass) -> str:
    """The default of a class's `type`."""
    return cast(str, component.model_fields["type"].default)


def kind(component: ComponentClass) -> str:
    """The name of the interface that a class implements, in lower case."""
    return str(component.__interface__.__name__.lower())


def summary(component: ComponentClass) -> str:
    """The first line of a component's docstring."""
    return inspect.cleandoc(component.__doc__ or "").partition("\n")[0]


def _key(component: Any) -> tuple[str, str]:
    """A class's kind and tag. Refuses one that specs could not use."""
    if not isinstance(component, type) or getattr(component, "__interface__", component) is component:
        raise SpecError(f"{component!r} is not a subclass of Source, Feature, Detector, Distribution or Analysis")
    if inspect.isabstract(component):
        raise SpecError(f"{component.__name__} lacks {', '.join(sorted(cast(Any, component).__abstractmethods__))}")
    if not isinstance(tag(component), str):
        raise SpecError(f'{component.__name__} needs a tag, such as `type: Literal["mine"] = "mine"`')
    return kind(component), tag(component)


def _taken(key: tuple[str, str], owner: str) -> SpecError:
    return SpecError(f"the {key[0]} name {key[1]!r} is taken by {owner}")
