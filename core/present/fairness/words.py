"""Is the decision fair? The answer in the analyst's own names."""

from dataclasses import dataclass

from core.base.numbers import exact, number, percent
from core.base.refusal import Refusal
from core.base.words import capitalised, joined, listed, quoted
from core.estimate.inference import Interval
from core.fairness.flips import Flips, Trait
from core.fairness.gap import Gap, Part, Path
from core.present.units import PERCENT, Scale
from core.question.variant import level_name
from core.study.analysis import Analysis
from core.study.steps.fairness import flips, gap
from core.study.study import Study

METHOD = (
    "Each path counts towards its first step, and the parts add up to the whole gap. They are doubly robust, and the "
    "95% intervals of the unfair ones hold together."
)
FLIPS_REST_ON = (
    "No data settle one person’s case. This takes each to keep their luck and their rank among people like them, so "
    "use the list to choose cases for review, and not to overturn them."
)


@dataclass(frozen=True)
class Judgement:
    study: Study
    found: Gap

    @property
    def scale(self) -> Scale:
        return self._level_scale.of_differences

    @property
    def _level_scale(self) -> Scale:
        asked = self.study.question
        # The study's unit belongs to its question, if that has another outcome.
        is_own = asked is None or asked.outcome == self.found.roles.decision
        return PERCENT if self.found.is_binary else Scale(1, self.study.outcome_unit * is_own)

    @property
    def measured(self) -> str:
        roles = self.found.roles
        if roles.threshold is not None:
            return f"{roles.decision} ≥ {exact(roles.threshold)}"
        return level_name(roles.ends[1], self.found.counted)

    @property
    def question(self) -> str:
        return f"Is {quoted(self.found.roles.decision)} fair to {self._group}?"

    @property
    def verdict(self) -> str:
        if self.found.is_raw:
            return "A raw gap, not yet a verdict"
        return "Not fair, by your marks" if self.found.is_unfair else "No unfair gap shows"

    @property
    def headline(self) -> str:
        found, unfair = self.found, self.found.unfair
        if found.is_clear(unfair):
            size = self.scale.in_full(unfair.times(1 if unfair.value > 0 else -1), signed=False)
            opening = "With no grounds listed" if found.is_raw else "Along paths that you do not accept"
            return (
                f"{opening}, {self._what} is {size} "
                f"{'higher' if unfair.value > 0 else 'lower'} for {self._group} than for {self._reference}."
            )
        if found.clear_parts:
            top = found.clear_parts[0]
            return (
                f"The paths that you do not accept partly cancel for {self._group}, but {self._what} differs by "
                f"{self.scale.in_full(top.gap)} {way_of(top)}."
            )
        if found.is_unfair and found.halves:
            low, high = map(self.scale.in_full, found.halves)
            return (
                f"The direct gap in {self._what} cancels on average, but it is {low} for one half of {self._group} "
                f"and {high} for the other."
            )
        return (
            f"Along paths that you do not accept, no gap in {self._what} shows between {self._group} and "
            f"{self._reference}: on average it lies from {self.scale.span(unfair.low, unfair.high)}."
        )

    @property
    def detail(self) -> str:
        found, level = self.found, self._level_scale
        reference, group = (level.amount(mean, found.whole.high - found.whole.low) for mean in found.means)
        among = "Among those who can be compared" if found.left_out else "In all"
        said = [f"{among}, it is {group} for {self._group} and {reference} for {self._reference}."]
        if found.is_clear(found.unfair) and found.clear_parts and sum(it.is_unfair for it in found.parts) > 1:
            said.append(f"The largest unfair part comes {way_of(found.clear_parts[0])}.")
        if found.is_raw:
            said.append("That is unfair only if the groups are alike in every fair ground, so list those grounds.")
        elif found.is_unfair and found.parts[0] in found.clear_parts:
            said.append("Any fair ground that you have not listed would count as direct.")
        if merged := [way_of(part) for part in found.parts if len(part.paths) > 1]:
            said.append(f"The groups are too unlike to split what comes {joined(merged)}.")
        return " ".join(said)

    @property
    def net_flips(self) -> str:
        """By the gap alone, which rests on no mechanism."""
        found = self.found
        if not found.is_binary or not found.is_clear(found.unfair) or found.is_raw:
            return ""
        count = found.unfair.times(found.cases if found.unfair.value > 0 else -found.cases)
        way = "fewer" if found.unfair.value > 0 else "more"
        return (
            f"Without the unfair paths, {self._group} would get a net {_count(count)} {way} decisions for "
            f"{quoted(self.measured)}, of {found.cases:,.0f} in all."
        )

    def flips(self, found: Flips) -> str:
        said = (
            f"By the fitted mechanisms, about {found.to_yes:,.0f} decisions would flip to {quoted(self.measured)}, "
            f"and {found.to_no:,.0f} away from it."
        )
        return said + (f" Among those, {joined([_trait(it) for it in found.traits[:2]])}." if found.traits else "")

    @property
    def assumptions(self) -> list[str]:
        roles, protected = self.found.roles, quoted(self.found.roles.protected)
        said = [
            f"Every fair ground for {quoted(roles.decision)} that differs between the groups is listed. One that is "
            "not would count as direct.",
            f"Only what passes first through {listed(roles.acceptable, 20, 'or')} is acceptable. That is a judgement, "
            "which no data can make; bias in how those were measured would pass for fair."
            if roles.acceptable
            else f"No path from {protected} is acceptable. That is a judgement, which no data can make.",
        ]
        if roles.mediators:
            order = f" They came in the order {', '.join(map(quoted, roles.mediators))}." * (len(roles.mediators) > 1)
            said.append(f"Nothing unrecorded moved both the decision and a step on the way to it.{order}")
        if roles.background:
            said.append(
                f"{protected} does not affect {listed(roles.background, 20, 'or')}. What comes from there is counted "
                "apart, and not as unfair."
            )
        return [*said, "The rows were not chosen on something that both the group and the decision affect."]

    @property
    def action(self) -> str:
        if not self.found.is_unfair:
            return "Do not conclude that it is fair: a gap within that range, or for a few, would go unseen."
        if self.found.is_raw:
            return "List the grounds on which the decision may have rested, and say which of them are acceptable."
        ways = joined([way_of(part) for part in self.found.clear_parts[:2]]) or "directly"
        return f"Find out why the gap arises {ways}, and review the decisions that are likeliest to flip."

    @property
    def _what(self) -> str:
        return f"the chance of {quoted(self.measured)}" if self.found.is_binary else quoted(self.measured)

    @property
    def _group(self) -> str:
        return self._named(self.found.group)

    @property
    def _reference(self) -> str:
        return self._named(self.found.reference)

    @property
    def contrast(self) -> str:
        return f"{self._group} less {self._reference}"

    def _named(self, level: str) -> str:
        """A code or a yes means nothing without its column."""
        is_word = len(level) > 3 and level[0].isalpha() and level.casefold() not in ("true", "false")
        has_label = level in self.study.wording.levels.get(str(self.found.roles.protected), {})
        return quoted(level if is_word and not has_label else f"{self.found.roles.protected} = {level}")


def way_of(part: Part) -> str:
    def way(path: Path) -> str:
        if path.kind == "direct":
            return "directly"
        return "from common causes" if path.kind == "background" else f"through {quoted(path.columns[0])}"

    return joined([way(path) for path in part.paths], "or")


def _count(count: Interval) -> str:
    return f"{count.value:,.0f} ({count.low:,.0f} to {count.high:,.0f})"


def _trait(trait: Trait) -> str:
    if trait.level is None:
        flipped, everyone = (number(it, abs(trait.flipped - trait.everyone)) for it in (trait.flipped, trait.everyone))
        return f"{quoted(trait.column)} averages {flipped} ({everyone} in the whole group)"
    name = quoted(f"{trait.column} = {trait.level}")
    return f"{percent(trait.flipped)} have {name} ({percent(trait.everyone)} in the whole group)"


def summary(analysis: Analysis) -> list[str]:
    it, flipped = Judgement(analysis.study, analysis.get(gap)), analysis.get(flips)
    parts = [f"{capitalised(way_of(part))}: {it.scale.in_full(part.gap)}." for part in it.found.parts]
    whom = "" if isinstance(flipped, Refusal) else it.flips(flipped)
    said = [f"{it.verdict}. {it.headline}", it.detail, *parts, it.net_flips, whom]
    return [*filter(None, said), f"It assumes: {' '.join(it.assumptions)}"]
