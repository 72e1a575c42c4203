"""The base of everything that a study file can say."""

import re
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from core.base.numbers import exact
from core.base.refusal import Refusal


class Options(BaseModel):
    """A frozen, validated group of keys. A misspelt key is refused rather than left at its default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise _refusal(error) from None

    def changed(self, **changes: Any) -> Self:
        return self.of({**dict(self), **changes})


def _refusal(error: ValidationError) -> Refusal:
    # A misspelt key also leaves the right one missing, and the misspelling is the cause.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    key = ".".join(str(part) for part in fault["loc"])
    if fault["type"] == "extra_forbidden":
        return Refusal(f"A study has no key “{key}”.", "Correct its spelling or remove it.")
    if fault["type"] == "missing":
        return Refusal(f"The key “{key}” is missing.", "Add it to the study.")
    rule = re.sub(
        r"^\w+ (?=should)", "It ", fault["msg"].removeprefix("Value error, ").replace(" after validation", "")
    )
    # A rule about several keys at once says all that there is to say.
    cause = f"The key “{key}” cannot be {_shown(fault['input'])}." if key else "These settings do not go together."
    return Refusal(cause, f"{rule}.")


def _shown(value: object) -> str:
    if isinstance(value, float):
        return exact(value)
    return "empty" if value in ("", [], ()) else f"{value!r:.80}"
