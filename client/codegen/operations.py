"""An OpenAPI operation as a `Route` and a method."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from .shapes import Inputs, Replies, Schema, alternatives, docstring, in_address

NAMES = {
    "get_feed_by_body": "feed",
    "predict_ratings": "predict",
    "list_interests": "interests",
    "list_audience": "audience",
    "get_stats": "stats",
    "import_records": "import_file",
    "export_records": "export_file",
    "get_verdict": "spam.verdict",
    "get_wave": "spam.wave",
    "decide_wave": "spam.decide_wave",
    "get_post": "spam.post",
    "get_models": "models.status",
    "get_job": "models.job",
}
"""By operation id. Any other is named by its path, as `similar.items`, or by its path and verb, as `ratings.write`."""
REPEATABLE = {"check_spam", "import_records", "pause_webhook", "resume_webhook", "refresh_models"}
"""The POSTs that are safe to send twice, beside those that only read and those with an idempotency key."""
ARRAY_NAMES = {"write": "records", "delete": "keys", "merge": "merges", "predict": "pairs", "sentiment": "texts"}
JSON = "application/json"
IDEMPOTENCY_KEY = {
    "anyOf": [{"type": "string"}, {"type": "null"}],
    "description": "Your own, so that the same call from another process or run, within a day, also writes nothing.",
}


@dataclass
class Method:
    group: str
    """Empty for the client's own methods."""
    name: str
    description: str
    arguments: list[str] = field(default_factory=list)
    returns: str = "None"
    call: str = ""

    def source(self, *, awaited: bool) -> str:
        define, wait = ("async def", "await ") if awaited else ("def", "")
        return (
            f"    {define} {self.name}({', '.join(['self', *self.arguments])}) -> {self.returns}:\n"
            f"{docstring(self.description, 8)}"
            f"        return {wait}self._connection.run({self.call})\n"
        )


def offered(paths: Schema) -> Iterator[tuple[str, str, Schema]]:
    """Each operation's path, verb and schema. A POST that takes a list's parameters as a body stands for its GET."""
    operations = [(path, verb, operation) for path, verbs in paths.items() for verb, operation in verbs.items()]
    descriptions = {operation["operationId"]: operation.get("description", "") for _, _, operation in operations}
    for path, verb, operation in operations:
        name = operation["operationId"]
        covered = f"{name}_by_body" in descriptions or name.startswith("delete_one_of_")
        if not covered and path != "/metrics":
            yield path, verb, operation | {"description": descriptions[name.removesuffix("_by_body")]}


class Operation:
    def __init__(self, path: str, verb: str, schema: Schema, inputs: Inputs, replies: Replies) -> None:
        self.path, self.verb, self.schema, self.inputs, self.replies = path, verb, schema, inputs, replies
        self.id = schema["operationId"]
        steps = [step for step in path.removeprefix("/v1").split("/") if step and not step.startswith("{")]
        named = NAMES.get(self.id) or f"{steps[0]}.{'_'.join(steps[1:]) or self.id.partition('_')[0]}"
        self.group, _, self.name = named.rpartition(".")
        self.constant = named.replace(".", "_").upper()

        self.ids, self.query = self._parameters("path"), self._parameters("query")
        self.batched = "Idempotency-Key" in self._parameters("header")
        self.is_job = self.query.pop("wait", None) is not None
        content = schema.get("requestBody", {}).get("content", {})
        self.uploads = bool(content) and JSON not in content
        reply_types = schema["responses"].get("200", {}).get("content", {})
        self.downloads = bool(reply_types) and JSON not in reply_types
        self.body = inputs.resolve(alternatives(content[JSON]["schema"])[0]) if JSON in content else {}

    def definitions(self) -> Iterator[tuple[str, Method]]:
        """A route's line and its method. A job has two: one waits for the result, and `start_` queues it."""
        if not self.is_job:
            yield self._define(self.constant, self.name, "200")
        else:
            yield self._define(self.constant, self.name, "200", wait=True)
            yield self._define(f"START_{self.constant}", f"start_{self.name}", "202")

    def _define(self, constant: str, name: str, status: str, *, wait: bool = False) -> tuple[str, Method]:
        method = Method(self.group, name, self.schema["description"].replace("\n\nScope:", " Scope:"))
        method.arguments = [f"{id}: {self.inputs.annotation(schema, 'inputs.')}" for id, schema in self.ids.items()]
        reply = self.schema["responses"].get(status, {}).get("content", {}).get(JSON)
        method.returns = self.replies.annotation(reply["schema"], "replies.") if reply else "None"
        path = re.sub(r"\{\w+\}", "{}", self.path)
        route = [repr(self.verb.upper()), repr(path), method.returns if reply else "NoneType", *self._options(wait)]

        keywords = self._keywords_type()
        parameters = "parameters" if keywords else "{}"
        passed = [f'{{**{parameters}, "wait": True}}' if keywords else '{"wait": True}'] if wait else [parameters]
        action = "call"
        if self.uploads or self.downloads:
            action = "upload" if self.uploads else "download"
            method.arguments.append("file: FilePath | bytes" if self.uploads else "file: FilePath")
            method.returns = method.returns if self.uploads else "pathlib.Path"
            passed.append("file")
        passed += self.ids
        if "items" in self.body:
            action, array = "write" if self.batched else "call", ARRAY_NAMES.get(self.name, "values")
            optional = "" if self.schema["requestBody"].get("required") else " | None = None"
            element = self.inputs.annotation(self.body["items"], "inputs.")
            method.arguments.append(f"{array}: OneOrMany[{element}]{optional}")
            passed.append(array if self.batched else f"array={array}")
        if keywords:
            method.arguments.append(f"**parameters: Unpack[inputs.{keywords}]")
        method.call = f"routes.{constant}.{action}({', '.join(passed)})"
        return f"{constant} = Route({', '.join(route)})", method

    def _options(self, wait: bool) -> Iterator[str]:
        """The route's arguments that differ from their defaults."""
        only_reads = "Scope: `read`" in self.schema["description"]
        if self.verb == "post" and not (only_reads or self.batched or self.id in REPEATABLE):
            yield "repeatable=False"
        if wait or self.uploads or self.downloads:
            yield "slow=True"
        if "properties" in self.body:
            yield f"in_query={tuple(self.query)}"
            fields = self.body["properties"]
            if lists := tuple(name for name in fields if alternatives(fields[name])[0].get("type") == "array"):
                yield f"lists={lists}"
        if self.batched:
            yield f"batch_size={self.body['maxItems']}"
        if self.downloads and "format" in self.query:
            yield f"formats={tuple(self.inputs.resolve(self.query['format'])['enum'])}"

    def _keywords_type(self) -> str | None:
        """Define the method's keyword arguments: the query's parameters and the body's fields."""
        fields = self.query | self.body.get("properties", {})
        fields = {name: schema for name, schema in fields.items() if schema.get("type") != "null"}
        required = [parameter["name"] for parameter in self.schema.get("parameters", []) if parameter.get("required")]
        schema = {"properties": fields, "required": required + self.body.get("required", [])}
        name = self.constant.title().replace("_", "") + "Parameters"
        if self.batched:  # Writes share their few parameters.
            fields["idempotency_key"] = IDEMPOTENCY_KEY
            name = "DeleteParameters" if self.name == "delete" else name if self.query else "WriteParameters"
        if {"n", "cursor"} <= fields.keys():
            self._add("Paging", {"properties": {"n": fields.pop("n"), "cursor": fields.pop("cursor")}})
            return self._add(name, schema | {"base": "Paging"}) if fields else "Paging"
        return self._add(name, schema) if fields else None

    def _add(self, name: str, schema: Schema) -> str:
        self.inputs.definitions.setdefault(name, self.inputs.define(name, schema))
        return name

    def _parameters(self, where: str) -> dict[str, Schema]:
        parameters = self.schema.get("parameters", [])
        return {given["name"]: in_address(given["schema"]) for given in parameters if given["in"] == where}
