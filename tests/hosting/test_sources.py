import io
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import partial

import psycopg
import pyarrow.parquet as pq
import pytest

from core.base.refusal import Refusal
from core.base.work import Cancelled, Work
from core.data.origin import Origin
from core.present.report.build import build_report
from core.present.report.findings import Findings
from core.present.report.html import report_html
from core.study.bundle import read_bundle, write_bundle
from core.study.steps import data
from core.study.steps.data_edits import with_file
from core.study.study import Study
from core.workspace.people import LOCAL_OWNER, visitor_name
from core.workspace.settings import Settings
from core.workspace.sources.catalog import database_for, source_names
from core.workspace.sources.snapshot import take_snapshot
from core.workspace.store import Store
from tests.hosting.cluster import until
from tests.hosting.postgres import PASSWORD

ODD = 'a "b"; DROP TABLE orders; -- 100% :x'
_SETUP = f"""
CREATE TABLE orders (id bigint, price numeric(10, 2), day date, paid boolean, note text);
INSERT INTO orders VALUES (1, 1.25, '2026-03-04', true, '50%'), (2, NULL, NULL, NULL, NULL),
    (3, 1234.5, '2026-12-01', false, 'b'), (4, 7, '2026-01-02', true, 'c');
CREATE TABLE "{ODD.replace('"', '""')}" AS SELECT 1 AS one;
CREATE VIEW paid_orders AS SELECT * FROM orders WHERE paid;
"""
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


def filled(kind, request, folder):
    if kind == "sqlite":
        with closing(sqlite3.connect(folder / "shop #1.db")) as connection:
            connection.executescript(_SETUP)
        return f"sqlite:///{folder}/shop #1.db"
    with psycopg.connect(url := request.getfixturevalue("postgres").new_database()) as connection:
        connection.execute(
            f"{_SETUP} CREATE SEQUENCE tickets; CREATE SCHEMA hr; CREATE TABLE hr.staff AS SELECT 2 AS n"
        )
    return url


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def url(request, tmp_path_factory):
    return filled(request.param, request, tmp_path_factory.mktemp("shop"))


@pytest.fixture(scope="module")
def postgres_url(request):
    return filled("postgresql", request, None)


def shop(url, **limits):
    return database_for(Settings(sources={"shop": url}, **limits), LOCAL_OWNER, "shop")


def fetched(url, query=None, table=None, work=Work(), **limits):  # noqa: B008
    return take_snapshot(shop(url, **limits), Origin(name="shop", query=query, table=table), work)


def rows(snapshot):
    return pq.read_table(io.BytesIO(snapshot.content)).to_pydict()


def stored(snapshot, home):
    def make(files):
        return snapshot.put_in(Study(), files.add(snapshot.file_name, snapshot.content))

    return Store(home).create("ann", make)


def test_every_listed_table_can_be_read_whatever_its_name(url):
    tables = shop(url).tables()
    assert [it.table_title for it in tables] == [ODD, "orders", "paid_orders", *["hr.staff"] * ("postgres" in url[:9])]
    assert all(rows(take_snapshot(shop(url), table, Work())) for table in tables)
    assert rows(fetched(url, table=ODD)) == {"one": [1]}


def test_a_query_is_sent_as_typed(url):
    query = "-- who; what\nSELECT id, ':id ?;' AS mark FROM orders WHERE note LIKE '5%';"
    assert rows(fetched(url, query)) == {"id": [1], "mark": [":id ?;"]}


def test_types_reach_the_studys_table(url, tmp_path):
    table = stored(fetched(url, table="orders"), tmp_path).analysis().get(data.table)
    assert [table.kinds[name] for name in ("price", "day", "paid")] == ["number", "date", "binary"]
    assert table.frame["price"].dropna().tolist() == [1.25, 1234.5, 7]
    assert table.frame["day"].iloc[0] == datetime(2026, 3, 4)
    assert table.frame.iloc[1].isna().tolist() == [False, True, True, True, True]


def test_postgres_types_are_kept_in_the_snapshot(postgres_url):
    query = """SELECT price, day, paid, '2026-01-01 01:00+01'::timestamptz AS at, '{"a": 1}'::jsonb AS doc,
        '00000000-0000-0000-0000-00000000000a'::uuid AS key, 9007199254740993 AS big, ARRAY[1, 2] AS list
        FROM orders WHERE id = 1"""
    assert [values[0] for values in rows(fetched(postgres_url, query)).values()] == [
        *(Decimal("1.25"), date(2026, 3, 4), True, datetime(2026, 1, 1, tzinfo=UTC), '{"a": 1}'),
        *("00000000-0000-0000-0000-00000000000a", 9007199254740993, "[1, 2]"),
    ]


def test_times_stay_as_the_database_s_clock_shows_them(postgres_url, tmp_path):
    query = "SELECT make_timestamptz(2024, month, 1, 0, 0, 0, 'Europe/Berlin') AS at FROM generate_series(1, 12) month"
    url = f"{postgres_url}{'&' if '?' in postgres_url else '?'}options=-ctimezone=Europe/Berlin"
    frame = stored(fetched(url, query), tmp_path).analysis().get(data.table).frame
    assert frame["at"].tolist() == [datetime(2024, month, 1) for month in range(1, 13)]


def test_times_from_a_driver_that_gives_offsets_keep_each_its_own(monkeypatch, tmp_path):
    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, detect_types=sqlite3.PARSE_COLNAMES))
    monkeypatch.setitem(sqlite3.converters, "ZONED", lambda text: datetime.fromisoformat(text.decode()))
    query = """SELECT column1 AS "at [zoned]" FROM (VALUES ('2024-01-01 00:00+01:00'), ('2024-07-01 00:00+02:00'))"""
    frame = stored(fetched(filled("sqlite", None, tmp_path), query), tmp_path).analysis().get(data.table).frame
    assert frame["at"].tolist() == [datetime(2024, 1, 1), datetime(2024, 7, 1)]


def test_a_column_may_change_its_digits_from_row_to_row(postgres_url, tmp_path):
    query = """SELECT CASE WHEN i > 40 THEN i / 7.0 WHEN i > 20 THEN i * 1e6 END AS share,
        CASE WHEN i = 90 THEN 'NaN' ELSE i * 1.001 END AS odd FROM generate_series(1, 100) i"""
    frame = stored(fetched(postgres_url, query), tmp_path).analysis().get(data.table).frame
    assert frame["share"].iloc[[20, 99]].tolist() == pytest.approx([21e6, 100 / 7])
    assert frame["odd"].iloc[[0, 88, 89]].tolist() == pytest.approx([1.001, 89.089, float("nan")], nan_ok=True)


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM orders",
        "DELETE FROM orders RETURNING id",
        "DROP TABLE orders",
        "SELECT 1; DELETE FROM orders",
        "SELECT 1; COMMIT; BEGIN READ WRITE; DELETE FROM orders; COMMIT",
        "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone",
        "SELECT * INTO copied FROM orders",
        "SELECT nextval('tickets')",
        "SELECT set_config('transaction_read_only', 'off', true), nextval('tickets')",
        "ATTACH '{file}' AS other",
        "VACUUM INTO '{file}'",
        "COPY orders TO '{file}'",
        "PRAGMA user_version = 5",
    ],
)
def test_nothing_but_one_read_is_run(url, query, tmp_path):
    with pytest.raises(Refusal, match="single SELECT"):
        fetched(url, query.format(file=tmp_path / "out"))
    assert rows(fetched(url, "SELECT count(*) AS n FROM orders")) == {"n": [4]}
    assert not (tmp_path / "out").exists()


def test_too_many_rows_are_refused_and_not_cut_short(url):
    assert len(rows(fetched(url, table="orders", source_rows=4))["id"]) == 4
    with pytest.raises(Refusal, match="more than the 3 rows"):
        fetched(url, table="orders", source_rows=3)
    with pytest.raises(Refusal, match="more than the 1,000 rows"):
        fetched(url, ENDLESS.format("i"), source_rows=1000)


def test_a_slow_query_is_stopped(url):
    with pytest.raises(Refusal, match=r"longer than the 0\.2 s"):
        fetched(url, ENDLESS.format("count(*)"), source_seconds=0.2)


def test_cancel_stops_the_query_in_the_database(postgres_url):
    def sleeping():
        with psycopg.connect(postgres_url) as connection:
            return connection.execute("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'").fetchone()[
                0
            ]

    def cancel_once_begun(done, doing):
        if sleeping():
            raise Cancelled

    with pytest.raises(Cancelled):
        fetched(postgres_url, "SELECT pg_sleep(600)", work=Work(cancel_once_begun), source_seconds=600)
    until(lambda: not sleeping())


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("SELECT prize FROM orders", "prize"),
        ("SELECT id, id FROM orders", "two columns"),
        ("SELECT 1 WHERE 1 = 0", "no rows"),
    ],
)
def test_a_query_that_cannot_be_used_says_why(url, query, words):
    with pytest.raises(Refusal, match=words):
        fetched(url, query)


def test_no_credential_enters_a_study_a_report_a_message_or_a_log(postgres_url, tmp_path, caplog):
    saved = stored(fetched(postgres_url, "SELECT id, price FROM orders"), tmp_path)
    bundle = write_bundle(saved.analysis(), [])
    assert read_bundle("a", bundle, saved.files.add).study.source == saved.study.source
    report = report_html(build_report(Findings(saved.analysis())))
    assert "snapshot of a query of the database “shop”" in report and "FROM orders" not in report
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        texts = [report.encode(), repr(shop(postgres_url)).encode(), *map(archive.read, archive.namelist())]
    texts += [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    for broken in (
        postgres_url.replace(PASSWORD, f"{PASSWORD}x"),
        f"{postgres_url}_absent",
        f"{postgres_url}?sslmode={PASSWORD}",
        postgres_url.replace("postgresql", "unknown"),
        postgres_url.replace("://", ":"),
        postgres_url.replace(PASSWORD, f"first@{PASSWORD}"),
    ):
        with pytest.raises(Refusal) as refused:
            fetched(broken, table="orders")
        texts.append(str(refused.value).encode())
    assert "password authentication failed" in caplog.text
    assert not [text for text in [*texts, caplog.text.encode()] if PASSWORD.encode() in text]


def test_a_replaced_file_no_longer_claims_the_database(url, tmp_path):
    study = stored(fetched(url, table="orders"), tmp_path).study
    assert (study.source.name, study.source.table, study.source.taken.tzinfo is not None) == ("shop", "orders", True)
    assert with_file(study, "other.csv").source is None


@pytest.mark.parametrize(
    ("user", "more", "allowed"),
    [
        (LOCAL_OWNER, {}, True),
        ("ann@example.org", {}, True),
        (visitor_name("cookie"), {}, False),
        (visitor_name("cookie"), {"sources_for_visitors": True}, True),
        ("ann@example.org", {"source_users": "Ann@example.org"}, True),
        ("bob@example.org", {"source_users": "ann@example.org"}, False),
    ],
)
def test_who_gets_the_sources(user, more, allowed):
    settings = Settings(sources={"shop": "sqlite://"}, **more)
    assert source_names(settings, user) == ["shop"] * allowed
    if not allowed:
        with pytest.raises(Refusal, match="offers you no database"):
            database_for(settings, user, "shop")
