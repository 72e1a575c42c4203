"""The study's [discover] section."""

from pydantic import Field

from core.base.options import Options

Arrow = tuple[str, str]


class DiscoverOptions(Options):
    method: str = "auto"
    # Further methods, run to see where they agree with the first.
    compare: tuple[str, ...] = ()
    # None is every column that can be searched.
    columns: tuple[str, ...] | None = None
    leave_out: tuple[str, ...] = ()
    # Searches only the columns most closely tied to the treatment and the outcome.
    around_question: bool = False
    required: tuple[Arrow, ...] = ()
    forbidden: tuple[Arrow, ...] = ()
    tiers: tuple[tuple[str, ...], ...] = ()
    # Fixed from the start, as by birth: no column causes them.
    background: tuple[str, ...] = ()
    # The answers to “which came first?”, and the questions that the analyst could not answer.
    earlier: tuple[Arrow, ...] = ()
    unknown: tuple[tuple[str, ...], ...] = ()
    # Frees the search from the question, the sorting of the columns and the drawn graph.
    test_assumptions: bool = False
    # None is the method's own number.
    resamples: int | None = Field(default=None, ge=0, le=500)
    # The level of the independence tests of pc, fci and anm.
    alpha: float = Field(default=0.01, gt=0, lt=1)
    # How many periods back a cause may lie. None is the method's own number, and 0 takes the rows as independent.
    lags: int | None = Field(default=None, ge=0, le=12)
    # The columns that say when each row was, and whose. None looks for them.
    time: str | None = None
    unit: str | None = None
    # The column that names, in each row, the columns that were set by hand.
    intervened: str | None = None
    # Also estimates the question's effect under each graph that the data cannot tell apart.
    effects: bool = False
