"""What every detector, feature, distribution, source and analysis has in common."""

import builtins
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, GetCoreSchemaHandler, ValidationInfo
from pydantic_core import CoreSchema, core_schema

from scenefit import registry


def _beside_spec(path: Path, info: ValidationInfo) -> Path:
    folder = (info.context or {}).get("folder", Path.cwd())
    return Path(folder, path.expanduser())


SpecPath = Annotated[Path, AfterValidator(_beside_spec)]
"""A path that a spec gives relative to its own folder."""


class Component(BaseModel):
    """One frozen class holds a component's `type` tag, its parameters and its behaviour.

    A field annotated with an interface, such as `feature: Feature`, is a slot: it takes an instance, a bare type name
    or a `{"type": ...}` object, and resolves names through the registry.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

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
        if Component not in cls.__bases__:
            return handler(source)
        return core_schema.with_info_plain_validator_function(
            cls._fill_slot,
            # Dumped as the interface, a component would lose its own parameters.
            serialization=core_schema.plain_serializer_function_ser_schema(
                lambda component, info: component.model_dump(mode=info.mode), info_arg=True
            ),
        )

    @classmethod
    def _fill_slot(cls, value: Any, info: ValidationInfo) -> "Component":
        if isinstance(value, cls):
            return value
        fields = {"type": value} if isinstance(value, str) else value
        if not isinstance(fields, dict) or not isinstance(fields.get("type"), str):
            raise ValueError(f'expected a {cls.__name__.lower()}: a name, or an object with a "type"')
        return registry.find(cls, fields["type"]).model_validate(fields, context=info.context)
