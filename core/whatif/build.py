"""From a table and a graph to a fitted model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.base.refusal import Refusal, suggestion
from core.base.words import counted, listed, quoted
from core.base.work import Work
from core.data.kinds import as_numbers, values_of
from core.data.table import Table
from core.graph.graph import Graph, ordered
from core.learn.folds import make_folds
from core.whatif.fitted import FittedModel
from core.whatif.fitting import FitRows, Quality, fit_mechanism
from core.whatif.mechanisms import Fitted, LocationScale, Root
from core.whatif.options import MechanismOptions, ModelOptions
from core.whatif.priors import check_priors
from core.whatif.structure import Structure
from core.whatif.variable import Variable, measured

MOST_VARIABLES, MOST_ROWS, LEAST_ROWS = 200, 50_000, 20
REPLICATES = 40


@dataclass(frozen=True)
class Data:
    """The complete rows, as the engine holds them."""

    variables: Mapping[str, Variable]
    values: Mapping[str, Floats]
    weights: Floats
    clusters: Ints | None
    notices: tuple[Notice, ...]

    def take(self, kept: Flags | Ints) -> "Data":
        return replace(
            self,
            values={name: held[kept] for name, held in self.values.items()},
            weights=self.weights[kept],
            clusters=None if self.clusters is None else self.clusters[kept],
        )


def data_of(table: Table, names: tuple[str, ...], weights: str | None = None, cluster: str | None = None) -> Data:
    if len(names) > MOST_VARIABLES:
        cause = f"The graph has {len(names):,} variables, and a model of mechanisms may have {MOST_VARIABLES}."
        raise Refusal(cause, "Leave out those that do not bear on the question.")
    whole = table.use([*names, *filter(None, [weights, cluster])])
    frame, notices = whole.dropna(), table.notices_about(names)
    if lost := len(whole) - len(frame):
        gappy = listed(whole.columns[whole.isna().any()], 4)
        text = (
            f"The model leaves out {counted(lost, 'row')} of {len(whole):,} for gaps in {gappy}. If the gaps are not "
            "there by chance, it speaks only for the rest. Find out why they are missing, or take "
            "such columns out of the graph if it can do without them."
        )
        notices = (*notices, Notice("missing", text))
    sizes = as_numbers(values_of(frame[weights])) if weights else np.ones(len(frame))
    if sizes is None or (sizes < 0).any():
        raise Refusal(f"The weights in {quoted(weights)} are not all numbers of 0 or more.", "Choose another column.")
    frame, sizes = frame[sizes > 0], sizes[sizes > 0]
    _check_enough(len(frame), f"The graph’s columns have {counted(len(frame), 'complete row')}")
    found = {name: measured(frame[name], table.kinds[name]) for name in names}
    variables, values = {name: found[name][0] for name in names}, {name: found[name][1] for name in names}
    return Data(variables, values, sizes, pd.factorize(frame[cluster])[0] if cluster else None, notices)


def fit_model(data: Data, graph: Graph, options: ModelOptions, seed: int, work: Work) -> FittedModel:
    structure = Structure.of(graph)
    for name in options.variables.keys() - structure.parents.keys():
        remedy = suggestion(name, structure.parents, "Remove its settings ([model]).")
        raise Refusal(f"The model has settings for {quoted(name)}, which the graph does not have as measured.", remedy)
    for name, chosen in options.variables.items():
        causes = {cause: data.variables[cause] for cause in ordered(structure.parents[name])}
        check_priors(data.variables[name], causes, chosen.priors)
    random = np.random.default_rng([seed, 2])
    if (total := len(data.weights)) > MOST_ROWS:
        text = f"The model uses {MOST_ROWS:,} of the {total:,} rows, chosen at random. Its intervals allow for that."
        data = data.take(np.sort(random.choice(total, MOST_ROWS, replace=False)))
        data = replace(data, notices=(*data.notices, Notice("sampled_rows", text, serious=False)))
    unit = np.arange(len(data.weights)) if data.clusters is None else pd.factorize(data.clusters)[0]
    units = int(unit.max()) + 1
    _check_enough(4 * units, f"The rows come from {counted(units, 'cluster')}")
    multipliers = (2.0 * random.integers(0, 2, (units, REPLICATES), np.int8) - 1)[unit]
    values = {name: data.values[name] for name in structure.parents}
    rows = FitRows(
        values, data.weights / data.weights.mean(), make_folds(len(unit), seed, clusters=unit) == 0, multipliers
    )
    # A few hundred cases cannot feel the small departures of a large sample, so these are enlarged, then shrunk again.
    stretch = max(1.0, math.sqrt(units / 500))
    stretched = replace(rows, multipliers=stretch * multipliers)

    def fit(name: str) -> tuple[Fitted, Quality | None, tuple[Floats, Floats]]:
        inputs, own = [data.variables[other] for other in structure.inputs(name)], values[name]
        if not inputs or own.min() == own.max():
            return Root(), None, (own, own)
        chosen = options.variables.get(name, MechanismOptions())
        mechanism, quality = fit_mechanism(data.variables[name], inputs, stretched, chosen)
        low, high, _ = mechanism.first().abduced(values, own)
        return mechanism.with_noise(low) if isinstance(mechanism, LocationScale) else mechanism, quality, (low, high)

    fits = dict(zip(values, work.map(fit, values, "Fitting the mechanisms"), strict=True))
    qualities = {name: quality for name, (_, quality, _) in fits.items() if quality}
    conflicts = [
        it for name, own in qualities.items() for one in own.weighed for it in one.conflict(data.variables[name])
    ]
    return FittedModel(
        {name: data.variables[name] for name in values},
        structure.parents,
        {name: mechanism.first() for name, (mechanism, _, _) in fits.items()},
        structure,
        rows,
        units,
        {name: noise for name, (_, _, noise) in fits.items()},
        qualities,
        {name: mechanism for name, (mechanism, _, _) in fits.items()},
        stretch,
        partial(_fit_some, data, graph, options, seed),
        witnesses={name: structure.witnesses(name) for name in values},
        notices=(*conflicts, *data.notices),
    )


def _fit_some(data: Data, graph: Graph, options: ModelOptions, seed: int, kept: Flags) -> FittedModel:
    return fit_model(data.take(kept), graph, options, seed, Work())


def _check_enough(count: int, cause: str) -> None:
    if count < LEAST_ROWS:
        raise Refusal(f"{cause}, too few to fit mechanisms to.", "Use more data, or fewer columns with gaps.")
