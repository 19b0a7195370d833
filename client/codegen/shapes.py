"""JSON schemas as Python types: typed dictionaries for what is sent, dataclasses for what comes back."""

import keyword
import textwrap
from typing import Any

Schema = dict[str, Any]
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
LINE_LENGTH = 120


def docstring(text: str, indent: int) -> str:
    """Indented, and ending in a line break. Empty for no text."""
    if not text:
        return ""
    margin, escaped = " " * indent, text.replace("\\", "\\\\").replace('"', '\\"')
    width = LINE_LENGTH - indent - len('""""""')
    body = "\n\n".join(textwrap.fill(" ".join(paragraph.split()), width) for paragraph in escaped.split("\n\n"))
    return textwrap.indent(f'"""{body}\n"""\n' if "\n" in body else f'"""{body}"""\n', margin)


def alternatives(schema: Schema) -> list[Schema]:
    return [leaf for option in schema["anyOf"] for leaf in alternatives(option)] if "anyOf" in schema else [schema]


def in_address(schema: Schema) -> Schema:
    """A parameter's schema, whose ids may be integers as those of a body may, since an address holds only text."""
    if "anyOf" in schema:
        return schema | {"anyOf": list(map(in_address, schema["anyOf"]))}
    if "items" in schema:
        return schema | {"items": in_address(schema["items"])}
    is_id = schema.get("minLength") == 1 and "pattern" in schema
    return schema | {"anyOf": [{"type": "string"}, {"type": "integer"}]} if is_id else schema


class Shapes:
    """One module's definitions. Asking for a type defines it, after whatever it refers to."""

    array, mapping = "list", "dict"

    def __init__(self, components: dict[str, Schema]) -> None:
        self.components = components
        self.definitions: dict[str, str] = {}

    def resolve(self, schema: Schema) -> Schema:
        return self.components[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    def annotation(self, schema: Schema, prefix: str = "") -> str:
        """`prefix` qualifies the names that this module defines, for use in another."""
        if "$ref" in schema:
            name, target = schema["$ref"].rpartition("/")[2], self.resolve(schema)
            if name not in self.definitions:
                is_class = "properties" in target
                self.definitions[name] = (
                    self.define(name, target) if is_class else f"{name} = {self.annotation(target)}"
                )
            return prefix + name
        if "anyOf" in schema:
            return " | ".join(dict.fromkeys(self.annotation(option, prefix) for option in schema["anyOf"]))
        if "enum" in schema or "const" in schema:
            return f"Literal[{', '.join(map(repr, schema.get('enum') or [schema['const']]))}]"
        if "prefixItems" in schema:
            return f"tuple[{', '.join(self.annotation(member, prefix) for member in schema['prefixItems'])}]"
        if schema.get("type") == "array":
            return f"{self.array}[{self.annotation(schema['items'], prefix)}]"
        if schema.get("type") == "object":
            values = next(iter(schema.get("patternProperties", {}).values()), schema.get("additionalProperties"))
            return f"{self.mapping}[str, {self.annotation(values, prefix) if isinstance(values, dict) else 'Any'}]"
        return SCALARS.get(schema.get("type", ""), "Any")

    def define(self, name: str, schema: Schema) -> str:
        raise NotImplementedError

    def source(self) -> str:
        return "\n\n".join(self.definitions.values())


class Inputs(Shapes):
    array, mapping = "Sequence", "Mapping"

    def annotation(self, schema: Schema, prefix: str = "") -> str:
        if schema.get("anyOf") == [{"type": "string"}, {"type": "number"}]:
            return "Time"
        return super().annotation(schema, prefix).replace("str | int", "Id")

    def define(self, name: str, schema: Schema) -> str:
        fields, required = schema["properties"], schema.get("required", [])
        types = {field: self.annotation(fields[field]) for field in fields}
        types = {field: f"Required[{given}]" if field in required else given for field, given in types.items()}
        if any(map(keyword.iskeyword, fields)):
            members = ", ".join(f'"{field}": {given}' for field, given in types.items())
            return f'{name} = TypedDict("{name}", {{{members}}}, total=False)'
        lines = [f"    {field}: {given}\n{docstring(_described(fields[field]), 4)}" for field, given in types.items()]
        return f"class {name}({schema.get('base', 'TypedDict')}, total=False):\n{''.join(lines) or '    pass'}"


class Replies(Shapes):
    def annotation(self, schema: Schema, prefix: str = "") -> str:
        if "enum" in schema or "const" in schema:  # A later server may add a value.
            return f"SkipValidation[{super().annotation(schema)}]"
        return "datetime" if schema.get("format") == "date-time" else super().annotation(schema, prefix)

    def define(self, name: str, schema: Schema) -> str:
        fields, base, lines = schema["properties"], "", []
        if "items" in fields.get("results", {}):
            base = f"({'Page' if 'next' in fields else 'Results'}[{self.annotation(fields['results']['items'])}])"
        for field, member in fields.items():
            default = "" if field in schema.get("required", []) else f" = {_default(member)}"
            lines.append(f"    {field}: {self.annotation(member)}{default}\n")
            lines.append(docstring(member.get("description", ""), 4))
        return f"@dataclass(frozen=True, kw_only=True)\nclass {name}{base}:\n{''.join(lines)}"


def _described(schema: Schema) -> str:
    default = schema.get("default")
    stated = "" if default in (None, "", [], {}) else f" Default: {default!r}."
    return (schema.get("description", "") + stated).strip()


def _default(schema: Schema) -> str:
    factory = {"array": "list", "object": "dict"}.get(schema.get("type", ""))
    return f"field(default_factory={factory})" if factory else repr(schema.get("default"))
