"""Small pieces of sentences."""

from collections.abc import Iterable, Sequence


def quoted(name: object) -> str:
    return f"“{name}”"


def listed(items: Iterable[object], most: int = 6, last: str = "and") -> str:
    """“a”, “b” and “c”; a long list ends in a count of the rest."""
    names = [quoted(item) for item in items]
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return joined(names, last)


def joined(names: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the rest alone, and with it the users' own names."""
    return text[0].upper() + text[1:]


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
