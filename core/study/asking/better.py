"""Which way is good? It is said once for each thing that is measured, under [better]."""

from dataclasses import dataclass

from core.base.unsettled import Reply, Unsettled
from core.question.hints import says
from core.question.measures.measure import Measure
from core.scorecard.options import Better, Metric
from core.study.study import Study

# A name only orders the replies, raises the question, or fills in a choice that is in view.
_SOUNDS: dict[Better, str] = {
    "lower": r"\b(latenc|load|error|crash|churn|bounce|refund|return|ticket|complain|cancel|unsubscr|attrit|default"
    r"|readmi|relaps|recur|died|death|dead|mortal|fraud|fail|defect|delay|late\b|cost|loss|lost|sick|absen|abandon"
    r"|drop|left\b|skip|wait|pain|accident|injur)",
    "higher": r"\b(spend|revenue|profit|sales|sold|earning|income|wage|order|purchas|bought|conver|click|sign ?up"
    r"|renew|retain|retention|surviv|cure|recover|active)",
}


@dataclass(frozen=True)
class Aim:
    # What is measured, with the level that is counted: “status = Churned”.
    name: str
    said: Better | None
    # What a study file means by saying nothing.
    default: Better = "higher"
    is_worded: bool = False

    @property
    def likely(self) -> Better | None:
        return next((way for way, pattern in _SOUNDS.items() if says(self.name.rpartition(" = ")[2], pattern)), None)

    @property
    def taken(self) -> Better:
        """For wherever the direction is stated as a premise."""
        return self.said or self.default

    @property
    def is_doubted(self) -> bool:
        """Whether there is cause to think that the default would turn a decision round."""
        return self.said is None and (self.is_worded if self.likely is None else self.likely != self.default)

    @property
    def is_plain(self) -> bool:
        """Whether a choice that is in view may be filled in without asking."""
        return self.said is not None or self.likely == self.default

    def question(self, seen: str) -> Unsettled:
        ways: list[Better] = sorted(_SOUNDS, key=lambda way: way != (self.likely or self.default))
        replies = [Reply(f"{way.capitalize()} is better", {"better": {self.name: way}}) for way in ways]
        return Unsettled(seen, f"Is it better for “{self.name}” to be higher or lower?", replies)


def aim_for(study: Study, column: str, in_section: Better | None = None) -> Aim:
    """`in_section` is what a section's own key says, which [better] overrules."""
    name = study.called(column)
    # Stored studies used to hold “higher” whether or not anybody had said so, and may have counted the other word.
    trusted = None if column in study.unconfirmed and (in_section == "higher" or name != column) else in_section
    return Aim(name, study.better.get(name, trusted), is_worded=name != column)


def aim_of_metric(study: Study, metric: Metric) -> Aim:
    return aim_for(study, metric.column, metric.better)


def aim_of_question(study: Study) -> Aim:
    asked, more = study.asked, study.segments and study.segments.more_is_better
    in_section = study.scorecard.better if study.scorecard else None
    if more is not None:
        in_section = "higher" if more else "lower"
    return aim_of_measure(study, asked.measure, in_section)


def aim_of_measure(study: Study, measure: Measure, in_section: Better | None = None) -> Aim:
    if measure.is_risk:
        return Aim(measure.name(), study.better.get(measure.name(), in_section), "lower")
    return aim_for(study, measure.outcome, in_section)


def with_aim(aim: Aim, study: Study, way: Better | None) -> Study:
    return study.replied(Reply("", {"better": {aim.name: way}}))
