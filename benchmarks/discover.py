"""The default search beside causal-learn's: python -m benchmarks.discover [--accuracy]."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.simulation import table_of
from benchmarks.timing import seconds
from core.base.work import Work, cores
from core.discover.discover import discover
from core.discover.found import MarkedEdge, edges_of
from core.discover.options import DiscoverOptions
from core.graph.equivalence import equivalence_class
from core.study.steps.discover import warm

Edges = list[tuple[str, str, str]]
KINDS = ("normal", "non-normal", "mixed", "categories", "curved", "gaps")
_CURVES: tuple[Callable[[np.ndarray], np.ndarray], ...] = (
    lambda x: np.maximum(x, 0),
    lambda x: np.exp(-x * x),
    lambda x: np.cos(1.5 * x),
    lambda x: np.arctan(3 * x),
)


def random_world(
    rng: np.random.Generator, kind: str, count: int, degree: float, rows: int
) -> tuple[pd.DataFrame, nx.DiGraph]:
    """Neither the names nor the variances give away the order."""
    names = [f"v{number}" for number in rng.permutation(count)]
    truth, columns = nx.empty_graph(names, nx.DiGraph), {}
    as_cause: dict[str, np.ndarray] = {}
    for place, name in enumerate(names):
        levels = {"mixed": 2, "categories": 4}.get(kind, 1) if rng.random() < 0.35 else 1
        signal = np.zeros((rows, levels))
        for parent in [parent for parent in names[:place] if rng.random() < degree / (count - 1)]:
            truth.add_edge(parent, name)
            cause = _CURVES[rng.integers(4)](as_cause[parent]) if kind == "curved" else as_cause[parent]
            push = cause @ rng.normal(size=(cause.shape[1], levels))
            push -= push.mean(axis=0) + (push.mean(axis=1, keepdims=True) - push.mean()) * (levels > 1)
            signal += rng.uniform(0.4, 0.9) * push / push.std()
        if levels > 1:
            level = (signal + rng.gumbel(size=signal.shape)).argmax(axis=1)
            columns[name], as_cause[name] = pd.Series(np.array(list("pqrs"))[level]), np.eye(levels)[level]
        else:
            value = signal[:, 0] + (rng.gumbel(0, 0.8, rows) if kind == "non-normal" else rng.normal(size=rows))
            columns[name] = pd.Series((value - value.mean()) / value.std())
            as_cause[name] = columns[name].to_numpy()[:, None]
    frame = pd.DataFrame(columns)[sorted(names)]
    return frame.mask(rng.random(frame.shape) < 0.05) if kind == "gaps" else frame, truth


def mistakes(found: Iterable[Sequence[str]], truth: nx.DiGraph) -> int:
    """Pairs with a missing, extra or wrongly marked edge. Undirected is right where independences cannot direct it."""
    right = {*edges_of(truth.edges), *edges_of(*equivalence_class(truth.edges))}
    ours = {MarkedEdge.of(a, "--" if mark == "--" else "->", b) for a, mark, b in found}
    return len(ours - right) + len({edge.pair for edge in right} - {edge.pair for edge in ours})


def search(method: str, frame: pd.DataFrame, seed: int = 0) -> Edges:
    options = DiscoverOptions(method=method, resamples=0)
    found = discover(table_of(frame), options, (), (), seed, Work(threads=cores()))
    return [(edge.a, edge.mark, edge.b) for edge in found.edges]


def theirs(method: str, frame: pd.DataFrame) -> Edges:
    """With the library's defaults, on the complete rows, and with levels as numbers: it takes nothing else."""
    from causallearn.search.ConstraintBased.PC import pc
    from causallearn.search.PermutationBased.BOSS import boss

    from core.discover.named.independence import edges_in

    data = frame.dropna().apply(lambda c: c if c.dtype == float else pd.factorize(c, sort=True)[0]).to_numpy(float)
    graph = boss(data, verbose=False) if method == "BOSS" else pc(data, show_progress=False).G
    return [(edge.a, edge.mark, edge.b) for edge in edges_in(graph.graph, list(frame), "--")]


def speed(rng: np.random.Generator) -> None:
    warm()
    theirs("BOSS", random_world(rng, "normal", 4, 2, 100)[0])
    print("| job | Whyfore | causal-learn's BOSS |\n| --- | --- | --- |")
    frames = [random_world(rng, "normal", 50, 4, 1000)[0] for _ in range(5)]
    searches = partial(search, "auto"), partial(theirs, "BOSS")
    times = [np.median([seconds(partial(one, frame)) for frame in frames]) for one in searches]
    print("| one search, 50 numbers by 1,000 rows | {:.3f} s | {:.2f} s |".format(*times))


def accuracy(rng: np.random.Generator) -> None:
    print("| mean mistakes | true edges | Whyfore | BOSS | PC |\n| --- | --- | --- | --- | --- |")
    for kind in KINDS:
        worlds = [random_world(rng, kind, 20, 3, 1000) for _ in range(20)]
        methods = (partial(search, "auto"), partial(theirs, "BOSS"), partial(theirs, "PC"))
        means = [np.mean([mistakes(method(frame), truth) for frame, truth in worlds]) for method in methods]
        size = np.mean([truth.number_of_edges() for _, truth in worlds])
        print(f"| {kind} | {size:.0f} | {' | '.join(f'{mean:.1f}' for mean in means)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accuracy", action="store_true", help="count mistakes on random graphs instead of timing")
    (accuracy if parser.parse_args().accuracy else speed)(np.random.default_rng(0))
