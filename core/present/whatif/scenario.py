"""One what-if answer, in sentences, a table and a chart."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core.base.refusal import Refusal
from core.base.words import listed, quoted
from core.data.labels import answer_of
from core.estimate.inference import Interval
from core.estimate.result import Estimate
from core.present import theme
from core.present.forest import Row, forest
from core.present.units import difference_scale
from core.present.whatif import footing, wording
from core.study.study import Study
from core.whatif.answer import QueryResult, Shift
from core.whatif.priors import as_typed
from core.whatif.variable import Evidence, Variable
from core.whatif.world import CausalModel


@dataclass(frozen=True)
class Scenario:
    study: Study
    answer: QueryResult

    @property
    def title(self) -> str:
        return self.answer.query.name or self._opening

    @property
    def whom(self) -> str:
        query = self.answer.query
        if query.row is not None:
            return "single rows"
        return f"cases where {wording.given_text(query, self.answer.variables)}" if query.given else "everyone"

    @property
    def _opening(self) -> str:
        return wording.read_back(self.answer.query, self.answer.variables, self.study)

    @property
    def headline(self) -> str:
        query, shift = self.answer.query, self.answer.target
        name, opening = quoted(query.target), self._opening
        before, after = (self.figure(shift, value) for value in (shift.before, shift.after))
        one, done = query.row is not None or self.answer.is_certain, query.kind == "imagining"
        if wording.is_share(shift.variable):
            level = wording.value_text(shift.variable, 1 if shift.level is None else shift.level)
            subject = f"the chance that {name} is {level}"
            if query.target in self.study.wording.labels and answer_of(level.strip("“”")):
                subject = f"the chance of {name}"
        else:
            subject = name if one else f"the average of {name}"
        if not query.do:
            return f"{opening}, {subject} is {after}."
        would = "would have been" if done else "would be"
        if before == after:
            return f"{opening}, {subject} {'would still have been' if done else 'would still be'} {after}."
        if query.row is not None and shift.level is None and wording.is_one_level(shift.variable, shift.before):
            was = wording.value_text(shift.variable, round(shift.before))
            return f"{opening}, {subject} {would} {after}. In fact {name} was {was}."
        return f"{opening}, {subject} {would} {after} instead of {before}."

    @property
    def details(self) -> str:
        return " ".join(filter(None, [self.uncertainty, self.bounds, self.goal]))

    @property
    def bounds(self) -> str:
        if self.answer.bounds is None:
            return ""
        low, high = (self.figure(self.answer.target, end) for end in self.answer.bounds)
        whatever = "From data alone, whatever the mechanisms’ form,"
        return f"{whatever} it is about {low}." if low == high else f"{whatever} it could be from {low} to {high}."

    @property
    def goal(self) -> str:
        query = self.answer.query
        if query.goal is None:
            return ""
        goal, means = wording.goal_text(self.study, self.answer.target.variable, query.goal), listed(query.change)
        if not self.answer.reached:
            return f"No values of {means} within their usual range reach the goal of {goal}. This comes closest."
        if query.do.keys().isdisjoint(query.change):
            return f"The goal of {goal} is met already."
        if query.row is None and not any(self.answer.variables[name].kind == "number" for name in query.change):
            return f"That reaches the goal of {goal}. Changing {means} in only some of the cases may be enough."
        return f"This is the smallest change found in {means} that reaches the goal of {goal}."

    @property
    def uncertainty(self) -> str:
        answer, variable = self.answer, self.answer.target.variable
        if answer.query.do:
            found, scale = answer.target.change, wording.change_scale(self.study, variable)
            if found.low == found.high == 0:
                return ""
        else:
            found, scale = answer.mean, wording.level_scale(self.study, variable)
        width, digits = found.high - found.low, self._digits(found, variable)
        change = f"That is a change of {scale.amount(found.value, digits, signed=True)}"
        if answer.written or width < wording.resolution(variable) / 1000:
            return f"{change}." if answer.query.do else ""
        span = " to ".join(scale.amount(end, digits) for end in (found.low, found.high))
        span = span.replace(f" {scale.unit} to ", " to ") if scale.unit else span
        return f"{change} (95% interval {span})." if answer.query.do else f"The 95% interval runs from {span}."

    def _digits(self, found: Interval, variable: Variable) -> float:
        """The width that sets them."""
        width = 0 if self.answer.written else found.high - found.low
        return max(width, wording.resolution(variable) / 10) if width else wording.resolution(variable)

    @property
    def priors(self) -> str:
        chosen = {name: it for name, it in self.study.model.variables.items() if name in self.answer.shifts}
        priors = [
            f"of {quoted(cause)} on {quoted(name)}, {as_typed(prior, self.answer.variables[name])}"
            for name, options in chosen.items()
            for cause, prior in options.priors.items()
        ]
        return f"It also leans on what you expected of the effect {'; and '.join(priors)}." * bool(priors)

    @property
    def assumption(self) -> str:
        query = self.answer.query
        held = (
            f" It leaves out any effect by way of {listed(query.hold, 3, 'or')}. It also needs no hidden cause "
            f"of both what is changed and {quoted(query.target)}, which calling it a confounder does not ensure."
        ) * bool(query.hold)
        routed = (
            f" Telling paths apart also needs no hidden cause of both a step and {quoted(query.target)}, which even "
            "a randomised change does not ensure."
        ) * bool(query.through or query.avoiding or query.split)
        return footing.sentences(self.answer) + (
            "" if self.answer.written else f"{held}{routed} {self.priors}".rstrip()
        )

    def figure(self, shift: Shift, value: float) -> str:
        variable = shift.variable
        if variable.kind == "date":
            return variable.shown(value)
        return wording.level_scale(self.study, variable).amount(value, wording.resolution(variable))

    def changes(self) -> pd.DataFrame:
        """Before and after, for all that moves."""
        rows = []
        for name, shift in self.answer.shifts.items():
            variable, change = shift.variable, shift.change
            if shift.level is None and all(wording.is_one_level(variable, end) for end in (shift.before, shift.after)):
                rows.append((name, variable.text(round(shift.before)), variable.text(round(shift.after)), "", ""))
                continue
            level = (
                f" = {variable.text(1 if shift.level is None else shift.level)}" if wording.is_share(variable) else ""
            )
            digits = self._digits(change, variable)
            span = " to ".join(wording.signed(end, variable, digits) for end in (change.low, change.high))
            span = span.replace(" pts to", " to")
            figures = self.figure(shift, shift.before), self.figure(shift, shift.after)
            rows.append((f"{name}{level}", *figures, wording.signed(change.value, variable, digits), span))
        frame = pd.DataFrame(rows, columns=["Variable", "Before", "After", "Change", "95% interval"])
        return frame.iloc[:, :-1] if self.answer.written else frame

    def chart(self) -> go.Figure:
        """The target's distribution, before and after."""
        spread, shift = self.answer.spread, self.answer.target
        variable, sides = shift.variable, [("As it is", theme.MUTED, spread.before, shift.before)]
        if self.answer.query.do:
            sides.append(("With the change", theme.OUTCOME, spread.after, shift.after))
        axis = (
            variable.name
            if wording.is_share(variable)
            else wording.level_scale(self.study, variable).axis(variable.name)
        )
        if self.answer.is_certain and not wording.is_share(variable):
            chart = theme.figure(x=axis, height=170)
            names, colours, _, means = zip(*reversed(sides), strict=True)
            text = [theme.label(self.figure(shift, mean)) for mean in means]
            chart.add_bar(x=means, y=names, orientation="h", marker_color=colours, text=text, hoverinfo="skip")
            # Each figure stands beyond the end of its bar, on whichever side of zero that is.
            least, most = min(0, *means), max(0, *means)
            room = 0.18 * (most - least) or 1
            chart.update_xaxes(range=[least - room * (least < 0), most + room * (most > 0 or least == 0)])
            return chart.update_traces(textposition="outside", cliponaxis=False)
        chart = theme.figure(x=axis, y="Share of cases", height=280, legend=True)
        for name, colour, shares, mean in sides:
            if spread.discrete:
                labels = [theme.label(variable.shown(point)) for point in spread.points]
                chart.add_bar(x=labels, y=shares, name=name, marker_color=colour, hovertemplate="%{x}: %{y:.1%}")
                chart.update_xaxes(type="category")
                continue
            line = {"color": colour, "shape": "spline", "dash": "dot" if colour == theme.MUTED else "solid"}
            points = variable.column(spread.points) if variable.kind == "date" else spread.points
            look = {"line": line, "fill": "tozeroy", "fillcolor": theme.faded(colour), "hoverinfo": "skip"}
            smoothed = np.convolve(shares, np.array([1, 4, 6, 4, 1]) / 16, "same")
            chart.add_scatter(x=points, y=smoothed, name=name, mode="lines", **look)
            if variable.kind != "date":
                chart.add_scatter(
                    x=[mean],
                    y=[0],
                    mode="markers",
                    showlegend=False,
                    cliponaxis=False,
                    marker={"color": colour, "size": 14, "symbol": "triangle-up"},
                    name="average",
                )
        return chart.update_yaxes(tickformat=".0%", rangemode="tozero")

    def beside_seeing(self, seen: QueryResult) -> str:
        shift = self.answer.target
        if shift.level != seen.target.level:
            return ""
        observed, done = (self.figure(shift, value) for value in (seen.target.after, shift.after))
        where = wording.read_back(seen.query, seen.variables, self.study)
        reach = np.hypot(seen.mean.high - seen.mean.low, self.answer.mean.high - self.answer.mean.low) / 2
        if abs(seen.target.after - shift.after) <= reach or observed == done:
            return f"{where} already, with no change made, the figure is {observed}."
        return (
            f"Seeing is not doing. {where} already, the figure is {observed}, not {done}, because those cases "
            "differ in other ways too."
        )


def row_table(model: CausalModel, row: Evidence) -> pd.DataFrame:
    values = [(name, model.variables[name].shown(seen.low)) for name, seen in row.items()]
    return pd.DataFrame(values, columns=["Variable", "Value"])


def comparable(scenarios: Iterable[Scenario]) -> list[list[Scenario]]:
    """Those that change something, by target and by whom they are about: one row's change is no rival to an average."""
    groups: dict[tuple[object, ...], list[Scenario]] = {}
    for one in scenarios:
        if one.answer.query.do:
            groups.setdefault((one.answer.query.target, one.answer.target.level, one.whom), []).append(one)
    return list(groups.values())


def largest_move(scenarios: Sequence[Scenario]) -> str:
    """Of comparable scenarios."""
    most = max(scenarios, key=lambda scenario: abs(scenario.answer.target.change.value))
    if len(scenarios) == 1:
        return most.headline
    shift = most.answer.target
    size = wording.change_scale(most.study, shift.variable).amount(
        shift.change.value, wording.resolution(shift.variable), signed=True
    )
    name = quoted(shift.variable.name)
    return f"Of {len(scenarios)} scenarios for {most.whom}, this one moves {name} most, by {size}: {most.title}."


def side_by_side(scenarios: Sequence[Scenario]) -> go.Figure:
    """The changes that comparable scenarios make."""
    first = scenarios[0]
    rows = [Row(scenario.title, scenario.answer.target.change) for scenario in scenarios]
    shift = first.answer.target
    return forest(rows, wording.change_scale(first.study, shift.variable), wording.change_axis(shift))


def beside_effect(study: Study, effect: float | Refusal, estimate: Estimate) -> str:
    """Whether the mechanisms and the Effect page agree on the study's own question, or why not."""
    scale, found = difference_scale(study, estimate.outcome_kind == "binary"), estimate.interval
    theirs = f"{scale.value(found, signed=True)} ({scale.span(found.low, found.high)})"
    opening = f"For the effect of {quoted(study.asked.treatment)} on {quoted(study.asked.outcome)}"
    if isinstance(effect, Refusal):
        return f"{opening}, the main estimate is {theirs}, and the what-if model gives none. {effect.cause}"
    ours = scale.value(Interval(effect, 0, found.low, found.high), signed=True)
    if found.low <= effect <= found.high:
        return f"{opening}, the what-if model gives {ours}, which agrees with the main estimate of {theirs}."
    if study.mechanisms:
        why = (
            "That comes from the rows and the assumed graph, so it has sampling error, and bias if that graph is wrong."
        )
    elif not estimate.arms and estimate.doses is None:
        why = "That is one slope, which leans on the rows where the dose varies most. This averages each row’s own."
    else:
        why = (
            "A change is passed through every mechanism here, so each must have the right shape. The main estimate is "
            "made for this one question: for the average effect, quote that."
        )
    return f"{opening}, the what-if model gives {ours}, but the main estimate is {theirs}. {why}"
