"""The names under which studies are kept: the local user's, a private visitor's, or one that somebody signed in by."""

import hashlib

from core.base.refusal import Refusal
from core.workspace.settings import Settings

LOCAL_OWNER = "local"
_VISITOR = "visitor:"
_LONGEST = 320


def digest(token: str) -> str:
    """What is stored of a cookie, so that neither the database nor a log holds a way in."""
    return hashlib.sha256(token.encode()).hexdigest()[:32]


def visitor_name(token: str) -> str:
    return f"{_VISITOR}{digest(token)}"


def is_visitor(user: str) -> bool:
    return user.startswith(_VISITOR)


def user_name(typed: str) -> str:
    """Only ASCII is folded: otherwise the Kelvin sign, which lower-cases to k, could pass for someone else."""
    name = typed.strip().encode(errors="replace").lower().decode()
    if not name.isprintable() or not 0 < len(name) <= _LONGEST or name == LOCAL_OWNER or is_visitor(name):
        raise Refusal(f"“{typed:.80}” cannot be a user’s name.", "Use the name or e-mail address that they sign in by.")
    return name


def admitted(settings: Settings, typed: str) -> str:
    """The user's name, if the operator's lists let them in. Without lists, the proxy has decided."""
    name = user_name(typed)
    users, domains = settings.allowed_users, allowed_domains(settings)
    if (users or domains) and name not in users and domain_of(name) not in domains:
        raise Refusal(f"{name} may not use this Whyfore.", "Whoever runs it can add the address to its list of users.")
    return name


def allowed_domains(settings: Settings) -> set[str]:
    return {domain.removeprefix("@") or domain for domain in settings.allowed_domains}


def domain_of(name: str) -> str:
    """Empty for what is no address."""
    mailbox, _, domain = name.partition("@")
    return domain if mailbox else ""
