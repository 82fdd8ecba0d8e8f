"""How cart tells the user about a problem: errors that stop it, and notes that do not."""

import logging
import re
from collections.abc import Sequence

NOTES = logging.getLogger("cartcli")

# Control characters, line separators, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class CartError(Exception):
    """Bad data or a bad file: what is wrong and where, then what would mend it."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(f"{problem}\n{remedy}".strip())


class UsageError(CartError):
    """Options that make no sense, whatever the data."""


def note(message: str) -> None:
    NOTES.warning(message)


def printable(text: str) -> str:
    """Text that is safe on one line of a terminal: control characters become escapes."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def quoted(text: str) -> str:
    """A name or cell as messages show it."""
    return f"'{printable(text if len(text) <= 60 else text[:57] + '...')}'"


def listed(texts: Sequence[str], most: int = 8) -> str:
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + more


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
