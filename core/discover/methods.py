"""The table of discovery methods. Each is imported only when it runs."""

from collections.abc import Callable
from importlib import import_module

import numpy as np

from core.base.methods import Method, MethodTable
from core.base.words import listed
from core.discover.case import Search, SearchCase
from core.discover.options import DiscoverOptions

Obstacle = Callable[[SearchCase], str | None]
MOST_COLUMNS = 200
FEWEST_NEURAL = 100


def resamples_of(options: DiscoverOptions) -> int:
    """The named methods are too slow to repeat unless asked."""
    return (20 if options.method == "auto" else 0) if options.resamples is None else options.resamples


def lags_of(options: DiscoverOptions) -> int:
    return (3 if options.method == "auto" else 1) if options.lags is None else options.lags


def _in(module: str, function: str) -> Search:
    return lambda case, work: getattr(import_module(f"core.discover.{module}"), function)(case, work)


def _needs(most_columns: int, *, categories: bool = False, also: Obstacle = lambda case: None) -> Obstacle:
    def obstacle(case: SearchCase) -> str | None:
        columns = case.columns
        if (count := len(columns.names)) > most_columns:
            return f"It takes at most {most_columns} columns, and {count:,} are chosen."
        if not categories and (names := columns.named(columns.levels > 2)):
            return f"It takes numbers, and the levels of {listed(names)} have no order."
        if columns.rows < (fewest := 2 * np.maximum(columns.levels - 1, 1).sum() + 10):
            return f"It needs {fewest:,} complete rows for these columns, and there are {columns.rows:,}."
        return also(case)

    return obstacle


def _series(case: SearchCase) -> str | None:
    if not lags_of(case.options):
        return "It needs to look back at least one row."
    if gapped := case.columns.having(np.isnan(case.columns.values)):
        return f"It needs an unbroken series, and there are gaps in {listed(gapped)}."
    if case.columns.rows < (fewest := 3 * (lags_of(case.options) + 1) * len(case.columns.names) + 10):
        return f"It needs {fewest:,} rows for these columns and lags, and there are {case.columns.rows:,}."
    return None


def _enough_to_train(case: SearchCase) -> str | None:
    rows = case.columns.rows
    return f"Its networks need {FEWEST_NEURAL} complete rows, and there are {rows}." if rows < FEWEST_NEURAL else None


METHODS: MethodTable[SearchCase, Search] = MethodTable(
    "search method",
    Method(
        "auto",
        "Best order (default)",
        "Finds the order of the columns that explains the data most simply, with curves, categories and any shape of "
        "noise. Assumes no hidden common causes, no feedback, and that the effects of several causes add up.",
        _in("search.auto", "search"),
    ),
    Method(
        "pc",
        "PC",
        "Removes each link that some other columns explain away. Assumes no hidden common causes, no feedback, and "
        "straight lines between numbers.",
        _in("named.independence", "pc"),
        _needs(60, categories=True),
    ),
    Method(
        "ges",
        "GES",
        "Adds, then removes, the links that most improve the fit. Assumes no hidden common causes, no feedback, and "
        "straight lines between numbers.",
        _in("named.independence", "ges"),
        _needs(30, categories=True),
    ),
    Method(
        "fci",
        "FCI",
        "Like PC, but allows hidden common causes, and so directs less. Assumes no feedback, and straight lines "
        "between numbers.",
        _in("named.independence", "fci"),
        _needs(30, categories=True),
    ),
    Method(
        "direct_lingam",
        "DirectLiNGAM",
        "Reads directions from the shape of the noise, one column at a time. Assumes straight lines, noise that is "
        "not normal, no hidden common causes and no feedback.",
        _in("named.non_normal", "direct_lingam"),
        _needs(50),
    ),
    Method(
        "ica_lingam",
        "ICA-LiNGAM",
        "Reads directions from the shape of the noise, by unmixing all the columns at once. Assumes straight lines, "
        "noise that is not normal, no hidden common causes and no feedback.",
        _in("named.non_normal", "ica_lingam"),
        _needs(50),
    ),
    Method(
        "var_lingam",
        "VAR-LiNGAM (time series)",
        "Finds what earlier rows do to later ones, and what acts within a row. Assumes one evenly spaced series "
        "that does not drift, straight lines, noise that is not normal, and no hidden common causes.",
        _in("named.non_normal", "var_lingam"),
        _needs(30, also=_series),
    ),
    Method(
        "anm",
        "Additive noise",
        "Fits a curve each way, and keeps the way that leaves noise independent of the cause. Assumes that noise "
        "adds to a smooth curve, no hidden common causes and no feedback.",
        _in("named.additive_noise", "anm"),
        _needs(15),
    ),
    Method(
        "pairwise",
        "Which of two is the cause",
        "A best guess for two columns, from how cause and effect tend to differ. Assumes that one of them does "
        "cause the other.",
        _in("named.pairwise", "pairwise"),
        _needs(2),
    ),
    Method(
        "notears",
        "NOTEARS",
        "Fits all the weights at once by least squares, while squeezing out loops. Assumes straight lines, columns "
        "in one unit with equal noise, and no hidden common causes.",
        _in("named.continuous", "notears"),
        _needs(50),
    ),
    Method(
        "golem",
        "GOLEM",
        "Fits all the weights at once by likelihood, with a penalty on loops. Assumes straight lines, columns in "
        "one unit with similar noise, and no hidden common causes.",
        _in("named.continuous", "golem"),
        _needs(50),
    ),
    Method(
        "notears_mlp",
        "Neural NOTEARS",
        "Trains a small network for each column while squeezing out loops, then tries each link on held-out rows. "
        "Assumes that normal noise adds to a smooth function of the causes, and no hidden common causes.",
        _in("neural.searches", "notears_mlp"),
        _needs(20, also=_enough_to_train),
        deep=True,
    ),
    Method(
        "deci",
        "DECI (neural)",
        "Learns a distribution over graphs, so each link has a probability, and the effect is averaged over graphs. "
        "Assumes that noise of any shape adds to a smooth function of the causes, and no hidden common causes.",
        _in("neural.searches", "deci"),
        _needs(20, also=_enough_to_train),
        deep=True,
    ),
)
