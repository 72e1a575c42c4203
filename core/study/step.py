"""A step: a pure function, and a declaration of what it reads."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, TypeVar

from core.study.study import Study

Result = TypeVar("Result")
Reads = Callable[[Study], tuple[object, ...]]


@dataclass(frozen=True)
class Step(Generic[Result]):
    """`compute` is called with what `reads` returns, then `work`. It sees nothing else, so nothing else can outdate it.

    Among those, also inside tuples and dicts, a `Step` or `StepInput` becomes its result, a `File` its `Source`.
    The steps that `after` gives must succeed first, and their results are not passed on. They ask the open questions.
    """

    doing: str
    reads: Reads
    compute: Callable[..., Result]
    after: Reads

    @property
    def name(self) -> str:
        return f"{self.compute.__module__}.{self.compute.__name__}"

    def on(self, study: Study) -> "StepInput":
        """This step's result for a variant of the study."""
        return StepInput(self, study)

    def lazily(self, study: Study) -> "StepInput":
        """A function that gives this step's result, for a step that only sometimes needs it."""
        return StepInput(self, study, lazy=True)

    def __reduce__(self) -> tuple[Any, ...]:
        # A step reaches a worker by name, as a function does.
        return _imported, (self.compute.__module__, self.compute.__name__)


@dataclass(frozen=True)
class StepInput:
    step: Step[Any]
    study: Study
    lazy: bool = False


@dataclass(frozen=True)
class File:
    """A file as the study refers to it."""

    reference: str


def step(doing: str, reads: Reads, after: Reads = lambda study: ()) -> Callable[[Callable[..., Result]], Step[Result]]:
    return lambda compute: Step(doing, reads, compute, after)


def _imported(module: str, name: str) -> object:
    return getattr(import_module(module), name)
