"""A second opinion: DoWhy identifies, estimates and refutes the same effect, on a private copy with plain names."""

import logging
import warnings
from typing import Any

import numpy as np
import pandas as pd

from core.base.work import Work
from core.checks.case import Case, needs_estimate
from core.checks.pictures import Intervals
from core.checks.result import Check, Evidence, graded
from core.estimate.effect import find
from core.estimate.sample import Sample
from core.learn.encoding import is_text, textbook_columns
from core.numerics.linear import fit_linear
from core.question.variant import Need

SIMULATIONS, MOST_ROWS, MOST_COLUMNS = 20, 200_000, 200
REFUTERS: dict[str, tuple[str, dict[str, Any]]] = {
    "Placebo": ("placebo_treatment_refuter", {"placebo_type": "permute"}),
    "Random common cause": ("random_common_cause", {}),
    "Subset": ("data_subset_refuter", {}),
}
_TARGETS = {"all": "ate", "treated": "att", "untreated": "atc"}


def run(case: Case, work: Work) -> Evidence:
    sample = case.sample.complete()
    twin = _twin(case)
    ours = find(sample, twin, case.seed).interval
    with warnings.catch_warnings(action="ignore"):
        effect, refuted = _by_dowhy(sample, twin, case.seed, work)
    differs = case.severity(effect - ours.value, 0, ours.se / 4) != "pass"
    targets = {title: 0 if title == "Placebo" else effect for title in refuted}
    objections = [title for title, value in refuted.items() if case.matters(value - targets[title], 2 * ours.se)]
    model = {"regression": "linear regression", "ipw": "weighting", "iv": "instrumental variables"}[twin]
    sentence = f"By {model}, DoWhy finds {case.shown(effect)} and Whyfore finds {case.shown(ours.value)}."
    advice = f"Its own {len(refuted)} checks (“refuters”), with {SIMULATIONS} refits each, raise no objection."
    if differs:
        advice = "The same model should give the same figure. Look for columns that nearly copy one another."
    elif objections:
        advice = f"Its refuters object: {', '.join(objections).lower()}."
    table = pd.DataFrame(
        {
            "DoWhy’s refuter": list(refuted),
            "Found": [case.shown(value) for value in refuted.values()],
            "Should be about": [case.shown(value) for value in targets.values()],
        }
    )
    intervals = {"Your answer": case.estimate.interval, f"Whyfore, by {model}": ours}
    picture = Intervals(intervals, mark=("DoWhy", effect))
    figures = {"effect": effect, "ours": ours.value, "refuters": refuted, "refits": SIMULATIONS * len(refuted)}
    status = graded(False, differs or bool(objections))
    return Evidence(status, sentence, advice, picture, table, figures=figures | {"library": "DoWhy"})


def _twin(case: Case) -> str:
    """The method of ours that DoWhy also has. Its regression ignores the population, so weighting stands in."""
    if case.estimate.instrumented:
        return "iv"
    by_weights = case.estimate.method == "ipw" or case.sample.population != "all"
    return "ipw" if by_weights and case.sample.covariates.shape[1] else "regression"


def _by_dowhy(sample: Sample, twin: str, seed: int, work: Work) -> tuple[float, dict[str, float]]:
    import networkx as nx
    from dowhy import CausalModel
    from sklearn.linear_model import LogisticRegression

    logging.getLogger("dowhy").setLevel(logging.ERROR)
    frame, arrows = _for_instruments(sample) if twin == "iv" else _for_adjusting(sample)
    options: dict[str, Any] = {
        "method_name": "iv.instrumental_variable" if twin == "iv" else "backdoor.linear_regression"
    }
    if twin == "ipw":
        # Its defaults penalise the propensity, clip it, and leave the weights unnormalised.
        weighting = {
            "propensity_score_model": LogisticRegression(C=np.inf, tol=1e-8, max_iter=1000),
            "min_ps_score": 1e-12,
            "max_ps_score": 1 - 1e-12,
            "weighting_scheme": "ips_normalized_weight",
        }
        options = {"method_name": "backdoor.propensity_score_weighting", "method_params": weighting}
        options["target_units"] = _TARGETS[sample.population]
    columns = list(frame)
    model = CausalModel(frame, "t", "y", graph=nx.DiGraph(arrows))
    estimand = model.identify_effect(proceed_when_unidentifiable=True)
    if twin == "iv":
        estimand.backdoor_variables = {}  # Its instrument estimator raises on the record of a search that found none.
    estimate = model.estimate_effect(estimand, effect_modifiers=[], **options)
    # It leaves its scores in the frame, and its refuters would use them again instead of refitting.
    frame.drop(columns=frame.columns.difference(columns), inplace=True)
    refuted = {}
    for position, (title, (name, settings)) in enumerate(REFUTERS.items()):
        work.report(position / len(REFUTERS))
        if twin == "iv" and name == "random_common_cause":
            continue  # Its instrument estimator adjusts for nothing, so there is nowhere to put the noise.
        random = np.random.RandomState(seed)
        found = model.refute_estimate(
            estimand, estimate, name, num_simulations=SIMULATIONS, random_state=random, **settings
        )
        refuted[title] = float(found.new_effect) * sample.contrast
    return float(estimate.value) * sample.contrast, refuted


def _for_adjusting(sample: Sample) -> tuple[pd.DataFrame, list[tuple[str, str]]]:
    frame = pd.DataFrame(sample.design()[:, 1:]).add_prefix("x")
    arrows = [("t", "y"), *((name, child) for name in frame for child in "ty")]
    return frame.assign(t=sample.treatment, y=sample.outcome), arrows


def _for_instruments(sample: Sample) -> tuple[pd.DataFrame, list[tuple[str, str]]]:
    """Its two stages have neither intercept nor covariates, so both are taken out of every column first."""
    design = sample.design()
    columns = {f"z{at}": column for at, column in enumerate(textbook_columns(sample.instruments).values.T)}
    arrows = [("t", "y"), ("hidden", "t"), ("hidden", "y"), *((name, "t") for name in columns)]
    columns |= {"t": sample.treatment, "y": sample.outcome}
    frame = pd.DataFrame({name: fit_linear(design, it, sample.weights).residuals for name, it in columns.items()})
    if len(columns) == 3 and frame["z0"].nunique() == 2:
        frame["z0"] = (frame["z0"] > 0).astype(int)  # It takes any two-valued instrument to be coded 0 and 1.
    return frame, arrows


def _obstacle(case: Case) -> str | None:
    sample = case.sample
    cannot = {
        "follow this route to the answer": case.estimate.method in ("frontdoor", "formula"),
        "use sampling weights": bool(np.ptp(sample.weights)),
        "single out the rows that could go either way": sample.population == "overlap",
        "compare several levels of a treatment here": len(sample.arms) > 2,
        "adjust for free text": any(is_text(column) for _, column in sample.covariates.items()),
        f"finish in good time on over {MOST_ROWS:,} rows or {MOST_COLUMNS} terms": len(sample) > MOST_ROWS
        or case.design.shape[1] > MOST_COLUMNS,
    }
    return needs_estimate(case) or next(
        (f"DoWhy cannot be relied on to {what}." for what, so in cannot.items() if so), None
    )


CHECK = Check(
    "dowhy",
    "Second opinion from DoWhy",
    "A mistake in the arithmetic: an independent library repeats the estimate and runs its own refuters.",
    run,
    _obstacle,
    needs=(Need.PLAIN_MEAN,),
    misses="A wrong graph or a hidden cause. It is given the same columns to adjust for.",
    scope="method",
)
