"""HTML as plain text."""

import html
import re

_BREAK = re.compile(r"</?(?:p|br|li|pre|blockquote|h\d|div|t[dhr])\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"<[a-zA-Z/!][^<>]*>")


def strip_html(body: str) -> str:
    text = html.unescape(_TAG.sub("", _BREAK.sub("\n", body)))
    return "\n".join(line for line in map(str.strip, text.split("\n")) if line)
