"""The JSON Schema of the spec, for the components that are installed."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from scenefit.interfaces import registry
from scenefit.interfaces.component import Component
from scenefit.spec.experiment import Experiment

SLOT_REFERENCE = "$slot"
"""Stands for "$ref" until the end, since pydantic refuses a reference that it did not make."""


def json_schema() -> dict[str, Any]:
    """Each slot takes an object for any component that fits it, or the bare name of one that needs no settings."""
    slots: dict[str, type[Component]] = {}
    components = list(registry.installed().components.values())
    models: Any = [(model, "validation") for model in (Experiment, *components)]
    by_model_and_mode, schema = models_json_schema(models, schema_generator=_generator_that_notes(slots))
    references = {model: reference for (model, _), reference in by_model_and_mode.items()}
    definitions = schema["$defs"]

    def name_of(model: Any) -> str:
        return str(references[model]["$ref"].removeprefix("#/$defs/"))

    for component in components:
        _require_type(definitions[name_of(component)], component)
    for name, slot in sorted(slots.items()):
        fitting = registry.offered(slot).values()
        bare_names = [bare for component in fitting for bare in _bare_names(component)]
        definitions[name] = {"anyOf": [{"enum": bare_names}, *(references[component] for component in fitting)]}
    root = definitions.pop(name_of(Experiment))
    root["properties"]["$schema"] = {"type": "string", "description": "Lets an editor check the spec."}
    whole = {"$schema": GenerateJsonSchema.schema_dialect, **root, "$defs": definitions}
    return dict(json.loads(json.dumps(whole).replace(f'"{SLOT_REFERENCE}":', '"$ref":')))


def _generator_that_notes(slots: dict[str, type[Component]]) -> type[GenerateJsonSchema]:
    """A schema generator that refers each slot to a definition such as AnyFeature, and notes it in `slots`."""

    class Generator(GenerateJsonSchema):
        def function_plain_schema(self, schema: core_schema.PlainValidatorFunctionSchema) -> JsonSchemaValue:
            slot = schema.get("metadata", {}).get("slot")
            if slot is None:
                return {}
            slots[f"Any{slot.__name__}"] = slot
            return {SLOT_REFERENCE: f"#/$defs/Any{slot.__name__}"}

        def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> JsonSchemaValue:
            return {}  # A plugin's field that JSON cannot describe takes anything.

        def field_title_should_be_set(self, schema: Any) -> bool:
            return False

    return Generator


def _require_type(definition: dict[str, Any], component: type[Component]) -> None:
    """A class has a default for its `type`, but a spec must state it."""
    members = registry.members(component)
    definition["properties"]["type"] = {"enum": members} if members else {"const": registry.tag(component)}
    definition["required"] = ["type", *definition.get("required", ())]
    if registry.kind(component) == "analysis":
        definition["properties"]["name"]["default"] = registry.tag(component)


def _bare_names(component: type[Component]) -> list[str]:
    """The names that can stand for a component without an object around them."""
    if any(field.is_required() for field in component.model_fields.values()):
        return []
    return registry.members(component) or [registry.tag(component)]
