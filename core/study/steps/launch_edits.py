"""From a sheet that says nothing of a launch to a whole question about it."""

from collections.abc import Collection, Sequence

from core.data.options import Launch, WideToLong
from core.data.periods import may_be_period, read_periods
from core.data.profile import Profile
from core.question.hints import likely_period
from core.question.variant import Keys
from core.study.steps.step_edits import with_step
from core.study.study import Study

_FEWEST_PERIODS = 3


def stacking(profile: Profile, value: str = "value") -> WideToLong | None:
    """The step that would give a row for each period, if the sheet seems to have a column for each."""
    periods = [name for name, column in profile.columns.items() if may_be_period(name) and column.is_amount]
    keep = [name for name, column in profile.columns.items() if name not in periods and column.kind != "ignore"]
    if len(periods) < _FEWEST_PERIODS or not keep or read_periods(periods) is None:
        return None
    return WideToLong(step="wide_to_long", keep=tuple(keep), time=_unused("period", keep), value=_unused(value, keep))


def likely_roles(profile: Profile, stacked: WideToLong | None) -> Keys:
    """To fill in a form: the time, the outcome and the unit, where the table leaves little doubt."""
    columns = profile.columns
    kinds = {name: column.kind for name, column in columns.items()}
    time = stacked.time if stacked else next((it for it in kinds if kinds[it] == "date"), likely_period(kinds))
    figures = [name for name, kind in kinds.items() if kind == "number" and name != time]
    labels = [name for name, kind in kinds.items() if kind in ("category", "binary", "text") and name != time]
    repeats = time is not None and columns[time].distinct < profile.rows - columns[time].gaps
    unit = max(labels or (stacked.keep if stacked else ()), key=lambda name: columns[name].distinct, default=None)
    outcome = stacked.value if stacked else figures[0] if len(figures) == 1 else None
    return {"time": time, "outcome": outcome, "unit": unit if repeats else None}


def with_launch(
    study: Study,
    columns: Collection[str],
    *,
    outcome: str,
    time: str,
    start: str,
    unit: str | None = None,
    units: Sequence[str | float] = (),
    controls: Sequence[str] = (),
) -> Study:
    """Adds the column that says who had it and when, and asks about it. `columns` are those that the table has."""
    name = _unused("launch", columns)
    launch = Launch.of({"step": "launch", "name": name, "time": time, "start": start, "unit": unit, "units": units})
    question = {"treatment": name, "outcome": outcome, "time": time, "unit": unit, "confounders": controls or None}
    return with_step(study, launch, columns).changed(question=question)


def _unused(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name = f"the {name}"
    return name
