"""Every check, in the order in which they run: the quickest first."""

from typing import Any

from core.base.methods import MethodTable
from core.checks.methods import (
    agreement,
    balance,
    doubtful_arrows,
    dowhy,
    dummy_outcome,
    graph,
    instrument,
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

_ALL: tuple[Check[Any], ...] = (
    overlap.CHECK,
    balance.CHECK,
    leftover.CHECK,
    instrument.CHECK,
    mediator.CHECK,
    later_price.CHECK,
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
CHECKS = MethodTable("check", *_ALL)
QUICK = tuple(check.name for check in _ALL if check.quick)

# Runs with every answer, whatever the study asks for.
NET = leftover.CHECK
_NEVER_FAIL = (sensitivity.CHECK, doubtful_arrows.CHECK)


def chosen(options: ChecksOptions) -> list[Check[Any]]:
    """The checks that these options ask for. An unknown name is refused."""
    names = {check.name for check in _ALL} - {"dowhy"} if options.run is None else {CHECKS[n].name for n in options.run}
    return [check for check in _ALL if check.name in names or (options.dowhy and check.name == "dowhy")]


def able_to_fail(options: ChecksOptions) -> list[Check[Any]]:
    idle = (*_NEVER_FAIL, *(() if options.negative_outcome else (negative_outcome.CHECK,)))
    return [check for check in _ALL if check not in idle]
