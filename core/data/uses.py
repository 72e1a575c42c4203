"""What a study does with its columns. It changes no value, but makes some doubts about a step worth a question."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.base.unsettled import Reply, Unsettled
from core.base.words import listed, quoted
from core.data.account import Remark
from core.data.lineage import sources_of
from core.data.options import Join, OneRowEach, Preparation
from core.data.summaries import SAME_IN_EACH_ROW


@dataclass(frozen=True)
class Uses:
    # The columns that describe a unit, as a treatment or a confounder does, and those that are measured on it.
    describing: tuple[str, ...] = ()
    measured: tuple[str, ...] = ()
    # The outcome, if it is the time until an event.
    duration: str | None = None


def check_sums(steps: Sequence[Preparation], position: int, remarks: Sequence[Remark], uses: Uses) -> None:
    """A fee that is the same in each of a customer's rows adds up to what they paid. Their age adds up to nothing."""
    step, later = steps[position], steps[position + 1 :]
    summed = [name for remark in remarks if remark.code == SAME_IN_EACH_ROW for name in remark.columns]
    if not summed or not isinstance(step, OneRowEach):
        return
    describing = sources_of(later, uses.describing, filters=True) - sources_of(later, uses.measured)
    for at, keyed in enumerate(later):
        if isinstance(keyed, Join | OneRowEach):
            describing |= sources_of(later[:at], [keyed.key if isinstance(keyed, Join) else keyed.unit])
    if doubtful := [name for name in summed if name in describing]:
        keep = Reply("Keep the one value", {"prepare": {position: {"summaries": dict.fromkeys(doubtful, "mean")}}})
        raise Unsettled(
            f"All the rows of one {quoted(step.unit)} agree on {listed(doubtful)}.",
            "Is that a fact about it, or an amount to add up?",
            [
                keep,
                *(
                    Reply(f"Add up {quoted(it)}", {"prepare": {position: {"summaries": {it: "sum"}}}})
                    for it in doubtful
                ),
            ],
        )
