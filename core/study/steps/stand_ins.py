"""Columns that a study uses and its files lack, and the columns that take their place."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import takewhile

from core.data.labels import respelt
from core.data.lineage import inputs_of, kinds_before, names_made
from core.data.options import Join, Rename, WideToLong
from core.study.analysis import Analysis
from core.study.column_names import names_asked_about
from core.study.steps.data import table, unprepared
from core.study.study import Study


@dataclass(frozen=True)
class Lack:
    name: str
    # How many steps come before its first use, and the columns that the study has no use for there.
    position: int
    spare: tuple[str, ...]

    def place_for(self, column: str, file_columns: Collection[str]) -> int:
        """A column of the file is renamed before all else, and one that a join brings when it is needed."""
        return 0 if column in file_columns and self.name not in file_columns else self.position


def names_in_use(study: Study) -> list[str]:
    """The columns that the study expects from its files."""
    read = [name for step in study.prepare for name in inputs_of(step)]
    made = {name for step in study.prepare for name in names_made(step)}
    names = dict.fromkeys([*read, *kinds_before(study.prepare, study.columns), *names_asked_about(study)])
    return [name for name in names if name not in made]


def lacks(study: Study, columns_after: Callable[[int], Collection[str] | None]) -> list[Lack]:
    """`columns_after` gives the columns after that many steps, or None. It is asked only where names cannot tell."""
    columns, found = list(columns_after(0) or ()), list[Lack]()
    for position, step in enumerate(study.prepare):
        found += (new := _lacking(study, inputs_of(step), columns, position))
        columns += [lack.name for lack in new]
        if isinstance(step, Join | WideToLong):
            if found or (after := columns_after(position + 1)) is None:
                return found
            columns = list(after)
        else:
            columns = [name for name in columns if not (isinstance(step, Rename) and name == step.column)]
            columns += names_made(step)
    return found + lacks_at_end(study, columns)


def lacks_at_end(study: Study, columns: Collection[str]) -> list[Lack]:
    """What the question, the graph and the later pages miss among the prepared table's columns."""
    return _lacking(study, names_asked_about(study), columns, len(study.prepare))


def _lacking(study: Study, names: Collection[str], columns: Collection[str], position: int) -> list[Lack]:
    if not (missing := [name for name in dict.fromkeys(names) if name not in columns]):
        return []
    read = {*names_asked_about(study), *(name for step in study.prepare for name in inputs_of(step))}
    made = {name for step in study.prepare[:position] for name in names_made(step)}
    # A file may have gone back to the name that the step gives.
    back = {step.to for step in study.prepare[position : position + 1] if isinstance(step, Rename)}
    spare = tuple(name for name in columns if name in back or (name not in read and name not in made))
    return [Lack(name, position, spare) for name in missing]


def with_stand_in(study: Study, column: str, missing: str, position: int = 0) -> Study:
    """Lets a column take the place of a missing one. A step that renames the missing one is changed, not added to."""
    steps = list(study.prepare)
    at = next((at for at in range(position, len(steps)) if missing in inputs_of(steps[at])), None)
    if at is None or not isinstance(rename := steps[at], Rename):
        steps.insert(position, Rename(step="rename", column=column, to=missing))
        return study.changed(prepare=steps)
    steps[at : at + 1] = [] if column == rename.to else [rename.changed(column=column)]
    return study.changed(prepare=steps, columns={column if it == missing else it: k for it, k in study.columns.items()})


def with_names_matched(study: Study, columns: Collection[str]) -> Study:
    """A file's “SPEND” serves a study that asks for “spend”, and a name that has come back needs no step."""
    names = set(columns)
    for step in takewhile(lambda step: not isinstance(step, Join), study.prepare):
        if isinstance(step, Rename) and step.to in names and step.column not in names:
            study = with_stand_in(study, step.to, step.column)
        names = names - {step.column} if isinstance(step, Rename) else names
        names |= set(names_made(step))
    for column, meant in respelt(names_in_use(study), columns).items():
        study = with_stand_in(study, column, meant)
    return study


def matched(analysis: Analysis) -> Analysis:
    """For the command line: the analysis with `with_names_matched` applied."""
    if analysis.study.data is None:
        return analysis
    data = analysis.of(unprepared(analysis.study)).get(table)
    study = with_names_matched(analysis.study, data.kinds)
    # Only the analyst's own renaming may choose between “age” and “age ”.
    for step in study.prepare:
        if isinstance(step, Rename) and step not in analysis.study.prepare and f"{step.column} (2)" in data.kinds:
            data.use([step.column])
    return analysis.of(study)
