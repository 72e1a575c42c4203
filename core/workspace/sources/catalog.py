"""Which databases a user may read."""

from core.base.refusal import Refusal
from core.base.words import quoted
from core.workspace.people import is_visitor
from core.workspace.settings import Settings
from core.workspace.sources.database import SourceDatabase


def source_names(settings: Settings, user: str) -> list[str]:
    if is_visitor(user):
        allowed = settings.sources_for_visitors
    else:
        allowed = not settings.source_users or user in settings.source_users
    return list(settings.sources) if allowed else []


def database_for(settings: Settings, user: str, name: str) -> SourceDatabase:
    """The only way from a name to an address."""
    if name not in source_names(settings, user):
        raise Refusal(
            f"This server offers you no database called {quoted(name)}.",
            "Sign in, or ask whoever runs the server for access.",
        )
    return SourceDatabase(name, settings.sources[name], settings.source_rows, settings.source_seconds)
