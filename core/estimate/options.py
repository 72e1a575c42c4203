"""The study's [estimate] and [compare] sections."""

from pydantic import Field

from core.base.options import Options


class EstimateOptions(Options):
    method: str = "auto"
    # The default's models learn from at most this many rows. Every row still enters the estimate.
    learn_rows: int | None = Field(default=None, ge=1000)
    # At a cutoff: how far from it rows count, in the score's unit. None lets the data choose.
    bandwidth: float | None = Field(default=None, gt=0, allow_inf_nan=False)


class CompareOptions(Options):
    # None is every method that applies.
    methods: tuple[str, ...] | None = None
