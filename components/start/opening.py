"""New studies, from nothing, from a file or from the data of another."""

from collections.abc import Mapping
from typing import Any

from streamlit.runtime.uploaded_file_manager import UploadedFile

from components.routes import first_page
from components.services import store, visitor
from components.session import OpenStudy, enter
from components.uploads import release
from core.study.study import Study
from core.workspace.store import Saved


def begin_with(upload: UploadedFile, **sections: Any) -> None:
    saved = _created(upload.name, upload.getvalue(), sections)
    release(upload)
    enter(saved, first_page(saved.study))


def begin(name: str, content: bytes) -> None:
    saved = _created(name, content, {})
    enter(saved, first_page(saved.study))


def _created(name: str, content: bytes, sections: Mapping[str, Any]) -> Saved:
    title = name.removesuffix(".gz").rpartition(".")[0]
    return store().create(
        visitor(), lambda files: Study.of({"title": title, "data": files.add(name, content), **sections})
    )


def without_data(**keys: Any) -> None:
    saved = store().create(visitor(), lambda files: Study.of(keys))
    enter(saved, first_page(saved.study))


def branch(origin: OpenStudy, study: Study) -> None:
    enter(store().branch(visitor(), origin.saved.id, study), first_page(study))
