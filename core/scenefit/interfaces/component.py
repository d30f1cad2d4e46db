"""What every detector, feature, distribution, source and analysis has in common."""

import builtins
import inspect
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, GetCoreSchemaHandler, PlainSerializer, ValidationInfo
from pydantic_core import CoreSchema, core_schema

from scenefit.errors import SceneError, SpecError
from scenefit.interfaces import registry

T = TypeVar("T")


def _beside_spec(path: Path, info: ValidationInfo) -> Path:
    folder = (info.context or {}).get("folder") or Path.cwd()
    if "\\" in str(path) and not os.path.lexists(Path(folder, path)):  # The spec was written on Windows.
        path = Path(str(path).replace("\\", "/"))
    return Path(os.path.normpath(Path(folder, os.path.expanduser(path))))  # noqa: PTH111 (Path's raises on "~x.png")


def _spelled(path: Path, info: core_schema.SerializationInfo) -> str:
    return str((info.context or {}).get("spell", str)(path))


SpecPath = Annotated[Path, AfterValidator(_beside_spec), PlainSerializer(_spelled, when_used="json")]
"""A path that a spec gives relative to its own folder. It is absolute once validated."""


class Component(BaseModel):
    """One frozen class holds a component's `type` tag, its parameters and its behaviour.

    A field annotated with an interface, such as `feature: Feature`, is a slot: it takes an instance, a bare type name
    or a `{"type": ...}` object, and resolves names through the registry.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    references: ClassVar[tuple[str, ...]] = ()
    """Full references for the method, which end the report's Methods."""

    type: str

    def methods(self) -> str:
        """Words for the report's Methods paragraph, with this component's settings.

        A whole sentence or more from a source or an analysis; a noun phrase from the others.
        """
        settings = self.model_dump(mode="json", exclude={"type"})
        listed = ", ".join(f"{name} = {value}" for name, value in settings.items())
        return f"{self.type} ({listed})" if listed else self.type

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: builtins.type[BaseModel], handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        if not is_slot(cls):
            return handler(source)
        return core_schema.with_info_plain_validator_function(
            cls._fill_slot,
            metadata={"slot": cls},
            # Dumped as the interface, a component would lose its own parameters.
            serialization=core_schema.plain_serializer_function_ser_schema(_dump, info_arg=True),
        )

    @classmethod
    def _fill_slot(cls, value: Any, info: ValidationInfo) -> "Component":
        if isinstance(value, cls):
            return value
        component = named_class(cls, value)
        fields = {**value} if isinstance(value, Mapping) else {}
        return component.model_validate({**fields, "type": registry.tag(component)}, context=info.context)


def is_slot(cls: type[Component]) -> bool:
    """Whether a field of this class stands for any of its subclasses."""
    return Component in cls.__bases__ or inspect.isabstract(cls)


def named_class(slot: type[Component], value: Any) -> type[Component]:
    """The class that a slot's value names, by its tag or as the class itself."""
    named = value.get("type") if isinstance(value, Mapping) else value
    if isinstance(named, str):
        return registry.find(slot, named)
    if isinstance(named, type) and issubclass(named, slot) and not is_slot(named):
        return named
    names = ", ".join(registry.offered(slot))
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
    """What a feature or a detector yields. Bare arrays are the commonest slip."""
    for item in items:
        if not isinstance(item, kind):
            raise SceneError(
                f"{component.type!r} gave {type(item).__name__} and no {kind.__name__}; wrap each array, as in "
                f"`yield scenefit.{kind.__name__}(array)`"
            )
        yield item


def _dump(component: Any, info: core_schema.SerializationInfo) -> Any:
    # In a union, the other members' values come here too.
    return component.model_dump(mode=info.mode, context=info.context) if isinstance(component, BaseModel) else component
