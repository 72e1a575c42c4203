"""Choosing a table or writing a query, and waiting for its rows."""

from functools import partial
from uuid import uuid4

import streamlit as st

from components import layout, progress
from components.services import settings, visitor
from core.base.numbers import exact
from core.base.words import quoted
from core.data.origin import Origin
from core.workspace import audit
from core.workspace.sources.catalog import database_for, source_names
from core.workspace.sources.database import MOST_TABLES, SourceDatabase
from core.workspace.sources.snapshot import Snapshot, take_snapshot
from core.workspace.worker import Errand

_WAYS = _TABLE, _QUERY = "A table", "A query"


def offered() -> list[str]:
    return source_names(settings(), visitor())


def form(place: str, start: Origin | None = None) -> None:
    """`place` keeps apart what different pages ask for."""
    with layout.refusals():
        _fields(place, offered(), start)
    rows, seconds = settings().source_rows, settings().source_seconds
    st.caption(
        f"The database is only read, for up to {rows:,} rows and {exact(seconds)} s. The study keeps a copy of the "
        "rows, which everyone you share it with can see."
    )


def _fields(place: str, names: list[str], start: Origin | None) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        at = names.index(start.name) if start and start.name in names else 0
        database = database_for(settings(), visitor(), st.selectbox("Database", names, at, width=220))
        way = _TABLE
        if database.takes_queries:
            default = _QUERY if start and start.query else _TABLE
            way = st.segmented_control(
                "Read", _WAYS, default=default, required=True, key=f"{place}-way", label_visibility="collapsed"
            )
        if way == _TABLE:
            _table(place, database)
    if way == _QUERY:
        _query(place, database, start.query if start else None)


def _table(place: str, database: SourceDatabase) -> None:
    known = st.session_state.setdefault("source-tables", {})
    if database.name not in known:
        with st.spinner("Listing the tables…"):
            known[database.name] = database.tables()
    tables: list[Origin] = known[database.name]
    hint = f"Only the first {len(tables):,} are listed." if len(tables) > MOST_TABLES else None
    at = st.selectbox(
        "Table", range(len(tables)), None, lambda at: tables[at].table_title, help=hint, placeholder="Choose a table"
    )
    if st.button("Fetch the rows", type="primary", disabled=at is None) and at is not None:
        ask(place, tables[at])


def _query(place: str, database: SourceDatabase, text: str | None) -> None:
    with st.form(f"{place}-query", border=False):
        query = st.text_area("Query", text or "", height=110, placeholder="SELECT * FROM orders WHERE …")
        if st.form_submit_button("Fetch the rows", type="primary") and query.strip():
            with layout.refusals():
                ask(place, Origin.of({"name": database.name, "query": query.strip()}))


def ask(place: str, origin: Origin) -> None:
    st.session_state[f"{place}-asked"] = origin, uuid4()


def arrived(place: str, study_id: str | None = None) -> Snapshot | None:
    """The rows that were asked for here, once. Until they come, shows progress or a refusal."""
    if (asked := st.session_state.get(f"{place}-asked")) is None:
        return None
    origin: Origin = asked[0]

    def errand() -> Errand:
        database = database_for(settings(), visitor(), origin.name)
        audit.note("queried", visitor(), study_id, source=origin.name)
        return partial(take_snapshot, database, origin)

    if snapshot := progress.outcome(place, asked, f"Asking {quoted(origin.name)}", errand):
        progress.dismiss(place)
        del st.session_state[f"{place}-asked"]
    return snapshot
