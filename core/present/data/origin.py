"""Where a snapshot of a database came from."""

from datetime import UTC

from core.base.words import counted, listed, quoted
from core.data.origin import Origin


def origin_sentence(origin: Origin) -> str:
    """Leaves out a query's text, which may name customers."""
    what = "a query of" if origin.table is None else f"the table {quoted(origin.table_title)} in"
    taken = origin.taken and origin.taken.astimezone(UTC)
    when = f", taken on {taken.day} {taken:%B %Y at %H:%M} UTC" if taken else ""
    return f"The data are a snapshot of {what} the database {quoted(origin.name)}{when}.{_blanked(origin)}"


def _blanked(origin: Origin) -> str:
    if not origin.blanked:
        return ""
    dates = counted(sum(origin.blanked.values()), "date")
    return f" Left blank: {dates} in {listed(origin.blanked)} that no calendar has, such as infinity or 0000-00-00."
