"""The JSON Schema of scenario files, for editors."""

import ast
import inspect
import itertools
from typing import Any

from pydantic.json_schema import GenerateJsonSchema
from pydantic_core.core_schema import ModelSchema

from vecsim.scenario.loading import settings_class
from vecsim.scenario.settings import Section


def json_schema(kind: str) -> dict[str, Any]:
    """No key is required, since `extends` may supply it, and any may be null."""
    schema = settings_class(kind).model_json_schema(schema_generator=_ForEditors)
    schema["properties"] |= {
        "kind": {"const": kind},
        "extends": {"type": "string"},
        "sweep": {"type": "object"},
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


class _ForEditors(GenerateJsonSchema):
    def model_schema(self, schema: ModelSchema) -> dict[str, Any]:
        section = super().model_schema(schema)
        section.pop("required", None)
        described = descriptions(schema["cls"])
        for key, field in section["properties"].items():
            field.pop("default", None)  # in SI, which is not how a file spells it
            field.pop("discriminator", None)
            if "oneOf" in field:
                field["anyOf"] = field.pop("oneOf")
            about = {"description": described[key]} if key in described else {}
            section["properties"][key] = {**about, "anyOf": [field, {"type": "null"}]}
        return section


def descriptions(section: type[Section]) -> dict[str, str]:
    """The docstring under each key. Pydantic can find them too, but would do so at every start."""
    found = {}
    for base in reversed(section.__mro__[: section.__mro__.index(Section)]):
        (source,) = ast.parse(inspect.getsource(base)).body
        for statement, after in itertools.pairwise(getattr(source, "body", [])):
            match statement, after:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    found[name] = " ".join(text.split())
    return {field.alias or name: found[name] for name, field in section.model_fields.items() if name in found}
