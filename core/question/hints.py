"""What a column's name suggests. That may order choices, fill in a form that is in view, or raise a question."""

import re
from collections.abc import Mapping

from core.data.options import Kind

EVENT = (
    r"churn|cancel|attrit|readmi|relaps|recur|died|death|dead|default|unsubscr|retain|surviv|\b(event|left|status)\b"
)
# A yes may then say that the row was still waiting. Files code “censored” both ways.
NO_EVENT = r"\b(cens\w*|retain\w*|surviv\w*|renew\w*|alive|active|still|stay(ed|s)|ongoing|subscribed)\b"
_TIME = r"\b(days?|weeks?|months?|years?|time|tenure|duration|lifetime|futime|follow(ed)?|followup|fu|observed)\b"
_EARLIER = r"\b(age|old|before|prior|previous|last|baseline|education|school|schooling|per)\b"
_PERIOD = r"\b(week|month|day|date|period|quarter|year)\b"


def says(name: str, pattern: str) -> bool:
    return re.search(pattern, re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower()) is not None


def is_time_word(name: str) -> bool:
    return says(name, _TIME) and not says(name, _EARLIER)


def likely_period(kinds: Mapping[str, Kind]) -> str | None:
    return next((name for name, kind in kinds.items() if kind == "date" or says(name, _PERIOD)), None)
