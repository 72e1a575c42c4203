"""The Scorecard page's edits to a study."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from core.base.refusal import Refusal
from core.data.profile import Profile
from core.question.variant import Need
from core.scorecard.card import check_roles
from core.scorecard.options import Metric
from core.study.steps.data_edits import likely_contrast, without_section_aims
from core.study.steps.scorecard import metrics_of, options_of
from core.study.study import Study

_EARLIER = {"before", "pre", "prior", "previous", "prev", "baseline", "earlier", "preperiod", "pretest"}
_OF_ONE_DRAW: dict[str, Any] = {"split": {}, "split_unknown": False, "took": None, "lost_at_random": False}
# Choosing one of these ends the others that it cannot go with.
_ENDS = {
    "denominator": ("quantile",),
    "quantile": ("denominator", "cap", "cap_quantile"),
    "cap": ("quantile", "cap_quantile"),
    "cap_quantile": ("quantile", "cap"),
}


def with_experiment(study: Study, profile: Profile, arms: str, primary: str) -> Study:
    """Choosing the column that was assigned at random is the analyst's word that it was."""
    if arms == primary:
        raise Refusal(f"“{arms}” cannot hold both the arms and the metric.", "Choose two different columns.")
    old = metrics_of(study) if study.question else ()
    if study.question is None or study.question.treatment != arms:
        column = profile.columns[arms]
        # The form for the control is folded away, so a low level does not become it unseen.
        contrast = likely_contrast(replace(column, ordered=False))
        if column.kind == "number" and column.spread:
            study = study.changed(columns={**study.columns, arms: "category"})
        cluster = study.question.cluster if study.question and study.question.cluster != arms else None
        question = {"treatment": arms, "outcome": primary, "cluster": cluster, **contrast}
        study = randomised(study.changed(question=question)).changed_in("scorecard", **_OF_ONE_DRAW)
    first = next((metric for metric in old if metric.column == primary), None) or _guessed(primary, study, profile)
    # A primary metric that gives up its place stays on the card, so that nothing is lost by looking around.
    rest = [metric for metric in old if metric is not first and arms not in metric.parts]
    unit = study.outcome_unit if old and old[0].column == primary else ""
    return _with_all(study.changed(outcome_unit=unit), _sound([first, *rest], arms))


def randomised(study: Study) -> Study:
    return study.changed(graph=None, identify={}).changed_in("question", confounders=(), instruments=())


def with_columns(study: Study, profile: Profile, columns: Sequence[str]) -> Study:
    """Makes these the other metrics. One that was there keeps its settings."""
    primary, *old = metrics_of(study)
    kept = [[it for it in old if it.column == name] or [_guessed(name, study, profile)] for name in columns]
    return _with_all(study, _sound([primary, *(metric for same in kept for metric in same)], study.asked.treatment))


def with_metric(study: Study, position: int, **changes: Any) -> Study:
    """Position 0 is the primary metric."""
    metrics = list(metrics_of(study))
    cleared = {other: None for key, value in changes.items() if value is not None for other in _ENDS.get(key, ())}
    metrics[position] = metrics[position].changed(**cleared | changes)
    check_roles(study.asked, metrics, study.asked.later)
    return _with_all(study, metrics)


def with_share(study: Study, arms: Sequence[str], arm: str, share: float) -> Study:
    return study.changed_in("scorecard", split={**shares_of(study, arms), arm: share}, split_unknown=False)


def shares_of(study: Study, arms: Sequence[str]) -> dict[str, float]:
    split = options_of(study).split
    usual = sum(split.values()) / len(split) if split else round(100 / len(arms), 2)
    return {arm: split.get(arm, usual) for arm in arms}


def _with_all(study: Study, metrics: Sequence[Metric]) -> Study:
    primary, *others = metrics
    asked, before = {"outcome": primary.column, "baseline": primary.baseline}, metrics_of(study)[0]
    if (primary.parts, primary.quantile) != (before.parts, before.quantile):
        asked = study.asked.measure.own_keys() | primary.question_keys
    study = study if primary.column == study.asked.outcome else without_section_aims(study)
    later = [name for name in study.asked.later if name not in primary.baseline]
    return study.changed_in("question", **asked, later=later).changed_in(
        "scorecard", **primary.model_dump(include={"better", "cap", "cap_quantile"}), metrics=others
    )


def _sound(metrics: Sequence[Metric], arms: str) -> list[Metric]:
    """A column that has become a metric is no longer anyone's earlier value."""
    taken = {arms, *(name for metric in metrics for name in metric.parts)}
    return [it.changed(baseline=[name for name in it.baseline if name not in taken]) for it in metrics]


def _guessed(name: str, study: Study, profile: Profile) -> Metric:
    """“revenue before” and “pre_revenue” are earlier values of “revenue”. The page shows each guess."""
    own = set(_words(name))
    earlier = [
        other
        for other, column in profile.columns.items()
        if column.kind in ("number", "binary", "ordinal") and own < set(_words(other)) <= own | _EARLIER
    ]
    return Metric(column=name, baseline=() if study.lacks(Need.GRAPH) else tuple(earlier))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
