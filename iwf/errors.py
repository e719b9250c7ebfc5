"""The one error that users see."""

import errno
from http import HTTPStatus


class Refusal(Exception):
    """Something iwf will not or cannot do: why, and what the user can do about it."""

    def __init__(self, cause: str, remedy: str = "", status: int = HTTPStatus.CONFLICT) -> None:
        # Git's own words often end a cause, and then the remedy needs a line of its own.
        super().__init__(f"{cause}{chr(10) if chr(10) in cause else ' '}{remedy}".strip())
        self.cause = cause
        self.remedy = remedy
        self.status = int(status)


def invalid(cause: str, remedy: str) -> Refusal:
    return Refusal(cause, remedy, HTTPStatus.BAD_REQUEST)


def missing(cause: str, remedy: str) -> Refusal:
    return Refusal(cause, remedy, HTTPStatus.NOT_FOUND)


def forbidden(cause: str, remedy: str) -> Refusal:
    return Refusal(cause, remedy, HTTPStatus.FORBIDDEN)


def too_large(what: str, limit: int, remedy: str) -> Refusal:
    cause = f"{what} is over the limit of {limit / 1e6:g} MB."
    return Refusal(cause, remedy, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)


def unavailable(cause: str, remedy: str) -> Refusal:
    return Refusal(cause, remedy, HTTPStatus.SERVICE_UNAVAILABLE)


def storage_failed(error: BaseException | str) -> Refusal:
    if isinstance(error, OSError) and error.errno in (errno.ENAMETOOLONG, errno.ELOOP):
        cause = f"{str(error.filename)[:200]!r} cannot be a path: {error.strerror}."
        return invalid(cause, "Check the name.")
    return Refusal(
        f"iwf could not use its files: {error}.",
        "Free some disk space or mend the folder's permissions, then try again.",
        HTTPStatus.INSUFFICIENT_STORAGE,
    )
