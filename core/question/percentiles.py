"""The level of a quantile, as a study gives it and as people say it."""

from typing import Annotated

from pydantic import AfterValidator

from core.base.numbers import exact

MEDIAN = 0.5
_OFFERED = (0.01, 0.05, 0.1, 0.25, MEDIAN, 0.75, 0.8, 0.9, 0.95, 0.99, 0.999)


def _as_share(level: float) -> float:
    if 0 < level < 1:
        return level
    example = level / 100 if 1 < level < 100 else 0.95
    raise ValueError(f"Give a share above 0 and below 1, such as {exact(example)} for the {quantile_name(example)}")


Share = Annotated[float, AfterValidator(_as_share)]


def quantile_name(level: float) -> str:
    """Such as: median, or 99th percentile."""
    if level == MEDIAN:
        return "median"
    rank = exact(100 * level)
    ending = "th" if rank[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(rank[-1], "th")
    return f"{rank}{ending} percentile"


def choices(*also: float | None) -> dict[str, float]:
    """By name. A box for a number could not tell 0.9 meant as a share from 0.9 meant as a percentile."""
    return {quantile_name(level).capitalize(): level for level in sorted({*_OFFERED, *filter(None, also)})}
