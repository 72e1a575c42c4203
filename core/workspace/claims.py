"""Whom an OpenID provider's claims prove a user to be."""

from collections.abc import Mapping
from typing import Any

from core.base.refusal import Refusal
from core.workspace.people import admitted, allowed_domains, domain_of
from core.workspace.settings import Settings, variable

Claims = Mapping[str, Any]

_GOOGLE = ("https://accounts.google.com", "accounts.google.com")
_ABOUT_ADDRESS = ("email", "email_verified")


def is_thin(id_token: Claims) -> bool:
    """A provider may keep these for its UserInfo endpoint (OpenID Connect Core, 5.4). Okta keeps the second."""
    return any(name not in id_token for name in _ABOUT_ADDRESS)


def completed(id_token: Claims, user_info: Claims) -> Claims:
    """UserInfo counts only where it speaks of the same subject and the same address."""
    addresses = {str(claims["email"]).lower() for claims in (id_token, user_info) if "email" in claims}
    if user_info.get("sub") != id_token["sub"] or len(addresses) > 1:
        return id_token
    return {**{name: user_info[name] for name in _ABOUT_ADDRESS if name in user_info}, **id_token}


def proved_user(claims: Claims, settings: Settings) -> str:
    user = admitted(settings, _verified_email(claims, settings))
    if claims["iss"] in _GOOGLE and user not in settings.allowed_users:
        _check_hosted_domain(user, claims, settings)
    return user


def _verified_email(claims: Claims, settings: Settings) -> str:
    if not isinstance(email := claims.get("email"), str):
        raise Refusal("Your provider did not give an e-mail address.", "It must grant Whyfore the scope “email”.")
    if claims.get("email_verified", settings.oidc_trust_email) not in (True, "true"):
        raise Refusal(
            f"Your provider has not verified {email}.",
            f"Verify the address there. If it never reports this, the operator can set {variable('oidc_trust_email')}.",
        )
    return email


def _check_hosted_domain(user: str, claims: Claims, settings: Settings) -> None:
    """Anyone who once had a company's address can keep a personal Google account under it, verified for good."""
    if domain_of(user) != "gmail.com" and str(claims.get("hd")).lower() not in allowed_domains(settings):
        raise Refusal(
            f"The Google account {user} is not managed by an organisation that may use this Whyfore.",
            f"Use your Google Workspace account, or ask for the address to be added to {variable('allowed_users')}.",
        )
