"""Sign-ins that a browser has begun. Each has a cookie of its own, so that one tab's does not undo another's."""

from dataclasses import astuple, dataclass

from starlette.requests import Request
from starlette.responses import Response

from components.gate.identity import set_cookie
from core.workspace.settings import Settings

_COOKIE = "whyfore_signing_in_"
_TIME_TO_SIGN_IN = 900
# nginx refuses a request whose cookies pass 8 KB.
_MOST_AT_ONCE = 6


@dataclass(frozen=True)
class Attempt:
    state: str
    nonce: str
    code_verifier: str
    # The page to which it leads.
    wanted: str


class Attempts:
    def __init__(self, settings: Settings) -> None:
        from itsdangerous import URLSafeTimedSerializer

        assert settings.secret_key
        self._settings = settings
        self._seal = URLSafeTimedSerializer(settings.secret_key.get_secret_value(), salt=_COOKIE)

    def keep(self, attempt: Attempt, request: Request, response: Response) -> None:
        # Browsers send the oldest cookies first.
        for name in [name for name in request.cookies if name.startswith(_COOKIE)][: 1 - _MOST_AT_ONCE]:
            set_cookie(self._settings, request, response, name, "", 0)
        sealed = self._seal.dumps(astuple(attempt))
        set_cookie(self._settings, request, response, f"{_COOKIE}{attempt.state}", sealed, _TIME_TO_SIGN_IN)

    def answered_by(self, request: Request) -> Attempt | None:
        """None unless this very browser began it, and lately."""
        from itsdangerous import BadData

        state = request.query_params.get("state")
        try:
            attempt = Attempt(*self._seal.loads(request.cookies.get(f"{_COOKIE}{state}", ""), _TIME_TO_SIGN_IN))
        except BadData:
            return None
        return attempt if attempt.state == state else None

    def drop(self, attempt: Attempt, request: Request, response: Response) -> None:
        set_cookie(self._settings, request, response, f"{_COOKIE}{attempt.state}", "", 0)
