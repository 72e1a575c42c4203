"""The question's effect, averaged over graphs drawn from a distribution."""

from dataclasses import dataclass, replace

from core.base.work import Work
from core.data.table import Table
from core.discover.classes import candidates
from core.discover.found import Found
from core.estimate.inference import Interval, mixture
from core.estimate.under_graphs import MOST_GRAPHS, EffectsUnder, effects_under
from core.graph.graph import Graph
from core.question.question import Question


@dataclass(frozen=True)
class Averaged:
    under: EffectsUnder
    # How many graphs were drawn. Those without an answer are left out of the average.
    drawn: int

    @property
    def interval(self) -> Interval | None:
        return mixture(self.under.intervals) if self.under.intervals else None

    @property
    def without_path(self) -> float:
        """The share of the averaged graphs in which the outcome comes first, so that the effect is 0."""
        answered = [one.estimand for one in self.under.graphs if one.estimand and one.answer.interval]
        return sum(estimand.strategy == "no_effect" for estimand in answered) / max(len(answered), 1)


def averaged_effect(
    table: Table, found: Found, question: Question, own: Graph | None, method: str, seed: int, work: Work
) -> Averaged:
    drawn = found.sampled[:MOST_GRAPHS]
    graphs = (next(candidates(replace(found, edges=edges), *question.ends, own)) for edges in drawn)
    return Averaged(effects_under(table, question, graphs, method, seed, work), len(drawn))
