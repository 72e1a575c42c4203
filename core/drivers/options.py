"""The study's [drivers] section."""

from typing import Literal

from pydantic import Field

from core.base.options import Options


class DriversOptions(Options):
    # None until it is chosen.
    outcome: str | None = None
    # The columns that could be changed, earliest first. Those of one list were settled at the same time.
    tiers: tuple[tuple[str, ...], ...] = ()
    # Columns that were fixed before all of them.
    background: tuple[str, ...] = ()
    cluster: str | None = None
    weights: str | None = None
    # As in a question, for every driver.
    blanks: dict[str, Literal["none", "unknown"]] = Field(default_factory=dict)
    copies: bool | None = None

    @property
    def changeable(self) -> tuple[str, ...]:
        return tuple(name for tier in self.tiers for name in tier)
