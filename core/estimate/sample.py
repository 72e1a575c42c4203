"""The rows of one analysis, recoded once so that no method meets a label, a gap in the outcome or a contrast."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.words import counted, listed
from core.estimate.attrition import Attrition
from core.estimate.inference import Quantity, mean
from core.identify.estimand import Estimand
from core.learn.encoding import textbook_columns
from core.numerics.linear import with_intercept
from core.question.question import Question
from core.question.variant import Population
from core.text.encoder import Meanings

OutcomeKind = Literal["number", "count", "binary"]
CONTROL, TREATED = 0, 1
MOST_CELLS_KEPT = 2_000_000


@dataclass(frozen=True)
class Sample:
    question: Question
    estimand: Estimand
    # Each row's 0-based number in the source, which is also the index of the three frames.
    rows: Ints
    # A dose, or else the position in `arms`: 0 is control, 1 is treated, and other levels follow.
    treatment: Floats
    # The levels' labels. Empty for a dose.
    arms: tuple[str, ...]
    # The control and treated doses, when the question names them.
    doses: tuple[float, float] | None
    outcome: Floats
    outcome_kind: OutcomeKind
    # The level of a two-valued outcome that counts as 1.
    outcome_level: str | None
    # Typed as in the table. Only covariates can have gaps.
    covariates: pd.DataFrame
    instruments: pd.DataFrame
    mediators: pd.DataFrame
    # Sampling weights, scaled to a mean of 1. `weight_unit` is the mean that they had.
    weights: Floats
    weight_unit: float = 1.0
    # How many each row stands for, which its weight then includes. None where a row is one case.
    sizes: Floats | None = None
    # Counted from 0 without gaps; None when rows are independent.
    clusters: Ints | None = None
    # How many rows each stands for, counting similar ones that lack an outcome. None when no correction is needed.
    response_weights: Floats | None = None
    # For an experiment that lost outcomes: all that was assigned when the sample was built.
    attrition: Attrition | None = None
    # The other variables of an identified formula.
    others: pd.DataFrame = field(default_factory=pd.DataFrame)
    # For each covariate of free text that the sentence encoder has read.
    meanings: Mapping[str, Meanings] = field(default_factory=dict)
    # What the question's kind keeps for each row, by position. Its module says what, and what the outcome is.
    parts: pd.DataFrame = field(default_factory=pd.DataFrame)
    overall_ratio: float = 0.0
    # For a duration: when each row was at risk, by its number in the source. They may include rows no longer here.
    spells: pd.DataFrame | None = None
    # Where copied rows were merged, by number in the source: each one's "original", and the "share" that it counts for.
    copies: pd.DataFrame | None = None
    # For the models that a kind fits in order to restate the sample.
    seed: int = 0
    # A reason, such as "no “age”", and how many rows it cost.
    left_out: Mapping[str, int] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def population(self) -> Population:
        return self.question.population

    @property
    def reported_kind(self) -> OutcomeKind:
        """A duration's risk is a chance, although each row's stand-in for it can be any number."""
        return "binary" if self.question.measure.is_chance else self.outcome_kind

    @property
    def is_dose(self) -> bool:
        return not self.arms

    @property
    def arm(self) -> Ints:
        return self.treatment.astype(np.intp)

    @property
    def in_arm(self) -> Flags:
        """A column of flags for each arm."""
        return self.treatment[:, None] == np.arange(len(self.arms))

    @property
    def contrast(self) -> float:
        """What a slope per unit of dose is multiplied by. 1 for arms."""
        return self.doses[1] - self.doses[0] if self.doses else 1.0

    @property
    def units(self) -> Ints:
        """How many independent rows or clusters each arm has; one count for a dose."""
        groups = [np.ones(len(self), bool)] if self.is_dose else self.in_arm.T
        return np.array([own.sum() if self.clusters is None else len(np.unique(self.clusters[own])) for own in groups])

    def design(self) -> Floats:
        """An intercept and the covariates' textbook columns, standardised."""
        if "_design" in vars(self):
            return vars(self)["_design"].copy(order="K")
        design = with_intercept(textbook_columns(self.covariates).values)
        # Each check asks for it again, and on a small table making it is most of their time.
        if design.size <= MOST_CELLS_KEPT:
            vars(self)["_design"] = design.copy(order="K")
        return design

    def mean(self, values: Floats, within: Floats | Flags | float = 1.0) -> Quantity:
        """A mean that honours weights and clusters, over the rows that `within` flags or weights further."""
        return mean(values, self.weights * within, self.clusters)

    def take(self, chosen: Ints | Flags) -> "Sample":
        """These rows, by position or flag."""
        weights = self.weights[chosen]
        scale = float(weights.mean()) if len(weights) else 1.0
        return replace(
            self,
            rows=self.rows[chosen],
            treatment=self.treatment[chosen],
            outcome=self.outcome[chosen],
            # Kept whole, they share the table's memory.
            covariates=self.covariates if chosen.dtype == bool and chosen.all() else self.covariates.iloc[chosen],
            instruments=self.instruments.iloc[chosen],
            mediators=self.mediators.iloc[chosen],
            others=self.others.iloc[chosen] if len(self.others) else self.others,
            parts=self.parts.iloc[chosen] if len(self.parts) else self.parts,
            weights=weights / scale,
            weight_unit=self.weight_unit * scale,
            sizes=None if self.sizes is None else self.sizes[chosen],
            clusters=None if self.clusters is None else np.unique(self.clusters[chosen], return_inverse=True)[1],
            response_weights=None if self.response_weights is None else self.response_weights[chosen],
        )

    def with_treatment(self, values: Floats | Ints) -> "Sample":
        return replace(self, treatment=np.asarray(values, float))

    def with_outcome(self, values: Floats) -> "Sample":
        return replace(self, outcome=np.asarray(values, float), outcome_kind=kind_of_outcome(values))

    def with_covariates(self, covariates: pd.DataFrame) -> "Sample":
        """Other covariates for the same rows, such as `sample.covariates.assign(noise=…)`."""
        return replace(self, covariates=covariates)

    def plain(self) -> "Sample":
        """The same rows, asked about the plain average of their outcome."""
        return replace(self, question=self.question.plain(), parts=pd.DataFrame(), spells=None)

    def for_population(self, population: Population) -> "Sample":
        return replace(self, question=self.question.changed(population=population))

    def complete(self) -> "Sample":
        """The rows with every covariate, as the textbook methods use them. This very sample if there are no gaps."""
        gaps = self.covariates.isna()
        lacking = gaps.any(axis=1).to_numpy()
        if not lacking.any():
            return self
        names = listed(gaps.columns[gaps.any()], last="or")
        count = int(lacking.sum())
        remedy = (
            "The automatic method keeps them."
            if self.estimand.strategy == "backdoor"
            else "Fill those gaps if you can."
        )
        text = (
            f"This method leaves out {counted(count, 'row')} with no {names}, so the answer speaks only for rows like "
            f"the rest. {remedy}"
        )
        kept = replace(
            self.take(~lacking),
            response_weights=None,
            left_out={**self.left_out, f"no {names}": count},
            notices=(*self.notices, Notice("missing", text)),
        )
        return kept.checked(f" among the rows that have {names}")

    def checked(self, among: str = "") -> "Sample":
        """This sample, or a refusal if it has too little to compare."""
        treatment, unit = self.question.treatment, "row" if self.clusters is None else "cluster"
        remedy = "Add rows, or leave out columns with many gaps." if among else "Add rows, or ask another question."
        # The people behind a row can show chance by themselves.
        by_people = self.sizes is not None and self.clusters is None and not self.is_dose
        needed = 3 if self.is_dose else 1 if by_people else 2
        for label, count in zip(self.arms or [""], self.units, strict=True):
            if count < needed:
                where = f"“{treatment}” is “{label}” in" if self.arms else f"“{treatment}” is known in"
                cause = f"{where} {counted(count, unit)}{among}, and at least {needed} are needed to judge chance."
                raise Refusal(cause, remedy)
        for name, values in ((treatment, self.treatment), (self.question.outcome, self.outcome)):
            if values.min() == values.max() and not by_people:
                raise Refusal(f"“{name}” has only one value{among}, so there is nothing to compare.", remedy)
        return self


def kind_of_outcome(values: Floats) -> OutcomeKind:
    if values.min(initial=0) < 0 or (values != np.round(values)).any():
        return "number"
    return "binary" if values.max(initial=0) <= 1 else "count"
