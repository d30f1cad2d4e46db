"""Write schemas/, and the reference parts of docs/spec.md and docs/results.md, from the models.

Run it as `make reference`. With `--check`, it writes nothing, and fails if a file is out of date.
"""

import json
import sys
from pathlib import Path

from scenefit import Analysis
from scenefit.interfaces import registry
from scenefit.spec.schema import json_schema
from scenefit.storage.columns import STANDARD

ROOT = Path(__file__).parents[1]
MARK = "<!-- `make reference` writes the rest of this page. -->\n"
KINDS = {
    "source": "Sources",
    "analysis": "Analyses",
    "feature": "Features",
    "detector": "Detectors",
    "distribution": "Distributions",
}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
NOUNS = {"string": "text", "boolean": "true or false"}


def link(name):
    return f"[{name}](#{name.lower()})"


def takes(field):
    """What a property of the schema accepts, in words."""
    if reference := field.get("$ref"):
        name = reference.rpartition("/")[2]
        kind = name.removeprefix("Any").lower()
        return f"[{kind}](#{KINDS[kind].lower()})" if kind in KINDS else link(name)
    if "anyOf" in field:
        return " or ".join(takes(member) for member in field["anyOf"] if member.get("type") != "null")
    if "enum" in field or "const" in field:
        return ", ".join(f"`{value}`" for value in field.get("enum") or [field["const"]])
    if "prefixItems" in field:
        return f"list of {len(field['prefixItems'])}: {takes(field['prefixItems'][0])}"
    if "items" in field:
        limit = f" of up to {field['maxItems']}" if "maxItems" in field else ""
        return f"list{limit}: {takes(field['items'])}"
    if isinstance(values := field.get("additionalProperties"), dict):
        return f"by name: {takes(values)}"
    noun = field.get("format") or NOUNS.get(field.get("type"), field.get("type", "any"))
    return f"{noun} " + ", ".join(f"{sign} {field[key]:,.12g}" for key, sign in BOUNDS.items() if key in field)


def default(key, model):
    if key in model.get("required", ()):
        return "required"
    value = model["properties"][key].get("default")
    if isinstance(value, dict) and "type" in value:
        return f"a `{value['type']}`"
    if "$ref" in model["properties"][key] and isinstance(value, dict):
        return "`{}`"
    if value and isinstance(value, list) and all(isinstance(item, dict) and "type" in item for item in value):
        value = [item["type"] for item in value]
    return "" if value is None else f"`{json.dumps(value, ensure_ascii=False)}`"


def table(header, rows):
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows]
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *cells)]
    return "\n".join(lines) if cells else ""


def settings(model):
    rows = [
        (f"`{key}`", takes(field), default(key, model), field.get("description", ""))
        for key, field in model["properties"].items()
        if key != "type" or "const" not in field
    ]
    return table(("Key", "Takes", "Default", "Meaning"), rows)


def spec_reference(schema):
    models = dict(schema["$defs"])
    yield from ("## Top level", settings(schema))
    for kind, heading in KINDS.items():
        yield f"## {heading}"
        for (its_kind, name), component in registry.installed().components.items():
            if its_kind == kind:
                model = models.pop(component.__name__)
                yield from (f"### `{name}`", model.get("description", ""), settings(model))
    yield "## Nested objects"
    for name, model in models.items():
        yield f"### {name}"
        yield from (model.get("description", ""), settings(model)) if "properties" in model else [takes(model)]


def column_reference(columns):
    for owner, tables in {"every analysis": columns["standard"], **columns["analyses"]}.items():
        yield f"## Columns from {owner if ' ' in owner else f'`{owner}`'}"
        rows = [(f"`{name}`", f"`{column}`", text) for name, texts in tables.items() for column, text in texts.items()]
        yield table(("Table", "Column", "Meaning"), rows)


def column_docs(analysis):
    """By table, what an analysis's columns hold. Those of `scenes` are as its default settings give them."""
    docs = dict(analysis.column_docs)
    if "scenes" not in docs and not any(field.is_required() for field in analysis.model_fields.values()):
        docs = {"scenes": {name: explained(column) for name, column in analysis().describe().items()}, **docs}
    return {table: columns for table, columns in docs.items() if columns}


def explained(column):
    unit, source = (f" In {column.unit}." if column.unit else ""), (f" ({column.source})" if column.source else "")
    return f"{column.meaning or column.label}{unit}{source}"


def page(path, paragraphs):
    written = (ROOT / path).read_text("utf-8").partition(MARK)[0]
    return written + MARK + "".join(f"\n{paragraph}\n" for paragraph in paragraphs if paragraph)


def files():
    schema = json_schema()
    analyses = {name: docs for name, found in registry.offered(Analysis).items() if (docs := column_docs(found))}
    columns = {"standard": STANDARD, "analyses": analyses}
    slots = {f"Any{kind.capitalize()}" for kind in KINDS}
    described = schema | {"$defs": {name: model for name, model in schema["$defs"].items() if name not in slots}}
    return {
        "schemas/experiment.schema.json": json.dumps(schema, indent=2, ensure_ascii=False) + "\n",
        "schemas/columns.json": json.dumps(columns, indent=2, ensure_ascii=False) + "\n",
        "docs/spec.md": page("docs/spec.md", spec_reference(described)),
        "docs/results.md": page("docs/results.md", column_reference(columns)),
    }


if __name__ == "__main__":
    if registry.installed().failures or list(registry.installed().versions) != [registry.PROJECT]:
        sys.exit("The reference is of the built-ins, so they must load, and no other plugin may be installed.")
    for name, text in files().items():
        if "--check" not in sys.argv:
            (ROOT / name).write_text(text, "utf-8")
        elif (ROOT / name).read_text("utf-8") != text:
            sys.exit(f"{name} is out of date; run `make reference`.")
