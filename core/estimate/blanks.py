"""Blanks in the adjusted columns. A mean and a flag would leave the confounding in those rows, so each column gets
the cheapest treatment that is safe.

| what its blanks hide | treatment |
| --- | --- |
| next to nothing | a flag |
| a little, through the column's own curve | imputation |
| much, or through interactions or levels | only rows that have it are compared, weighted to stand in for the rest |

The rule is ours; `benchmarks.awkward` holds it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.base.numbers import percent
from core.base.refusal import Refusal
from core.base.unsettled import Reply, Unsettled
from core.base.words import listed, quoted
from core.base.work import Work
from core.data.cells import value_text
from core.estimate.groupings import NEGLIGIBLE_BIAS, Grouping, confounding, groupings_of
from core.estimate.imputation import impute
from core.estimate.least_squares import least_squares
from core.estimate.missing import response_weights
from core.estimate.sample import TREATED, Sample
from core.learn.encoding import encode, is_text
from core.learn.pilot import MOST_ROWS, Pilot
from core.numerics.linear import standardised, with_intercept

REPLIES = {"unknown": "It was not recorded", "none": "It does not apply to them"}
# Of the bias that imputation removes, the share that it may get wrong even where its model looks right.
IMPUTATION_ERROR = 0.2
# The bias, in standard errors, that imputation may be left to risk.
TOLERATED_BIAS = 0.4
# Shares of the rows: what can be spared for any column, and what must remain. A large table can spare more.
FEW, LEAST_KEPT, PLENTY_OF_ROWS = 0.05, 0.3, 1500
FEWEST_IN_ARM, FEWEST_DONORS = 10, 2
GLANCE, STEPS = 3000, 200


@dataclass(frozen=True)
class Blanks:
    # With the imputed values.
    covariates: pd.DataFrame
    # What each row's weight is multiplied by; next to 0 for a row that cannot be compared.
    weights: Floats | float = 1.0
    # What standard errors are multiplied by.
    widening: float = 1.0
    notices: tuple[Notice, ...] = ()


@dataclass(frozen=True)
class _Hidden:
    """What one column's blanks hide."""

    name: str
    blank: Flags
    # In standard errors of the effect: the bias that a flag would leave, and that which imputation might.
    bias: float
    risk: float
    # The column's own part in the outcome; NaN where it is blank.
    part: Floats
    # What being blank adds to each row's outcome, if the effect in those rows is surely another.
    shift: Floats | None


def mend_blanks(sample: Sample, seed: int, work: Work) -> Blanks | None:
    """None where flags are enough."""
    covariates, meant = sample.covariates, sample.question.blanks
    names = [str(name) for name, column in covariates.items() if column.hasnans and not is_text(column)]
    names = [name for name in names if meant.get(name) != "none"]
    if sample.estimand.randomised or not names:
        return None
    _refuse_if_unknown_in_an_arm(sample, names)
    hidden = sorted(_Survey(sample, seed).hidden(names), key=lambda column: column.bias)
    harmless = np.cumsum([column.bias for column in hidden]) < NEGLIGIBLE_BIAS
    harmful = sorted(hidden[harmless.sum() :], key=lambda column: -column.risk)
    if unexplained := [column for column in harmful if column.name not in meant]:
        groupings = groupings_of(covariates, fewest_levels=2)
        for column in unexplained:
            _ask_if_by_design(sample, column, groupings)
    _ask_if_never_together(harmful)
    unlike = [column for column in harmful if column.shift is not None and column.name not in meant]
    harmful = [column for column in harmful if column.shift is None or column.name in meant]
    kept, required, imputed = np.ones(len(sample), bool), [], []
    for column in harmful:
        fewer = kept & ~column.blank
        is_wise = column.shift is None and (column.risk > TOLERATED_BIAS or fewer.mean() >= 1 - FEW)
        if is_wise and _are_enough(sample, fewer, harmful):
            kept = fewer
            required.append(column.name)
        else:
            imputed.append(column)
    if not required and not imputed and not unlike:
        return None
    mended = _comparing_only(sample, kept, required) if required else Blanks(covariates)
    mended = _with_imputed(sample, mended, kept, imputed, seed, work) if imputed else mended
    return _either_way(mended, unlike) if unlike else mended


class _Survey:
    """Quick fits of the treatment and the outcome, to see how much each column matters to both."""

    def __init__(self, sample: Sample, seed: int) -> None:
        self.sample, self.rng = sample, np.random.default_rng(seed)
        treatment = _given(sample)
        self.features, self.blanks_in_row = encode(sample.covariates), sample.covariates.isna().sum(axis=1).to_numpy()
        values = np.column_stack([self.features.values, treatment]).astype(np.float32)
        outcome = sample.outcome if sample.outcome_kind == "binary" else standardised(sample.outcome)
        self.of_treatment = Pilot.fit(self.features, treatment, seed)
        self.of_outcome = Pilot.fit(replace(self.features, values=values), outcome, seed)
        self.values, self.outcome_unit = values, float(sample.outcome.std() / outcome.std())
        self.left = treatment - self.of_treatment(self.features.values), outcome - self.of_outcome(values)
        self.confounding = confounding(groupings_of(sample.covariates), self.left[0], self.left[1])

    def hidden(self, names: Sequence[str]) -> Iterator[_Hidden]:
        for name in names:
            blank = self.sample.covariates[name].isna().to_numpy()
            rows = self.rng.permutation(np.flatnonzero(~blank))[:GLANCE]
            columns = np.flatnonzero(np.array(self.features.sources) == name)
            if len(rows) < 2:
                continue
            in_treatment = self.of_treatment.importance(self.features.values[rows], columns, self.rng)
            in_outcome = self.of_outcome.importance(self.values[rows], columns, self.rng)
            by_levels = self._by_levels(name)
            in_treatment, in_outcome = in_treatment + by_levels[0], in_outcome + by_levels[1]
            if self._hide_nothing(blank, in_outcome):
                continue
            noise = self.left[0].var() * self.left[1].var()
            bias = float(blank.mean() * np.sqrt(len(blank) * in_treatment * in_outcome / (noise or 1)))
            part = self._part(name, columns)
            beyond_part = 1 if by_levels.any() else 1 - np.nanvar(part) / (in_outcome or 1)
            in_effect = np.sqrt(in_treatment * in_outcome) / self.left[0].var() * self.outcome_unit
            shift = self._shift(blank, columns, in_effect) if bias > NEGLIGIBLE_BIAS / len(names) else None
            yield _Hidden(name, blank, bias, bias * max(float(beyond_part), IMPUTATION_ERROR), part, shift)

    def _shift(self, blank: Flags, columns: Ints, hidden_bias: float) -> Floats | None:
        """With the column left out of all rows, the blank ones may differ by more than anything it could hide."""
        rows, given = slice(None, None, len(blank) // MOST_ROWS + 1), self.values[:, -1]
        others = np.delete(self.values[rows], columns, axis=1).astype(float)
        design = with_intercept(blank[rows] * 1.0, (blank * given)[rows], others)
        fit = least_squares(design, self.sample.outcome[rows], self.sample.weights[rows])
        gap = fit.coefficient(2)
        if blank[rows].sum() < 30 or abs(gap.value) - 3 * gap.se <= hidden_bias:
            return None
        return blank * (fit.coefficients[1] + gap.value * given)

    def _by_levels(self, name: str) -> Floats:
        """The variance of the treatment and of the outcome that the column explains as a code, a date or a cell."""
        own = [grouping for grouping in self.confounding if name in grouping.columns]
        return np.array([left.var() * sum(max(1 - each.share_within(left), 0) for each in own) for left in self.left])

    def _hide_nothing(self, blank: Flags, explained: float) -> bool:
        """Rows where a blank means “none” are predicted as well as the rest; rows that hide a value are not."""
        # Only rows that have every other column, whose own blanks would blur the comparison.
        alike = self.blanks_in_row == blank
        of_blank, of_known = self.left[1][alike & blank] ** 2, self.left[1][alike & ~blank] ** 2
        if min(len(of_blank), len(of_known)) < 30:
            return False
        error = np.sqrt(of_blank.var() / len(of_blank) + of_known.var() / len(of_known))
        return bool(of_blank.mean() - of_known.mean() + 2 * error < 0.3 * explained)

    def _part(self, name: str, columns: Ints) -> Floats:
        """Worked out for a few of the column's values, each of which stands for its neighbours."""
        code = pd.factorize(self.sample.covariates[name], sort=True)[0]
        step = code * min(STEPS, code.max() + 1) // (code.max() + 1)
        _, first, place = np.unique(step, return_index=True, return_inverse=True)
        return np.where(code < 0, np.nan, self.of_outcome.alone(self.values[first], columns)[place])


def _refuse_if_unknown_in_an_arm(sample: Sample, names: Sequence[str]) -> None:
    for arm, own in zip(sample.arms[:2], sample.in_arm.T, strict=False):
        for name in names:
            blank = sample.covariates[name].isna().to_numpy()
            if blank[own].all() and blank[~own].mean() ** own.sum() < 0.001:
                raise Refusal(
                    f"{quoted(name)} is blank wherever {quoted(sample.question.treatment)} is {quoted(arm)}, so the "
                    "groups cannot be compared on it.",
                    "Fill it in for those rows. If it came after the treatment, do not adjust for it.",
                )


def _ask_if_by_design(sample: Sample, column: _Hidden, groupings: Sequence[Grouping]) -> None:
    """Where a whole group is blank, no similar row shows what its blanks stand for."""
    for grouping in (each for each in groupings if column.name not in each.columns):
        sizes, blanks = grouping.sizes, np.bincount(grouping.level, column.blank)
        whole = (blanks >= 0.98 * sizes) & (column.blank.mean() ** sizes < 1e-6)
        if blanks[whole].sum() > 0.5 * blanks.sum() and _takes_values(sample, grouping.columns, whole[grouping.level]):
            name = column.name
            raise Unsettled(
                f"{quoted(name)} is blank in {percent(column.blank.mean())} of the rows, and always "
                f"{_where(sample, grouping.columns, whole[grouping.level])}. Either those rows have no such value, "
                "like the partner’s age of a single person, or they have one that nobody recorded.",
                f"What does a blank in {quoted(name)} mean?",
                [Reply(label, {"question": {"blanks": {name: key}}}) for key, label in REPLIES.items()],
            )


def _where(sample: Sample, columns: frozenset[str], rows: Flags) -> str:
    first, *others = sorted(columns)
    values = sample.covariates.loc[rows, first].dropna()
    if others or pd.api.types.is_datetime64_any_dtype(values):
        return f"for some values of {listed([first, *others])}"
    return f"where {quoted(first)} is {listed(map(value_text, values.drop_duplicates().tolist()), 4, last='or')}"


def _ask_if_never_together(columns: Sequence[_Hidden]) -> None:
    """No row shows how two such columns go together, so neither can be imputed."""
    for one, other in combinations(columns, 2):
        if not (both := ~one.blank & ~other.blank).any():
            by_chance = len(both) * (1 - one.blank.mean()) * (1 - other.blank.mean())
            if by_chance >= FEWEST_IN_ARM:
                names = sorted([one.name, other.name])
                raise Unsettled(
                    f"No row has both {listed(names)}. If they are one measure, combine them under Prepare. If both "
                    "had values that were not recorded, these rows cannot be compared like with like.",
                    "Does a blank mean that the column does not apply?",
                    [Reply("Yes, it does not apply", {"question": {"blanks": dict.fromkeys(names, "none")}})],
                )


def _takes_values(sample: Sample, columns: frozenset[str], rows: Flags) -> bool:
    """Columns that are merely blank together explain nothing of each other."""
    return bool(sample.covariates.loc[rows, list(columns)].notna().all(axis=1).mean() > 0.5)


def _are_enough(sample: Sample, kept: Flags, columns: Sequence[_Hidden]) -> bool:
    """To compare the arms, and to impute the other columns from."""
    if any((kept & ~column.blank).sum() < FEWEST_DONORS for column in columns):
        return False
    in_arms = kept.sum() if sample.is_dose else sample.in_arm[kept].sum(axis=0).min()
    return bool(in_arms >= FEWEST_IN_ARM and kept.sum() >= min(LEAST_KEPT * len(kept), PLENTY_OF_ROWS))


def _comparing_only(sample: Sample, kept: Flags, names: list[str]) -> Blanks:
    """The chance of a blank may depend on the outcome too, so that is among its predictors."""
    others = sample.covariates.drop(columns=names).assign(**{sample.question.outcome: sample.outcome})
    stand_in = response_weights(replace(sample, covariates=others, outcome=np.where(kept, 0.0, np.nan)))
    weights = np.full(len(sample), 1e-6)
    weights[kept] = 1 if stand_in is None else stand_in
    text = (
        f"{percent(1 - kept.mean())} of the rows have no {listed(names, last='or')}, so they cannot be compared like "
        "with like. The other rows are weighted to stand in for them. Filling those blanks would narrow the interval."
    )
    return Blanks(sample.covariates, weights, notices=(Notice("blanks", text, bool(kept.mean() < 0.5)),))


def _either_way(mended: Blanks, columns: Sequence[_Hidden]) -> Blanks:
    """Rows that respond differently may have been chosen differently too, so no other row shows what they hide."""
    widening = mended.widening + sum(column.bias for column in columns) / 2
    text = (
        f"Rows with no {listed((column.name for column in columns), last='or')} have an effect of their own, and the "
        "data cannot show whether the unknown values decided their treatment. The answer takes it that they did not, "
        f"and its interval is {widening / mended.widening:.1f} times as wide, to hold either way. Fill in those blanks "
        "to narrow it."
    )
    return replace(mended, widening=widening, notices=(*mended.notices, Notice("blanks", text)))


def _with_imputed(
    sample: Sample, mended: Blanks, kept: Flags, columns: Sequence[_Hidden], seed: int, work: Work
) -> Blanks:
    names = [column.name for column in columns]
    parts = np.column_stack([column.part for column in columns])
    others = encode(sample.covariates.drop(columns=names)).values
    weights = sample.weights * mended.weights * kept
    differing = [column for column in columns if column.shift is not None]
    outcome = sample.outcome - sum(column.shift for column in columns if column.shift is not None)
    found = impute(parts, others, _given(sample), outcome, weights, seed, work)
    filled = {name: sample.covariates[name].array[donors] for name, donors in zip(names, found.donors, strict=True)}
    filled |= {f"{column.name} (missing)": 1.0 * column.blank for column in differing}
    text = (
        f"Blanks in {listed(names)} are filled in from similar rows, by multiple imputation. That makes the interval "
        f"{percent(found.widening - 1)} wider."
    )
    notices = (*mended.notices, Notice("blanks", text, False))
    return Blanks(sample.covariates.assign(**filled), mended.weights, found.widening, notices)


def _given(sample: Sample) -> Floats:
    return standardised(sample.treatment) if sample.is_dose else 1.0 * (sample.treatment == TREATED)
