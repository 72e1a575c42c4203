"""How far Segments can go with each measure, under each way of identifying its effect."""

from collections.abc import Callable
from dataclasses import dataclass

from core.base.refusal import Refusal
from core.base.work import Work
from core.data.table import Table
from core.estimate.nuisance import NuisanceFits
from core.estimate.sample import Sample
from core.identify.estimand import Strategy
from core.question.measures.elasticity import Elasticity
from core.question.measures.measure import Measure
from core.question.measures.quantile import Quantile
from core.question.measures.ratio import Ratio
from core.question.question import Question
from core.question.variant import Need
from core.segments.cate_data import CateData, EffectModifiers, gather
from core.segments.kinds import quantile, ratio, slopes


@dataclass(frozen=True)
class Route:
    gather: Callable[[Table, Sample, EffectModifiers, Callable[[], NuisanceFits], int, Work], CateData]
    # Why it cannot say whom to treat.
    no_policy: Callable[[Question], Refusal | None] = lambda question: None


_PRICES = Route(slopes.by_price, slopes.no_price_policy)
_OWN: dict[tuple[type[Measure], Strategy], Route] = {
    (Ratio, "backdoor"): Route(ratio.by_ratio, ratio.no_policy),
    (Quantile, "backdoor"): Route(quantile.by_quantile, quantile.no_rows),
    (Elasticity, "backdoor"): _PRICES,
    (Elasticity, "instrument"): _PRICES,
}
_USUAL: dict[Strategy, Route] = {
    "backdoor": Route(gather),
    "instrument": Route(slopes.by_instrument, slopes.no_complier_policy),
}


def route_of(question: Question, strategy: Strategy) -> Route | Refusal:
    if own := _OWN.get((type(question.measure), strategy)):
        return own
    remedy = "To compare groups, filter the rows and estimate the effect in each."
    if strategy not in _USUAL:
        cause = "Segments need measured columns that remove the bias, or an instrument, and the graph has neither."
        return Refusal(cause, remedy)
    needs = (Need.ROW_OUTCOME, Need.ROW_CASE) if strategy == "instrument" else (Need.ROW_OUTCOME,)
    if lacking := question.obstacle(*needs, who="Finding segments by this route"):
        return Refusal(lacking, remedy)
    return _USUAL[strategy]
