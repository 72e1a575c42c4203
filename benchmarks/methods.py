"""Times each named estimator beside its counterpart in DoWhy or EconML, and then on four times the rows.

Our time runs from the typed table to the estimate with its interval. DoWhy's starts after identification. Its intervals
come from a bootstrap, which is cut here from its default of 399 resamples to 10.
"""

import argparse
import logging
import warnings
from collections.abc import Callable
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from dowhy import CausalModel
from econml.dml import LinearDML
from econml.dr import LinearDRLearner
from threadpoolctl import threadpool_limits

from benchmarks.simulation import table_of
from benchmarks.timing import cpu_seconds
from core.estimate.build import build_sample
from core.estimate.effect import find
from core.estimate.methods.parts.boosted import BoostedClassifier, BoostedRegressor
from core.identify.estimand import Estimand
from core.question.question import Question

RESAMPLES = 10
COLUMNS = tuple(f"x{at}" for at in range(10))
ADJUSTED = Estimand("backdoor", COLUMNS)
ESTIMANDS = {
    "stratification": Estimand("backdoor", ("a", "b")),
    "matching": ADJUSTED,
    "propensity_matching": ADJUSTED,
    "propensity_strata": ADJUSTED,
    "tmle": ADJUSTED,
    "dml": ADJUSTED,
    "iv": Estimand("instrument", (), ("z",)),
    "frontdoor": Estimand("frontdoor", mediators=("m",)),
    "mediation": Estimand("backdoor", COLUMNS, mediators=("m",)),
}


def simulated(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(rows, len(COLUMNS))), rng.normal(size=rows)
    t = (0.5 * x[:, 0] + 0.3 * x[:, 1] + z + rng.logistic(size=rows) > 0).astype(int)
    m = t + rng.normal(size=rows)
    y = 2 * m + x[:, :4].sum(axis=1) + rng.normal(size=rows)
    bands = {"a": np.digitize(x[:, 0], [-1, 0, 1]) * 1.0, "b": np.digitize(x[:, 1], [-1, 0, 1]) * 1.0}
    return pd.DataFrame(x, columns=COLUMNS).assign(z=z, t=t, m=m, y=y, **bands)


def ours(name: str, frame: pd.DataFrame) -> Callable[[], object]:
    table = table_of(frame)
    return lambda: find(build_sample(table, Question(treatment="t", outcome="y"), ESTIMANDS[name]), name).interval


def dowhy(frame: pd.DataFrame, estimand: Estimand, method: str, **identify: str) -> Callable[[int], object]:
    graph = nx.DiGraph([("t", "m"), ("m", "y")] if estimand.mediators else [])
    if estimand.strategy != "frontdoor":
        graph.add_edge("t", "y")
    causes = estimand.adjust or ("hidden",)
    graph.add_edges_from((cause, effect) for cause in causes for effect in "ty")
    graph.add_edges_from((instrument, "t") for instrument in estimand.instruments)
    columns = frame[[name for name in frame if name in graph]]
    found = CausalModel(columns, "t", "y", graph=graph).identify_effect(**identify)

    def estimate(resamples: int) -> object:
        # A fresh frame each time, as DoWhy would otherwise reuse the propensities that it wrote into it.
        effect = CausalModel(columns.copy(), "t", "y", graph=graph).estimate_effect(found, method_name=method)
        return effect.get_confidence_intervals(method="bootstrap", num_simulations=resamples) if resamples else effect

    return estimate


def peers(frame: pd.DataFrame) -> dict[str, tuple[str, Callable[[int], object]]]:
    x, y, t = frame[list(COLUMNS)].to_numpy(), frame["y"].to_numpy(), frame["t"].to_numpy()
    same_learners = LinearDML(model_y=BoostedRegressor(), model_t=BoostedClassifier(), discrete_treatment=True, cv=5)
    units = np.arange(len(frame))[:, None]
    methods = {
        "stratification": "backdoor.propensity_score_stratification",
        "matching": "backdoor.distance_matching",
        "propensity_matching": "backdoor.propensity_score_matching",
        "propensity_strata": "backdoor.propensity_score_stratification",
        "iv": "iv.instrumental_variable",
        "frontdoor": "frontdoor.two_stage_regression",
    }
    indirect = dowhy(frame, ESTIMANDS["mediation"], "mediation.two_stage_regression", estimand_type="nonparametric-nie")
    return {name: (f"DoWhy {method}", dowhy(frame, ESTIMANDS[name], method)) for name, method in methods.items()} | {
        "tmle": ("EconML LinearDRLearner", lambda _: LinearDRLearner().fit(y, t, W=x)),
        "dml": ("EconML LinearDML, same learners", lambda _: same_learners.fit(y, t, X=x, W=units)),
        "mediation": ("DoWhy mediation.two_stage_regression, indirect only", indirect),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(ESTIMANDS))
    parser.add_argument("--rows", type=int, default=5_000, help="for the comparison")
    parser.add_argument("--large", type=int, default=200_000, help="for the growth; 0 skips it")
    asked = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)

    frame = simulated(asked.rows)
    others = peers(frame)
    headings = (
        f"method | ours (s) | counterpart, {asked.rows:,} rows | estimate alone (s) | with an interval (s) | ratio"
    )
    print(f"| {headings} |\n" + "| --- " * 6 + "|")
    for name in asked.methods:
        title, other = others[name]
        own, whole = cpu_seconds(ours(name, frame), 5), cpu_seconds(partial(other, RESAMPLES), 5)
        alone = f"{cpu_seconds(partial(other, 0), 5):.3f}" if title.startswith("DoWhy") else "–"
        print(f"| {name} | {own:.3f} | {title} | {alone} | {whole:.3f} | {whole / own:.2f} |", flush=True)
    if asked.large:
        frames = [simulated(asked.large // 4), simulated(asked.large)]
        sizes = " | ".join(f"{len(each):,} rows (s)" for each in frames)
        print(f"\n| method | {sizes} | growth (4 is linear, 16 quadratic) |\n" + "| --- " * 4 + "|")
        for name in asked.methods:
            small, large = (cpu_seconds(ours(name, each)) for each in frames)
            print(f"| {name} | {small:.2f} | {large:.2f} | {large / small:.1f} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
