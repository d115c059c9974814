"""Long lists and counts in messages."""

from collections.abc import Iterable


def abridged(items: Iterable[object], most: int = 12, separator: str = ", ") -> str:
    """As in `a, b, c and 7 more`."""
    listed = list(items)
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return separator.join(map(str, listed[:most])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
