"""Ties a widget to one key of the plan."""

from typing import Any

from components.session import OpenStudy
from core.study.steps import plan_edits as edits
from core.study.steps.plan import options_of
from core.study.study import Study


def bound(open_study: OpenStudy, key: str, *, percent: bool = False, empty: Any = None) -> dict[str, Any]:
    """With `percent`, the widget shows a share times 100. `empty` is what a cleared box saves."""
    value = getattr(options_of(open_study.study), key)
    if isinstance(value, tuple):
        value = list(value)
    elif percent and value is not None:
        value = round(100.0 * value, 10)

    def change(study: Study, new: Any) -> Study:
        new = empty if new is None else round(new / 100, 12) if percent else new
        return edits.changed(study, **{key: new})

    return open_study.bind(f"plan-{key}", value, change)
