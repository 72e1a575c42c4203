"""Work on a file that is not part of the study, and so is no step."""

from core.base.disk import draft_name
from core.base.source import Source
from core.base.work import Work
from core.data.options import Reading
from core.data.read import read_table
from core.segments.lists import Scored
from core.study.steps.segments import scored
from core.workspace.store import Saved


def column_names(saved: Saved, reference: str, reading: Reading, work: Work) -> list[str]:
    return list(read_table(saved.files.source(reference), reading, work=work).kinds)


def scores(saved: Saved, name: str, content: bytes, work: Work) -> Scored:
    # In the study's folder, so that what a killed worker leaves behind is cleared away, at the latest with the study.
    saved.folder.mkdir(parents=True, exist_ok=True)
    path = saved.folder / draft_name()
    try:
        path.write_bytes(content)
        return scored(saved.analysis(work), Source(name, path))
    finally:
        path.unlink(missing_ok=True)
