"""Did a filter choose the rows by something that the treatment can change?

The bias is that of selection on a common effect. The share from which it fails is ours.
"""

from core.base.numbers import percent
from core.base.words import counted, listed
from core.checks.result import Evidence, Result, graded

TITLE = "How the rows were chosen"
# Fewer rows than this are more likely slips in the data than a part of the population.
MOST_LEFT_OUT = 0.01
_ADVICE = (
    "The treatment can then decide who stays, which biases the effect even in an experiment. Remove the filter under "
    "Prepare. To tame huge values, cap the outcome with a formula instead."
)


def examine(filters: tuple[str, ...], columns: tuple[str, ...], offered: int | None, kept: int) -> Result:
    """The counts are of rows with an outcome. `offered` is None if later steps do not work without the filters."""
    leaves, changed = f"Filtering by {listed(filters)} leaves out", f"the treatment may change {listed(columns)}"
    if offered is None:
        evidence = Evidence("warn", f"{leaves} rows, and {changed}.", _ADVICE)
    elif (lost := offered - kept) > 0:
        sentence = f"{leaves} {counted(lost, 'row')} with an outcome ({percent(lost / offered)}), and {changed}."
        evidence = Evidence(graded(lost > MOST_LEFT_OUT * offered, True), sentence, _ADVICE, figures={"left_out": lost})
    else:
        evidence = Evidence("skipped", f"{leaves} no row that has an outcome.")
    detects = "A filter on the outcome, or on anything else that comes after the treatment."
    return Result("chosen_rows", TITLE, detects, "Rows that were left out before the file was made.", evidence)
