"""New studies, from nothing, from a file or from the data of another."""

from typing import Any

from components.routes import first_page
from components.services import store, visitor
from components.session import OpenStudy, enter
from core.study.study import Study


def begin(name: str, content: bytes, **sections: Any) -> None:
    title = name.removesuffix(".gz").rpartition(".")[0]
    saved = store().create(
        visitor(), lambda files: Study.of({"title": title, "data": files.add(name, content), **sections})
    )
    enter(saved, first_page(saved.study))


def without_data(**keys: Any) -> None:
    saved = store().create(visitor(), lambda files: Study.of(keys))
    enter(saved, first_page(saved.study))


def branch(origin: OpenStudy, study: Study) -> None:
    enter(store().branch(visitor(), origin.saved.id, study), first_page(study))
