"""The sign-in's own routes, against a real provider and against the claims that Okta and Google document."""

import time
from contextlib import ExitStack

import httpx2
import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey
from starlette.testclient import TestClient

from components.gate.identity import SIGN_IN_COOKIE
from components.gate.oidc import Oidc
from core.workspace.people import digest
from core.workspace.settings import Settings
from core.workspace.store import Store
from tests.hosting.glewlwyd import CLIENT_SECRET, Glewlwyd

URL = "http://127.0.0.1:8501"
ANN, BOB = "ann@example.com", "bob@example.com"


class Browser(TestClient):
    """Calls the routes in this process, so nothing listens at `URL`."""

    def __init__(self, home, issuer, **more):
        keys = {"secret_key": "k" * 32, "oidc_client_id": "whyfore", "oidc_client_secret": CLIENT_SECRET}
        settings = Settings(public_url=URL, oidc_issuer=issuer, **keys, **{"allowed_domains": "example.com", **more})
        self.store = Store(home)
        self.oidc = Oidc(settings, lambda: self.store)
        super().__init__(self.oidc.app, base_url=URL, follow_redirects=False)

    def begin(self, wanted=""):
        return self.get("/sign-in", params={"next": wanted}).headers["location"]

    @property
    def key(self):
        return digest(self.cookies.get(SIGN_IN_COOKIE, ""))

    @property
    def user(self):
        return self.store.sign_ins.user(self.key)


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    with ExitStack() as stack:
        provider = Glewlwyd(tmp_path_factory.mktemp("provider"))
        stack.callback(provider.stop)
        provider.set_up(f"{URL}/signed-in", {"ann": (ANN, True), "bob": (BOB, True), "new": ("new@example.com", False)})
        yield provider


@pytest.fixture
def browser(tmp_path, provider):
    return Browser(tmp_path, provider.issuer)


def test_a_real_provider_lets_in_only_a_verified_address(browser, provider):
    assert "has not verified" in browser.get(provider.approve("new", browser.begin())).text
    assert browser.user is None
    browser.get(provider.approve("ann", browser.begin()))
    assert browser.user == ANN


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_two_tabs_each_reach_their_own_page_and_sign_out_together(browser, provider, order):
    asked, keys = [browser.begin(f"/data?study={tab}") for tab in range(2)], []
    for tab in order:
        assert browser.get(provider.approve("ann", asked[tab])).headers.get("location") == f"{URL}/data?study={tab}"
        assert browser.user == ANN
        keys.append(browser.key)
    browser.post("/sign-out")
    assert [browser.store.sign_ins.user(key) for key in keys] == [None, None]


def test_another_users_sign_in_ends_the_first(browser, provider):
    browser.get(provider.approve("ann", browser.begin()))
    hers = browser.key
    browser.get(provider.approve("bob", browser.begin()))
    assert (browser.user, browser.store.sign_ins.user(hers)) == (BOB, None)


def test_a_sign_in_finishes_once_and_only_in_the_browser_that_began_it(browser, provider, tmp_path):
    other, way_back = Browser(tmp_path, provider.issuer), provider.approve("ann", browser.begin())
    other.begin()
    assert [it.get(way_back).status_code for it in (other, browser, browser)] == [400, 303, 400]
    assert other.user is None


def test_abandoned_sign_ins_do_not_outgrow_a_proxys_limit_on_cookies(browser, provider):
    for _ in range(20):
        asked = browser.begin("/data?study=" + "".join(digest(f"{part}") for part in range(20)))
    assert sum(len(f"{name}={value}; ") for name, value in browser.cookies.items()) < 7000
    assert browser.get(provider.approve("ann", asked)).status_code == 303


@pytest.fixture(scope="module")
def key():
    return RSAKey.generate_key(2048, auto_kid=True)


@pytest.fixture
def sign_in(tmp_path, key):
    """Gives the user, after a provider has answered with these claims. Its answers are made in this process."""

    def sign_in(id_token, user_info=None, **settings):
        issuer, at = id_token.get("iss", "https://okta.example"), "http://127.0.0.1"
        browser = Browser(tmp_path, at, **settings)

        def answer(request):
            if request.url.path == "/token":
                times = {"iat": int(time.time()), "exp": int(time.time()) + 600}
                claims = {"iss": issuer, "aud": "whyfore", "sub": "1", "nonce": asked["nonce"], **times, **id_token}
                signed = jwt.encode({"alg": "RS256", "kid": key.kid}, claims, key)
                return httpx2.Response(200, json={"access_token": "a", "token_type": "Bearer", "id_token": signed})
            if request.url.path == "/userinfo":
                return httpx2.Response(200, json={"sub": "1", **user_info}) if user_info else httpx2.Response(503)
            endpoints = {f"{name}_endpoint": f"{at}/{name}" for name in ("authorization", "token", "userinfo")}
            return httpx2.Response(200, json={"issuer": issuer, "jwks": {"keys": [key.as_dict()]}, **endpoints})

        browser.oidc._provider.client_kwargs["transport"] = httpx2.MockTransport(answer)
        asked = httpx2.URL(browser.begin()).params
        browser.get("/signed-in", params={"code": "c", "state": asked["state"]})
        return browser.user

    return sign_in


@pytest.mark.parametrize(
    ("id_token", "user_info", "trusted", "user"),
    [
        ({"email": ANN}, {"email": ANN, "email_verified": True}, False, ANN),
        ({}, {"email": ANN, "email_verified": True}, False, ANN),
        ({"email": ANN}, {"email": ANN, "email_verified": False}, True, None),
        ({"email": ANN}, {"email": BOB, "email_verified": True}, False, None),
        ({"email": ANN}, {"sub": "2", "email": ANN, "email_verified": True}, False, None),
        ({"email": ANN}, None, False, None),
        ({"email": ANN}, None, True, ANN),
        ({"email": ANN, "email_verified": True, "nonce": "another"}, None, False, None),
    ],
)
def test_user_info_completes_a_thin_id_token(sign_in, id_token, user_info, trusted, user):
    assert sign_in(id_token, user_info, oidc_trust_email=trusted) == user


@pytest.mark.parametrize(
    ("claims", "settings", "let_in"),
    [
        ({"hd": "example.com"}, {}, True),
        ({}, {}, False),
        ({"hd": "other.example"}, {}, False),
        ({}, {"allowed_users": ANN}, True),
        ({"email": "ann@gmail.com"}, {"allowed_domains": "gmail.com"}, True),
    ],
)
def test_google_must_name_the_domain_as_the_accounts_own(sign_in, claims, settings, let_in):
    claims = {"iss": "https://accounts.google.com", "email": ANN, "email_verified": True, **claims}
    assert sign_in(claims, **settings) == (claims["email"] if let_in else None)
