"""The probabilities of causation, PN, PS and PNS: points from a written model, or Tian and Pearl's (2000) bounds."""

from dataclasses import dataclass
from itertools import product
from typing import Literal

from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.words import quoted
from core.whatif.options import ExplainOptions
from core.whatif.variable import Seen, Variable
from core.whatif.world import CausalModel, Intervention
from core.whatif.written import WrittenModel

Bounds = tuple[float, float]
Joint = dict[tuple[int, int], float]


@dataclass(frozen=True)
class Necessity:
    options: ExplainOptions
    cause: Variable
    target: Variable
    # None where nobody has both, or neither, so that the question is about no one.
    necessity: Bounds | None
    sufficiency: Bounds | None
    both: Bounds
    rests_on: Literal["written", "monotone", "data", "confounded"]
    notices: tuple[Notice, ...]


def necessity(model: CausalModel, options: ExplainOptions, seed: int) -> Necessity:
    cause, target = model.variable(options.cause or ""), model.variable(options.target)
    for variable in (cause, target):
        if variable.kind != "binary" or cause is target:
            raise Refusal(
                f"{quoted(variable.name)} will not do: necessity and sufficiency need two different yes/no variables.",
                "Choose another, or derive a yes/no column from it.",
            )
    world = model.twins({}, {}, seed).pair.actual
    x, y = world.values[cause.name], world.values[target.name]
    joint = {(a, b): world.mean((x == a) & (y == b)) for a, b in product((0, 1), repeat=2)}
    rests_on: Literal["written", "monotone", "data", "confounded"]
    if isinstance(model, WrittenModel):
        needed, enough = (
            _flipped(model, cause, target, side, seed) * joint[side, side] if joint[side, side] else 0.0
            for side in (1, 0)
        )
        spans, rests_on = ((needed, needed), (enough, enough), (needed + enough,) * 2), "written"
    elif target.name not in model.reached({cause.name: Intervention()}):
        spans, rests_on = ((0.0, 0.0),) * 3, "data"
    elif refusal := model.obstacle({cause.name: Intervention()}, target.name):
        if options.monotone:
            raise refusal
        spans, rests_on = ((0.0, joint[1, 1]), (0.0, joint[0, 0]), (0.0, joint[1, 1] + joint[0, 0])), "confounded"
    else:
        spans = _from_data(model, cause, target, joint, options.monotone, seed)
        rests_on = "monotone" if options.monotone else "data"
    among = [
        (low / share, high / share) if share else None
        for (low, high), share in zip(spans, (joint[1, 1], joint[0, 0]), strict=False)
    ]
    return Necessity(options, cause, target, among[0], among[1], spans[2], rests_on, model.notices)


def _flipped(model: CausalModel, cause: Variable, target: Variable, side: int, seed: int) -> float:
    """Among cases in which both have the value `side`, the share whose target would turn with the cause."""
    evidence = dict.fromkeys([cause.name, target.name], Seen(side, side))
    pair = model.twins(evidence, {cause.name: Intervention(plus=1 - side)}, seed).pair
    return pair.actual.mean(pair.counterfactual[target.name] != side)


def _from_data(
    model: CausalModel, cause: Variable, target: Variable, joint: Joint, monotone: bool, seed: int
) -> tuple[Bounds, Bounds, Bounds]:
    """As shares of all rows. Among those with the cause, and among those without it, Fréchet's bounds are sharp."""
    spans = []
    for side in (1, 0):
        twins = model.twins({}, {cause.name: Intervention(plus=1 - side)}, seed)
        turn = twins.interval(lambda actual, counterfactual: actual[target.name] - counterfactual[target.name]).times(
            2 * side - 1
        )
        if monotone and turn.high < 0:
            raise Refusal(
                f"In these data {quoted(cause.name)} makes {quoted(target.name)} rarer, so it must prevent it in some.",
                "Withdraw the declaration that it never does.",
            )
        least = min(max(turn.value, 0), joint[side, side])
        most = min(max(turn.value + joint[side, 1 - side], least), joint[side, side])
        spans.append((least, least if monotone else most))
    return spans[0], spans[1], (spans[0][0] + spans[1][0], spans[0][1] + spans[1][1])
