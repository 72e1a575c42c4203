"""Is −999 a value, or a code for “missing”?"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats
from core.base.numbers import exact, number
from core.base.unsettled import Inserted, Reply, Unsettled
from core.base.words import counted, joined
from core.data.kinds import as_numbers, values_of
from core.data.lineage import inputs_of, kinds_before
from core.data.missing_codes import missing_codes
from core.data.options import Cut, Derive, OneRowEach, Preparation, Rename
from core.data.table import Table
from core.study.steps.data import table
from core.study.study import Study


@dataclass(frozen=True)
class Place:
    """Where a code in one column would enter an answer."""

    # The column's name after all the steps.
    column: str
    # A code must become a gap before the step at this position, under the name that the column has there.
    position: int
    called: str
    # The column is looked at after this many steps, under this name: as late as can be, since a filter may drop a code.
    stage: int
    seen_as: str
    # Numbers that a formula names, and so deals with.
    handled: tuple[float, ...] = ()


def code_reads(study: Study, names: Iterable[str | None] | None) -> tuple[object, ...]:
    """What `ask_about_codes` takes, for an answer that rests on these columns. None stands for all."""
    stages = [at for at, step in enumerate(study.prepare) if isinstance(step, OneRowEach)]
    tables = {stage: table.on(_up_to(study, stage)) for stage in (*stages, len(study.prepare))}
    return None if names is None else tuple(filter(None, names)), study.prepare, study.real_values, tables


def ask_about_codes(
    names: Sequence[str] | None,
    steps: Sequence[Preparation],
    real: Mapping[str, Sequence[float]],
    tables: Mapping[int, Table],
) -> bool:
    for place in _places(steps, tables[len(steps)].kinds if names is None else names):
        data, called_real = tables[place.stage], real.get(place.column, ())
        if data.kinds.get(place.seen_as) not in ("number", "ordinal"):
            continue
        if (numbers := as_numbers(values_of(data.frame[place.seen_as]))) is None:
            continue
        suspects = missing_codes(numbers)
        if unsettled := {code: rows for code, rows in suspects.items() if code not in (*called_real, *place.handled)}:
            raise _question(place, unsettled, numbers[~np.isin(numbers, list(suspects))], called_real)
    return True


def _question(place: Place, suspects: Mapping[float, int], rest: Floats, called_real: Sequence[float]) -> Unsettled:
    codes, shown = [int(code) if code.is_integer() else code for code in suspects], list(map(exact, suspects))
    low, high = (
        exact(end) if end.is_integer() else number(end) for end in map(float, (np.nanmin(rest), np.nanmax(rest)))
    )
    marking = {"step": "mark_missing", "column": place.called, "values": codes}
    return Unsettled(
        f"“{place.column}” is {joined(shown, 'or')} in {counted(sum(suspects.values()), 'row')}, and otherwise runs "
        f"from {low} to {high}.",
        f"{'Does' if len(codes) == 1 else 'Do'} {joined(shown)} in “{place.column}” mean “missing”?",
        [
            Reply("Yes, read as missing", {"prepare": Inserted(place.position, marking)}),
            Reply("No, keep as measured", {"real_values": {place.column: [*called_real, *codes]}}),
        ],
    )


def _up_to(study: Study, stage: int) -> Study:
    if stage == len(study.prepare):
        return study
    return study.changed(prepare=study.prepare[:stage], columns=kinds_before(study.prepare[stage:], study.columns))


def _places(steps: Sequence[Preparation], names: Iterable[str]) -> list[Place]:
    """The columns themselves, and whatever they are computed from, the earliest first."""
    end = len(steps)
    followed = {name: Place(name, end, name, end, name) for name in names}
    finished: list[Place] = []
    # For a name at the present step: what it is called in the end, and at the stage at which columns are looked at.
    last: dict[str, str] = {}
    staged: dict[str, str] = {}
    stage = end
    for position, step in reversed(list(enumerate(steps))):
        read: Iterable[str] = ()
        if isinstance(step, Rename):
            last[step.column], staged[step.column] = last.pop(step.to, step.to), staged.pop(step.to, step.to)
            followed = {step.column if name == step.to else name: place for name, place in followed.items()}
        elif isinstance(step, OneRowEach):
            # A mean over rows hides a code.
            stage, staged, read = position, {}, [name for name in followed if name != step.unit]
        elif isinstance(step, Derive | Cut) and step.name in followed:
            finished.append(followed.pop(step.name))
            read = inputs_of(step)
        for name in read:
            finished += [followed[name]] if name in followed else []
            handled = _numbers_in(step.formula) if isinstance(step, Derive) else ()
            followed[name] = Place(last.get(name, name), position, name, stage, staged.get(name, name), handled)
    return sorted(dict.fromkeys([*followed.values(), *finished]), key=lambda place: place.position)


def _numbers_in(formula: str) -> tuple[float, ...]:
    return tuple(float(text.replace(" ", "")) for text in re.findall(r"(?<![\w.])(?:- ?)?\d+(?:\.\d+)?", formula))
