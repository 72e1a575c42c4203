"""People as others name them: typed, or pasted from a mail program."""

import re
from collections.abc import Collection
from contextlib import suppress
from difflib import get_close_matches

from core.base.refusal import Refusal
from core.workspace.people import admitted, allowed_domains, domain_of, user_name
from core.workspace.settings import Settings, variable

# What mail programs put before an address in angle brackets may itself be an address.
_DISPLAY_NAME = re.compile(r"(?<![^\s,;])[^\s,;<>]+[ \t]*<")
# Outlook’s “Lee, Ann <…>”, or else one person's name before another's address.
_TWO_PARTS = re.compile(r'(?<![^,;\n])(?P<first>[^,;<>@"\n]*),(?P<rest>[^,;<>@"\n]*<(?P<mailbox>[^@>]*))')
_BETWEEN_WORDS = re.compile(r'[\s<>()\[\]":]')
_ADDRESS = re.compile(r"[^@]+@[\w-]+(\.[\w-]+)*")
# One wrong, missing or swapped letter in a domain of eight or more, but not .org for .com.
_LIKENESS = 0.85


def names_in(typed: str) -> list[str]:
    """In order, each once. A proxy's users may have names that are no addresses."""
    names: list[str] = []
    unquoted = re.sub(r'"[^"]*"\s*<', "<", typed)
    for item in re.split(r"[,;\n]", _DISPLAY_NAME.sub("<", _TWO_PARTS.sub(_without_surname, unquoted))):
        names += [word.strip("'.") for word in _BETWEEN_WORDS.split(item) if "@" in word] or [item]
    return list(dict.fromkeys(user_name(name) for name in names if name.strip()))


def _without_surname(parts: re.Match[str]) -> str:
    first = parts["first"].strip()
    if not first or first.islower():
        return parts[0]
    stands_alone = ";" in parts.string and not parts.string[: parts.start()].endswith(",")
    if stands_alone or first.split()[-1].lower() in parts["mailbox"].lower():
        return parts["rest"]
    raise Refusal(
        f"“{first}” could be a surname, or somebody else.",
        "Put a semicolon after each person, or give addresses alone.",
    )


def colleagues(settings: Settings, typed: str, owners: Collection[str], in_sight: Collection[str]) -> list[str]:
    """Refuses them all if one could never sign in.

    Without lists, a slip is a domain at which there are no `owners`, and that is nearly one of the people `in_sight`.
    """
    names, has_lists = names_in(typed), settings.allowed_users or settings.allowed_domains
    for name in names:
        _check_address(name, must_be_one=bool(settings.oidc_issuer))
        if has_lists and name not in settings.allowed_users:
            _check_domain(name, allowed_domains(settings), f"it must be added to {variable('allowed_domains')}")
        elif not has_lists and domain_of(name) not in map(domain_of, owners):
            _check_domain(name, set(map(domain_of, in_sight)), "they must first make a study here")
        admitted(settings, name)
    return names


def former_owners(typed: str, owners: Collection[str]) -> list[str]:
    """They need not be let in any more, and a name that owns studies counts however it is spelt."""
    with suppress(Refusal):
        if (whole := user_name(typed)) in owners:
            return [whole]
    if not (names := names_in(typed)):
        raise Refusal("Nobody was named.", "Give the name or e-mail address that they sign in by.")
    for name in set(names) - set(owners):
        _check_address(name, must_be_one=False)
        _check_domain(name, set(map(domain_of, owners)), "they own no study")
    return names


def _check_address(name: str, must_be_one: bool) -> None:
    if ("@" in name or must_be_one) and not _ADDRESS.fullmatch(name):
        raise Refusal(f"“{name}” is not one person’s e-mail address.", "Give each whole, as in ann@example.com.")


def _check_domain(name: str, known: Collection[str], if_right: str) -> None:
    domain = domain_of(name)
    if domain and domain not in known and (near := get_close_matches(domain, known, 1, _LIKENESS)):
        raise Refusal(
            f"Nobody here has an address at “{domain}”.",
            f"Did you mean {name.removesuffix(domain)}{near[0]}? If {name} is right, {if_right}.",
        )
