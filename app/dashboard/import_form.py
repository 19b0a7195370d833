"""The import form's fields, and the importer's advice in their terms."""

import re
from typing import Literal, get_args, get_origin

from markupsafe import Markup

from app.dashboard.formats import prose
from app.files.options import Options

LABELS = {name: name.replace("_", " ").capitalize() for name in Options.model_fields if name != "dry_run"} | {
    "set": "Fixed value",
    "header": "First row is a header",
    "decimal": "Decimal mark",
    "skip_bad": "Leave out bad rows",
}
_ADVICE = re.compile(rf"`?\b({'|'.join(LABELS)})=([^\s`]*[^\s`.,;)])`?")


def _choices(annotation: object) -> tuple[str, ...]:
    if annotation is bool:
        return "true", "false"
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(choice for member in get_args(annotation) for choice in _choices(member))


CHOICES = {name: _choices(Options.model_fields[name].annotation) for name in LABELS}
"""The values of each option. Empty for one that takes any text."""


def advice(message: str) -> Markup:
    """The importer's message. Each `option=value` names the form's field, and a choice becomes a button."""
    *parts, rest = _ADVICE.split(message)
    rendered = Markup()
    for text, name, value in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if value in CHOICES[name]:
            markup = '<button type="button" class="plain" data-field="{0}" value="{2}">{1}: {2}</button>'
        else:
            markup = "<code>{2}</code> under <b>{1}</b>"
        rendered += prose(text) + Markup(markup).format(name, LABELS[name], value)
    return rendered + prose(rest)
