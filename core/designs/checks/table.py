"""Every check of a design, and what no check can show."""

from collections.abc import Callable
from typing import Any

from core.base.methods import MethodTable
from core.base.refusal import Refusal
from core.checks.case import Answered
from core.checks.options import ChecksOptions
from core.checks.result import Check
from core.designs.checks import cutoff, panel, synthetic
from core.designs.layout import Cutoff, Panel
from core.question.assignments.designs import AtCutoff
from core.question.question import Question


def _for(*methods: str) -> Callable[[Answered[Panel]], str | None]:
    return lambda case: None if case.estimate.method in methods else "It is for another method."


_DIFFERENCES, _BLENDS = _for("did", "twfe", "two_groups"), _for("synthetic_control", "synthetic_did")
OVER_TIME: tuple[Check[Answered[Panel]], ...] = (
    Check(
        "pre_trend",
        "Trends before the treatment",
        "Groups that were already drifting apart.",
        panel.pre_trend,
        _DIFFERENCES,
        misses="A drift that began with the treatment.",
        scope="assumptions",
        quick=True,
    ),
    Check(
        "sensitivity",
        "Drift that would overturn it",
        "An answer that a slight drift could explain.",
        panel.overturning_drift,
        _DIFFERENCES,
        misses="Whether there was such a drift.",
        quick=True,
    ),
    Check(
        "fit",
        "Fit before the treatment",
        "A blend of untreated units that does not resemble the treated.",
        synthetic.fit,
        _BLENDS,
        misses="A blend that fits by luck.",
        quick=True,
    ),
    Check(
        "placebo_units",
        "Placebo units",
        "A gap that untreated units show too.",
        synthetic.placebo_units,
        _BLENDS,
        misses="Another event that struck only the treated.",
        scope="assumptions",
        quick=True,
    ),
    Check(
        "placebo",
        "Placebo date",
        "An effect that shows before its cause.",
        panel.placebo_date,
        misses="Another event on the real date.",
        scope="assumptions",
        # It is the only check that applies to an interrupted series.
        quick=True,
    ),
    Check(
        "leave_one_out",
        "Without each donor",
        "An answer that hangs on one donor: an untreated unit in the blend.",
        synthetic.leave_one_out,
        _BLENDS,
        misses="Something that struck all the donors.",
        scope="method",
    ),
)
AT_CUTOFF: tuple[Check[Answered[Cutoff]], ...] = (
    Check(
        "bunching",
        "Bunching at the cutoff",
        "People who steered themselves to one side.",
        cutoff.bunching,
        misses="Steering in both directions at once.",
        scope="assumptions",
        quick=True,
    ),
    Check(
        "balance",
        "Columns that jump",
        "Sides that differed before the treatment.",
        cutoff.balance,
        misses="Differences in what was not measured.",
        scope="assumptions",
        quick=True,
    ),
    Check(
        "bandwidths",
        "Other windows",
        "An answer that hangs on how many rows count as near.",
        cutoff.bandwidths,
        misses="A bias that all windows share.",
        scope="method",
    ),
    Check(
        "placebo",
        "Placebo cutoffs",
        "An outcome that jumps for no reason.",
        cutoff.placebo_cutoffs,
        misses="Another rule with the same cutoff.",
        scope="assumptions",
    ),
)


def offered(question: Question) -> tuple[Check[Any], ...]:
    return AT_CUTOFF if isinstance(question.assignment, AtCutoff) else OVER_TIME


def chosen(question: Question, options: ChecksOptions) -> list[Check[Any]]:
    """The checks that these options ask for. An unknown name is refused."""
    if options.benchmark or options.negative_outcome or options.dowhy:
        raise Refusal(
            "A rollout or a cutoff has checks of its own.", "Choose only which of them run ([checks] with “run” alone)."
        )
    table = MethodTable("check for this design", *offered(question))
    names = None if options.run is None else {table[name].name for name in options.run}
    return [check for check in offered(question) if names is None or check.name in names]


def untestable(question: Question) -> str:
    """True of every method of the design, since which one runs depends on the data."""
    claim = (
        question.assignment.assumption()
        if offered(question) is AT_CUTOFF
        else "nothing else moved the treated from that date on"
    )
    return f"No data can show that {claim}."
