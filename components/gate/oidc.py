"""Signing in and out by OpenID Connect."""

import logging
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route, Router

from components.gate.attempts import Attempt, Attempts
from components.gate.identity import SIGN_IN_COOKIE, set_cookie
from components.gate.notices import notice, refused
from core.base.refusal import Refusal
from core.workspace import audit
from core.workspace.claims import Claims, completed, is_thin, proved_user
from core.workspace.people import digest
from core.workspace.settings import Settings

if TYPE_CHECKING:
    from core.workspace.store import Store

PATHS = ("/sign-in", "/signed-in", "/sign-out")


class Oidc:
    def __init__(self, settings: Settings, store: Callable[[], "Store"]) -> None:
        self._settings, self._store, self._provider = settings, store, _provider(settings)
        self._url = str(settings.public_url).rstrip("/")
        self._way_back, self._attempts = f"{self._url}/signed-in", Attempts(settings)
        handlers = (self._begin, "GET"), (self._finish, "GET"), (self._sign_out, "POST")
        self.app = Router([Route(path, run, methods=[how]) for path, (run, how) in zip(PATHS, handlers, strict=True)])

    def invitation(self, connection: HTTPConnection, path: str) -> Response:
        wanted = f"{path}?{connection.scope['query_string'].decode('latin-1')}".removesuffix("?")
        about = "Your studies are private, and seen only by those with whom you share them."
        return notice("Sign in to continue", about, 401, ("Sign in", self._way_in(next=wanted)))

    def _way_in(self, **query: str) -> str:
        return f"{self._url}/sign-in?{urlencode(query)}"

    async def _begin(self, request: Request) -> Response:
        wanted = request.query_params.get("next", "")[:500]
        afresh = {"prompt": "login"} if "afresh" in request.query_params else {}
        try:
            asked = await self._provider.create_authorization_url(self._way_back, **afresh)
        except Exception as error:
            return self._failed(error, wanted)
        response = RedirectResponse(asked["url"], 302)
        self._attempts.keep(Attempt(asked["state"], asked["nonce"], asked["code_verifier"], wanted), request, response)
        return response

    async def _finish(self, request: Request) -> Response:
        if (attempt := self._attempts.answered_by(request)) is None:
            return self._failed(LookupError("This browser did not begin it, or began it too long ago."), "")
        response = await self._outcome(request, attempt)
        self._attempts.drop(attempt, request, response)
        return response

    async def _outcome(self, request: Request, attempt: Attempt) -> Response:
        try:
            claims = await self._claims(request.query_params, attempt)
        except Exception as error:
            return self._failed(error, attempt.wanted)
        try:
            user = proved_user(claims, self._settings)
        except Refusal as refusal:
            audit.note("refused sign-in", str(claims.get("email") or claims["sub"]))
            return refused(refusal, button=("Use another account", self._way_in(next=attempt.wanted, afresh="1")))
        # Always under our own address, so that a made-up link cannot send anyone to another site.
        response = RedirectResponse(f"{self._url}/{attempt.wanted.lstrip('/')}", 303)
        await run_in_threadpool(self._sign_in, user, request, response)
        return response

    def _sign_in(self, user: str, request: Request, response: Response) -> None:
        """A browser holds one sign-in at most, so that signing out ends it in every tab."""
        sign_ins, held = self._store().sign_ins, digest(request.cookies.get(SIGN_IN_COOKIE, ""))
        if sign_ins.user(held) != user:
            sign_ins.end(held)
            seconds = self._settings.sign_in_hours * 3600
            set_cookie(self._settings, request, response, SIGN_IN_COOKIE, sign_ins.begin(user, seconds), seconds)

    async def _claims(self, answer: Mapping[str, str], attempt: Attempt) -> Claims:
        if "error" in answer:
            raise PermissionError(f"{answer['error']}: {answer.get('error_description', '')}")
        token = await self._provider.fetch_access_token(
            self._way_back, code=answer["code"], code_verifier=attempt.code_verifier
        )
        claims = await self._provider.parse_id_token(token, attempt.nonce)
        if not (is_thin(claims) and "userinfo_endpoint" in self._provider.server_metadata):
            return claims
        try:
            return completed(claims, await self._provider.userinfo(token=token))
        except Exception:
            # An operator who trusts the address needs no more, and may have shut UserInfo's host out.
            if self._settings.oidc_trust_email and "email" in claims:
                return claims
            raise

    async def _sign_out(self, request: Request) -> Response:
        about = "Your studies are saved. You are still signed in at your company’s provider."
        response = notice("You have signed out", about, 200, ("Sign in again", self._way_in(afresh="1")))
        # A form on another site comes without the cookie, and must not clear it.
        if token := request.cookies.get(SIGN_IN_COOKIE):
            await run_in_threadpool(lambda: self._store().sign_ins.end(digest(token)))
            set_cookie(self._settings, request, response, SIGN_IN_COOKIE, "", 0)
        return response

    def _failed(self, error: Exception, wanted: str) -> Response:
        logging.warning("A sign-in failed: %s %.200r", type(error).__name__, str(error))
        about = "It took too long, was cancelled, or the provider did not answer. The server’s log says which."
        return notice("The sign-in was not completed", about, 400, ("Try again", self._way_in(next=wanted)))


def _provider(settings: Settings) -> Any:
    from authlib.integrations.starlette_client import OAuth

    assert settings.oidc_client_secret
    return OAuth().register(
        "provider",
        client_id=settings.oidc_client_id,
        client_secret=settings.oidc_client_secret.get_secret_value(),
        server_metadata_url=f"{str(settings.oidc_issuer).rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid email profile", "code_challenge_method": "S256", "timeout": 20},
    )
