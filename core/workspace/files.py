"""A study's uploads, kept byte for byte so that they can be read again in another way."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from core.base.disk import write_whole
from core.base.refusal import Unavailable
from core.base.source import Source
from core.study.examples import Example, example_of, example_source
from core.study.known import example_study
from core.study.study import Study
from core.workspace.remote import Remote

_DIGEST = re.compile(r"[0-9a-f]{32}")
_REFERENCE = re.compile(rf"(?P<digest>{_DIGEST.pattern})/(?P<name>.+)", re.DOTALL)
_NOT_IN_NAMES = re.compile(r"[/\\\x00-\x1f]|^\.+$")


def digest_of(stream: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while piece := stream.read(1 << 20):
        digest.update(piece)
    return digest.hexdigest()[:32]


def _copy(stream: IO[bytes], path: Path) -> None:
    with path.open("wb") as file:
        shutil.copyfileobj(stream, file)


def digest_in(reference: str) -> str | None:
    """None for what is no upload, such as an example."""
    return parts["digest"] if (parts := _REFERENCE.fullmatch(reference)) else None


def file_name(reference: str) -> str:
    """The name that the user knows a stored file by."""
    return parts["name"] if (parts := _REFERENCE.fullmatch(reference)) else reference


@dataclass(frozen=True)
class StoredFiles:
    """A reference is “digest/name”. Only the digest reaches the disk, so a study can never name a path."""

    folder: Path

    def add(self, name: str, content: bytes) -> str:
        digest = digest_of(BytesIO(content))
        self.put(name, digest, BytesIO(content))
        # The name becomes a file's name when the study is exported, so it must not be a path.
        return f"{digest}/{_NOT_IN_NAMES.sub('_', name)}"

    def put(self, name: str, digest: str, stream: IO[bytes]) -> None:
        """The caller vouches for the digest."""
        try:
            self._keep(digest, stream)
        except OSError as error:
            raise Unavailable(
                f"“{name}” could not be saved: {error.strerror}.", "Free some disk space and try again."
            ) from None

    def add_example(self, example: Example) -> Study:
        """The example's study on a copy of its data, which no upgrade can change."""
        source = example_source(example)
        return example_study(example).changed(data=self.add(source.name, source.path.read_bytes()))

    def source(self, reference: str) -> Source:
        if example := example_of(reference):
            return example_source(example)
        parts = _REFERENCE.fullmatch(reference)
        if parts is None or not self._at_hand(parts["digest"]):
            raise Unavailable(f"The file “{file_name(reference)}” is not stored with this study.", "Upload it again.")
        return Source(parts["name"], self._path(parts["digest"]))

    def digest(self, reference: str) -> str:
        return reference

    def digests(self) -> list[str]:
        """Of every file that the study holds."""
        return sorted(self.sizes())

    def sizes(self) -> dict[str, int]:
        """In bytes, by digest."""
        return {path.name: path.stat().st_size for path in self.folder.glob("files/*") if _DIGEST.fullmatch(path.name)}

    @contextmanager
    def original(self, digest: str) -> Iterator[IO[bytes] | None]:
        """What is stored, never a cached copy of it. None if that is missing or damaged."""
        with ExitStack() as stack:
            try:
                stream = stack.enter_context(self._opened(digest))
                is_whole = digest_of(stream) == digest
                stream.seek(0)
            except FileNotFoundError:
                is_whole = False
            except OSError as error:
                cause = f"{error.filename} could not be read: {error.strerror}."
                raise Unavailable(cause, "Check who owns it.") from None
            yield stream if is_whole else None

    @contextmanager
    def _opened(self, digest: str) -> Iterator[IO[bytes]]:
        with self._path(digest).open("rb") as stream:
            yield stream

    def _keep(self, digest: str, stream: IO[bytes]) -> None:
        self._path(digest).parent.mkdir(parents=True, exist_ok=True)
        write_whole(self._path(digest), partial(_copy, stream), durable=True)

    def _at_hand(self, digest: str) -> bool:
        return self._path(digest).is_file()

    def _path(self, digest: str) -> Path:
        return self.folder / "files" / digest


@dataclass(frozen=True)
class SharedFiles(StoredFiles):
    """The originals are in the shared storage, and `folder` holds copies of those that were needed here."""

    remote: Remote

    @property
    def _shelf(self) -> str:
        return f"studies/{self.folder.name}/files"

    def sizes(self) -> dict[str, int]:
        return {name: size for name, size in self.remote.listing(self._shelf).items() if _DIGEST.fullmatch(name)}

    @contextmanager
    def _opened(self, digest: str) -> Iterator[IO[bytes]]:
        with TemporaryDirectory() as folder:
            self.remote.get(f"{self._shelf}/{digest}", path := Path(folder) / digest)
            with path.open("rb") as stream:
                yield stream

    def _keep(self, digest: str, stream: IO[bytes]) -> None:
        # No copy yet: the study may still be in the making, and a sweep would take it for a deleted one.
        self.remote.put(stream, f"{self._shelf}/{digest}")

    def _at_hand(self, digest: str) -> bool:
        def checked(draft: Path) -> None:
            self.remote.get(f"{self._shelf}/{digest}", draft)
            if not Source("", draft).digest().startswith(digest):
                raise Unavailable("A stored file of this study has been damaged or altered.", "Upload it again.")

        if not super()._at_hand(digest):
            self._path(digest).parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):
                write_whole(self._path(digest), checked, durable=True)
        return super()._at_hand(digest)
