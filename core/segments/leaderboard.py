"""The learners side by side, by their R-loss on held-out rows (Nie and Wager, 2017)."""

from collections.abc import Callable, Mapping

import pandas as pd

from core.base.work import Work
from core.estimate.inference import mean
from core.segments.cate_data import CateData
from core.segments.effects import Segments
from core.segments.learners.table import LEARNERS
from core.segments.ranking import interval_frame


def rank_learners(data: CateData, fitted: Mapping[str, Callable[[], Segments]], work: Work) -> pd.DataFrame:
    """Best first: learner, p_value, and as value, low and high the share of R-loss saved over one effect for all."""
    rows, clusters = data.training(), data.clusters
    constant = mean(rows.r_losses(data.mean(data.scores[:, 0]).value), rows.weights, clusters)
    learners = LEARNERS.applicable(data.sample)
    saved, p_values = [], []
    for at, learner in enumerate(learners):
        work.report(at / len(learners), f"Trying {learner.title}")
        found = fitted[learner.name]()
        saved.append((1 - mean(rows.r_losses(found.held_out[:, 0]), rows.weights, clusters) / constant).interval())
        p_values.append(found.p_value)
    board = interval_frame(saved).round(7).assign(learner=[learner.name for learner in learners], p_value=p_values)
    return board.sort_values("value", ascending=False, kind="stable", ignore_index=True)
