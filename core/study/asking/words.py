"""What does “timeout” among an outcome's numbers stand for? Read as a gap, it would take out the largest outcomes."""

from collections.abc import Iterable, Sequence

from core.base.numbers import exact
from core.base.unsettled import Keys, Reply, Unsettled
from core.base.words import counted, listed
from core.data.account import RecurringWords
from core.data.lineage import sources_of
from core.data.table import Table
from core.study.study import Study


def word_reads(study: Study, outcomes: Iterable[str | None]) -> tuple[str, ...]:
    """The outcomes, and what they are made from at every step."""
    names, steps = list(filter(None, outcomes)), study.prepare
    return tuple(sorted({name for at in range(len(steps) + 1) for name in sources_of(steps[at:], names)}))


def ask_about_words(data: Table, names: Sequence[str]) -> None:
    for remark in data.remarks:
        if (found := remark.recurring) and {found.column, *remark.columns} & set(names):
            spelt = listed(found.words, 3, last="or")
            raise Unsettled(
                f"“{found.column}” is written {spelt} in {counted(found.rows, 'row')}. If those are its largest or "
                "smallest values, leaving them out biases the answer.",
                f"What does {spelt} stand for?",
                [Reply(label, _keys(found, values, remark.step)) for label, values in _readings(found).items()],
            )


def _readings(found: RecurringWords) -> dict[str, Sequence[float | str]]:
    missing = {"Not known: leave those rows out": ["missing"] * len(found.words)}
    if found.limits:
        return {"A value past a limit: read it as the limit": found.limits, **missing}
    least = min(found.least, 0)
    return {
        f"More than was measured: read it as {exact(found.most)}": [found.most],
        f"{'Less than was measured' if least else 'Nothing, or next to it'}: read it as {exact(least)}": [least],
        **missing,
    }


def _keys(found: RecurringWords, values: Sequence[float | str], join: int | None) -> Keys:
    keys = {"reading": {"words": {found.column: dict(zip(found.words, values, strict=True))}}}
    return keys if join is None else {"prepare": {join: keys}}
