"""Every check, in the order in which they run: the quickest first."""

from collections.abc import Sequence
from typing import Any

from core.base.methods import MethodTable
from core.base.refusal import Refusal
from core.checks.methods import (
    agreement,
    balance,
    doubtful_arrows,
    dowhy,
    dummy_outcome,
    graph,
    instrument,
    late_entry,
    later_price,
    leftover,
    mediator,
    negative_outcome,
    overlap,
    placebo,
    random_cause,
    rehearsal,
    sensitivity,
    subset,
)
from core.checks.options import ChecksOptions
from core.checks.result import Check

BY_GRAPH: tuple[Check[Any], ...] = (
    overlap.CHECK,
    balance.CHECK,
    leftover.CHECK,
    instrument.CHECK,
    mediator.CHECK,
    later_price.CHECK,
    late_entry.CHECK,
    sensitivity.CHECK,
    graph.CHECK,
    negative_outcome.CHECK,
    doubtful_arrows.CHECK,
    agreement.CHECK,
    placebo.CHECK,
    random_cause.CHECK,
    subset.CHECK,
    dummy_outcome.CHECK,
    rehearsal.CHECK,
    dowhy.CHECK,
)
CHECKS = MethodTable("check", *BY_GRAPH)

# Runs with every answer, whatever the study asks for.
NET = leftover.CHECK
_NEVER_FAIL = (sensitivity.CHECK, doubtful_arrows.CHECK)


def chosen(options: ChecksOptions, offered: Sequence[Check[Any]] = BY_GRAPH) -> list[Check[Any]]:
    """The checks that these options ask for. An unknown name is refused."""
    table = MethodTable("check" if offered is BY_GRAPH else "check for this design", *offered)
    if offered is not BY_GRAPH and (options.benchmark or options.negative_outcome or options.dowhy):
        raise Refusal(
            "A rollout or a cutoff has checks of its own.", "Choose only which of them run ([checks] with “run” alone)."
        )
    names = {it.name for it in offered} - {"dowhy"} if options.run is None else {table[n].name for n in options.run}
    return [check for check in offered if check.name in names or (options.dowhy and check.name == "dowhy")]


def can_fail(check: Check[Any], options: ChecksOptions) -> bool:
    return check not in _NEVER_FAIL and (check is not negative_outcome.CHECK or bool(options.negative_outcome))
