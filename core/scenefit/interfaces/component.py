"""What every detector, feature, distribution, source and analysis has in common."""

import builtins
import inspect
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, GetCoreSchemaHandler, PlainSerializer, ValidationInfo
from pydantic_core import CoreSchema, core_schema

from scenefit.errors import SceneError, SpecError
from scenefit.interfaces import registry
from scenefit.privacy import reveal_folders

T = TypeVar("T")


def _made_absolute(path: Path, info: ValidationInfo) -> Path:
    """The validation's context may name the spec's folder. Otherwise paths start from the working folder."""
    folder = (info.context or {}).get("folder") or Path.cwd()
    if "\\" in str(path) and not os.path.lexists(Path(folder, path)):  # The spec was written on Windows.
        path = Path(str(path).replace("\\", "/"))
    expanded = os.path.expanduser(path)  # noqa: PTH111 (Path's raises on "~x.png")
    return reveal_folders(Path(os.path.normpath(Path(folder, expanded))))


def _as_text(path: Path, info: core_schema.SerializationInfo) -> str:
    """The dump's context may give a function `spell`, as a result folder does to make paths relative."""
    spell = (info.context or {}).get("spell", str)
    return str(spell(path))


SpecPath = Annotated[Path, AfterValidator(_made_absolute), PlainSerializer(_as_text, when_used="json")]
"""A path that a spec gives relative to its own folder. It is absolute once validated."""


class Component(BaseModel):
    """One frozen class holds a component's `type` tag, its parameters and its behaviour.

    A field annotated with an interface, such as ``feature: Feature``, is a slot. It takes an instance, a bare type
    name or a ``{"type": ...}`` object, and resolves names through the registry.

    Attributes
    ----------
    type : str
        The name by which specs ask for it. Each subclass gives it as a default.
    references : tuple of str
        Full references for the method, which end the report's Methods. A class variable.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    references: ClassVar[tuple[str, ...]] = ()
    __interface__: ClassVar["builtins.type[Component]"]
    """The direct subclass of Component that a class derives from, such as Feature."""

    type: str

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if Component in cls.__bases__:
            cls.__interface__ = cls

    def methods(self) -> str:
        """Give words for the report's Methods paragraph, with this component's settings.

        Returns
        -------
        str
            A whole sentence or more from a source or an analysis; a noun phrase from the others.
        """
        settings = self.model_dump(mode="json", exclude={"type"})
        listed = ", ".join(f"{name} = {value}" for name, value in settings.items())
        return f"{self.type} ({listed})" if listed else self.type

    @classmethod
    def family(cls) -> Collection[str]:
        """List the members of the family that this class stands for, if it stands for one.

        A class tagged ``"scipy"`` that lists ``"t"`` answers to ``"scipy:t"``, which becomes the instance's `type`.
        It does not answer to the bare tag.

        Returns
        -------
        collection of str
            The names after the colon.
        """
        return ()

    @classmethod
    def claim(cls, foreign: object) -> Mapping[str, Any] | None:
        """Let this class stand in for another library's object, in the slots that it fits.

        Parameters
        ----------
        foreign : object
            What a slot was given, such as ``scipy.stats.t``.

        Returns
        -------
        mapping or None
            The settings that mean the same, with ``"type"`` among them. None to decline.
        """
        return None

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: builtins.type[BaseModel], handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        if not is_slot(cls):
            return handler(source)
        return core_schema.with_info_plain_validator_function(
            cls._fill_slot,
            metadata={"slot": cls},  # For the JSON Schema.
            # Dumped as the interface, a component would lose its own parameters.
            serialization=core_schema.plain_serializer_function_ser_schema(_dump, info_arg=True),
        )

    @classmethod
    def _fill_slot(cls, value: Any, info: ValidationInfo) -> "Component":
        if isinstance(value, cls):
            return value
        component, settings = class_and_settings(cls, value)
        return component.model_validate(settings, context=info.context)


def is_slot(cls: type[Component]) -> bool:
    """Whether a field of this class stands for any of its subclasses."""
    return Component in cls.__bases__ or inspect.isabstract(cls)


def class_and_settings(slot: type[Component], value: Any) -> tuple[type[Component], dict[str, Any]]:
    """The class that a slot's value asks for, and the settings to validate it with.

    The value, or else its "type", is a name, the class itself, or a foreign object that some class claims.
    """
    settings = dict(value) if isinstance(value, Mapping) else {"type": value}
    named = settings.get("type")
    if isinstance(named, str):
        return registry.find(slot, named), settings
    if isinstance(named, type) and issubclass(named, slot) and not is_slot(named):
        return named, settings | {"type": registry.tag(named)}
    for component in registry.offered(slot).values() if named is not None else ():
        if claimed := component.claim(named):
            return component, {**claimed, **settings, "type": claimed["type"]}
    names = ", ".join(registry.names(slot))
    raise SpecError(f'expected a name, or an object with a name as its "type"; choose from {names}')


def walk(value: Any) -> Iterator[Any]:
    """A value and everything nested in it, through models and containers."""
    yield value
    if isinstance(value, BaseModel):
        value = [getattr(value, name) for name in type(value).model_fields]
    elif isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple | frozenset):
        for item in value:
            yield from walk(item)


def wrapped(component: Component, items: Iterable[object], kind: type[T]) -> Iterator[T]:
    """Pass on what a feature or a detector yields, checking that each item is a `kind` and not a bare array."""
    for item in items:
        if not isinstance(item, kind):
            raise SceneError(
                f"{component.type!r} gave {type(item).__name__} and no {kind.__name__}; wrap each array, as in "
                f"`yield scenefit.{kind.__name__}(array)`"
            )
        yield item


def _dump(component: Any, info: core_schema.SerializationInfo) -> Any:
    if not isinstance(component, BaseModel):  # In a union, the other members' values come here too.
        return component
    return component.model_dump(mode=info.mode, context=info.context)
