"""What a column's name suggests. That may order choices, fill in a form that is in view, or raise a question."""

import re
from collections.abc import Collection, Mapping

from core.data.options import Kind

EVENT = (
    r"churn|cancel|attrit|readmi|relaps|recur|died|death|dead|default|unsubscr|retain|surviv|\b(event|left|status)\b"
)
# A yes may then say that the row was still waiting. Files code “censored” both ways.
NO_EVENT = r"\b(cens\w*|retain\w*|surviv\w*|renew\w*|alive|active|still|stay(ed|s)|ongoing|subscribed)\b"
# How many a row stands for, and of those the ones that are no people.
EXPOSURE = (
    r"\b(exposure|offset|risk|(person ?|p)?(years?|yrs|months?|weeks?|days?|hours?)|py|time|miles|km|"
    r"thousands?|millions?|1?000s?|100k)\b"
)
SIZE = (
    r"\b(n|size|count|freq|frequency|total|pop|population|people|persons|visitors|users|customers|applicants|patients|"
    r"students|recipients|sent|sessions|visits|impressions|trials|exposure|at risk|(person ?|p)years)\b"
)
# Those of a row who did not have the outcome.
THE_REST = r"\b(not|non\w*|without|fail\w*|reject\w*|denied|surviv\w*|alive|lost|losses|misses)\b"
# What one person may have several of.
REPEATED = r"\b(clicks|visits|(page)?views|sessions|orders|purchases|calls|tickets|claims)\b"
RATE = r"\b(rates?|ratio|per|pct|percent(age)?|share|proportion|avg|average|mean|median|ctr|cvr)\b"
MONEY = r"\b(revenue|sales|spend(ing)?|spent|costs?|profit|amount|income|earnings|value|paid|gmv|usd|eur|gbp)\b"
COUNT = r"\b(count|number|n|total|units|sold|orders|visits|clicks|sign ?ups|cases|deaths|tickets|calls)\b"
_LOG = r"\b(ln|log(1p|2|10|ged)?)\b|^l "
# What economists write after l, ln or log, with no space.
_OFTEN_LOGGED = (
    r"(wage|price|sal|gdp|inc|earn|pop|emp|rent|cost|rev|exp|cons|hours|output|crime|spend|assets|val|prod|bw)\w*"
)
ENTRY = r"\b(entry|enter\w*|enrol\w*|recruit\w*|join\w*|t?start\w*|begin|began|from|t0|time0|time1)\b"
START = r"\b(wait\w*|start\w*|began|begin|delay|until|to)\b"
AGE = r"\bage"
_TIME = (
    r"\b(days?|weeks?|months?|years?|(life|fu|surv|[rpd]fs|os)?time|tenure|duration|follow(ed)?|followup|fu|observed)\b"
)
_TIME_UNIT = re.compile(r"(?<![a-z])(hour|day|week|month|year)s?(?![a-z])", re.IGNORECASE)
_EARLIER = r"\b(age|old|before|prior|previous|last|baseline|education|school|schooling|per)\b"
_PERIOD = r"\b(week|month|day|date|period|quarter|year)\b"


def says(name: str, pattern: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name.replace("%", " percent"))
    return re.search(pattern, words.lower()) is not None


def is_time_word(name: str) -> bool:
    return says(name, _TIME) and not says(name, _EARLIER)


def time_units(name: str) -> list[str]:
    """Those that it mentions, such as “days”."""
    return [f"{unit.lower()}s" for unit in _TIME_UNIT.findall(name)]


def is_log_word(name: str, others: Collection[str] = ()) -> bool:
    """Such as “log_sales” or “lwage”, or “lfee” beside “fee”."""
    stem = re.sub(r"^l(n|og|g)?", "", name.lower())
    is_joined = stem != name.lower() and (re.fullmatch(_OFTEN_LOGGED, stem) or stem in map(str.lower, others))
    return bool(is_joined) or says(name, _LOG)


def likely_period(kinds: Mapping[str, Kind]) -> str | None:
    return next((name for name, kind in kinds.items() if kind == "date" or says(name, _PERIOD)), None)
