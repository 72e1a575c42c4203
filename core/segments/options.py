"""The study's [segments] section."""

from pydantic import Field

from core.base.options import Options


class SegmentsOptions(Options):
    # The columns that the effect may vary with. None: every column that the graph puts before the treatment.
    by: tuple[str, ...] | None = None
    learner: str = "auto"
    # Whether `auto` also blends TARNet and SNet.
    blend_networks: bool = False
    # For TARNet: the weight of the penalty on unlike arms, and whether it also predicts the treatment.
    balance: float = Field(default=0.0, ge=0, le=100)
    propensity_head: bool = False
    # For each treated row; with several levels of treatment, one for all or a table by level.
    cost: float | dict[str, float] = 0.0
    # What one unit of the outcome is worth, in the unit of the cost.
    value: float = Field(default=1.0, gt=0)
    # None says nothing. The study's [better] overrules it.
    more_is_better: bool | None = None
    # The largest share of rows that may be treated.
    budget: float = Field(default=1.0, ge=0, le=1)
    # The most that may be spent on all the rows together, in the unit of the cost.
    money: float | None = Field(default=None, ge=0)
    # How many questions the short rule may ask of a row.
    rule_depth: int = Field(default=2, ge=1, le=3)
    # Columns that divide the rows into the analyst's own subgroups.
    subgroups: tuple[str, ...] = ()
    # The column that names each row in downloads. None: the first that looks like an identifier.
    identifier: str | None = None
    # Whether to fit every learner and rank them.
    compare: bool = False

    @property
    def has_stakes(self) -> bool:
        return bool(self.cost) or self.value != 1 or self.budget != 1 or self.money is not None
