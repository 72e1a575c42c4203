"""Which studies a list shows: the last edited, of those that a search finds."""

import unicodedata
from itertools import islice

import sqlalchemy as sa

from core.workspace.files import file_name
from core.workspace.schema import revisions, studies

_COLUMNS_NAMED = (("question", "treatment"), ("question", "outcome"), ("drivers", "outcome"))


def newest(connection: sa.Connection, which: sa.ColumnElement[bool], most: int, search: str) -> list[str]:
    """Ids of the studies with each word of `search` in their title, file's name, treatment or outcome."""
    ids = sa.select(studies.c.id).where(which).order_by(studies.c.edited.desc())
    if not (words := _folded(search).split()):
        return list(connection.scalars(ids.limit(most)))
    # Matched here, since SQLite and PostgreSQL fold case differently, and neither folds accents.
    texts = (revisions.c.body[path].as_string() for path in (("data",), ("title",), *_COLUMNS_NAMED))
    shown = (revisions.c.study == studies.c.id) & (revisions.c.number == studies.c.position)
    rows = connection.execute(ids.add_columns(*texts).join(revisions, shown)).all()
    about = ((id_, _folded(" ".join(filter(None, [file_name(data or ""), *names])))) for id_, data, *names in rows)
    return list(islice((id_ for id_, text in about if all(word in text for word in words)), most))


def _folded(text: str) -> str:
    return "".join(part for part in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(part))
