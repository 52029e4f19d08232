"""JSON Schemas for editors. They accept what the loader reads without complaint, which is more than the models hold."""

import json
import re
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from pilotage.project.schema.kinds import KINDS

_DIALECT = "http://json-schema.org/draft-07/schema#"
_LIST_OF_WORDS = re.compile(r"\[\n[^\[\]{}]*\]")


def _or_empty(schema: JsonSchemaValue) -> JsonSchemaValue:
    """Editors explain a mistake better in a plain schema than in a choice of several, so `anyOf` is the last resort."""
    if "enum" in schema:
        return {"enum": [*schema["enum"], "", None]}
    if "type" not in schema:
        return {"anyOf": [*schema.get("anyOf", [schema]), {"type": "null"}]}
    types = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    pattern = {"pattern": f"^$|{schema['pattern']}"} if "pattern" in schema else {}
    return {**schema, "type": [*types, "null"], **pattern}


class _AsWritten(GenerateJsonSchema):
    """Numbers and booleans count as text, and an empty value as one that is not set."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return {**super().str_schema(schema), "type": ["string", "number", "boolean"]}

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        default = schema.get("default")
        shown = {"default": default} if isinstance(default, str | int) else {}
        return _or_empty(self.generate_inner(schema["schema"])) | shown

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        result = super().dict_schema(schema)
        if isinstance(values := result.get("additionalProperties"), dict):
            result["additionalProperties"] = _or_empty(values)
        return result

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        result = super().tuple_schema(schema)
        return {**result, "items": _or_empty(result["items"])}

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        return {"anyOf": super().tagged_union_schema(schema)["oneOf"]}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        return {"additionalProperties": False, **super().model_schema(schema)}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema(kind: str | None = None) -> dict[str, Any]:
    """Return the schema of one kind, or one that takes a document of any kind."""
    if kind:
        schema = KINDS[kind].model_json_schema(ref_template="#/definitions/{model}", schema_generator=_AsWritten)
        definitions = schema.pop("$defs")
        return {"$schema": _DIALECT, **schema, "title": kind, "definitions": definitions}
    definitions, choices = {}, []
    for name in KINDS:
        schema = json_schema(name)
        del schema["$schema"]
        definitions |= schema.pop("definitions")
        choices.append({"if": {"properties": {"kind": {"const": name}}, "required": ["kind"]}, "then": schema})
    return {
        "$schema": _DIALECT,
        "title": "A document of a Pilotage project",
        "type": "object",
        "properties": {"kind": {"enum": list(KINDS)}},
        "required": ["kind"],
        "allOf": choices,
        "definitions": definitions,
    }


def json_schema_text(kind: str | None = None) -> str:
    """Return indented JSON, with each list of words on one line."""
    text = json.dumps(json_schema(kind), indent=2)
    return _LIST_OF_WORDS.sub(lambda found: json.dumps(json.loads(found[0])), text) + "\n"
