"""The effect on those who complied (Angrist, Imbens and Rubin, 1996): that of assignment, over the gain in take-up."""

import numpy as np

from core.base.arrays import Floats
from core.base.refusal import Refusal
from core.base.words import counted, listed
from core.data.labels import label_of, says_yes_or_no
from core.data.table import Table
from core.estimate.inference import Interval, Quantity, fieller_interval, mean
from core.estimate.recode import as_amounts
from core.estimate.sample import CONTROL, TREATED, Sample
from core.scorecard.result import Compliance


def taken(table: Table, name: str, sample: Sample) -> Floats:
    """1 for each row that got the treatment. The column says yes or no, or with two arms names the one received."""
    column = table.use([name])[name].loc[sample.rows].astype("category").cat.remove_unused_categories()
    levels, blank, in_control = list(column.cat.categories), column.isna().to_numpy(), sample.arm == CONTROL
    labels = [label_of(level) for level in levels]
    if len(sample.arms) == 2 and set(labels) == set(sample.arms):
        took = 1.0 * (column.cat.codes == labels.index(sample.arms[TREATED])).to_numpy()
    elif says_yes_or_no(levels):
        took = np.nan_to_num(as_amounts(column, "a yes or no"))
    else:
        cause = f"“{name}” has the values {listed(labels)}, which do not say who got the treatment."
        raise Refusal(cause, "Derive a yes or no from it under Prepare.")
    # A control that was offered nothing often has no record at all.
    if unknown := int((blank & ~in_control if blank[in_control].all() else blank).sum()):
        cause = f"“{name}” is blank in {counted(unknown, 'row')}, so it is not known whether they got the treatment."
        raise Refusal(cause, "Fill those blanks under Prepare.")
    if len(sample.arms) > 2 and took[in_control].any():
        cause = f"“{name}” says that some of the control got a treatment, but not which of the several."
        raise Refusal(cause, "Keep the control and one arm, with a filter under Prepare.")
    return took


def compliance(sample: Sample, took: Floats, arm: int, gap: Quantity, difference: Interval) -> Compliance:
    """`difference` is the corrected interval of `gap`, so the two effects exclude 0 together."""
    control, own = (mean(took, sample.weights * (sample.arm == at), gap.clusters) for at in (CONTROL, arm))
    return Compliance((control.value, own.value), fieller_interval(gap, own - control, difference))
