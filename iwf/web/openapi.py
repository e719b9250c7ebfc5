"""The OpenAPI description of the declared operations."""

from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from .. import __version__
from ..api import declarations
from ..api.operation import Declaration

Json = dict[str, Any]


class Reason(Struct):
    cause: str
    remedy: str


class Refused(Struct):
    error: Reason


def _json(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


@cache
def describe_api() -> Json:
    declared = list(declarations().values())
    types = [Refused, *(d.result for d in declared), *(d.request for d in declared)]
    (refused, *references), schemas = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    paths: dict[str, Json] = {}
    results, requests = references[: len(declared)], references[len(declared) :]
    for declaration, result, request in zip(declared, results, requests, strict=True):
        fields = schemas[request["$ref"].rpartition("/")[2]]
        paths.setdefault(f"/api{declaration.path}", {})[declaration.method.lower()] = {
            "operationId": declaration.name,
            "summary": declaration.summary,
            "tags": [declaration.name.partition(".")[0]],
            **_inputs(declaration, fields),
            "responses": {
                "200": {"description": "Done.", **_json(result)},
                "default": {"description": "Refused.", **_json(refused)},
            },
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "iwf", "version": __version__},
        "paths": paths,
        "security": [{"token": []}],
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _inputs(declaration: Declaration, fields: Json) -> Json:
    has_body = declaration.method not in ("GET", "DELETE")
    parameters, body = [], {}
    for name, schema in fields["properties"].items():
        in_path = f"{{{name}}}" in declaration.path
        if has_body and not in_path:
            body[name] = schema
        else:
            place, required = "path" if in_path else "query", name in fields["required"]
            parameters.append({"name": name, "in": place, "required": required, "schema": schema})
    if not body:
        return {"parameters": parameters}
    needed = [name for name in fields["required"] if name in body]
    whole = {
        "type": "object",
        "properties": body,
        "required": needed,
        "additionalProperties": False,
    }
    return {"parameters": parameters, "requestBody": {"required": bool(needed), **_json(whole)}}
