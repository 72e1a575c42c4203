"""From the table to the rows on each side of a cutoff."""

from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.numbers import exact
from core.base.refusal import Refusal
from core.data.kinds import as_numbers, values_of
from core.data.table import Table
from core.designs.arranging.rows import about_rows, codes_of, on_or_off
from core.designs.discontinuity import harmless_gaps
from core.designs.layout import Cutoff
from core.designs.take_up import ask_about_cutoff
from core.estimate.kinds.table import kind_of
from core.estimate.sample import Sample
from core.identify.estimand import Estimand
from core.question.assignments.designs import AtCutoff, at_or_above
from core.question.question import Question
from core.question.variant import Need


def cutoff_of(table: Table, question: Question, seed: int) -> Cutoff:
    design = AtCutoff.read(question)
    name = str(design.running)
    if (running := as_numbers(values_of(table.use([name])[name]))) is None:
        raise Refusal(f"“{name}” is not a number, so it has no cutoff.", "Choose the score that decided the treatment.")
    distance = running - design.at
    arms: tuple[str, ...]
    if question.treatment == at_or_above(name) and question.treatment not in table.kinds:
        treatment, arms = 1.0 * (distance >= 0), ("no", "yes")
    else:
        treatment, arms = on_or_off(table, question)
    clusters = codes_of(table, question.cluster)[0]
    needed = {name: np.isnan(distance), question.treatment: np.isnan(treatment)}
    needed |= {question.cluster: clusters < 0} if question.cluster else {}
    needed |= harmless_gaps(table.use(question.assignment.covariates), distance)
    about, kept, outcome, weights = about_rows(table, question, needed, arms)
    distance, treatment = distance[kept], treatment[kept]
    # A rule of "more than" puts the rows at the cutoff itself on the lower side.
    above = distance > 0 if len(np.unique(treatment == (distance > 0))) == 1 else distance >= 0
    if design.cutoff is None or design.cutoff != design.confirmed_cutoff:
        ask_about_cutoff(running[kept], treatment, design.cutoff, above, (name, question.treatment))
    if design.cutoff is None:
        raise Refusal(f"“{question.treatment}” does not clearly jump along “{name}”.", "Give the value (“cutoff”).")
    if min(len(np.unique(distance[side])) for side in (above, ~above)) < 5:
        cause = f"“{name}” needs at least five different values on each side of {exact(design.at)}."
        low, high = float(np.nanmin(running)), float(np.nanmax(running))
        raise Refusal(cause, f"Check the cutoff: the column runs from {exact(low)} to {exact(high)}.")
    if not weights[kept][above].any() or not weights[kept][~above].any():
        cause = f"“{question.measure.per}” is 0 in every row on one side of the cutoff, so there is no ratio there."
        raise Refusal(cause, "Choose another denominator, or none.")
    size, covariates = weights[kept].mean(), table.use(question.assignment.covariates)[kept]
    within = pd.factorize(clusters[kept])[0] if question.cluster else None
    measured = outcome[kept] / size, weights[kept] / size
    cutoff = Cutoff(about, design.at, distance, above, treatment, *measured, covariates, within)
    return cutoff if question.has(Need.FULL_OUTCOME) else _followed_up(cutoff, table, seed)


def _followed_up(cutoff: Cutoff, table: Table, seed: int) -> Cutoff:
    """Each row's risk had it been followed to the horizon, by hazards that may vary with the score on each side."""
    about, nothing = cutoff.about, cutoff.covariates[[]]
    remedy = "Keep the rows that were followed from the start, and ask about being offered the treatment."
    about.question.require(Need.FROM_THE_START, who="A cutoff", remedy=remedy)
    sides = {"below": cutoff.distance.clip(max=0), "above": cutoff.distance.clip(min=0), "side": 1.0 * cutoff.above}
    rows = about.question, Estimand("design"), about.rows, cutoff.treatment, about.arms, None, cutoff.outcome
    sample = Sample(*rows, "number", None, nothing.assign(**sides), nothing, nothing, cutoff.weights)
    sample = kind_of(about.question).restate(replace(sample, clusters=cutoff.clusters, seed=seed), table)
    about = replace(about, outcome_level=None, notices=(*about.notices, *sample.notices))
    return replace(cutoff, about=about, outcome=sample.outcome, restated=sample)
