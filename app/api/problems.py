"""The one place where errors become HTTP: RFC 9457 problem documents."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

import orjson
import structlog
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from app.errors import InvalidInput, KithError, TooLarge

MEDIA_TYPE = "application/problem+json"
NAMED_PROBLEMS = 5
EXTRA_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}

logger = structlog.get_logger(__name__)


class Problem(BaseModel):
    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    code: str = Field(description="Stable, for programs.", examples=["invalid_input"])
    detail: str = Field(description="The cause, for people.", examples=["row 3, value: should be a valid number."])


def problem_response(error: Exception) -> Response:
    headers: Mapping[str, str] | None = None
    if isinstance(error, RequestValidationError):
        error = invalid(error.errors(), located=True)
    if isinstance(error, KithError):
        status, code, detail = error.status, error.code, str(error)
    elif isinstance(error, HTTPException):
        status, headers = error.status_code, error.headers
        code, detail = HTTPStatus(status).name.lower(), f"{error.detail}. /docs lists the routes."
    else:
        logger.error("request_failed", exc_info=error)
        status, code, detail = 500, "failed", "Kith has a fault. Its log has the details."
    detail = detail.encode(errors="replace").decode()
    problem = Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)
    return Response(orjson.dumps(problem.model_dump()), status, headers or EXTRA_HEADERS.get(status), MEDIA_TYPE)


def invalid(errors: Sequence[Any] | ValidationError, *, located: bool = False) -> KithError:
    """Pydantic's errors as one message. With `located`, each location starts with "query" or "body"."""
    if isinstance(errors, ValidationError):
        errors = errors.errors(include_input=False, include_url=False)
    named = [_describe(error, error["loc"][located:]) for error in errors[:NAMED_PROBLEMS]]
    more = f" And {len(errors) - NAMED_PROBLEMS:,} more." if len(errors) > NAMED_PROBLEMS else ""
    too_many = errors[0]["type"] == "too_long" and not errors[0]["loc"][located:]
    return (TooLarge if too_many else InvalidInput)(" ".join(named) + more)


def _describe(error: Mapping[str, Any], location: Sequence[str | int]) -> str:
    """Rows are counted from 1. No value is quoted, since it may be a private text."""
    if error["type"] == "json_invalid":
        return f"The body is not valid JSON: {error['ctx']['error']}."
    message = {
        "extra_forbidden": "is not known here; see /docs",
        "missing": "is required",
        "string_pattern_mismatch": "may not hold control characters",
    }.get(error["type"]) or error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    steps = [
        f"{'value' if depth else 'row'} {step + 1}" if isinstance(step, int) else step[:80]
        for depth, step in enumerate(location)
    ]
    return f"{', '.join(steps) or 'body'}: {message}."
