"""A team's server as the manual sets it up: nginx with TLS on a sub-path, OpenID Connect and PostgreSQL."""

import json
import re
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from oidc_provider_mock import User, run_server_in_thread
from playwright.sync_api import expect

from core.study.study import Study
from core.workspace.people import LOCAL_OWNER
from core.workspace.store import Store
from tests.browser.driver import App, Server
from tests.hosting.cluster import until
from tests.hosting.nginx import Nginx
from tests.hosting.postgres import PASSWORD

# The mock provider uses parts of Authlib that are on their way out.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:authlib")

SECRET = "client-secret-9c1e"
CSV = b"coupon,payroll\n" + b"".join(b"%d,%d\n" % (row % 2, 90_000 + 7 * row) for row in range(60))
PEOPLE = {name: f"{name}@example.com" for name in ("ann", "bob", "unverified")} | {"eve": "eve@example.org"}


@pytest.fixture(scope="module")
def team(tmp_path_factory, postgres):
    users = [User(sub=sub, claims={"email": it, "email_verified": sub != "unverified"}) for sub, it in PEOPLE.items()]
    nginx, database = Nginx(tmp_path_factory.mktemp("nginx")), postgres.new_database()
    with ExitStack() as stack:
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        provider = stack.enter_context(run_server_in_thread(user_claims=users, require_nonce=True))
        url = f"https://127.0.0.1:{nginx.port}/whyfore"
        server = Server(
            tmp_path_factory.mktemp("team"),
            public_url=url,
            database_url=database,
            secret_key="k" * 32,
            oidc_issuer=f"http://127.0.0.1:{provider.server_port}",
            oidc_client_id="whyfore",
            oidc_client_secret=SECRET,
            allowed_domains="example.com",
            jobs_at_once=1,
        )
        stack.enter_context(server)
        stack.callback(nginx.as_documented(server.port).start().stop)
        yield SimpleNamespace(url=url, nginx=nginx, log=server.log, store=Store(server.home, database))
    for private in ("Traceback", SECRET, PASSWORD, "payroll", "Salaries"):
        assert private not in server.log.read_text()


def sign_in(app, name, path=""):
    app.page.goto(f"{app.server.url}/{path}")
    app.page.get_by_role("link", name="Sign in").click()
    app.page.get_by_role("button", name=name).click()
    return app


def ask(app):
    app.upload("Salaries.csv", CSV)
    app.choose("Treatment", "coupon")
    app.choose("Outcome: what", "payroll")


def unit_box(app):
    """While a colleague's edit is drawn, the old box lingers beside the new."""
    return app.page.get_by_label("Outcome’s unit").first


def set_unit(app, unit):
    with app.rerun():
        unit_box(app).fill(unit)
        app.page.keyboard.press("Enter")


def test_a_study_is_private_until_it_is_shared_and_again_after(team, new_browser):
    ann, bob, stranger = (new_browser(team) for _ in range(3))
    sign_in(ann, "ann").settle()
    ask(ann)
    link = f"data?study={ann.study_id}"
    ann.go("report")
    ann.main.get_by_role("button", name="Take it elsewhere").click()
    with ann.page.expect_download() as download:
        ann.page.get_by_role("button", name="The whole study").click()
    export = download.value.url
    assert (download.value.suggested_filename, ann.page.request.get(export).status) == ("Salaries.whyfore", 200)
    ann.page.keyboard.press("Escape")

    assert stranger.page.request.get(export).status == 401
    stranger.page.goto(f"{team.url}/{link}")
    expect(stranger.page.get_by_role("heading")).to_have_text("Sign in to continue")
    sign_in(bob, "bob", link).settle()
    assert bob.page.url == f"{team.url}/{link}"
    assert "is not shared with you" in bob.text()
    assert not re.search("Salaries|payroll", bob.page.content())
    assert bob.page.request.get(export).status == 404

    ann.go("data")
    ann.page.get_by_role("button", name="Share").click()
    ann.page.get_by_label("Share with").fill("Bob@example.com")
    ann.page.get_by_role("button", name="Add", exact=True).click()
    expect(ann.page.get_by_role("button", name="Remove")).to_be_visible()
    bob.visit(link)
    expect(bob.main).to_contain_text("View only")
    expect(unit_box(bob)).to_be_disabled()

    ann.pick(ann.page.get_by_test_id("stSelectbox").filter(has=ann.page.get_by_label("Role of bob")), "Can edit")
    expect(unit_box(bob)).to_be_enabled()
    with ann.rerun():
        ann.page.get_by_role("dialog").get_by_role("button", name="Close").click()
    bob.settle()
    set_unit(bob, "euros")
    expect(unit_box(ann)).to_have_value("euros")
    ann.settle()
    expect(ann.page.get_by_role("button", name="Undo")).to_be_disabled()
    ann.page.get_by_role("button", name="Share").click()
    ann.page.get_by_role("button", name="Remove").click()
    expect(bob.main).to_contain_text("is not shared with you")
    expect(bob.page.locator("body")).not_to_contain_text("payroll")

    lines = [json.loads(line) for line in team.log.read_text().splitlines() if ann.study_id in line]
    assert {(line["user"][:3], line["event"]) for line in lines} == {
        *(("ann", event) for event in ("created", "opened", "edited", "exported", "shared")),
        *(("bob", event) for event in ("opened", "edited")),
    }


def test_a_colleagues_edit_does_not_wipe_out_what_is_being_typed(team, new_browser):
    question = {"treatment": "coupon", "outcome": "payroll"}
    saved = team.store.create(PEOPLE["bob"], lambda it: Study.of({"data": it.add("a.csv", CSV), "question": question}))
    team.store.share(saved.user, saved.id, PEOPLE["ann"], "editor")
    ann, sent = new_browser(team), []
    ann.page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))

    def wait_for_looks(count):
        """Each of the page's looks at the study now says that she is typing."""
        sent.clear()
        until(lambda: ann.page.wait_for_timeout(100) or sum(b'"typing":"st' in frame for frame in sent) >= count)

    sign_in(ann, "ann", f"data?study={saved.id}").settle()
    unit_box(ann).fill("pounds")
    wait_for_looks(2)
    team.store.edit(saved.user, saved.id, lambda study: study.changed(outcome_unit="euros"))
    wait_for_looks(2)
    ann.page.keyboard.press("Enter")
    expect(unit_box(ann)).to_have_value("euros")
    team.store.edit(saved.user, saved.id, lambda study: study.changed(outcome_unit="francs"))
    expect(unit_box(ann)).to_have_value("francs")
    ann.settle()
    assert "Yours was: pounds" in ann.text()
    ann.click("Dismiss")
    assert "Yours was" not in ann.text()


def test_a_dropped_connection_comes_back_to_the_same_work_and_signing_out_ends_it(team, new_browser):
    ann = sign_in(new_browser(team), "ann")
    ann.settle()
    ask(ann)
    team.nginx.stop()
    expect(unit_box(ann)).to_be_disabled()
    team.nginx.start()
    expect(unit_box(ann)).to_be_enabled()
    ann.settle()
    set_unit(ann, "euros")
    study = team.store.load("ann@example.com", ann.study_id).study
    assert (study.question.outcome, study.outcome_unit) == ("payroll", "euros")

    (cookie,) = [cookie for cookie in ann.page.context.cookies() if cookie["name"] == "whyfore_sign_in"]
    assert (cookie["httpOnly"], cookie["secure"], cookie["path"]) == (True, True, "/whyfore")
    other_tab = App(team, ann.page.context.new_page())
    other_tab.visit()
    other_tab.page.get_by_role("button", name="Sign out").click()
    expect(other_tab.page.get_by_role("heading")).to_have_text("You have signed out")
    set_unit(ann, "pounds")
    assert "You are signed out" in ann.text()
    assert team.store.load("ann@example.com", ann.study_id).study == study
    ann.page.context.add_cookies([cookie])
    assert ann.page.request.get(f"{team.url}/").status == 401


@pytest.mark.parametrize(("name", "reason"), [("eve", "may not use this Whyfore"), ("unverified", "has not verified")])
def test_signing_in_needs_an_allowed_and_verified_address(team, new_browser, name, reason):
    app = sign_in(new_browser(team), name)
    expect(app.page.get_by_role("heading")).to_contain_text(reason)
    assert app.page.request.get(f"{team.url}/").status == 401


def test_a_bare_proxy_on_a_laptop_gives_each_visitor_studies_of_their_own(app, new_browser, tmp_path):
    app.upload("Local.csv", CSV)
    nginx = Nginx(tmp_path).bare(app.server.port).start()
    try:
        first, second = (new_browser(SimpleNamespace(url=f"http://127.0.0.1:{nginx.port}")) for _ in range(2))
        first.upload("First.csv", CSV)
        first.visit()
        assert "First" in first.text()
        assert "Local" not in first.text()
        for owner in (app, first):
            second.visit(f"data?study={owner.study_id}")
            assert "is not shared with you" in second.text()
    finally:
        nginx.stop()
    assert app.store.recent(LOCAL_OWNER, 1)[0].study.title == "Local"
