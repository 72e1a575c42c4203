"""Working with others: who is signed in, and with whom a study is shared."""

from functools import partial
from html import escape

import streamlit as st

from components import layout
from components.services import settings, store, visitor
from components.session import attempt
from components.text import plain
from core.base.refusal import Refusal, Unavailable
from core.workspace.colleagues import colleagues
from core.workspace.people import is_visitor
from core.workspace.roles import Role
from core.workspace.store import Saved

_RIGHTS: dict[Role, str] = {"viewer": "Can view", "editor": "Can edit"}


def account() -> None:
    user = visitor()
    if is_visitor(user):
        st.caption("Your studies are private to this browser. Export any that must outlast its cookies.")
    elif settings().has_sign_in:
        way_out = f'<form method="post" action="{escape(_address("sign-out"))}"><button>Sign out</button></form>'
        name = f'<span title="{escape(user)}">{escape(user)}</span>'
        st.html(f'<div class="wf-account">{name}{way_out if settings().oidc_issuer else ""}</div>')


def signed_out(refusal: Refusal) -> None:
    if not isinstance(refusal, Unavailable):
        st.session_state.clear()
    layout.answer(refusal.cause, refusal.remedy)
    again = escape(f"?study={st.query_params['study']}" if "study" in st.query_params else "?")
    st.html(f'<a class="wf-reload" href="{again}">Reload</a>')


def banner(saved: Saved) -> None:
    if not saved.can_edit:
        about = f"{saved.owner} shared this study with you. You can see and export its results, but not change it."
        st.html(f'<p class="wf-view-only"><b>View only</b>{escape(about)}</p>')


def share_button(saved: Saved) -> None:
    if saved.role == "owner" and settings().has_sign_in:
        if st.button("Share", icon=":material/group_add:", width="stretch"):
            st.session_state["is_sharing"] = True
        # Remembered, or a colleague's edit would close it.
        if st.session_state.get("is_sharing"):
            _dialog(saved)


@st.dialog("Share this study", on_dismiss=lambda: st.session_state.update(is_sharing=False))
def _dialog(saved: Saved) -> None:
    with layout.refusals():
        _panel(saved)


def _panel(saved: Saved) -> None:
    form = st.form("invite", border=False, clear_on_submit=True)
    with form, st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        st.text_input("Share with", placeholder="name@example.com", key="invited")
        st.selectbox("Their role", _RIGHTS, format_func=_RIGHTS.__getitem__, key="invited-role", width=120)
        st.form_submit_button("Add", type="primary", on_click=_invite, args=(saved,))
    if refused := st.session_state.pop("refused_invitation", None):
        layout.refusal(refused)
    for member, role in store().members(visitor(), saved.id).items():
        _member(saved, member, role)
    st.caption("They find it on their Start page, or by this link. Viewers too can export the data.")
    page = "effect" if saved.study.question else "data"
    st.code(_address(f"{page}?study={saved.id}"), language=None, wrap_lines=True)


def _member(saved: Saved, member: str, role: Role) -> None:
    def set_role(to: Role | None) -> None:
        attempt(lambda: store().share(visitor(), saved.id, member, to), "refused_invitation")

    key = f"role-{member}-{role}"
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.text(member, width="stretch")
        st.selectbox(
            plain(f"Role of {member}"),
            _RIGHTS,
            list(_RIGHTS).index(role),
            _RIGHTS.__getitem__,
            key=key,
            on_change=lambda: set_role(st.session_state[key]),
            label_visibility="collapsed",
            width=120,
        )
        st.button("Remove", key=f"remove-{member}", type="tertiary", on_click=partial(set_role, None))


def _invite(saved: Saved) -> None:
    def share() -> None:
        in_sight = [saved.owner, *store().members(visitor(), saved.id)]
        names = colleagues(settings(), st.session_state["invited"], store().owners(), in_sight)
        # A list copied from a mail often has its reader in it.
        for name in [name for name in names if name != saved.owner] or names:
            store().share(visitor(), saved.id, name, st.session_state["invited-role"])

    attempt(share, "refused_invitation")


def _address(path: str) -> str:
    """The browser's own address names one page, which lies directly under the app's."""
    root = str(settings().public_url or "") or f"{st.context.url or ''}".rpartition("/")[0]
    return f"{root.rstrip('/')}/{path}"
