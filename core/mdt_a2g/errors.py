"""What the product tells its user when something is wrong."""


class InputError(ValueError):
    """Input that cannot be used. The message is one line that names the cause."""


class Notice(UserWarning):
    """The work was done, but there is something that the user should know about it."""
