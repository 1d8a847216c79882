"""What the product tells its user when something is wrong."""

import difflib
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message is one line that names the cause."""


class Notice(UserWarning):
    """The work was done, but there is something that the user should know about it."""


def notify(message: str) -> None:
    warnings.warn(Notice(message), stacklevel=2)


@contextmanager
def collected_notices() -> Iterator[list[str]]:
    """The list is filled as the block ends."""
    messages: list[str] = []
    with warnings.catch_warnings(record=True, action="always", category=Notice) as caught:
        yield messages
    messages += dict.fromkeys(str(found.message) for found in caught if found.category is Notice)


def nearest_names(name: str, known: Iterable[str]) -> str:
    """For a message about a name that is not known."""
    by_folded = {other.casefold(): other for other in known}
    near = difflib.get_close_matches(name.casefold(), by_folded, 3, cutoff=0)
    return ", ".join(by_folded[folded] for folded in near)
