"""The errors that users are meant to read. Commands, pages and the API each show them in their own way."""

from collections.abc import Mapping


class UserError(Exception):
    """Something the user can put right. The message names the cause.

    `option` is the argument that it is about, if there is one: a form shows the message beside that field.
    """

    def __init__(self, message: str = "", option: str = "") -> None:
        super().__init__(message)
        self.option = option


class InvalidFieldsError(UserError):
    """Input with a message for each field that is wrong."""

    def __init__(self, fields: Mapping[str, str]) -> None:
        self.fields = dict(fields)
        said = [f"{name}: {message}" for name, message in self.fields.items()]
        super().__init__("; ".join([*(each.removesuffix(".") for each in said[:-1]), *said[-1:]]))


class NotFoundError(UserError):
    """The object does not exist, or this user may not know that it does."""


class ForbiddenError(UserError):
    """The caller is known, and is turned away."""


class ConflictError(UserError):
    """The request is well formed but clashes with what is stored."""


class TooManyError(UserError):
    """A limit on how often something may be done is reached for now."""
