"""A source on a real MariaDB."""

from datetime import date, datetime
from decimal import Decimal

import pytest

from core.base.refusal import Refusal
from core.base.work import Cancelled, Work
from tests.hosting.cluster import until
from tests.hosting.mariadb import Mariadb
from tests.hosting.test_sources import fetched, rows, shop

pytestmark = pytest.mark.filterwarnings("error")

_SETUP = """
CREATE DATABASE shop CHARACTER SET utf8mb4; CREATE DATABASE hr; USE shop; SET sql_mode = '';
CREATE TABLE orders (id bigint, price decimal(10, 2), day date, at datetime, note text);
INSERT INTO orders VALUES (1, 1.25, '2026-03-04', '2026-03-04 05:06:07', 'Zoë 🙂'), (2, NULL, '0000-00-00', NULL, NULL);
CREATE VIEW endless AS SELECT seq FROM seq_1_to_1000000000000;
CREATE VIEW slow AS SELECT sleep(600) AS n;
CREATE TABLE hr.staff AS SELECT 2 AS n;
CREATE USER reader@localhost IDENTIFIED BY 'e'; GRANT SELECT ON *.* TO reader@localhost;
CREATE USER clerk@localhost IDENTIFIED BY 'e'; GRANT INSERT ON shop.* TO clerk@localhost
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Mariadb(tmp_path_factory.mktemp("mariadb"))
    try:
        server.run(*_SETUP.split(";"))
        yield server
    finally:
        server.stop()


@pytest.fixture
def url(server):
    return f"mysql+pymysql://reader:e@127.0.0.1:{server.port}/shop"


def is_busy(server):
    return bool(server.run("SELECT 1 FROM information_schema.processlist WHERE user = 'reader' AND info LIKE '%FROM%'"))


def kills(server):
    return int(server.run("SHOW GLOBAL STATUS LIKE 'Com_kill'")[0][1])


def test_the_picker_lists_no_system_table(url):
    def titles(url):
        return [table.table_title for table in shop(url).tables()]

    assert titles(url) == titles(url.replace("mysql+pymysql", "mariadb")) == ["endless", "orders", "slow", "hr.staff"]
    assert titles(url.removesuffix("shop")) == ["hr.staff", "shop.endless", "shop.orders", "shop.slow"]


def test_types_are_kept_and_a_zero_date_is_a_blank(url):
    snapshot = fetched(url.replace("+pymysql", ""), table="orders")
    assert list(rows(snapshot).values()) == [
        *([1, 2], [Decimal("1.25"), None], [date(2026, 3, 4), None]),
        *([datetime(2026, 3, 4, 5, 6, 7), None], ["Zoë 🙂", None]),
    ]
    assert snapshot.origin.blanked == {"day": 1}


@pytest.mark.parametrize(
    ("table", "limit", "words"),
    [("slow", {"source_seconds": 0.3}, "longer than"), ("endless", {"source_rows": 50}, "more than the 50 rows")],
)
def test_a_limit_stops_the_query_in_the_database(server, url, table, limit, words, caplog):
    before = kills(server)
    with pytest.raises(Refusal, match=words):
        fetched(url, table=table, **limit)
    assert kills(server) > before
    assert not is_busy(server) and not caplog.text


def test_cancel_stops_the_query_in_the_database(server, url):
    def cancel_once_begun(done, doing):
        if is_busy(server):
            raise Cancelled

    before = kills(server)
    with pytest.raises(Cancelled):
        fetched(url, table="slow", work=Work(cancel_once_begun), source_seconds=600)
    assert kills(server) > before
    until(lambda: not is_busy(server))


def test_the_database_has_a_limit_of_its_own_for_a_process_that_is_killed(url):
    with shop(url, source_seconds=60).connected() as session:
        assert session.connection.exec_driver_sql("SELECT @@max_statement_time").scalar() == 65


def test_a_missing_right_is_named_in_whole_words(url):
    with pytest.raises(Refusal, match=r"this: SELECT command denied to user … for table .*orders.*let its account"):
        fetched(url.replace("reader", "clerk"), table="orders")
