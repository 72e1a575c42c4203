"""From a rule as it is written to the arm that it gives each row."""

from functools import partial
from typing import NoReturn

import numpy as np
import pandas as pd

from core.base.arrays import Ints
from core.base.refusal import Refusal
from core.base.words import listed, quoted
from core.data.expression import Expression, label_in_formula, name_in_formula, parse
from core.data.kinds import Values, values_of
from core.data.labels import answer_of, label_of, level_finder
from core.data.table import Table
from core.estimate.sample import CONTROL, TREATED, Sample

# Where the rule reads a blank.
UNDECIDED = -1


def read_rule(text: str) -> Expression:
    if not text.strip():
        raise Refusal("There is no rule to replay.", "Write a condition such as age > 50 (“rule” under [hindsight]).")
    return parse(text)


def arms_given(rule: Expression, table: Table, sample: Sample) -> Ints:
    """A column for each arm that the row might have got, since a rule may amend what was done."""
    treatment = sample.question.treatment
    frame = table.use([treatment, *rule.names]).loc[sample.rows]
    columns = {name: values_of(frame[name]) for name in rule.names}

    def had_all_got(arm: int) -> Ints:
        done = values_of(frame[treatment].iloc[np.full(len(frame), np.argmax(sample.arm == arm))])
        return _as_arms(
            rule, rule.evaluate({**columns, treatment: done}, len(frame), partial(_unmatched, frame)), sample
        )

    return np.column_stack([had_all_got(arm) for arm in range(len(sample.arms))])


def _unmatched(frame: pd.DataFrame, label: str) -> NoReturn:
    labelled = frame.select_dtypes("category").items()
    held = (f"{quoted(name)} holds {listed(map(label_of, column.cat.categories), 8)}" for name, column in labelled)
    cause = f"The rule compares a column with {quoted(label)}, which it never holds."
    raise Refusal(cause, " ".join(["Write it as the file does.", *(f"{it}." for it in held)]))


def _as_arms(rule: Expression, given: Values, sample: Sample) -> Ints:
    """A true condition means the treated arm, whatever that is called. Any other value names its arm."""
    codes, values = pd.factorize(pd.Series(given))
    labels = [label_of(value) for value in values.tolist()]
    named = list(map(level_finder(sample.arms), labels))
    if not rule.is_condition and None not in named:
        arms = [sample.arms.index(arm) for arm in named]
    elif None not in (answers := list(map(answer_of, labels))):
        arms = [TREATED if answer else CONTROL for answer in answers]
    else:
        treatment = sample.question.treatment
        control, treated = map(label_in_formula, sample.arms[:2])
        test = f"{name_in_formula(rule.names[0])} > 0" if rule.names else "age > 50"
        raise Refusal(
            f"The rule gives {quoted(labels[named.index(None)])}, and {quoted(treatment)} is "
            f"{listed(sample.arms, last='or')}.",
            f"Write a condition, such as {test}, or name the levels: {treated} if {test} else {control}.",
        )
    return np.array([*arms, UNDECIDED])[codes]
