"""A study named on the command line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from core.base.work import Work
from core.study import bundle
from core.study.analysis import Analysis
from core.study.file import open_study, read_file
from core.study.steps.stand_ins import matched
from core.workspace.files import StoredFiles


@contextmanager
def opened(file: Path, work: Work) -> Iterator[tuple[Analysis, int | None]]:
    """A study file or an exported study, and how many answers were tried in it if that is known."""
    if file.suffix != bundle.ENDING:
        yield matched(open_study(file, work)), None
        return
    with TemporaryDirectory(prefix="whyfore-") as folder:
        files = StoredFiles(Path(folder))
        found = bundle.read_bundle(file.name, read_file(file, bundle.MOST_DATA), files.add)
        yield Analysis(found.study, files, work=work), len(found.history)
