"""From the table to the layout of a design, with what that left out."""

from dataclasses import replace

from core.base.refusal import Refusal
from core.data.table import Table
from core.designs.arranging.cutoff import cutoff_of
from core.designs.arranging.panel import over_time
from core.designs.averaging import with_subgroups
from core.designs.layout import Layout
from core.estimate.build import check_roles
from core.question.assignments.designs import AtCutoff
from core.question.question import Question
from core.question.variant import Need


def arrange(table: Table, question: Question, seed: int = 0, bandwidth: float | None = None) -> Layout:
    check_roles(question)
    if not question.has(Need.DIFFERENCE):
        cause = "A rollout or a cutoff shows one step in the treatment, and an elasticity is a slope over many prices."
        raise Refusal(cause, "Ask about the average, and read its relative change.")
    remedy = "Under Prepare, derive whether the outcome is above a value that matters, and ask about that."
    question.require(Need.SUMS, who="A rollout or a cutoff", remedy=remedy)
    if question.instruments or question.mediators:
        raise Refusal("A rollout or a cutoff takes no instruments or mediators.", "Remove them.")
    if (at_cutoff := isinstance(question.assignment, AtCutoff)) and question.weights:
        raise Refusal("A cutoff takes no weights.", "Remove them.")
    if question.population not in (("all",) if at_cutoff else ("all", "treated")):
        whom = "A cutoff speaks for the rows at it" if at_cutoff else "A rollout speaks for those who got it"
        raise Refusal(
            f"{whom}, not for the population “{question.population}”.", "Leave that choice out (“population”)."
        )
    if at_cutoff:
        return replace(cutoff_of(table, question, seed), bandwidth=bandwidth)
    return with_subgroups(over_time(table, question), table)
