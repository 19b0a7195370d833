"""Errors that a caller can act on. The API turns them into problem documents, the command line into one line."""


class KithError(Exception):
    """Something went wrong, and the message says what to do next."""

    status = 500
    code = "failed"


class InvalidInput(KithError):
    status = 422
    code = "invalid_input"


class Unauthorized(KithError):
    status = 401
    code = "unauthorized"


class Forbidden(KithError):
    status = 403
    code = "forbidden"


class NotFound(KithError):
    status = 404
    code = "not_found"


class Conflict(KithError):
    """The request is valid, but what is stored has changed or rules it out."""

    status = 409
    code = "conflict"


class TooLarge(KithError):
    status = 413
    code = "too_large"


class Unavailable(KithError):
    """A passing condition: the same request may succeed later."""

    status = 503
    code = "unavailable"


class GenerationRetired(Unavailable):
    """The generation that a request began on is gone."""


class FitError(KithError):
    code = "fit_failed"
