"""A real OpenID provider on loopback, set up through its own API."""

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import httpx
import pytest
from joserfc.jwk import RSAKey

from scripts.servers import INSTRUCTION, find_glewlwyd
from tests.hosting.nginx import wait_for_port
from tests.hosting.postgres import free_port

CLIENT_SECRET = "client-secret-4d1b"
_TABLES = Path("/usr/share/dbconfig-common/data/glewlwyd/install/sqlite3")
_SCOPES = ["openid", "email", "profile"]
# Also the administrator's, in a new database.
_PASSWORD = "password"
_CONFIGURATION = """
port={port}
bind_address="127.0.0.1"
external_url="http://127.0.0.1:{port}"
login_url="login.html"
api_prefix="api"
log_mode="file"
log_file="log"
cookie_secure=0
admin_scope="g_admin"
profile_scope="g_profile"
hash_algorithm="SHA512"
user_module_path="/usr/lib/glewlwyd/user"
user_middleware_module_path="none"
client_module_path="/usr/lib/glewlwyd/client"
user_auth_scheme_module_path="/usr/lib/glewlwyd/scheme"
plugin_module_path="/usr/lib/glewlwyd/plugin"
database={{ type="sqlite3"; path="database"; }};
"""


class Glewlwyd:
    def __init__(self, folder):
        if not find_glewlwyd():
            pytest.skip(INSTRUCTION)
        port = free_port()
        self.api, self.issuer = f"http://127.0.0.1:{port}/api", f"http://127.0.0.1:{port}/api/oidc"
        with closing(sqlite3.connect(folder / "database")) as database:
            database.executescript(f"PRAGMA synchronous = OFF; {_TABLES.read_text()}")
        (folder / "none").mkdir()
        (folder / "configuration").write_text(_CONFIGURATION.format(port=port))
        self.process = subprocess.Popen([find_glewlwyd(), "--config-file=configuration"], cwd=folder)
        wait_for_port(port, self.process)

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def set_up(self, way_back, people):
        """`people` gives each user's address, and whether it is verified."""
        key = RSAKey.generate_key(2048)
        verified = {"name": "email_verified", "user-property": "user-code", "type": "boolean", "mandatory": True}
        provider = {
            "iss": self.issuer,
            "jwt-type": "rsa",
            "jwt-key-size": "256",
            "key": key.as_pem(private=True).decode(),
            "cert": key.as_pem(private=False).decode(),
            "jwks-show": True,
            "auth-type-code-enabled": True,
            "pkce-allowed": True,
            "pkce-required": True,
            "email-claim": "mandatory",
            "claims": [{**verified, "boolean-value-true": "True", "boolean-value-false": "False"}],
        }
        client = {
            "client_id": "whyfore",
            "confidential": True,
            "password": CLIENT_SECRET,
            "redirect_uri": [way_back],
            "authorization_type": ["code"],
            "token_endpoint_auth_method": ["client_secret_basic"],
            "scope": _SCOPES,
        }
        with httpx.Client(base_url=self.api, trust_env=False, timeout=120) as admin:
            for path, body in [
                ("auth", {"username": "admin", "password": _PASSWORD}),
                *(("scope", {"name": name, "password_required": True, "scheme": {}}) for name in _SCOPES[1:]),
                ("mod/plugin", {"module": "oidc", "name": "oidc", "parameters": provider}),
                ("client", client),
                *(("user", _user(name, *about)) for name, about in people.items()),
            ]:
                admin.post(f"/{path}/", json=body).raise_for_status()

    def approve(self, name, asked):
        """Does what a user does on the provider's pages, and gives the address to which it sends them back."""
        with httpx.Client(trust_env=False, timeout=120) as user:
            user.post(f"{self.api}/auth/", json={"username": name, "password": _PASSWORD}).raise_for_status()
            user.put(f"{self.api}/auth/grant/whyfore", json={"scope": " ".join(_SCOPES)}).raise_for_status()
            return user.get(f"{asked}&g_continue").headers["location"]


def _user(name, email, is_verified):
    return {"username": name, "email": email, "password": _PASSWORD, "scope": _SCOPES, "user-code": str(is_verified)}
