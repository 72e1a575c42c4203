"""From a protected column and a decision to the gap's parts, and to the rows whose decision would flip."""

from typing import Any

import pandas as pd

from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.work import Work
from core.data.export import to_csv
from core.data.table import Table
from core.estimate.inference import Interval
from core.fairness.flips import Flips, find_flips
from core.fairness.gap import Gap, split_gap
from core.fairness.options import FairnessOptions
from core.fairness.roles import with_roles
from core.fairness.rows import two_groups
from core.segments.lists import identifier_of, named_rows
from core.study.analysis import Analysis
from core.study.asking.steps import DOING, Reads, ask_about_columns, column_reads
from core.study.assumed_graph import graph_of
from core.study.output import Output
from core.study.step import step
from core.study.steps.data import table
from core.study.study import Study


def options_of(study: Study) -> FairnessOptions:
    return study.fairness or FairnessOptions()


def roles_of(study: Study) -> FairnessOptions:
    return with_roles(options_of(study), graph_of(study))


def is_ready(study: Study) -> bool:
    return None not in (options_of(study).protected, options_of(study).decision)


def is_marked(study: Study) -> bool:
    """For the pages. With half of the columns listed the rest would pass for bias, so the first answer waits."""
    return is_ready(study) and not (study.app and study.app.marking)


def stands_alone(study: Study) -> bool:
    """Whether fairness is all that the study asks, and all that its What if page can answer."""
    others = study.question, study.graph, study.drivers, study.plan, study.scorecard
    return study.fairness is not None and not study.mechanisms and all(other is None for other in others)


def with_keys(study: Study, **keys: Any) -> Study:
    """A column that is given a role gives up any other, and what was said of a former column does not hold."""
    old = options_of(study)
    named = {name for key in ("protected", "decision") for name in [keys.get(key)] if name}
    named |= {*keys.get("mediators", ()), *keys.get("background", ())}
    kept: dict[str, Any] = {
        key: [it for it in getattr(old, key) if it not in named] for key in ("mediators", "background")
    }
    kept |= dict.fromkeys(["group", "reference"] * ("protected" in keys) + ["threshold"] * ("decision" in keys))
    new = old.changed(**{**kept, **keys})
    if new.grounds:
        new = new.changed(acceptable=[name for name in new.acceptable if name in new.mediators])
    return (study if is_ready(study) else study.changed_in("app", marking=True)).changed(fairness=new)


def _column_reads(study: Study) -> Reads:
    roles = roles_of(study)
    return column_reads(study, [roles.decision], [*roles.grounds, roles.weights])


@step(DOING, _column_reads)
def about_decision(codes: Reads, outcomes: Reads, work: Work) -> bool:
    return ask_about_columns(codes, outcomes)


@step("Splitting the gap", lambda study: (table, roles_of(study), study.seed), after=lambda study: (about_decision,))
def gap(data: Table, roles: FairnessOptions, seed: int, work: Work) -> Gap:
    return split_gap(two_groups(data, roles, seed), roles, seed, work)


@step("Finding whose decision would flip", lambda study: (table, gap, study.seed))
def flips(data: Table, found: Gap, seed: int, work: Work) -> Flips | Refusal:
    """Or why that cannot be said, which takes nothing from the gap."""
    if not found.is_binary:
        return Refusal("A score has no decision to flip.", "Give the least score that passes (“threshold”).")
    if not found.is_unfair:
        return Refusal("No row is singled out, since no unfair gap shows.", "More rows may show one.")
    if found.is_raw:
        return Refusal("No row is singled out on a raw gap.", "List the grounds of the decision (“mediators”).")
    try:
        return find_flips(data, found, seed, work)
    except Refusal as refusal:
        return refusal


def listing(analysis: Analysis) -> pd.DataFrame:
    """The group's rows, each with the chance that its decision would flip."""
    if isinstance(found := analysis.get(flips), Refusal):
        raise found
    data = analysis.get(table)
    return named_rows(data, identifier_of(data, None), found.rows)


def output(analysis: Analysis) -> Output:
    found, flipped = analysis.get(gap), analysis.get(flips)
    values: dict[str, Any] = {
        "verdict": "raw_gap" if found.is_raw else "unfair" if found.is_unfair else "not_shown",
        **{key: getattr(found, key) for key in ("group", "reference", "counted", "cases", "left_out")},
        "whole": _ends(found.whole),
        "unfair": _ends(found.unfair),
        "parts": [
            {"kind": it.paths[0].kind, "through": [name for path in it.paths for name in path.columns], **_ends(it.gap)}
            for it in found.parts
        ],
    }
    if found.is_binary:
        values["net_flips"] = _ends(found.unfair.times(-found.cases), "count")
    if isinstance(flipped, Refusal):
        why = [Notice("no_flips", str(flipped), False)] if found.is_unfair else []
        return Output({"fairness": values}, (*found.notices, *why))
    values["flips"] = {"to_yes": flipped.to_yes, "to_no": flipped.to_no, "traits": list(map(vars, flipped.traits))}
    return Output({"fairness": values}, found.notices, {"flips.csv": lambda: to_csv(listing(analysis))})


def _ends(interval: Interval, name: str = "gap") -> dict[str, float]:
    return {name: interval.value, "low": interval.low, "high": interval.high}
