"""How well each fitted mechanism does."""

import math

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core.base.words import counted, quoted
from core.estimate.inference import Interval
from core.present import theme
from core.present.forest import Row, forest
from core.present.whatif import wording
from core.study.study import Study
from core.whatif.fitted import FittedModel
from core.whatif.fitting import Quality
from core.whatif.priors import Weighed
from core.whatif.variable import Variable

FORMS = {
    "auto": "Automatic",
    "number": "A number",
    "amount": "An amount, often zero",
    "count": "A count",
    "levels": "A chance for each value",
}


def fit_sentences(model: FittedModel) -> list[str]:
    opening = f"{counted(len(model.qualities), 'mechanism')}, fitted to {counted(len(model.rows.weights), 'row')}."
    scored = {name: quality.explained for name, quality in model.qualities.items() if not math.isnan(quality.explained)}
    meaning = "A mechanism says how a variable follows from its causes."
    if len(scored) < 2:
        return [opening, meaning]
    best, worst = max(scored, key=scored.__getitem__), min(scored, key=scored.__getitem__)
    return [
        opening,
        f"{meaning} On rows held out from the fit, the best explains {_share(scored[best])} of the variation in "
        f"{quoted(best)}, and the weakest {_share(scored[worst])} in {quoted(worst)}. A low share may just mean much "
        "luck. Variables without causes are taken from the rows as they are.",
    ]


def fit_table(model: FittedModel) -> pd.DataFrame:
    rows = [
        (name, _share(quality.explained), _described(quality), ", ".join(model.mechanisms[name].inputs))
        for name, quality in model.qualities.items()
    ]
    return pd.DataFrame(rows, columns=["Variable", "Explained", "Mechanism", "From"])


def fit_chart(model: FittedModel, name: str) -> go.Figure:
    """Held-out rows against what was expected of them. A sound mechanism keeps their averages on the diagonal."""
    quality, variable = model.qualities[name], model.variables[name]
    what = f"chance of {variable.text(variable.high)}" if quality.form == "levels" else name
    chart = theme.figure(x=f"Expected {what}", y="Seen", height=320, legend=True)
    if not len(quality.seen):
        return chart
    if quality.form != "levels":
        marker = {"color": theme.faded(theme.MUTED, 0.45), "size": 5}
        chart.add_scatter(x=quality.expected, y=quality.seen, mode="markers", marker=marker, name="Held-out rows")
    ends = [quality.expected.min(), quality.expected.max()]
    chart.add_scatter(x=ends, y=ends, mode="lines", line={"color": theme.MUTED, "dash": "dot"}, name="A perfect fit")
    groups = np.array_split(np.argsort(quality.expected), min(8, len(quality.seen)))
    x, y = ([side[group].mean() for group in groups] for side in (quality.expected, quality.seen))
    chart.add_scatter(x=x, y=y, mode="markers", marker={"color": theme.OUTCOME, "size": 11}, name="Their averages")
    return chart.update_traces(hoverinfo="skip")


def prior_question(variable: Variable, cause: Variable) -> str:
    step = f"One more unit of {quoted(cause.name)},"
    if cause.levels and cause.step == 1:
        step = f"{quoted(cause.name)} being {wording.value_text(cause, 1)}, not {wording.value_text(cause, 0)},"
    what = f"{quoted(variable.name)} by"
    if variable.levels:
        what = f"the chance that {quoted(variable.name)} is {wording.value_text(variable, 1)}, in percentage points, by"
    return f"{step} with the other causes held, changes {what}"


def prior_chart(study: Study, variable: Variable, weighed: Weighed) -> go.Figure:
    prior, data = weighed.prior, weighed.data
    rows = [Row("You expected", Interval(prior.mean, prior.sd, prior.low, prior.high), theme.MUTED, True)]
    # Data that say next to nothing would squeeze the other two into a point.
    rows += [Row("The data alone", data, theme.MUTED)] * (data.se < 50 * prior.sd)
    rows.append(Row("Together (posterior)", weighed.posterior))
    return forest(rows, wording.change_scale(study, variable), f"Effect of {quoted(weighed.cause)}")


def _described(quality: Quality) -> str:
    spread = ", changing shape" if quality.flow else ", changing spread" if quality.changing_spread else ""
    spread += ", with priors" * bool(quality.weighed)
    return f"{FORMS[quality.form]}, {'flexible' if quality.flexible else 'linear'}{spread}"


def _share(explained: float) -> str:
    return "–" if math.isnan(explained) else f"{max(explained, 0):.0%}"
