"""Serving the app, and the commands of whoever runs it for others."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from core.base.disk import draft_name
from core.base.refusal import Refusal
from core.base.words import counted
from core.workspace import audit
from core.workspace.colleagues import colleagues, former_owners
from core.workspace.people import LOCAL_OWNER, is_visitor
from core.workspace.settings import Settings, read_settings, variable
from whyfore import ROOT

if TYPE_CHECKING:
    from core.workspace.store import Store

_NEEDS = {"oidc_issuer": "authlib", "database_url": "psycopg", "storage_url": "fsspec", "scheduler": "distributed"}


def serve(flags: dict[str, object]) -> None:
    with _plainly():
        settings = _settings()
        _check_writable(settings.home)
        if settings.database_url:
            from core.workspace.store import Store

            Store.of(settings)
    from streamlit.web.cli import main as streamlit

    # By default uvicorn lets a request from this machine name any peer address in X-Forwarded-For.
    os.environ["FORWARDED_ALLOW_IPS"] = ""
    if flags["address"] not in (None, "0.0.0.0", "::"):
        os.environ.setdefault("STREAMLIT_BROWSER_SERVER_ADDRESS", str(flags["address"]))
    streamlit(["run", str(ROOT / "app.py"), *(f"--server.{k}={v}" for k, v in flags.items() if v is not None)])


def back_up(file: Path, force: bool) -> None:
    from core.workspace.backup import write_backup
    from core.workspace.backup_file import lacking_sentence

    with _plainly():
        written = write_backup(_store(), file, force)
    typer.echo(f"Saved {_studies(len(written.studies))} and {counted(written.files, 'file')} in {file}.")
    if written.lacking:
        typer.echo(lacking_sentence(written.lacking), err=True)


def restore(file: Path, owner: str | None) -> None:
    from core.workspace.backup_file import lacking_sentence
    from core.workspace.restore import restore_backup

    with _plainly():
        store = _store()
        done = restore_backup(store, file, _new_owner(owner, store) if owner else None)
        typer.echo(f"Restored {_studies(len(done.added))} and {counted(done.files, 'file')}.")
        if done.caught_up:
            typer.echo(f"Brought {_studies(len(done.caught_up))} up to date.")
        if done.left_alone:
            typer.echo(f"Kept the edits of {_studies(len(done.left_alone))} already here.")
        for study_id in done.diverged:
            typer.echo(f"Study {study_id} has other edits here, which stay. Delete it to restore the backup’s.")
        faults = [f"Study {study_id} was not restored. {why}" for study_id, why in done.unreadable.items()]
        if faults := faults + [lacking_sentence(done.lacking)] * bool(done.lacking):
            raise Refusal(" ".join(faults), "Restore another backup as well, which may have what this one lacks.")


def transfer(givers: str, taker: str) -> None:
    with _plainly():
        store = _store()
        taker = _new_owner(taker, store)
        for giver in [givers] if _is_anonymous(givers) else former_owners(givers, store.owners()):
            typer.echo(f"{taker} now owns {_studies(store.transfer(giver, taker))} of {giver}’s.")


def _settings() -> Settings:
    settings = read_settings()
    for name, library in _NEEDS.items():
        if getattr(settings, name) and not find_spec(library):
            raise Refusal(f"{variable(name)} needs {library}, which is missing.", "Install Whyfore’s `hosting` extra.")
    return settings


def _store() -> "Store":
    from core.workspace.store import Store

    settings = _settings()
    if settings.audit_log:
        audit.start(settings)
    with _using(settings.home):
        return Store.of(settings)


def _check_writable(home: Path) -> None:
    with _using(home):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            (probe := home / draft_name()).touch()
            probe.unlink()
        except OSError as error:
            # On a full disk the pages still show what is saved, and let studies be deleted.
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise


@contextmanager
def _using(home: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(
            f"Whyfore cannot keep its studies in {home}: {error.strerror}.",
            f"Let this user write there, or set {variable('home')} to another folder.",
        ) from None


def _new_owner(typed: str, store: "Store") -> str:
    owners = store.owners()
    names = [typed] if _is_anonymous(typed) else colleagues(read_settings(), typed, owners, in_sight=owners)
    if len(names) != 1:
        raise Refusal(f"A study has one owner, and “{typed}” names {len(names)}.", "Name one, who can then share it.")
    return names[0]


def _is_anonymous(name: str) -> bool:
    return name == LOCAL_OWNER or is_visitor(name)


def _studies(count: int) -> str:
    return counted(count, "study", "studies")


@contextmanager
def _plainly() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        typer.echo(refusal, err=True)
        raise typer.Exit(2) from None
