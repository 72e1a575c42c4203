"""Several methods on the same rows, sharing their fits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from core.base.methods import Case, Method, Run
from core.base.refusal import Refusal
from core.base.work import Work
from core.estimate.effect import resolve
from core.estimate.inference import Interval
from core.estimate.kinds.table import kind_of
from core.estimate.sample import Sample


@dataclass(frozen=True)
class Compared:
    method: str
    title: str
    interval: Interval | None
    # Why there is no interval.
    refusal: str = ""


def each_method(
    methods: Sequence[Method[Case, Run]], answer: Callable[[Method[Case, Run], Work], Interval], work: Work
) -> tuple[Compared, ...]:
    """One method's refusal is kept as its result, and does not stop the others."""
    found: list[Compared] = []
    for position, method in enumerate(methods):
        part = work.part(position / len(methods), (position + 1) / len(methods))
        part.report(0, f"Comparing methods: {method.title}")
        try:
            found.append(Compared(method.name, method.title, answer(method, part)))
        except Refusal as refusal:
            found.append(Compared(method.name, method.title, None, refusal.cause))
        work.share(tuple(found))
    return tuple(found)


def distinct_methods(sample: Sample) -> list[str]:
    """The methods that apply, less "auto" where it would only repeat the one that it picks."""
    names = [method.name for method in kind_of(sample.question).methods.applicable(sample)]
    if "auto" in names and resolve(sample, "auto")[1] in names and sample.complete() is sample:
        names.remove("auto")
    return names
