"""The answer about a risk by a horizon."""

import math
from collections.abc import Iterator

from core.base.numbers import percent
from core.base.words import counted, listed
from core.estimate.inference import Interval
from core.present import theme
from core.present.estimate.answer import Answer
from core.present.estimate.pieces import Exhibit, Term
from core.present.units import Scale
from core.question.measures.duration import Duration


class DurationAnswer(Answer):
    of = Duration

    @property
    def measure(self) -> Duration:
        return Duration.read(self.study.asked).changed(horizon=self.estimate.figure("horizon"))

    @property
    def naive_label(self) -> str:
        return "Read as yes or no"

    @property
    def beside_naive(self) -> str:
        found, lost = self.estimate, self.estimate.figure("cut_short")
        if not lost or math.isclose(found.naive.value, found.effect, rel_tol=1e-6):
            return super().beside_naive
        verdict = "" if found.low <= found.naive.value <= found.high else ", which misleads"
        return (
            f"Follow-up stopped early for {percent(lost)} of the rows; read as a plain yes or no, the data give "
            f"{self.scale.value(found.naive, signed=True)}{verdict}."
        )

    @property
    def assumption(self) -> str:
        if not super().assumption or not self.estimate.figure("cut_short"):
            return super().assumption
        return f"{super().assumption[:-1]}, and that rows lost early were at the same risk as similar rows that stayed."

    @property
    def method(self) -> str:
        events = counted(int(self.estimate.figure("events")), "event")
        return (
            f"{super().method} The rows hold {events} by the horizon. Two models "
            "make up for follow-up that stopped early, of who is lost and of who has the event; one must be right."
        )

    def own_terms(self) -> Iterator[Term]:
        figures, measure, unit = self.estimate.figures, self.measure, self.study.outcome_unit
        if isinstance(time := figures.get("event_free_time"), Interval):
            events = listed([*filter(None, (measure.name(), measure.rival))], last="or")
            meaning = f"How much longer an average row goes without {events}, counting only up to the horizon."
            yield Term("Event-free time", time, Scale(1, measure.time_unit(unit)), meaning, signed=True)
        if isinstance(risk := figures.get("competing_risk"), Interval):
            meaning = (
                f"The change in {measure.phrase(unit, measure.rival)}. If it rises, fewer rows "
                "are left to have the event itself, which is no benefit."
            )
            yield Term("Competing risk", risk, self.scale, meaning, signed=True)

    def own_exhibits(self) -> list[Exhibit]:
        if (curves := self.estimate.survival) is None:
            return []
        asked, unit = self.measure, self.measure.time_unit(self.study.outcome_unit)
        # With a competing event, those without this one include those who can no longer have it, so the risk is drawn.
        axis = f"Have had “{asked.name()}”" if asked.competing else f"Still without “{asked.name()}”"
        along = asked.outcome if unit.casefold() in asked.outcome.casefold() else f"{asked.outcome} ({unit})"
        chart = theme.figure(x=along, y=axis, legend=True, height=300)
        arms = zip(curves.groupby("arm", sort=False), (theme.MUTED, theme.TREATMENT), ("none", "all"), strict=True)
        for (arm, rows), colour, who in arms:
            middle, low, high = (rows[key] if asked.competing else 1 - rows[key] for key in ("risk", "low", "high"))
            edge = {"x": rows["time"], "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip", "showlegend": False}
            chart.add_scatter(y=low, **edge)
            chart.add_scatter(y=high, fill="tonexty", fillcolor=theme.faded(colour), **edge)
            chart.add_scatter(
                x=rows["time"],
                y=middle,
                mode="lines",
                name=theme.label(f"If {who} had “{asked.treatment}”" if self.is_yes_or_no else f"If all had “{arm}”"),
                line={"color": colour, "width": 3, "dash": "dash" if who == "none" else "solid"},
                hovertemplate="%{x:,.3~r}: %{y:.1%}<extra></extra>",
            )
        caption = (
            "The same rows under each treatment, had all been followed. Each band holds at all times, 95 times in 100."
        )
        chart.update_yaxes(tickformat=".1~%").update_layout(legend={"traceorder": "normal"})
        return [Exhibit("survival", "The two courses over time", caption, chart, curves)]
