"""A variable's figures, and a query, in the analyst's words."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from core.base.numbers import exact, number, percent, with_unit
from core.base.words import capitalised, listed, quoted
from core.data.expression import name_in_formula
from core.data.labels import answer_of
from core.present.units import PERCENT, Scale
from core.question.variant import Need
from core.study.study import Study
from core.whatif.answer import Shift
from core.whatif.options import Change, Query, Range, Value
from core.whatif.rows import row_name
from core.whatif.rules import coin, lot
from core.whatif.variable import Variable


def is_share(variable: Variable) -> bool:
    return variable.kind in ("binary", "category")


def is_one_level(variable: Variable, share: float) -> bool:
    return is_share(variable) and min(abs(share), abs(share - 1)) < 1e-9


def unit_of(study: Study, name: str) -> str:
    """The study's unit is that of what it measures, which for a ratio or a logarithm is not the column's."""
    asked = study.question
    is_outcome = asked is not None and asked.outcome == name and asked.has(Need.PLAIN_MEAN)
    if asked and is_outcome and (unit := asked.measure.effect_unit):
        return study.model.units.get(name) or unit
    return study.model.units.get(name) or (study.outcome_unit if is_outcome else study.wording.units.get(name, ""))


def level_scale(study: Study, variable: Variable) -> Scale:
    return PERCENT if is_share(variable) else Scale(1, unit_of(study, variable.name))


def change_scale(study: Study, variable: Variable) -> Scale:
    return level_scale(study, variable).of_differences


def change_axis(shift: Shift) -> str:
    name = quoted(shift.variable.name)
    return (
        f"Change in {name}"
        if shift.level is None
        else f"Change in the chance of {value_text(shift.variable, shift.level)}"
    )


def resolution(variable: Variable) -> float:
    """The width that sets the digits of a variable's figures, so that they stay the same while a slider moves."""
    return 0.05 if is_share(variable) else (variable.sd or 1) / 2


def value_text(variable: Variable, value: float) -> str:
    return quoted(shown) if not (shown := variable.shown(value))[-1:].isdigit() else shown.replace("-", "−", value < 0)


def joined(parts: Iterable[str]) -> str:
    *first, last = list(parts) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def setting(variable: Variable, how: Value | Change, unit: str = "") -> str:
    """Completes “If x were …”."""
    unit = {"date": "days", "number": unit}.get(variable.kind, "")
    if not isinstance(how, Change):
        return with_unit(value_text(variable, variable.held(how)), unit * (variable.kind == "number"))
    if how.shift is not None:
        return f"{with_unit(exact(abs(how.shift)), unit)} {'lower' if how.shift < 0 else 'higher'}"
    if how.times is None:
        return _rule(variable, str(how.rule))
    if variable.low >= 0 and 0 <= how.times < 2:
        return f"{exact(100 * abs(how.times - 1))}% {'lower' if how.times < 1 else 'higher'}"
    return f"{exact(how.times)} times as large"


def _rule(variable: Variable, rule: str) -> str:
    """A plain draw, such as the page's controls write, is read out. Any other rule stays a formula."""
    if rule == name_in_formula(variable.name):
        return "left as it is"
    if ends := re.fullmatch(r"uniform\((-?[\d.]+), (-?[\d.]+)\)", rule):
        return f"drawn at random between {ends[1]} and {ends[2]}".replace("-", "−")
    if variable.kind in ("number", "date"):
        return f"set by the rule {rule}"
    chance = re.search(r"bernoulli\(([01](?:\.\d+)?)\)", rule)
    if chance and variable.kind == "binary" and rule == coin(variable, float(chance[1])):
        return f"{value_text(variable, 1)} at random, with a chance of {percent(float(chance[1]))}"
    return "drawn at random, every value alike" if rule == lot(variable) else f"set by the rule {rule}"


def evidence(variable: Variable, seen: Value | Range) -> str:
    """Completes “Where x is …”."""
    if not isinstance(seen, Range):
        return f"in {seen}" if variable.kind == "date" else setting(variable, seen)
    low, high = (None if end is None else setting(variable, end) for end in (seen.low, seen.high))
    return f"from {low} to {high}" if low and high else f"at least {low}" if low else f"at most {high or '∞'}"


def given_text(query: Query, variables: Mapping[str, Variable]) -> str:
    verb = "is" if query.kind == "seeing" else "was"
    return joined(f"{quoted(name)} {verb} {evidence(variables[name], how)}" for name, how in query.given.items())


def read_back(query: Query, variables: Mapping[str, Variable], study: Study) -> str:
    """The query's opening, which keeps what was seen apart from what is supposed."""
    seen = given_text(query, variables)
    whom = [f"for {row_name(query.row)}"] * (query.row is not None) + [f"where {seen}"] * bool(seen)
    verb = "were" if query.kind == "doing" else "had been"
    supposed = joined(
        f"{quoted(name)} {verb} {setting(variables[name], how, study.model.units.get(name, ''))}"
        for name, how in query.do.items()
    )
    having = [_having(variables[name], how) for name, how in query.do.items() if name in study.wording.labels]
    supposed = joined(having) if all(having) and len(having) == len(query.do) else supposed and f"if {supposed}"
    if supposed and (query.through or query.avoiding):
        ways = [f"only through {listed(query.through, 3, 'or')}"] * bool(query.through)
        ways += [f"not through {listed(query.avoiding, 3, 'or')}"] * bool(query.avoiding)
        supposed += f", acting {joined(ways)}"
    if supposed and query.hold:
        supposed += f", with {listed(query.hold, 3)} unchanged"
    text = ", ".join([*whom, *filter(None, [supposed])]) or "as things are"
    return capitalised(text)


def _having(variable: Variable, how: Value | Change) -> str:
    """A label names a thing, which one has or lacks: “with a voucher”. Empty for anything but a yes or a no."""
    if isinstance(how, Change) or list(map(answer_of, variable.levels)) != [False, True]:
        return ""
    return f"{'with' if variable.held(how) else 'without'} {quoted(variable.name)}"


def goal_text(study: Study, variable: Variable, goal: float) -> str:
    decimals = len(np.format_float_positional(goal, trim="-").partition(".")[2])
    return level_scale(study, variable).amount(goal, resolution(variable) if is_share(variable) else 50 / 10**decimals)


def signed(value: float, variable: Variable, width: float | None = None) -> str:
    factor, unit = (100, " pts") if is_share(variable) else (1, "")
    return number(value * factor, (width or resolution(variable)) * factor, signed=True) + unit
