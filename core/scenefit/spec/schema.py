"""The JSON Schema of the spec, for the components that are installed."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from scenefit.interfaces import registry
from scenefit.interfaces.component import Component
from scenefit.spec.experiment import Experiment


def json_schema() -> dict[str, Any]:
    """Each slot takes an object for any component that fits it, or the bare name of one that needs no settings."""
    slots: dict[str, type[Component]] = {}

    class Generator(GenerateJsonSchema):
        def function_plain_schema(self, schema: core_schema.PlainValidatorFunctionSchema) -> JsonSchemaValue:
            if slot := schema.get("metadata", {}).get("slot"):
                slots[f"Any{slot.__name__}"] = slot
                return {"$slot": f"#/$defs/Any{slot.__name__}"}  # Pydantic refuses a $ref that it did not make.
            return {}

        def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> JsonSchemaValue:
            return {}

        def field_title_should_be_set(self, schema: Any) -> bool:
            return False

    components = list(registry.installed().components.values())
    models = [(model, "validation") for model in (Experiment, *components)]
    references, schema = models_json_schema(models, schema_generator=Generator)  # type: ignore[arg-type]
    definitions = schema["$defs"]
    for component in components:
        definition = definitions[references[component, "validation"]["$ref"].rpartition("/")[2]]
        members = registry.members(component)
        definition["properties"]["type"] = {"enum": members} if members else {"const": registry.tag(component)}
        definition["required"] = ["type", *definition.get("required", ())]
        if "name" in definition["properties"] and registry.kind(component) == "analysis":
            definition["properties"]["name"]["default"] = registry.tag(component)
    for name, slot in sorted(slots.items()):
        offered = registry.offered(slot)
        bare = [name for found in offered.values() for name in _bare_names(found)]
        definitions[name] = {
            "anyOf": [{"enum": bare}, *(references[found, "validation"] for found in offered.values())]
        }
    root = definitions.pop(references[Experiment, "validation"]["$ref"].rpartition("/")[2])
    root["properties"]["$schema"] = {"type": "string", "description": "Lets an editor check the spec."}
    whole = {"$schema": Generator.schema_dialect, **root, "$defs": definitions}
    return dict(json.loads(json.dumps(whole).replace('"$slot":', '"$ref":')))


def _bare_names(component: type[Component]) -> list[str]:
    """The names that can stand for a component without an object around them."""
    if any(field.is_required() for field in component.model_fields.values()):
        return []
    return registry.members(component) or [registry.tag(component)]
