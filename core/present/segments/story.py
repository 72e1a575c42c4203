"""Whether the effect varies, and how, in the analyst's own words."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from core.base.numbers import exact, p_value, percent
from core.base.words import capitalised, counted, listed, quoted
from core.data.labels import answer_of
from core.estimate.inference import Interval
from core.estimate.scales import in_percent
from core.present.units import PERCENT, Scale, difference_scale
from core.question.variant import Need
from core.segments.blend import CONSTANT
from core.segments.effects import Segments
from core.segments.learners.table import LEARNERS
from core.segments.portrait import Portrait, Segment
from core.segments.slices import Along, Subgroups
from core.segments.tree import Path
from core.segments.variation import SIGNIFICANCE
from core.study.steps.segments import more_is_better
from core.study.study import Study


@dataclass(frozen=True)
class Story:
    study: Study
    found: Segments
    # The analyst's own subgroups. Naming them beforehand is a sharper test than the search among all columns.
    named: Subgroups | None = None

    @property
    def differing(self) -> list[str]:
        """The columns whose named subgroups differ."""
        return self.named.differing if self.named else []

    @property
    def scale(self) -> Scale:
        return difference_scale(self.study, self.found.outcome_kind == "binary")

    @property
    def measured(self) -> str:
        return self.study.asked.measure.name(self.found.outcome_level)

    @property
    def axis(self) -> str:
        return f"Effect on {quoted(self.measured)}"

    def levels(self, column: str, levels: Iterable[object]) -> list[str]:
        return [self.study.wording.levels.get(column, {}).get(str(it), str(it)) for it in levels]

    @property
    def can_harm(self) -> bool:
        """Whether an effect's sign says that a row was helped or harmed. That of a price does not."""
        return self.study.asked.has(Need.DIFFERENCE)

    @property
    def effect(self) -> str:
        """Such as: the effect of “coupon” on “spend”."""
        asked, arms, doses = self.study.asked, self.found.arms, self.found.doses
        cause = quoted(asked.treatment)
        if len(arms) > 2 or (arms and not answer_of(arms[1])):
            cause = f"{cause} ({arms[1]} against {arms[0]})"
        elif not arms:
            step = f"{self.found.measure.step} {cause}"
            cause = f"moving {cause} from {exact(doses[0])} to {exact(doses[1])}" if doses else step
        outcome = self.found.measure.phrase(self.study.outcome_unit) or quoted(self.measured)
        return f"the effect of {cause} on {outcome}"

    @property
    def is_constant(self) -> bool:
        return bool(np.ptp(self.found.effects.values, axis=0).max() == 0)

    @property
    def verdict(self) -> str:
        if self.differing:
            return "It varies"
        if math.isnan(self.found.p_value):
            return "Not tested"
        return "It varies" if self.found.varies else "No variation found"

    def headline(self, portrait: Portrait) -> str:
        if self.differing and not self.found.varies:
            return (
                f"{capitalised(self.effect)} differs by {listed(self.differing)}, among the subgroups that you named."
            )
        if not self.found.by:
            return f"No columns have been chosen for {self.effect} to vary with."
        if math.isnan(self.found.p_value):
            return f"There are too few rows to tell whether {self.effect} varies."
        if not self.found.varies:
            return f"There is no clear sign that {self.effect} varies."
        differing = [name for name, it in self.found.columns.items() if it.p_values[name] < SIGNIFICANCE]
        clear = (differing or portrait.drivers.loc[portrait.drivers["low"] > 0, "column"].tolist())[:3]
        how = f"most with {listed(clear)}" if len(clear) else "but it is not certain which column matters most"
        return f"{capitalised(self.effect)} varies, {how}."

    def extremes(self, portrait: Portrait) -> str:
        found, ends = self.found, [(one.effect, where(one.conditions)) for one in portrait.named]
        if found.varies and found.columns:
            groups = next(iter(found.columns.values())).groups.dropna().sort_values("value", ascending=False)
            ends = [
                (
                    Interval(row["value"], math.nan, row["low"], row["high"]),
                    f"{quoted(row['column'])} is {row['group']}",
                )
                for row in groups.to_dict("records")
            ]
        whom = " Each figure is for the rows that the instrument moves." * found.instrumented
        if not ends and self.named and self.differing:
            return f"{self.widest_gap(self.named)}{whom}"
        if not ends:
            over = "On average over" if found.is_additive else "Over"
            return f"{over} all {found.measure.cases} it is {self._said(found.average)}.{whom}"
        first, last = (f"{self._said(effect, brief=True)} where {words}" for effect, words in (ends[0], ends[-1]))
        return f"It is {first}, and {last}.{whom}"

    @property
    def test(self) -> str:
        found = self.found
        if math.isnan(found.p_value):
            return ""
        if self.differing and not found.varies:
            return (
                f"A search among all columns, which needs far more rows, did not find it ({p_text(found.p_value)}). "
                "So trust it only if you chose those subgroups before you saw the results."
            )
        if found.no_rows:
            reading = "The groups differ by more" if found.varies else "No column’s groups differ by more"
            tried = counted(len(found.columns), "column")
            return f"{reading} than chance would give in the {tried} tried ({p_text(found.p_value)})."
        if found.varies:
            return f"The pattern holds on rows that the model had not seen ({p_text(found.p_value)})."
        columns = listed(found.by, last="or") if len(found.by) <= 3 else f"the {counted(len(found.by), 'column')} tried"
        return (
            f"No pattern in {columns} held on rows that the model had not seen ({p_text(found.p_value)}). "
            "Small differences could still be there: they take far more rows to show than an average does."
        )

    def segment(self, one: Segment) -> str:
        share = f"{percent(one.share)} of {self.found.measure.cases}"
        return f"Where {where(one.conditions)} ({share}): {self._said(one.effect)}."

    def _said(self, effect: Interval, *, brief: bool = False) -> str:
        factor = self.found.measure.to_natural_log
        scale, effect = (PERCENT, in_percent(effect, factor)) if factor else (self.scale, effect)
        return scale.value(effect, signed=True) if brief else scale.in_full(effect)

    def fits_chance(self, found: Along) -> bool:
        """Though the effect does vary with something."""
        return self.found.varies and found.p_value >= SIGNIFICANCE and found.column not in self.differing

    def along(self, found: Along) -> str:
        shape = "band" if found.is_curve else "intervals"
        holds = f"The 95% {shape} {'holds for the whole curve' if found.is_curve else 'hold for all groups'} at once."
        hidden = (
            f" Not shown: {percent(found.left_out)} of rows, blank or in tiny groups." if found.left_out > 1e-9 else ""
        )
        if found.column in self.differing:
            reading = f"The subgroups of {quoted(found.column)} differ."
        elif not self.found.varies and not math.isnan(self.found.p_value):
            reading = f"{self._unfound}, so read any slope or gap here as a lead to test, not a finding."
        elif math.isnan(found.p_value):
            reading = "There are too few rows to compare groups."
        elif found.p_value < SIGNIFICANCE:
            reading = f"The effect differs with {quoted(found.column)} ({p_text(found.p_value)})."
        else:
            reading = f"Along {quoted(found.column)}, the differences fit chance ({p_text(found.p_value)})."
        return f"{reading} {holds}{hidden}"

    @property
    def _unfound(self) -> str:
        return "The search found no pattern" if self.differing else "No variation was found overall"

    @property
    def across(self) -> str:
        caution = "" if self.found.varies else f"{self._unfound}, so gaps here may be chance. "
        return f"{caution}{self.scale.axis(self.axis)} in each cell, with 95% intervals that hold for all at once."

    @property
    def download(self) -> str:
        return f"Download the list ({counted(len(self.found.rows), 'row')})"

    @property
    def needed_for_scoring(self) -> str:
        columns = f"with {listed(self.found.by)}" if self.found.by else "of any kind"
        return f"A file of new rows {columns}. They need no treatment or outcome."

    def harm(self, portrait: Portrait) -> str:
        if not self.can_harm:
            return "A row’s figure is an average over rows like it."
        harmed, better = portrait.harmed, "more" if more_is_better(self.study) else "less"
        return (
            f"If {better} {quoted(self.measured)} is better, the treatment is predicted to harm "
            f"{percent(harmed.share)} of rows; allowing for each row's interval, "
            f"from {percent(harmed.low)} to {percent(harmed.high)}. A row's effect is an average over rows like it."
        )

    def subgroups(self, found: Subgroups) -> str:
        differs = f"The effect differs by {listed(found.differing)}."
        reading = differs if found.differing else "These groups differ no more than chance allows."
        reading = f"{reading} {self.widest_gap(found)}".strip()
        count, small = found.groups["value"].count(), int(found.groups["value"].isna().sum())
        too_small = f" {counted(small, 'group is', 'groups are')} too small to estimate." if small else ""
        return f"{reading} The intervals are widened so that all {count} hold together 95% of the time.{too_small}"

    def widest_gap(self, found: Subgroups) -> str:
        if found.differences is None or found.differences.empty:
            return ""
        gap = found.differences.sort_values(["p_value", "value"], ascending=[True, False]).iloc[0]
        size = self.scale.in_full(Interval(gap["value"], math.nan, gap["low"], gap["high"]))
        return f"The gap between {gap['group']} and {gap['against']} in {quoted(gap['column'])} is {size}."

    def qini(self, area: Interval) -> str:
        return (
            f"The area between the curve and the random line is {self.scale.in_full(area)}. "
            f"{'The ranking beats chance.' if area.low > 0 else 'A random order would do about as well.'}"
        )

    def calibration(self, slope: Interval) -> str:
        figure = Scale().in_full(slope, signed=False)
        reading = "The predicted differences are about the right size."
        if slope.low <= 0:
            reading = "The predicted differences may be all noise."
        elif slope.high < 1 or slope.low > 1:
            reading = f"The real differences are {'smaller' if slope.high < 1 else 'larger'} than predicted."
        return f"{reading} The slope is {figure}, where 1 is perfect and 0 is noise."

    @property
    def method(self) -> str:
        found = self.found
        if found.no_rows:
            return f"The effect was estimated within each column’s groups, on {counted(len(found.rows), 'row')}."
        blend = ", ".join(f"{name} {percent(share)}" for name, share in found.shares.items() if share >= 0.01)
        detail = f"computed by {found.library}" if found.library else f"blending {blend}"
        if not found.library and list(found.shares) == [CONSTANT]:
            detail = "giving one effect to all"
        elif LEARNERS[found.learner].deep:
            detail = "stopped early by its error on rows kept back"
        return f"Learner: {LEARNERS[found.learner].title}, {detail}, on {counted(len(np.unique(found.rows)), 'row')}."


def where(conditions: Path) -> str:
    return " and ".join(map(str, conditions))


p_text = partial(p_value, stated=True)
