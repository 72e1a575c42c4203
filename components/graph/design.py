"""The few things that a rollout, a launch or a cutoff needs to be told."""

from collections.abc import Mapping

from components import form, layout
from components.session import OpenStudy
from core.base.refusal import Refusal
from core.base.unsettled import Unsettled
from core.data.options import Kind
from core.designs.methods import DESIGNS
from core.present.identify.verdict import verdict_of
from core.study.steps.designs import possible_starts, suited


def questions(open_study: OpenStudy, kinds: Mapping[str, Kind]) -> None:
    form.show(
        open_study, open_study.study.asked.assignment.form(kinds, lambda: open_study.result(possible_starts) or ())
    )


def verdict(open_study: OpenStudy) -> None:
    try:
        said = verdict_of(open_study.study)
    except Refusal as refusal:
        layout.answer(refusal.cause, refusal.remedy)
        return
    if isinstance(found := open_study.result(suited), Unsettled):
        open_study.refuse(found)
    elif isinstance(found, Refusal):
        layout.answer(found.cause, found.remedy, tone="warn", verdict="Not settled yet")
    elif found:
        name, reason = found
        suits = f"{reason} The method that suits is {DESIGNS[name].title.lower()}."
        layout.answer(said.sentence, *said.details, suits, tone=said.tone, verdict=said.label)
        layout.go_to("effect", "Estimate the effect")
